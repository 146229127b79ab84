"""Put the plugin through the Python sources of TensorRT's own bindings.

Their compiled part needs the full libraries, so a stand-in takes its place.
"""

import importlib.metadata
import sys
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

from quadtext.runtime.cuda import kernel


class StandIn(ModuleType):
    def __getattr__(self, name):
        if name.startswith("__") or name == "plugin":
            raise AttributeError(name)
        is_class = name.startswith(("I", "Dims", "Plugin", "Dynamic")) and "Type" not in name
        made = type(name, (), {"__init__": lambda *_: None}) if is_class else MagicMock(name=name)
        setattr(self, name, made)
        return made


trt = sys.modules["tensorrt"] = StandIn("tensorrt")
trt.Dims.MAX_DIMS = 8
bindings = importlib.metadata.distribution("tensorrt-cu13-bindings")
trt.__path__ = [str(bindings.locate_file("tensorrt_bindings"))]
plugin = importlib.import_module("quadtext.runtime.tensorrt.plugin")
trtp = trt.plugin


def constant(value):
    expression = trt.IDimensionExpr()
    expression.value = value
    return expression


trtp._tensor.SymIntExpr._exprBuilder = SimpleNamespace(constant=constant)
inputs = [
    trtp.from_shape_expr(shape, dtype=trt.float32) for shape in ((5, 3840, 8), (5, 3840), (5, 3840))
]
outputs = plugin.describe(*inputs)
name, ptx, sizes, scalars = plugin.launch(*inputs, outputs, 0)

assert trtp.op.quadtext.quad_nms.num_outputs == 2
assert trtp.op.quadtext.quad_nms.aot_impl_func is plugin.launch
shapes = [[size._expr.value for size in output.shape_expr] for output in outputs]
assert shapes == [[5, 3840, 9], [5, 2]], shapes
assert (sizes.grid_x().expr.value, sizes.block_x().expr.value) == (5, kernel.THREADS)
assert all(isinstance(scalar, trtp.SymInt32) for scalar in scalars)
assert [scalar().expr.value for scalar in scalars] == kernel.SCALARS

signature = ptx.decode().partition(f".entry {name}(")[2].partition(")")[0]
widths = [parameter.split()[1] for parameter in signature.split(",")]
assert widths == [".u64"] * len(inputs) + [".u32"] * len(scalars) + [".u64"] * len(outputs), widths
