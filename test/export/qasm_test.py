"""Qiskit runs the exported OpenQASM, and the file's own comments decode its outcomes."""

import ast
import functools
import json
import re

import numpy as np
import pytest
from gate_table import qubit_gates
from qasm_importer import wrapped_state
from qiskit import qasm3
from qiskit.quantum_info import Statevector

import libqrl as qrl


@functools.cache
def load(text):
    circuit = qasm3.loads(text)
    measured = [
        (circuit.find_bit(step.qubits[0]).index, circuit.find_bit(step.clbits[0]).index)
        for step in circuit.data[-circuit.num_qubits :]
        if step.name == "measure"
    ]
    assert measured == [(qubit, qubit) for qubit in range(circuit.num_qubits)]
    circuit.remove_final_measurements()
    return circuit


def qiskit_state(text, observation):
    return Statevector(load(text).assign_parameters(list(observation)))


def outcome_probabilities(text, observation):
    return qiskit_state(text, observation).probabilities()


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


def check_gate(add, qubits=3):
    """Qiskit gives the library's state, and an importer that wraps gives it up to a phase."""
    rng = np.random.default_rng(1)
    circuit = qrl.Circuit(qubits=qubits, params=2, inputs=2)
    angle = -0.4 + qrl.param(0) - 1.5 * qrl.param(1) * qrl.input(0) + 1e-5 * qrl.input(1)
    scramble(circuit, qubits, rng)
    add(circuit, [angle, 0.3 - 0.7 * angle, 1.3 * qrl.input(0), -2.0])
    scramble(circuit, qubits, rng)
    params, scale = [0.9, -1.1], np.array([0.3, 2])
    text = qrl.Policy(circuit, scale=scale, params=params).to_qasm()
    for observation in ([0.25, -700.0], [-0.6, 3.0], [1.5, 0.0], [-2.9, 1e4], [5.0, 0.0]):
        expected = circuit.state(params, observation / scale)
        np.testing.assert_allclose(qiskit_state(text, observation), expected, rtol=0, atol=1e-12)
        wrapped = wrapped_state(text, observation).data
        wrapped *= np.vdot(wrapped, expected)
        np.testing.assert_allclose(wrapped, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("gate", "wires", "count"), qubit_gates())
def test_every_gate(gate, wires, count):
    check_gate(lambda circuit, angles: circuit.add(gate, [2, 0, 1][:wires], *angles[:count]))


@pytest.mark.parametrize("product", ["Y2", "Z0 Z1 Z3", "Y3 Z0 X1 Y2", "X0 Y0 X1 Y1"])
def test_pauli_rotation(product):
    check_gate(lambda circuit, angles: circuit.add_pauli_rotation(product, angles[0]), qubits=4)


def test_the_importer_that_wraps_differs_from_qiskit():
    text = (
        'include "stdgates.inc"; qubit[2] q; bit[2] c; h q[0]; crx(-1) q[0], q[1]; c = measure q;'
    )
    assert abs(wrapped_state(text, []).inner(qiskit_state(text, []))) < 1e-12


@pytest.mark.parametrize("actions", [2, 4, 8])
def test_parity_head(actions):
    rng = np.random.default_rng(actions)
    check_born(regqpg_policy(4, rng, actions=actions, head="born"), 4, rng.normal(size=4))


def test_outcome_map():
    rng = np.random.default_rng(3)
    policy = regqpg_policy(5, rng, actions=3, outcome_map=rng.integers(3, size=32))
    check_born(policy, 5, rng.normal(size=5))


