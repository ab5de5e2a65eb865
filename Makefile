PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo

# Many container images set this, and then every process compiles PyTorch's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install test test-libraries lint demo peers

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

# RLlib and Tianshou need older releases of two packages than the constraints name.
.venv-libraries/installed: setup.cfg constraints.txt examples/requirements.txt
	$(PYTHON) -m venv .venv-libraries
	grep -v -e ^gymnasium -e ^filelock constraints.txt > .venv-libraries/constraints.txt
	.venv-libraries/bin/pip install --no-compile --constraint .venv-libraries/constraints.txt \
		--requirement examples/requirements.txt --editable . pytest
	touch $@

# The tests that need other libraries, and the envs on the oldest Gymnasium that we support.
test-libraries: .venv-libraries/installed
	OMP_NUM_THREADS=1 .venv-libraries/bin/pytest tests/envs tests/libraries

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Run again, it goes on with the agent that it has; delete the folder to start afresh.
demo: install
	$(BIN)/co-gym train --problem tsp --size 20 --minutes 2 --out $(DEMO) \
		$(if $(wildcard $(DEMO)/config.json),--resume)
	$(BIN)/co-gym evaluate --problem tsp --size 20 --instances 100 --solvers $(DEMO) \
		nearest-neighbour farthest-insertion christofides two-opt iterated-search
	$(BIN)/co-gym watch --problem tsp --size 20 --solver $(DEMO) --out runs/demo.gif

# The libraries that the benchmarks compare with. Their pins clash with ours.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --requirement benchmarks/peers/requirements.txt
