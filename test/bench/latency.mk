$(BUILD)/bench/latency: test/bench/latency.c test/faults/specimens.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -Itest

.PHONY: bench-latency
bench: bench-latency
bench-latency: $(BUILD)/bench/latency ## Percentiles of the real-time calls on the paper's policy
	$<
