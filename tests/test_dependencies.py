"""pyproject.toml, the lock file and the source agree."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
USERS_EXTRAS = set(EXTRAS) - {"dev", "gpu-build"}


def declared(extras):
    lines = chain(PROJECT["dependencies"], *(EXTRAS[extra] for extra in extras))
    return [each for each in map(Requirement, lines) if each.name != PROJECT["name"]]


def imported_modules():
    for path in chain(ROOT.glob("engine/**/*.py"), ROOT.glob("service/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_lock_holds_every_requirement_at_a_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    # An index or a path would not parse as a requirement.
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    locked = [(pin.name, str(pin.specifier).removeprefix("==")) for pin in pins]
    for wanted in declared(EXTRAS):
        versions = [version for name, version in locked if name == canonicalize_name(wanted.name)]
        assert versions, f"{wanted.name} is not locked: run `make lock`"
        assert all(map(wanted.specifier.contains, versions)), f"{wanted}: run `make lock`"


def test_every_library_that_the_source_imports_is_declared():
    names = {canonicalize_name(each.name) for each in declared(USERS_EXTRAS)}
    # pydantic requires one exact version of its core. The GPU's packages may be absent here.
    exempt = {"quadtext", "quadtext_service", "pydantic_core", "cuda", "tensorrt"}
    providers = packages_distributions()
    undeclared = {
        module
        for module in set(imported_modules()) - exempt - sys.stdlib_module_names
        if names.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }
    assert not undeclared


def test_whatever_users_install_has_a_lower_bound():
    assert [each for each in declared(USERS_EXTRAS) if ">=" not in str(each.specifier)] == []


def test_the_images_and_the_package_ask_for_the_projects_python():
    version = (ROOT / ".python-version").read_text().strip()
    bases = [
        re.findall(r"python:(\S+)-slim", path.read_text()) for path in ROOT.glob("docker/*file")
    ]
    assert bases == [[version]] * 3
    assert PROJECT["requires-python"] == f">={version}"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_finds_the_projects_python_beside_a_later_one_or_says_how_to_get_it(tmp_path):
    def install(name, says):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {says}\n")
        (tmp_path / name).chmod(0o755)

    def planned(target):
        command = [shutil.which("make"), "--dry-run", target, f"VENV={tmp_path}/venv"]
        done = subprocess.run(command, cwd=ROOT, env={"PATH": tmp_path}, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    for tool in ("cat", "grep"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    version = (ROOT / ".python-version").read_text().strip()
    install("python3", "Python 3.99.0")
    install(f"python{version}", "a shim without its version")
    status, said = planned("serve")
    assert status != 0
    assert f"uv python install {version}" in said
    assert planned("test-gpu") == (0, "scripts/test-gpu.sh\n")

    install(f"python{version}", f"Python {version}.1")
    assert planned("serve")[1].startswith(f"python{version} -m venv")
