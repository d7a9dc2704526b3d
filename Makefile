VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
IS_VERSION := -c 'import sys; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null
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
	$(BIN)/python tests/fuzz $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info
	find stream_priors -name '*.so' -delete

data_samples/tickets.parquet: data_samples/generate.py | .venv/with-core
	$(BIN)/python data_samples/generate.py

# A .venv that is absent, broken or of another version is made anew.
ifneq ($(shell $(BIN)/python $(IS_VERSION) && echo fits),fits)
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	@$(PYTHON) $(IS_VERSION) || { \
		echo "stream-priors needs Python $(VERSION), and '$(PYTHON)' is absent or another version."; \
		echo "Get it with 'uv python install $(VERSION)' or 'pyenv install $(VERSION)', or from python.org."; \
		echo "If it is installed under another name, run: make $(MAKECMDGOALS) PYTHON=/path/to/python"; \
		exit 1; } >&2
	$(PYTHON) -m venv --clear .venv

.venv/with-core: pyproject.toml .venv/pyvenv.cfg
	@echo "Installing, and compiling the kernels. This takes a few minutes."
	$(INSTALL) 'pip>=26.3.1' 'setuptools>=84.2.1' 'Cython>=3.3.2'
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
