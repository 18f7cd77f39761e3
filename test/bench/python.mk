python_PEERS = $(jax_PEERS)
PYTHON_BENCH := $(BUILD)/bench/python_loops.so $(BUILD)/bench/python/installed

$(BUILD)/bench/python_loops.so: test/bench/python_loops.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -shared -fPIC

.PHONY: bench-python
bench: bench-python
bench-python: $(PYTHON_BENCH) ## Time calls from Python beside C and JAX
	$(USE_LIBRARY) PYTHONPATH=bindings/python $(call run_bench,python)
