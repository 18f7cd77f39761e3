# ---- The development environment ----

# Other fragments depend on $(VENV_READY) and $(SHARED), and run scripts with $(RUN_PYTHON).
VENV := $(BUILD)/venv
VENV_READY := $(VENV)/ready
USE_LIBRARY := LIBQRL_LIBRARY=$(abspath $(SHARED))
RUN_PYTHON := env $(USE_LIBRARY) PYTHONPATH=$(abspath bindings/python) $(abspath $(VENV))/bin/python
CLANG ?= clang
JULIA ?= julia

# Makes the environment that holds the target, from the requirements in its first prerequisite.
MAKE_VENV = $(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet --no-compile -r $< && touch $@

$(VENV_READY): bindings/python/requirements-dev.txt | $(AFTER_SETUP)
	$(QUIET) $(MAKE_VENV)

.PHONY: bindings check-bindings lint-python test-python test-julia wheel check-packages

# ---- Generated files ----

DUMP_SCHEMA := $(BUILD)/bindings/dump_schema
GENERATE = $(PYTHON) bindings/generator/generate.py --clang $(CLANG) $(if $(filter check-%,$@),--check)

$(DUMP_SCHEMA): $(BUILD)/obj/bindings/generator/dump_schema.o $(STATIC)
	$(QUIET) $(LINK) $^ $(MODULE_LIBS) -o $@
-include $(BUILD)/obj/bindings/generator/dump_schema.d

bindings: ## Regenerate the bindings' lowest layer and the reference from qrl.h and the schema
check-bindings: ## Fail if those generated files are stale
bindings check-bindings:
	$(GENERATE)
	@$(MAKE) --no-print-directory $(DUMP_SCHEMA)
	$(GENERATE) --schema $(DUMP_SCHEMA)

# ---- Tests ----

lint-python: $(VENV_READY) ## Check the format, style and types of the Python code
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy bindings examples

$(BUILD)/bindings/parity: bindings/test/parity.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM)

PYTEST = CC="$(CC)" JULIA="$(JULIA)" $(RUN_PYTHON) -m pytest --quiet $(PYTEST_ARGS)
test: test-python test-julia

test-python: $(VENV_READY) $(BUILD)/bindings/parity examples ## Run pytest; takes PYTEST_ARGS
	$(PYTEST) -m 'not julia'

test-julia: $(VENV_READY) $(BUILD)/bindings/parity ## Run the tests that need Julia, if there is one
	@if ! command -v $(JULIA) >/dev/null; then \
		echo "SKIPPED: the Julia tests, because there is no $(JULIA) on the PATH"; exit 0; fi; \
	$(USE_LIBRARY) $(JULIA) --startup-file=no --project=bindings/julia --optimize=0 --threads=2 \
		bindings/julia/test/runtests.jl && $(PYTEST) -m julia

# ---- Packages ----

PACKAGER := $(abspath $(BUILD))/packager

$(PACKAGER)/ready: bindings/python/requirements-packaging.txt | $(AFTER_SETUP)
	$(QUIET) $(MAKE_VENV)

# The Debian packages of the archives in the library, and of what auditwheel copies in beside it.
BUNDLED = $(shell { echo $(filter %.a,$(BLAS_LIBS)); \
	ldd $(SHARED) | awk '/=>/ && $$1 !~ /^lib(c|m|pthread)\.so/ { print $$3 }'; } | \
	xargs realpath | xargs dpkg-query --search | cut -d: -f1 | sort -u)
LICENCES := $(abspath $(BUILD))/wheel/licences

wheel: all $(PACKAGER)/ready ## Build the sdist, and a wheel that carries its own OpenBLAS, in dist/
	rm -rf $(BUILD)/wheel dist/libqrl-*
	mkdir -p $(LICENCES)
	for package in $(BUNDLED); do \
		cp /usr/share/doc/$$package/copyright $(LICENCES)/$$package || exit 1; done
	grep -oh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' $(LICENCES)/* | sort -u | \
		xargs -r cp -t $(LICENCES)
	$(PACKAGER)/bin/hatchling build --target sdist --directory dist
	MAKEFLAGS= LIBQRL_BUILD=$(BUILD) LIBQRL_LICENCES=$(LICENCES) \
		$(PACKAGER)/bin/hatchling build --target wheel --directory $(BUILD)/wheel
	PATH="$(PACKAGER)/bin:$$PATH" auditwheel repair --wheel-dir dist $(BUILD)/wheel/*.whl

check-packages: wheel ## Install from a clone, git, the sdist and the wheel, and train with each
	PYTHON="$(PYTHON)" bindings/test/check-packages
