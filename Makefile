PYTHON ?= python3
BIN := .venv/bin
KERNELS := setup.py $(shell find stream_priors/kernels -name '*.py' -o -name '*.pxd')

.PHONY: run test lint bench fuzz clean

run: .venv/with-core .venv/kernels data_samples/tickets.parquet
	$(BIN)/stream-priors estimate data_samples/tickets.parquet --label topic

test: .venv/with-test .venv/kernels
	$(BIN)/pytest $(ARGS)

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

$(BIN)/cython:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --upgrade 'setuptools>=77' 'Cython>=3.1'

.venv/with-%: pyproject.toml | $(BIN)/cython
	@echo "Installing, and compiling the kernels. This takes a minute or two."
	$(BIN)/pip install --quiet --disable-pip-version-check --no-build-isolation --editable '.$(if $(filter core,$*),,[$*])'
	$(BIN)/python -m compileall -q stream_priors
	touch $@ .venv/with-core .venv/kernels

.venv/kernels: $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
