"""The NMS kernel as an ahead-of-time TensorRT plugin. Importing this module registers it.

The decorators inspect the annotations as objects, so they must not be postponed.
"""

import tensorrt as trt
import tensorrt.plugin as trtp

from quadtext.runtime.cuda import kernel

_ID = f"quadtext::{kernel.NAME}"


@trtp.register(_ID)  # type: ignore[untyped-decorator]
def describe(
    quads: trtp.TensorDesc, scores: trtp.TensorDesc, numbers: trtp.TensorDesc
) -> tuple[trtp.TensorDesc, trtp.TensorDesc]:
    images = scores.shape_expr[0]
    words = trtp.from_shape_expr((images, kernel.CAPACITY, 9), dtype=trt.float32)
    return words, trtp.from_shape_expr((images, 2), dtype=trt.int32)


@trtp.aot_impl(_ID)  # type: ignore[untyped-decorator]
def launch(
    quads: trtp.TensorDesc,
    scores: trtp.TensorDesc,
    numbers: trtp.TensorDesc,
    outputs: tuple[trtp.TensorDesc],
    tactic: int,
) -> tuple[str, bytes, trtp.KernelLaunchParams, trtp.SymExprs]:
    sizes = trtp.KernelLaunchParams(grid_x=scores.shape_expr[0], block_x=kernel.THREADS)
    scalars = trtp.SymIntExprs.from_tuple([trtp.SymInt32(v) for v in kernel.SCALARS])
    return kernel.NAME, kernel.ptx(), sizes, scalars
