"""Which back end `auto` ends with on a machine that has a GPU, and what it says of the others."""

from types import SimpleNamespace

import pytest
import torch

from quadtext.errors import BackendError, ModelError
from quadtext.runtime import choice
from quadtext.runtime.base import BackendInfo
from quadtext.runtime.choice import Choice, make_ready, open_backend


@pytest.fixture
def machine(monkeypatch):
    """`faults` holds what a step raises, by the step and its module or back end."""
    machine = SimpleNamespace(faults={}, steps=[])

    def step(*key):
        machine.steps.append(key)
        if key in machine.faults:
            raise machine.faults[key]

    def opened(name, *_):
        step("open", name)
        info = BackendInfo(name, "device", "fp16", 1, 1)
        return SimpleNamespace(info=info, warm=lambda: step("warm", name), close=lambda: None)

    def serve(name="auto"):
        reader = SimpleNamespace(backend=open_backend(Choice(name), None), model=None)
        make_ready(reader, lambda r: step("check", r.backend.info.name), auto=name == "auto")
        return reader.backend.info

    imports = SimpleNamespace(import_module=lambda module: step("import", module))
    monkeypatch.setattr(choice, "importlib", imports)
    monkeypatch.setattr(choice, "ctypes", SimpleNamespace(CDLL=lambda _: step("load", "driver")))
    monkeypatch.setattr(choice, "_open", opened)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    machine.serve = serve
    return machine


TENSORRT_FAULTS = [
    ("import", ImportError("the cause")),
    ("import", ModuleNotFoundError("the cause", name="tensorrt_libs")),
    ("open", RuntimeError("the\ncause")),
    ("open", AttributeError("the cause")),
    ("open", BackendError("the cause")),
    ("warm", MemoryError("the cause")),
    ("check", BackendError("the cause")),
]


def test_auto_takes_tensorrt_where_it_works(machine, caplog):
    info = machine.serve()
    assert (info.name, info.reason, info.failed, caplog.text) == ("tensorrt", "the fastest", (), "")


@pytest.mark.parametrize(("step", "fault"), TENSORRT_FAULTS)
def test_auto_goes_on_to_cuda_and_says_why(machine, caplog, step, fault):
    machine.faults[step, "tensorrt"] = fault
    info = machine.serve()

    assert (info.name, info.failed) == ("cuda", ("tensorrt",))
    assert machine.steps[-2:] == [("warm", "cuda"), ("check", "cuda")]
    assert "the cause" in info.reason
    assert "the cause" in caplog.text


@pytest.mark.parametrize(("step", "fault"), TENSORRT_FAULTS)
def test_a_named_back_end_gives_way_to_none(machine, step, fault):
    machine.faults[step, "tensorrt"] = fault
    with pytest.raises(BackendError, match="the cause"):
        machine.serve("tensorrt")


@pytest.mark.parametrize("step", ["open", "warm", "check"])
def test_when_cuda_fails_too_the_cpu_is_not_tried(machine, step):
    machine.faults = {("open", "tensorrt"): RuntimeError(), (step, "cuda"): RuntimeError()}
    with pytest.raises(BackendError, match="the cuda back end"):
        machine.serve()
    assert ("open", "cpu") not in machine.steps


def test_a_bad_model_is_not_blamed_on_tensorrt(machine):
    machine.faults["open", "tensorrt"] = ModelError("damaged")
    with pytest.raises(ModelError):
        machine.serve()


def test_a_gpu_that_pytorch_cannot_see_is_a_failure(machine, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    info = machine.serve()

    assert (info.name, info.failed) == ("cpu", ("tensorrt", "cuda"))
    assert "no CUDA device" in caplog.text


@pytest.mark.parametrize(
    ("step", "fault", "chosen"),
    [
        (("load", "driver"), OSError(), "cpu"),
        (("import", "cuda.bindings"), ModuleNotFoundError(name="cuda"), "cpu"),
        (("import", "tensorrt"), ModuleNotFoundError(name="tensorrt"), "cuda"),
    ],
)
def test_what_is_not_installed_is_named_but_is_no_failure(machine, caplog, step, fault, chosen):
    machine.faults[step] = fault
    info = machine.serve()

    assert (info.name, info.failed, caplog.text) == (chosen, (), "")
    assert info.reason.startswith("not tensorrt: ")
