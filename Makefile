PYTHON ?= python3
EXTRAS ?= metrics
BIN := .venv/bin
PROTOC = $(BIN)/python -m grpc_tools.protoc -I protos \
	--plugin=$(BIN)/protoc-gen-mypy --plugin=$(BIN)/protoc-gen-mypy_grpc \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) \
	protos/comine/v1/*.proto

.PHONY: setup demo test test-slow test-bounds mutants lint protos dist bench

setup: .venv/.ready

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[all,dev]'
	touch $@

demo: setup
	$(BIN)/comine demo --out out/demo

test: setup
	$(BIN)/pytest -q -n 2 --dist loadfile -m 'not slow and not containers and not binary'

# These spend much of their time waiting, so they use more processes.
test-slow: setup
	$(BIN)/pytest -q -n 3 --dist loadfile -m slow

# Kernels do not check their indices, so their tests also run with the checks compiled in.
test-bounds: setup
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 --dist loadfile \
		tests/mining tests/readers tests/secure tests/protocols/test_hostile_peer.py tests/writers/test_output.py

# Plants weaknesses in a copy of the source, one at a time, and fails unless the tests catch each.
mutants: setup
	$(BIN)/python tests/mutants/plant.py $(ONLY)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	fresh=$$(mktemp -d) && $(call PROTOC,$$fresh) && \
		diff -r -x __init__.py -x __pycache__ $$fresh/comine/v1 comine/v1 && rm -r $$fresh

# DATA is a folder of the public data sets that docs/performance.md lists. ONLY names some of the benchmarks.
bench: setup .venv-peers/.ready .venv-spu/.ready
	$(BIN)/python -m benchmarks $(DATA) $(ONLY)

.venv-%/.ready: benchmarks/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --requirement $<
	touch $@

# One file that needs only the same minor version of Python on the same kind of machine.
dist: setup
	$(BIN)/pex '.[$(EXTRAS)]' --console-script comine-party --venv --use-pip-config --output-file dist/comine-party

protos: setup
	$(call PROTOC,.)
