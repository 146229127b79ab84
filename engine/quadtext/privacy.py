"""Keeping the libraries that quadtext loads from reporting their use to their makers."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def opt_out_of_telemetry() -> None:
    """ONNX Runtime and the Hugging Face client read these as they load. Child processes do too."""
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        os.environ.setdefault(name, "1")


@contextmanager
def hidden(module: str) -> Iterator[None]:
    """Within the block, importing `module` fails as if it were not installed."""
    loaded = sys.modules.get(module)
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if loaded is None:
            del sys.modules[module]
        else:
            sys.modules[module] = loaded
