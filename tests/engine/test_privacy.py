"""No library reports its use. Each one that would keeps an identifier in the home folder."""

import os
import subprocess
import sys

import pytest

REFUSE_THE_NETWORK = """
import sys
attempts = []
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        attempts.append(arguments)
        raise OSError("no network in this test")
sys.addaudithook(refuse)
"""
SERVE = "import quadtext_service.app as a; a.create_app(a.Settings(backend='cpu'))"
QUANTISE = """
from quadtext.training.export import quantisation
import numpy as np, onnx.parser, pathlib
graph = '''<ir_version: 8, opset_import: ["" : 17]>
    g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}> { y = MatMul(x, w) }'''
model = onnx.parser.parse_model(graph)
model.graph.node[0].name = "product"
onnx.save(model, "a.onnx")
quantisation.quantise(pathlib.Path("a.onnx"), pathlib.Path("b.onnx"), [np.ones((1, 2), "f")], [])
assert "onnxruntime" in sys.modules
import huggingface_hub.constants
assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
"""


def files_left_by(code, folder, **variables):
    """Run in a new home folder, and without any variable by which a library might opt out."""
    (folder / "home").mkdir()
    variables |= {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    script = f"{REFUSE_THE_NETWORK}\n{code}\nassert not attempts, attempts"
    variables["HOME"] = str(folder / "home")
    subprocess.run([sys.executable, "-c", script], env=variables, cwd=folder, check=True)
    return [path for path in (folder / "home").rglob("*") if path.is_file()]


@pytest.mark.parametrize("code", [SERVE, QUANTISE], ids=["serve", "quantise"])
def test_nothing_is_reported(tmp_path, code):
    assert files_left_by(code, tmp_path) == []


@pytest.mark.parametrize("first", ["quadtext.runtime.cpu.backend", "openvino"])
def test_the_host_program_keeps_openvinos_converter(tmp_path, first):
    code = f"""
import {first}, quadtext.runtime.cpu.backend, openvino
from quadtext.models.manifest import SHIPPED
assert openvino.convert_model(SHIPPED / "detector.onnx").inputs
from openvino.tools.ovc import convert_model
assert openvino.convert_model is convert_model and not hasattr(openvino, "no_such_name")
"""
    # The host's own use of the converter is reported, except under this variable.
    assert files_left_by(code, tmp_path, CI="true") == []
