# LunarLander needs Box2D, which nothing else does.
$(VENV)/box2d: $(VENV_READY)
	$(VENV)/bin/pip install --quiet 'gymnasium[box2d]' && touch $@

.PHONY: learning
learning: $(VENV)/box2d $(SHARED) ## Tabulate what the defaults learn; LEARNING=--help tells more
	@$(USE_LIBRARY) PYTHONPATH=bindings/python:examples/papers $(VENV)/bin/python \
		examples/learning/tables.py --output $(BUILD)/learning $(LEARNING)
