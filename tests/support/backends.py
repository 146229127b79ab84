"""Every back end by a test name. The `-host` ones run the GPU code on the CPU."""

import tempfile
from functools import cache
from pathlib import Path

import pytest

from quadtext.errors import BackendError
from quadtext.models.manifest import ModelFolder
from quadtext.reader import Reader

HOSTED = [pytest.param(name, marks=pytest.mark.gpu_build) for name in ("cuda-host", "trt-host")]
REAL_GPUS = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "tensorrt")]


@cache
def reader_on(name, folder=None):
    if name == "cpu-float":
        return Reader(folder, "cpu", precision="float")
    if not name.endswith("-host"):
        try:
            return Reader(folder, name)
        except BackendError as error:
            # Only TensorRT may be absent: a GPU run that skipped everything would prove nothing.
            if name == "tensorrt" and "cannot run" in str(error):
                pytest.skip(str(error))
            raise
    from quadtext.runtime.cuda.eager import open_cuda
    from quadtext.runtime.tensorrt.backend import open_tensorrt
    from tests.support.fake_tensorrt import FakeTensorRT
    from tests.support.host_device import HostDevice

    if name == "cuda-host":
        return Reader(folder, open_cuda(ModelFolder.open(folder), HostDevice()))
    with tempfile.TemporaryDirectory() as cached:
        backend = open_tensorrt(
            ModelFolder.open(folder), HostDevice(), FakeTensorRT(), Path(cached)
        )
    return Reader(folder, backend)
