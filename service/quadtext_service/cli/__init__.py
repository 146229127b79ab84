"""The `quadtext` command. Each subcommand imports what it needs only when it runs."""

import os
import sys

import typer

from quadtext.errors import QuadtextError
from quadtext_service.cli import build_engine, evaluate, export, propose, read, serve, train

# The extra that brings each optional package.
_EXTRAS = dict.fromkeys(("torch", "safetensors", "onnx", "nncf", "wordfreq"), "train") | {
    "matplotlib": "plots"
}

app = typer.Typer(
    help="Read text in photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    read.read,
    propose.propose,
    evaluate.evaluate,
    train.train,
    export.export,
    build_engine.build_engine,
):
    app.command()(command)


def main() -> None:
    # NumPy, SciPy and OpenCV each bring an OpenBLAS with a thread for every core of the host.
    # Together they would reserve 180 MB a core, and our own threads keep the cores busy already.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (QuadtextError, OSError) as error:
        sys.exit(f"quadtext: {error}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        extra = _EXTRAS[error.name]
        sys.exit(
            f"quadtext: {error.name} is missing; in the repository, run: pip install '.[{extra}]'"
        )
