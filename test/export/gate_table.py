"""The library's qubit gates, as its own messages list them, and Qiskit's for each."""

import re

import pytest
from qiskit.circuit.library import RYGate, RZGate, get_standard_gate_name_mapping
from qiskit.quantum_info import Operator

import libqrl as qrl


def refusal(gate):
    with pytest.raises(qrl.Error) as caught:
        qrl.Circuit(qubits=4).add(gate, [0, 1, 2, 3])
    return str(caught.value)


def qubit_gates():
    """(name, wires, angles) for each."""
    names = refusal("?").partition("the gates are")[2].split()
    assert len(names) >= 25
    shapes = [re.search(r"takes (\d+) wire\(s\) and (\d+) angle", refusal(name)) for name in names]
    return [(name, *map(int, shape.groups())) for name, shape in zip(names, shapes, strict=True)]


def qiskit_gate(name, angles):
    if name == "rot":  # PennyLane's, which Qiskit lacks
        phi, theta, omega = angles
        return Operator(RZGate(omega)).dot(RYGate(theta)).dot(RZGate(phi))
    return get_standard_gate_name_mapping()[name].base_class(*angles)
