"""The Compose file, as far as it can be checked without a container engine."""

import json
import subprocess
from pathlib import Path

import pytest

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
