"""Every qubit gate has Qiskit's own matrix, global phase included."""

import numpy as np
import pytest
from gate_table import qiskit_gate, qubit_gates
from qiskit.circuit.library import PauliEvolutionGate, RYGate
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector

import libqrl as qrl


@pytest.mark.parametrize("engine", ["lanes", "dense"])
@pytest.mark.parametrize(("name", "wires", "count"), qubit_gates())
def test_matrix(name, wires, count, engine):
    angles = np.random.default_rng(0).uniform(-9, 9, count)
    expected = Operator(qiskit_gate(name, angles)).data
    for column in range(2**wires):
        circuit = qrl.Circuit(qubits=wires, engine=engine)
        for wire in range(wires):
            if column >> wire & 1:
                circuit.add("x", [wire])
        circuit.add(name, list(range(wires)), *angles)
        np.testing.assert_allclose(circuit.state([], []), expected[:, column], rtol=0, atol=1e-14)


@pytest.mark.parametrize("engine", ["lanes", "dense"])
@pytest.mark.parametrize("letters", ["Y", "IIII", "ZZZZ", "XYZI", "YIYY", "ZXIZY"])
def test_pauli_rotation(letters, engine):
    qubits = len(letters)
    circuit = qrl.Circuit(qubits=qubits, engine=engine)
    expected = Statevector.from_label("0" * qubits)
    for wire in range(qubits):
        circuit.add("ry", [wire], 0.4 + wire)
        expected = expected.evolve(RYGate(0.4 + wire), [wire])
    circuit.add_pauli_rotation(" ".join(f"{p}{wire}" for wire, p in enumerate(letters)), 7.3)
    rotation = PauliEvolutionGate(SparsePauliOp(letters[::-1]), 7.3 / 2).definition
    np.testing.assert_allclose(
        circuit.state([], []), expected.evolve(rotation).data, rtol=0, atol=1e-14
    )
