PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
KERNELS := setup.py $(shell find stream_priors/kernels -name '*.py' -o -name '*.pxd')

.PHONY: run test lint bench fuzz clean

run: .venv/with-core .venv/kernels data_samples/tickets.parquet
	$(BIN)/stream-priors estimate data_samples/tickets.parquet --label topic

test: .venv/with-test .venv/kernels
	$(BIN)/pytest --numprocesses auto $(ARGS)

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench .venv/kernels
	$(BIN)/python -m benchmarks $(ARGS)

fuzz: .venv/with-test .venv/kernels
	$(BIN)/python -m tests.fuzz $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info
	find stream_priors -name '*.so' -delete

data_samples/tickets.parquet: data_samples/generate.py | .venv/with-core
	$(BIN)/python data_samples/generate.py

.venv/with-core: pyproject.toml
	@echo "Installing, and compiling the kernels. This takes a few minutes."
	$(PYTHON) -m venv .venv
	$(INSTALL) 'pip>=26.3' 'setuptools>=77' 'Cython>=3.1'
	$(INSTALL) --no-build-isolation --editable .
	$(BIN)/python -m compileall -q stream_priors
	touch $@ .venv/kernels

# Only the extra's libraries: to install the package again would compile it again.
.venv/with-%: .venv/with-core
	$(INSTALL) --no-build-isolation --only-deps '.[$*]'
	touch $@

.venv/kernels: $(KERNELS) | .venv/with-core
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
