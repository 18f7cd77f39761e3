jax_PEERS := jax==0.10.2 jaxlib==0.10.2

.PHONY: bench-jax
bench: bench-jax
bench-jax: $(BUILD)/bench/time_circuit $(BUILD)/bench/jax/installed ## Time beside tuned JAX
	$(call run_bench,jax)
