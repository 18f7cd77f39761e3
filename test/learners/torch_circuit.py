"""One small circuit, built for the library and simulated in PyTorch."""

import torch
from torch import Tensor

import libqrl as qrl

QUBITS, INPUTS, LAYERS = 3, 3, 2
AXES = "yx"
CNOTS = ((0, 1), (1, 2), (2, 0))

# The parameters are the offsets of the rotations' angles, and then their slopes in the inputs.
OFFSETS = (LAYERS, QUBITS, len(AXES))
SLOPES = (*OFFSETS, INPUTS)
ROTATIONS = LAYERS * QUBITS * len(AXES)
OBSERVABLES = (*(f"Z{qubit}" for qubit in range(QUBITS)), "I")
GENERATOR_NORM = 0.5

PAULIS = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]]}
OUTCOMES = torch.arange(2**QUBITS)
BITS = torch.stack([OUTCOMES >> qubit & 1 for qubit in range(QUBITS)], dim=1)


def library_circuit(observed: bool) -> qrl.Circuit:
    circuit = qrl.Circuit(
        qubits=QUBITS, params=ROTATIONS * (1 + INPUTS), inputs=INPUTS, precision="float64"
    )
    rotation = 0
    for _ in range(LAYERS):
        for pair in CNOTS:
            circuit.add("cx", pair)
        for qubit in range(QUBITS):
            for axis in AXES:
                first = ROTATIONS + rotation * INPUTS
                terms = (qrl.param(first + i) * qrl.input(i) for i in range(INPUTS))
                circuit.add(f"r{axis}", [qubit], sum(terms, qrl.param(rotation)))
                rotation += 1
    for product in OBSERVABLES if observed else ():
        circuit.observe([(1.0, product)])
    return circuit


def rotate(states: Tensor, qubit: int, axis: str, angles: Tensor) -> Tensor:
    """Applies exp(-i angle P / 2) = cos(angle / 2) - i sin(angle / 2) P to each row."""
    pauli = torch.tensor(PAULIS[axis], dtype=states.dtype)
    turned = (pauli @ states.reshape(len(states), -1, 2, 2**qubit)).flatten(1)
    half = angles[:, None] / 2
    return half.cos() * states - 1j * half.sin() * turned


def outcome_probabilities(offsets: Tensor, slopes: Tensor, inputs: Tensor) -> Tensor:
    """A row for each row of inputs. Bit k of an outcome is qubit k."""
    angles = offsets.view(OFFSETS)[..., None] + slopes.view(SLOPES) @ inputs.T
    states = (OUTCOMES == 0).to(torch.complex128).expand(len(inputs), -1)
    for layer in angles:
        for control, target in CNOTS:
            states = states[:, OUTCOMES ^ BITS[:, control] << target]
        for qubit, own in enumerate(layer):
            for axis, angle in zip(AXES, own, strict=True):
                states = rotate(states, qubit, axis, angle)
    return states.real**2 + states.imag**2


def expectations(probabilities: Tensor) -> Tensor:
    """Those of OBSERVABLES."""
    signs = torch.column_stack([1 - 2 * BITS, torch.ones_like(OUTCOMES)])
    return probabilities @ signs.double()


def parity_probabilities(probabilities: Tensor) -> Tensor:
    """Those of an even and of an odd outcome."""
    return probabilities @ torch.nn.functional.one_hot(BITS.sum(1) % 2).double()
