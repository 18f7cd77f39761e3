qubits_PEERS := qulacs==0.6.14 pennylane==0.45.1 pennylane-lightning==0.45.0 matplotlib==3.11.2

.PHONY: bench-qubits
bench: bench-qubits
bench-qubits: $(BUILD)/bench/time_circuit $(BUILD)/bench/qubits/installed ## Time 1 to 24 qubits beside Qulacs and Lightning
	$(call run_bench,qubits)
