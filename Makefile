PYTHON_VERSION := $(shell cat .python-version)
# A name on the PATH is not enough, since a version manager's shim may have nothing behind it.
FOUND_PYTHON = $(shell for name in python$(PYTHON_VERSION) python3; do \
	$$name -V 2>/dev/null | grep -q '^Python $(PYTHON_VERSION)\.' && echo $$name && break; done)
NO_PYTHON = quadtext needs Python $(PYTHON_VERSION), as some of its libraries have no wheels for \
	later versions. Install it beside your own, for example with `uv python install \
	$(PYTHON_VERSION)` or `pyenv install $(PYTHON_VERSION)`. If python$(PYTHON_VERSION) is then not \
	on the PATH, name it: make PYTHON=/path/to/python$(PYTHON_VERSION)
PYTHON ?= $(or $(FOUND_PYTHON),$(error $(NO_PYTHON)))
VENV ?= .venv
BIN := $(VENV)/bin
TOOLS ?= .tools
LOWEST ?= .venv-lowest
# `make serve LOCK=` takes the newest versions instead.
LOCK ?= constraints.txt
INSTALL := $(BIN)/pip install -q $(addprefix -c ,$(LOCK))
# The locked PyTorch. A CPU build of this version satisfies the lock too.
TORCH := 2.14.1

.PHONY: serve test lint lock check-lowest check-gpu-build test-gpu check-deploy check-paper drills bench

serve: $(VENV)/serve.done
	$(BIN)/quadtext serve

test: $(VENV)/dev.done
	$(BIN)/pytest

lint: $(VENV)/gpu-build.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps each locked version that still fits. UPGRADE=--upgrade takes the newest.
lock: | $(BIN)/uv
	echo 'torch==$(TORCH)' | $(BIN)/uv pip compile -q pyproject.toml -c - --all-extras --universal \
		--python-version $(PYTHON_VERSION) --no-annotate --custom-compile-command 'make lock' \
		-o constraints.txt $(UPGRADE)

# The tests, with each dependency that users install at its lower bound.
check-lowest: | $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile -q pyproject.toml --extra train --extra plots --extra cuda --no-deps \
		--resolution lowest-direct --only-binary :all: --python $(LOWEST) -o $(LOWEST)/lowest.txt
	$(BIN)/uv pip install -q --python $(LOWEST) -c $(LOWEST)/lowest.txt -e '.[dev,gpu-build]'
	$(LOWEST)/bin/pytest -m 'not (gpu or deploy or paper)'

check-gpu-build: $(VENV)/gpu-build.done
	$(BIN)/pytest -m gpu_build

# Uses the machine's own python3 and PyTorch unless PYTHON is given, and installs nothing.
test-gpu:
	scripts/test-gpu.sh

# Building the images needs root, buildah and debootstrap. GPU_IMAGE=cuda or tensorrt builds that too.
check-deploy: $(VENV)/dev.done $(TOOLS)/done
	DEPLOY_TOOLS=$(abspath $(TOOLS)) $(BIN)/pytest -m deploy

check-paper: $(VENV)/dev.done
	$(BIN)/pytest -m paper -s

drills: $(VENV)/dev.done
	$(BIN)/python -m load_tests.drills $(DRILLS)

# PICTURES names folders. BENCH takes more options, such as --checkout FOLDER or --json FILE.
bench: $(VENV)/dev.done .venv-peer/done
	$(BIN)/python -m benchmarks.beside_peer --peer .venv-peer/bin/python $(PICTURES) $(BENCH)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install -q uv

$(VENV)/serve.done: pyproject.toml $(LOCK) | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

$(VENV)/dev.done: pyproject.toml $(LOCK) | $(BIN)/pip
	$(INSTALL) --no-compile -e '.[dev]'
	touch $@

$(VENV)/gpu-build.done: $(VENV)/dev.done
	$(INSTALL) --no-compile -e '.[dev,gpu-build]'
	touch $@

.venv-peer/done:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install -q 'rapidocr==3.10.*' openvino onnxruntime fastapi uvicorn python-multipart
	touch $@

$(TOOLS)/done:
	@command -v micromamba >/dev/null || { echo "make check-deploy needs micromamba"; exit 1; }
	micromamba create -q -y -p $(abspath $(TOOLS)) --override-channels -c conda-forge \
		docker-compose kustomize kubernetes-server kubernetes-client etcd prometheus
	touch $@
