"""Parse and build both FP16 graphs, without the plugin's node, under TensorRT for RTX."""

import tensorrt_rtx as trt
import torch

from quadtext.models.manifest import ModelFolder
from quadtext.runtime.tensorrt.building import build
from quadtext.runtime.tensorrt.graphs import traced_graphs

logger = trt.Logger(trt.Logger.WARNING)
for graph in traced_graphs(ModelFolder.open(), torch.float16):
    assert len(build(trt, logger, graph)) > 1_000_000
