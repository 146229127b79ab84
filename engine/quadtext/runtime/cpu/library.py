"""OpenVINO's package, imported without its model converter.

Importing the converter sends a usage report and takes a tenth of a second. Nothing here needs it,
so it loads only when the host program first asks for `openvino.convert_model`.
"""

from importlib import import_module
from typing import Any

from quadtext.privacy import hidden

_CONVERTER = "openvino.tools.ovc"

with hidden(_CONVERTER):
    import openvino

__all__ = ["openvino"]


def _converter_on_demand(name: str) -> Any:
    if name != "convert_model":
        raise AttributeError(f"module 'openvino' has no attribute {name!r}")
    return import_module(_CONVERTER).convert_model


vars(openvino).setdefault("__getattr__", _converter_on_demand)
