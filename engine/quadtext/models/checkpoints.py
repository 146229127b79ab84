"""Networks as safetensors files, which say in their header what they are. Nothing is unpickled."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from quadtext.errors import ModelError
from quadtext.models import paper
from quadtext.models.crnn import CRNN
from quadtext.models.textboxes import TextBoxes
from quadtext.recognition.alphabet import Alphabet

FORMAT_VERSION = 2


@dataclass(frozen=True, slots=True)
class Header:
    """What a network is, and how much training it has had over all its runs.

    `reads_lines` marks a recogniser that was trained on whole lines; format 1 has none.
    """

    architecture: str
    alphabet: str = ""
    samples: int = 0
    seconds: float = 0.0
    reads_lines: bool = False
    format_version: int = FORMAT_VERSION


def build(header: Header) -> nn.Module:
    """The untrained network."""
    if header.architecture == "crnn":
        return CRNN(len(Alphabet(header.alphabet)))
    if header.architecture in paper.FORMS:
        return paper.PaperTextBoxes(header.architecture)
    return TextBoxes(header.architecture)


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Mapping[str, object]) -> None:
    """Replace the file in one step, so that a run that is killed leaves a whole one."""
    partial = path.with_suffix(".partial")
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    save_file(plain, partial, {"quadtext": json.dumps(notes)})
    partial.chmod(0o644)
    partial.replace(path)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, object]]:
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            return tensors, json.loads((file.metadata() or {})["quadtext"])
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(f"{path} is not a quadtext checkpoint: {error}") from error


def save(path: Path, state: Mapping[str, Tensor], header: Header) -> None:
    """Weights are stored as FP16. Batch-norm variances can outgrow it, and stay FP32."""
    tensors = {
        name: value.half() if value.dtype == torch.float32 and "running_" not in name else value
        for name, value in state.items()
    }
    write_tensors(path, tensors, asdict(header) | {"format_version": FORMAT_VERSION})


def load(path: Path) -> tuple[nn.Module, Header]:
    """The network in FP32, on the CPU, in evaluation mode."""
    tensors, notes = read_tensors(path)
    if notes.get("format_version") not in range(1, FORMAT_VERSION + 1):
        version = notes.get("format_version")
        raise ModelError(
            f"{path} has format {version}, and this release reads 1 to {FORMAT_VERSION}"
        )
    header = Header(**notes)  # type: ignore[arg-type]
    model = build(header)
    model.load_state_dict(tensors)
    return model.eval(), header
