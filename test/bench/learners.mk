learners_PEERS := stable-baselines3==2.9.2 tqdm

# Unless TORCH_PYTHON has PyTorch, pip fetches its own, which takes gigabytes.
$(BUILD)/bench/learners/installed: test/bench/learners.mk
	$(TORCH_VENV)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(learners_PEERS)
	@touch $@

.PHONY: bench-learners
bench: bench-learners
bench-learners: $(SHARED) $(BUILD)/bench/learners/installed ## PPO and SAC beside Stable-Baselines3's
	$(USE_LIBRARY) PYTHONPATH=bindings/python $(call run_bench,learners)
