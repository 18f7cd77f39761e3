"""Qiskit runs the exported OpenQASM, and the file's own comments decode its outcomes."""

import ast
import re

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Statevector

import libqrl as qrl

FIXED = {1: "h x y z s sdg t tdg sx", 2: "cx cy cz swap", 3: "ccx"}
ROTATIONS = {1: "rx ry rz p", 2: "crx cry crz cp rxx ryy rzz"}
GATES = [
    (name, wires, table is ROTATIONS)
    for table in (FIXED, ROTATIONS)
    for wires, names in table.items()
    for name in names.split()
]


def outcome_probabilities(text, observation):
    circuit = qasm3.loads(text)
    measured = [
        (circuit.find_bit(step.qubits[0]).index, circuit.find_bit(step.clbits[0]).index)
        for step in circuit.data[-circuit.num_qubits :]
        if step.name == "measure"
    ]
    assert measured == [(qubit, qubit) for qubit in range(circuit.num_qubits)]
    circuit.remove_final_measurements()
    values = {p: observation[int(p.name.removeprefix("s"))] for p in circuit.parameters}
    return Statevector(circuit.assign_parameters(values)).probabilities()


def actions_by_comment(text, qubits):
    if formula := re.search(r"// action = (.*)", text):
        bits = (np.arange(2**qubits) >> np.arange(qubits)[:, None]) & 1
        return eval(formula[1], {"c": bits})
    return [int(word) for row in re.findall(r"//   ([\d ]+)", text) for word in row.split()]


def check_born(policy, qubits, observation):
    text = policy.to_qasm()
    expected = policy.probabilities(observation)
    weights = outcome_probabilities(text, observation)
    actual = np.bincount(actions_by_comment(text, qubits), weights, len(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10)


def scramble(circuit, qubits, rng):
    for qubit in range(qubits):
        circuit.add("ry", [qubit], rng.uniform(-3, 3))
        circuit.add("rz", [qubit], rng.uniform(-3, 3))
        circuit.add("rx", [qubit], rng.uniform(-3, 3))


def regqpg_policy(qubits, rng, **options):
    scale = rng.uniform(0.2, 3, qubits)
    policy = qrl.Policy(qrl.Circuit.regqpg(qubits=qubits, layers=2), scale=scale, **options)
    policy.params = rng.uniform(-2, 2, len(policy.params))
    return policy


@pytest.mark.parametrize(("gate", "wires", "has_angle"), GATES)
def test_every_gate(gate, wires, has_angle):
    rng = np.random.default_rng(1)
    circuit = qrl.Circuit(qubits=3, params=2, inputs=2)
    angle = -0.4 + qrl.param(0) - 1.5 * qrl.param(1) * qrl.input(0) + 1e-5 * qrl.input(1)
    scramble(circuit, 3, rng)
    circuit.add(gate, [2, 0, 1][:wires], *[angle] * has_angle)
    scramble(circuit, 3, rng)
    policy = qrl.Policy(circuit, actions=8, head="born", scale=[0.3, 2], params=[0.9, -1.1])
    check_born(policy, 3, [0.25, -700.0])


@pytest.mark.parametrize("actions", [2, 4, 8])
def test_parity_head(actions):
    rng = np.random.default_rng(actions)
    check_born(regqpg_policy(4, rng, actions=actions, head="born"), 4, rng.normal(size=4))


def test_outcome_map():
    rng = np.random.default_rng(3)
    policy = regqpg_policy(5, rng, actions=3, outcome_map=rng.integers(3, size=32))
    check_born(policy, 5, rng.normal(size=5))


def test_softmax_follows_the_comment():
    rng = np.random.default_rng(4)
    circuit = qrl.Circuit(qubits=2, inputs=1)
    scramble(circuit, 2, rng)
    circuit.add("crx", [0, 1], qrl.input(0))
    circuit.observe([(0.3, "X0 Z1"), (-1.0, "Y1"), (0.5, "I")])
    circuit.observe("Z0")
    policy = qrl.Policy(circuit, actions=3, head="softmax", params=rng.normal(size=6))
    text = policy.to_qasm()
    turn = {"X": "h q[k];", "Y": "sdg q[k]; h q[k];", "Z": ""}
    assert all(f'"{turn[letter]}"' in text for letter in "XY")

    def mean(summand):
        factors = re.findall(r"([XYZ])(\d+)", summand)
        turns = "".join(turn[letter].replace("k", wire) for letter, wire in factors)
        weights = outcome_probabilities(text.replace("c = m", turns + "c = m"), [0.8])
        for _, wire in factors:
            weights = weights * (1 - 2 * (np.arange(4) >> int(wire) & 1))
        sign, number = re.match(r"(-?)([\d.]*)", summand).groups()
        return float(sign + (number or "1")) * weights.sum()

    sums = re.findall(r"// out\d+ = (.*)", text)
    outputs = [sum(map(mean, line.replace(" - ", " + -").split(" + "))) for line in sums]
    weights = [ast.literal_eval(row) for row in re.findall(r"// weights_\d+ = (.*)", text)]
    odds = np.exp(np.array(weights) @ outputs)
    np.testing.assert_allclose(odds / odds.sum(), policy.probabilities([0.8]), rtol=0, atol=1e-10)


def test_eleven_inputs_keep_their_places():
    circuit = qrl.Circuit(qubits=2, inputs=11)
    for index in range(11):
        circuit.add("ry" if index % 3 else "rx", [index % 2], (1 + index) * qrl.input(index))
        circuit.add("cx", [index % 2, 1 - index % 2])
    circuit.add("rx", [0], sum(0.1 * qrl.input(index) for index in range(11)))
    policy = qrl.Policy(circuit, actions=4, scale=np.arange(1, 12) ** 2)
    declared = re.findall(r"input float\[64\] (\w+);", policy.to_qasm())
    assert declared == [f"s{index}" for index in range(11)]
    check_born(policy, 2, np.random.default_rng(5).normal(size=11) * 5)


def test_qubits_keep_their_order():
    circuit = qrl.Circuit(qubits=3, inputs=1)
    circuit.add("x", [2])
    policy = qrl.Policy(circuit, actions=4)
    text = policy.to_qasm()
    assert "\nx q[2];\n" in text
    assert np.argmax(abs(circuit.state([], [0]))) == 4
    assert np.argmax(outcome_probabilities(text, [0])) == 4
    assert actions_by_comment(text, 3)[4] == policy.act([0]) == 2


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ('"unitary"', lambda circuit: circuit.add_unitary([0], np.eye(2))),
        ('"evolution"', lambda circuit: circuit.add_evolution([0], np.eye(2), 0.5)),
        ("matrix observable", lambda circuit: circuit.observe_matrix([0], np.eye(2))),
    ],
)
def test_matrices_are_refused_by_name(name, build):
    circuit = qrl.Circuit(qubits=1, inputs=1)
    build(circuit)
    with pytest.raises(qrl.Error, match=name):
        qrl.Policy(circuit, actions=3, head="softmax").to_qasm()


def test_a_photonic_policy_is_refused_by_gate():
    with pytest.raises(qrl.Error, match='"displace"'):
        qrl.Policy.photonic(qrl.Env.bandit([[0.2, 0.8]])).to_qasm()