def scores_by_comment(text, bound):
    turn = {"X": "h q[k];", "Y": "sdg q[k]; h q[k];", "Z": ""}
    assert all(f'"{turn[letter]}"' in text for letter in "XY")

    def mean(summand):
        factors = re.findall(r"([XYZ])(\d+)", summand)
        turns = "".join(turn[letter].replace("k", wire) for letter, wire in factors)
        weights = outcome_probabilities(text.replace("c = m", turns + "c = m"), bound)
        for _, wire in factors:
            weights = weights * (1 - 2 * (np.arange(len(weights)) >> int(wire) & 1))
        sign, number = re.match(r"(-?)([\d.]*)", summand).groups()
        return float(sign + (number or "1")) * weights.sum()

    sums = re.findall(r"// out\d+ = (.*)", text)
    outputs = [sum(map(mean, line.replace(" - ", " + -").split(" + "))) for line in sums]
    weights = [ast.literal_eval(row) for row in re.findall(r"// weights_\d+ = (.*)", text)]
    return np.array(weights) @ outputs


def test_softmax_follows_the_comment():
    rng = np.random.default_rng(4)
    circuit = qrl.Circuit(qubits=2, inputs=1)
    scramble(circuit, 2, rng)
    circuit.add("crx", [0, 1], qrl.input(0))
    circuit.observe([(0.3, "X0 Z1"), (-1.0, "Y1"), (0.5, "I")])
    circuit.observe("Z0")
    policy = qrl.Policy(circuit, actions=3, head="softmax", params=rng.normal(size=6))
    odds = np.exp(scores_by_comment(policy.to_qasm(), [0.8]))
    np.testing.assert_allclose(odds / odds.sum(), policy.probabilities([0.8]), rtol=0, atol=1e-10)


class Trained:
    """A model file as training leaves it. It observes a pressure, a gear and a small flow.

    The gear's ten inputs make the names of all twelve two digits long.
    """

    OBSERVATIONS = ([100_000.7, -2, 3e-4], [100_020.0, 7, 1e-4], [0.0, 3, -1.0])

    def __init__(self, folder, scores=0, **keys):
        rng = np.random.default_rng(6)
        self.circuit = qrl.Circuit(qubits=2, inputs=12)
        for gate, wire in [("ry", 0), ("rx", 1), ("rz", 0), ("ry", 1)]:
            self.circuit.add(
                gate, [wire], 0.3 + sum(rng.normal() * qrl.input(i) for i in range(12))
            )
            self.circuit.add("cx", [wire, 1 - wire])
        for product in ["Z0", "X0 Y1", "I"]:
            self.circuit.observe(product)
        self.weights = rng.normal(size=(scores, 3))
        path = folder / "model.json"
        qrl.Policy(self.circuit).save(path)
        model = json.loads(path.read_text())
        del model["checksum"]
        model |= {
            "observation_space": {"low": [0, -2, 0], "high": [0, 7, 0], "discrete": [0, 1, 0]},
            "centre": [100_000.25, 0, 2e-4],
            "scale": [1.5, 1, 1e-4],
            "variance": [2.25, 0, 1e-8],
            "input_limit": 5,
            "params": self.weights.ravel().tolist(),
        }
        path.write_text(json.dumps(model | keys))
        self.text = qrl.Policy.load(path).to_qasm()

    def inputs(self, observation):
        pressure, gear, flow = observation
        raw = [(pressure - 100_000.25) / 1.5, *np.eye(10)[gear + 2], (flow - 2e-4) / 1e-4]
        return np.clip(raw, -5, 5)

    def scores(self, observation):
        return self.weights @ self.circuit.expectation([], self.inputs(observation))

    def bound_by_comment(self, observation):
        rules = dict(re.findall(r"// (s\d+) = (.*)", self.text))
        assert list(rules) == [parameter.name for parameter in load(self.text).parameters]
        return [eval(rule, {"observation": observation}) for rule in rules.values()]


