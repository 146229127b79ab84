"""The images, built on a base from debootstrap and run in a chroot."""

import os
import re
import shutil
from contextlib import contextmanager

import psutil
import pytest

from tests.support.buildah import Buildah, debian
from tests.support.pictures import saved, sign
from tests.support.servers import free_port, running

pytestmark = pytest.mark.deploy
GPU_IMAGE = os.environ.get("GPU_IMAGE")
TEXT = "HOTEL\nMarket"


@pytest.fixture(scope="module")
def buildah(tools, root, tmp_path_factory):
    if os.geteuid() or not all(map(shutil.which, ("buildah", "debootstrap"))):
        pytest.skip("needs root, buildah and debootstrap")
    folder = tmp_path_factory.mktemp("images")
    yield Buildah(folder, debian(tools.parent, (root / ".python-version").read_text().strip()))
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def cpu(buildah, root):
    with buildah.container(root / "docker/cpu.Dockerfile", root) as container:
        yield container


@contextmanager
def serving(container, port, **variables):
    """The server, and its own process among buildah's."""
    variables |= {"QUADTEXT_HOST": "127.0.0.1", "QUADTEXT_PORT": port}
    with running(container.command(container.default_command, **variables), port) as server:
        family = psutil.Process(server.process.pid).children(recursive=True)
        process = next(each for each in family if each.name() == "quadtext")
        try:
            yield server, process
        finally:
            if process.is_running():
                process.terminate()
                server.process.wait(40)


def show_size(container, name, capsys):
    whole, own = container.megabytes(), container.megabytes("opt/quadtext")
    with capsys.disabled():
        print(f"\nThe {name} image holds {whole} MB, of which {own} MB are in /opt/quadtext.")


def test_the_cpu_image_reads_a_photo_and_a_pdf_as_its_own_user_and_stops_on_sigterm(cpu):
    port, health = free_port(), cpu.config["Healthcheck"]["Test"][1:]
    with serving(cpu, port) as (server, process):
        assert set(process.uids()) == set(process.gids()) == {10001}
        for kind in ("JPEG", "HEIF", "PDF"):
            reply = server.post("/detect", content=saved(sign(), kind))
            assert reply.json().get("text") == TEXT, reply.text
        assert server.post("/proposals", content=saved(sign())).json()["proposals"]
        assert server.get("/").status_code == server.get("/docs").status_code == 200
        assert cpu.run(*health, QUADTEXT_PORT=port).returncode == 0

        helpers = process.children(recursive=True)
        process.terminate()
        # Once it has drained, uvicorn ends by the signal that it was sent. buildah words that so.
        assert server.process.wait(10) == 0 or "exited on terminated" in server.log, server.log
        assert "draining" in server.log
        assert "Traceback" not in server.log
        assert not psutil.wait_procs(helpers, 5)[1]
    assert cpu.run(*health, QUADTEXT_PORT=port).returncode == 1


def test_the_cpu_image_has_the_locked_packages_and_the_notices(cpu, root, capsys):
    show_size(cpu, "CPU", capsys)
    frozen = cpu.run("pip", "freeze", "--exclude", "quadtext").stdout
    installed = set(frozen.lower().replace("_", "-").split())
    assert installed <= set((root / "constraints.txt").read_text().split())
    assert {"openvino", "torch"} & {pin.partition("=")[0] for pin in installed} == {"openvino"}
    [wheel] = cpu.files.glob("opt/quadtext/lib/*/site-packages/quadtext-*.dist-info/licenses")
    for folder in (wheel, cpu.files / "usr/share/doc/quadtext"):
        for name in ("NOTICES.md", "licenses/Apache-2.0.txt"):
            assert (folder / name).read_bytes() == (root / name).read_bytes()


def test_the_cpu_images_user_can_write_only_temporary_files(cpu):
    found = cpu.run("find", "/opt", "/usr", "/etc", "/tmp", "-writable", "-not", "-type", "l")
    assert {path.split("/")[1] for path in found.stdout.split()} == {"tmp"}, found


@pytest.mark.skipif(not GPU_IMAGE, reason="takes gigabytes; set GPU_IMAGE to cuda or tensorrt")
def test_the_gpu_image_compiles_the_kernel_for_driver_580_and_serves(buildah, root, capsys):
    with buildah.container(root / "docker/gpu.Dockerfile", root, BACKEND=GPU_IMAGE) as gpu:
        show_size(gpu, "GPU", capsys)
        code = "from quadtext.runtime.cuda import eager, kernel; print(kernel.ptx().decode())"
        compiled = gpu.run("python", "-c", code)
        assert re.search(r"^\.version 9\.0$", compiled.stdout, re.MULTILINE), compiled.stderr

        # A chroot has none of the host's driver.
        refused = gpu.run(*gpu.default_command, QUADTEXT_HOST="127.0.0.1", QUADTEXT_PORT=0)
        assert refused.returncode == 1
        assert f"the {GPU_IMAGE} back end cannot run: there is no NVIDIA driver" in refused.stderr
        with serving(gpu, free_port(), QUADTEXT_BACKEND="cpu") as (server, _):
            assert server.post("/detect", content=saved(sign())).json()["text"] == TEXT
