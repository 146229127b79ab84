PYTHON ?= python3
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
		--python-version 3.14 --no-annotate --custom-compile-command 'make lock' \
		-o constraints.txt $(UPGRADE)

# The tests, with each dependency that users install at its lower bound.
check-lowest: | $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile -q pyproject.toml --extra train --extra plots --extra cuda --no-deps \
		--resolution lowest-direct --python $(LOWEST) -o $(LOWEST)/lowest.txt
	$(BIN)/uv pip install -q --python $(LOWEST) -c $(LOWEST)/lowest.txt -e '.[dev,gpu-build]'
	$(LOWEST)/bin/pytest -m 'not (gpu or deploy or paper)'

check-gpu-build: $(VENV)/gpu-build.done
	$(BIN)/pytest -m gpu_build

# Uses the machine's own Python and PyTorch, and installs nothing.
test-gpu:
	PYTHON=$(PYTHON) scripts/test-gpu.sh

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
