.PHONY: papers
papers: $(VENV_READY) $(SHARED) ## Reproduce both papers into build/papers; PAPERS=--help tells more
	@$(RUN_PYTHON) examples/papers/reproduce.py --output $(BUILD)/papers $(PAPERS)
