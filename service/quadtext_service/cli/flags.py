"""Flags that several subcommands share. Left out, each is read from its QUADTEXT_* variable."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from quadtext.errors import BadOptionError

if TYPE_CHECKING:
    from quadtext.reader import Reader
    from quadtext_service.settings import Settings

Model = Annotated[str | None, Option(help="The name of a shipped model: default or fast.")]
ModelDir = Annotated[Path | None, Option(help="A folder made by `quadtext export`.")]
Recognizers = Annotated[
    list[str] | None,
    Option(
        "--recognizer",
        help="A recogniser for other scripts: an .onnx file, a folder or a Hugging Face name."
        " May be repeated.",
    ),
]
Backend = Annotated[str | None, Option(help="auto (the default), tensorrt, cuda or cpu.")]
Threads = Annotated[int | None, Option(help="CPU threads. The default is the CPU quota.")]

Paths = Annotated[list[Path], Argument(help="Images and PDFs, or folders to search for them.")]
Pages = Annotated[str | None, Option(help="The pages to read, such as 1-3,7. All by default.")]
Dpi = Annotated[float | None, Option(help="The resolution to draw PDFs at. Automatic by default.")]
Languages = Annotated[str | None, Option(help="BCP 47 codes, such as ru,en.")]
MinScore = Annotated[float | None, Option(help="Leave out words that score lower.")]
Recognize = Annotated[bool, Option(help="Read the words, or only find them.")]
LanguageModel = Annotated[bool, Option(help="Let common spellings settle doubtful letters.")]
LexiconMode = Annotated[str | None, Option(help="prefer (the default) or only.")]
Detector = Annotated[str | None, Option(help="textboxes (the default), proposals or both.")]
Scales = Annotated[str | None, Option(help="Factors of the size to search at, such as 0.5,1,1.5.")]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def settings_from(**flags: Any) -> "Settings":
    from pydantic import ValidationError

    from quadtext_service.settings import Settings

    try:
        return Settings(**given(**flags))
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadOptionError(f"setting {fault['loc'][0]!r}: {fault['msg']}") from None


def reader_from(**flags: Any) -> "Reader":
    from quadtext.reader import LOCAL_MAX_BYTES

    settings = settings_from(**flags)
    if "max_bytes" not in settings.model_fields_set:
        settings = settings.model_copy(update={"max_bytes": LOCAL_MAX_BYTES})
    return settings.open_reader()
