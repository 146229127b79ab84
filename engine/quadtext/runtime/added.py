"""Opening the recognisers that users add: a file, a folder or a Hugging Face name.

They run on the CPU under every back end.
"""

import re
from pathlib import Path

from quadtext.errors import ModelError
from quadtext.models.manifest import MANIFEST, ModelFolder, digest
from quadtext.privacy import opt_out_of_telemetry
from quadtext.recognition.added import AddedRecognizer
from quadtext.recognition.alphabet import alphabet_of
from quadtext.recognition.language_model import LANGUAGE_MODEL

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")
_DOWNLOADED = ["*.onnx", "*.yml", "*.txt", MANIFEST, LANGUAGE_MODEL]


def open_recognizer(source: str | Path, threads: int | None, precision: str) -> AddedRecognizer:
    name = str(source)
    try:
        path = Path(source).expanduser()
        return _opened(name, path if path.exists() else _downloaded(source), threads, precision)
    except (ModelError, OSError, UnicodeError) as error:
        raise ModelError(f"recogniser {name!r}: {error}") from error
    except (RuntimeError, IndexError) as error:  # OpenVINO's messages run to many lines.
        message = f"recogniser {name!r}: it is not a line recogniser in PaddleOCR's ONNX form"
        raise ModelError(message) from error


def _opened(name: str, path: Path, threads: int | None, precision: str) -> AddedRecognizer:
    from quadtext.runtime.cpu.backend import CpuRecognizer
    from quadtext.runtime.cpu.cores import usable_cores
    from quadtext.runtime.cpu.helpers import Helpers
    from quadtext.runtime.cpu.paddle import PaddleRecognizer

    threads = threads or usable_cores()
    if (path / MANIFEST).is_file():
        model = ModelFolder.open(path)
        manifest = model.manifest
        if not manifest.reads_lines:
            raise ModelError("it reads single words, not lines: train it with this release")
        network = CpuRecognizer(model, threads, precision, Helpers(threads - 1))
        return AddedRecognizer(
            name,
            manifest.sha256[network.file],
            alphabet_of(manifest.alphabet),
            network,
            manifest.thresholds.temperature,
            model.spelling,
            manifest.score_maps,
        )
    files = sorted(path.glob("*.onnx")) if path.is_dir() else [path]
    if len(files) != 1:
        raise ModelError(f"{path} holds {len(files)} .onnx files, and one is needed")
    paddle = PaddleRecognizer(files[0], threads)
    return AddedRecognizer(name, digest(files[0]), alphabet_of(paddle.characters), paddle)


def _downloaded(source: str | Path) -> Path:
    match = isinstance(source, str) and not source.endswith(".onnx") and _HUB_NAME.fullmatch(source)
    if not match:
        raise ModelError("there is no such file or folder")
    opt_out_of_telemetry()
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(match[1], revision=match[2], allow_patterns=_DOWNLOADED))
    except Exception as error:  # The client's errors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"it is no folder, and Hugging Face did not give it: {cause}") from error
