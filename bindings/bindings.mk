# Other fragments depend on $(VENV_READY) and $(SHARED), and run scripts with $(RUN_PYTHON).
VENV := $(BUILD)/venv
VENV_READY := $(VENV)/ready
USE_LIBRARY := LIBQRL_LIBRARY=$(abspath $(SHARED)) OPENBLAS_NUM_THREADS=1
RUN_PYTHON := env $(USE_LIBRARY) PYTHONPATH=$(abspath bindings/python) $(abspath $(VENV))/bin/python

$(VENV_READY): bindings/python/requirements-dev.txt | $(AFTER_SETUP)
	$(QUIET) $(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet --no-compile -r $< && touch $@
