# Strawberry Fields imports names that later releases of SciPy and setuptools dropped.
photonic_PEERS := strawberryfields==0.23.0 thewalrus==0.21.0 piquasso==8.1.0 numba==0.68.1 \
	numpy==1.26.4 scipy==1.13.1 setuptools==79.0.1

.PHONY: bench-photonic
bench: bench-photonic
bench-photonic: $(BUILD)/bench/time_circuit $(BUILD)/bench/photonic/installed ## Photonic circuits beside Strawberry Fields and Piquasso
	$(call run_bench,photonic)
