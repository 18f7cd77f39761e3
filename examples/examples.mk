EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

$(BUILD)/examples/%: examples/%.c $(wildcard examples/*.h) $(SHARED)
	$(QUIET) $(LINK_PROGRAM)

.PHONY: examples demo
examples: $(EXAMPLES) ## Build the C examples

demo: $(BUILD)/examples/cartpole ## Train a circuit to balance a pole, with the default trainer
	@$< $(BUILD)/cartpole.json
