PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOOLS ?= .tools
# The labelled sets and the peer's server, for `make bench`.
SHARED ?= ../shared

.PHONY: serve test lint check-gpu-build test-gpu check-deploy check-paper drills bench

serve: $(VENV)/serve.done
	$(BIN)/quadtext serve

test: $(VENV)/dev.done
	$(BIN)/pytest

lint: $(VENV)/gpu-build.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-gpu-build: $(VENV)/gpu-build.done
	$(BIN)/pytest -m gpu_build

# Uses the machine's own Python and PyTorch, and installs nothing.
test-gpu:
	PYTHON=$(PYTHON) scripts/test-gpu.sh

check-deploy: $(VENV)/dev.done $(TOOLS)/done
	DEPLOY_TOOLS=$(abspath $(TOOLS)) $(BIN)/pytest -m deploy

check-paper: $(VENV)/dev.done
	$(BIN)/pytest -m paper -s

drills: $(VENV)/dev.done
	$(BIN)/python -m load_tests.drills $(DRILLS)

bench: $(VENV)/dev.done .venv-peer/done
	$(BIN)/python -m benchmarks.beside_peer $(SHARED) .venv-peer/bin/python $(BENCH)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/serve.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/dev.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -e '.[dev]' 'torch==2.13.0'
	touch $@

$(VENV)/gpu-build.done: $(VENV)/dev.done
	$(BIN)/pip install -q --no-compile -e '.[dev,gpu-build]'
	touch $@

.venv-peer/done:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install -q 'rapidocr==3.10.*' openvino onnxruntime fastapi uvicorn python-multipart
	touch $@

$(TOOLS)/done:
	@command -v micromamba >/dev/null || { echo "make check-deploy needs micromamba"; exit 1; }
	micromamba create -q -y -p $(abspath $(TOOLS)) --override-channels -c conda-forge \
		docker-compose kustomize kubernetes-server kubernetes-client etcd prometheus python=3.12
	touch $@
