"""What can be checked of the images without a container engine."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.pictures import saved, sign
from tests.support.servers import free_port, running

pytestmark = pytest.mark.deploy


def test_compose_starts_the_cpu_service_alone_and_publishes_only_on_loopback(tools, root):
    def services(*flags):
        command = [tools / "docker-compose", *flags, "config", "--format=json"]
        return json.loads(subprocess.check_output(command, cwd=root))["services"]

    every = services("--profile=*")
    mounts = [mount for each in every.values() for mount in each.get("volumes", [])]
    assert list(services()) == ["quadtext"]
    assert set(every) == {"quadtext", "quadtext-gpu", "prometheus", "grafana", "locust"}
    assert {p["host_ip"] for each in every.values() for p in each.get("ports", [])} == {"127.0.0.1"}
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")
    assert all(
        (root / each["build"]["dockerfile"]).exists() for each in every.values() if "build" in each
    )


def test_the_cpu_images_steps_and_command_work_for_a_user_who_is_not_root(tools, root):
    user = {"user": 10001, "group": 10001, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as temporary:
        folder, port = Path(temporary), free_port()
        folder.chmod(0o777)
        text = (root / "docker/cpu.Dockerfile").read_text().replace("\\\n", "")
        steps = [
            line.split(maxsplit=1)
            for line in text.replace("/opt/", f"{folder}/").splitlines()
            if line[:1].isupper()
        ]
        variables = os.environ | {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(folder / "absent")}
        for kind, rest in steps:
            if kind == "WORKDIR":
                source = Path(rest)
                subprocess.run(["mkdir", source], check=True, **user)
            elif kind == "COPY" and not rest.startswith("--from"):
                *names, target = rest.split()
                subprocess.run(["cp", "-r", *names, source / target], cwd=root, check=True, **user)
            elif kind == "RUN":
                subprocess.run(rest, shell=True, cwd=source, env=variables, check=True, **user)
            elif kind == "ENV":
                pairs = shlex.split(rest.replace("$PATH", variables["PATH"]))
                variables |= dict(pair.split("=", 1) for pair in pairs)
        shutil.rmtree(source)
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)

        last = dict(steps)
        command = json.loads(last["ENTRYPOINT"]) + json.loads(last["CMD"])
        health = json.loads(last["HEALTHCHECK"].partition("CMD")[2])
        variables |= {"QUADTEXT_HOST": "127.0.0.1", "QUADTEXT_PORT": str(port)}
        options = {"env": variables, "cwd": "/", **user}
        with running(command, port, **options) as server:
            assert server.post("/detect", content=saved(sign())).json()["text"] == "HOTEL\nMarket"
            assert server.get("/static/app.js").status_code == 200
            assert subprocess.run(health, **options).returncode == 0
        assert subprocess.run(health, capture_output=True, **options).returncode == 1
        assert not list(folder.glob("quadtext/lib/*/site-packages/torch"))
        assert last["USER"] == "10001:10001"