@pytest.mark.parametrize("first", [1, -3])
def test_a_learnt_input_stage_and_a_first_action_follow_the_comments(tmp_path, first):
    model = Trained(tmp_path, action_space={"low": [first], "high": [first + 1], "discrete": [1]})
    assert list(actions_by_comment(model.text, 2)) == [first, first + 1, first + 1, first]
    for observation in model.OBSERVATIONS:
        expected = model.circuit.state([], model.inputs(observation))
        found = qiskit_state(model.text, model.bound_by_comment(observation))
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("head", ["softmax", "q"])
def test_several_discrete_numbers_follow_the_comments(tmp_path, head):
    space = {"low": [1, -1], "high": [2, 1], "discrete": [1, 1]}
    model = Trained(tmp_path, scores=5, head=head, action_space=space)
    assert "action[0] takes the values 1 to 2, with score0 to score1." in model.text
    assert "action[1] takes the values -1 to 1, with score2 to score4." in model.text
    for observation in model.OBSERVATIONS:
        found = scores_by_comment(model.text, model.bound_by_comment(observation))
        np.testing.assert_allclose(found, model.scores(observation), rtol=0, atol=1e-9)


@pytest.mark.parametrize("noise", [0, -0.8])
def test_the_gaussian_head_follows_the_comments(tmp_path, noise):
    low, high = np.array([-2, 0.1]), np.array([2, 0.7])
    space = {"low": list(low), "high": list(high), "discrete": [0, 0]}
    model = Trained(tmp_path, scores=4, head="gaussian", action_space=space)
    limits = ast.literal_eval(re.search(r"z first clipped to (\[.*\])", model.text)[1])
    assert limits == [-5, 2]
    for observation in model.OBSERVATIONS:
        scores = scores_by_comment(model.text, model.bound_by_comment(observation))
        names = {f"score{i}": score for i, score in enumerate(scores)}
        names |= {"n": noise, "tanh": np.tanh, "sigma": lambda z: np.exp(np.clip(z, *limits))}
        found = [eval(rule, names) for rule in re.findall(r"// action\[\d\] = (.*)", model.text)]
        means, logs = np.split(model.scores(observation), 2)
        draws = means + noise * np.exp(np.clip(logs, -5, 2))
        expected = low + (high - low) * (1 + np.tanh(draws)) / 2
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("inputs", "first"), [(10, "s0"), (11, "s00"), (100, "s00"), (101, "s000")]
)
def test_inputs_sort_in_order(inputs, first):
    circuit = qrl.Circuit(qubits=2, inputs=inputs)
    for index in range(1, inputs):
        circuit.add("ry" if index % 3 else "rx", [index % 2], (1 + index) * qrl.input(index))
        circuit.add("cx", [index % 2, 1 - index % 2])
    policy = qrl.Policy(circuit, actions=4, scale=np.arange(1, inputs + 1) ** 2)
    declared = re.findall(r"input float\[64\] (\w+);", policy.to_qasm())
    assert declared == sorted(set(declared))
    assert (declared[0], len(declared)) == (first, inputs)
    check_born(policy, 2, np.random.default_rng(5).normal(size=inputs) * 5)


@pytest.mark.parametrize("inputs", [64, 65, 129, 256, 2000])
def test_long_sums(inputs):
    rng = np.random.default_rng(inputs)
    circuit = qrl.Circuit(qubits=1, inputs=inputs)
    circuit.add("ry", [0], 0.3 + sum(rng.normal() * qrl.input(index) for index in range(inputs)))
    check_born(qrl.Policy(circuit), 1, rng.normal(size=inputs))


@pytest.mark.parametrize("inputs", [64, 70])
def test_long_sums_in_every_gate(inputs):
    rng = np.random.default_rng(inputs)
    circuit = qrl.Circuit(qubits=3, inputs=inputs)
    for name, wires, count in qubit_gates():
        angles = [sum(rng.normal() * qrl.input(i) for i in range(inputs)) for _ in range(count)]
        circuit.add(name, rng.permutation(3)[:wires], *angles)
    circuit.add_pauli_rotation("I", sum(qrl.input(i) for i in range(inputs)))
    check_born(qrl.Policy(circuit, actions=8), 3, rng.normal(size=inputs))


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
