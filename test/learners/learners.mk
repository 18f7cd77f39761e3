# A Python that has PyTorch. The environments that need it borrow that one's packages.
TORCH_PYTHON ?= $(PYTHON)
TORCH_VENV = $(TORCH_PYTHON) -m venv --clear --system-site-packages $(@D)
HAS_TORCH = $(TORCH_PYTHON) -c 'import importlib.util as u; exit(not u.find_spec("torch"))'
LEARNERS_VENV := $(BUILD)/learners

$(LEARNERS_VENV)/ready: test/learners/learners.mk
	$(QUIET) $(TORCH_VENV) && $(@D)/bin/pip install --quiet --no-compile numpy pytest tqdm && touch $@

.PHONY: test-learners
test: test-learners
test-learners: $(SHARED) ## Compare each learner's update with PyTorch's, if TORCH_PYTHON has it
	@if ! $(HAS_TORCH); then \
		echo "SKIPPED: the learners' tests, because TORCH_PYTHON=$(TORCH_PYTHON) has no PyTorch"; \
		exit 0; fi; \
	$(MAKE) --silent $(LEARNERS_VENV)/ready && \
	$(USE_LIBRARY) PYTHONPATH=bindings/python OMP_NUM_THREADS=1 \
		$(LEARNERS_VENV)/bin/python -m pytest --quiet $(PYTEST_ARGS) test/learners
