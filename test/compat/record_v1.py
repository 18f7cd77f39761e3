"""Made test/data/v1, under release 1.0.0's library and package: record_v1.py FOLDER"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import libqrl as qrl

PAYOUTS = [[0.1, 0.8], [0.7, 0.2], [0.4, 0.6], [0.9, 0.3]]
OBSERVATION = [0.3, -0.1, 0.05, 0.4]
EPISODE = qrl.Episode([OBSERVATION, [0.1, 0.2, -0.05, 0.0]], [1, 0], [1.0, 0.5])
LATER_UPDATES = 10


def qubit_circuit() -> qrl.Circuit:
    circuit = qrl.Circuit(3, params=2, inputs=4)
    angle = 0.3 + 2 * qrl.param(0) * qrl.input(1) - qrl.input(3) + qrl.param(1)
    for index, (gate, (wires, angles)) in enumerate(gates(photonic=False)):
        circuit.add(gate, [(index + i) % 3 for i in range(wires)], *[angle] * angles)
    circuit.add_unitary([1], [[0.6, 0.8j], [0.8j, 0.6]])
    circuit.add_evolution([2], [[0.1, 0.2 - 0.3j], [0.2 + 0.3j, -0.7]], angle)
    circuit.observe([(0.5, "X0 Y2"), (-1.0, "Z1"), (0.25, "I")])
    circuit.observe_matrix([0], [[1, 2j], [-2j, 0]])
    return circuit


def photonic_circuit() -> qrl.Circuit:
    circuit = qrl.Circuit(modes=2, cutoff=7, params=2, inputs=4, max_leak=0.02)
    angle = 0.2 + 0.1 * qrl.param(0) * qrl.input(1) - 0.1 * qrl.param(1)
    for gate, (wires, angles) in gates(photonic=True):
        circuit.add(gate, range(wires), *[angle] * angles)
    circuit.observe("n0")
    circuit.observe([(0.5, "x0 p1"), (2.0, "n1")])
    return circuit


def gates(photonic: bool) -> list[tuple[str, tuple[int, int]]]:
    """Every gate of 1.0, with its numbers of wires and angles."""
    on_modes = {
        (1, 2): "displace squeeze",
        (1, 1): "rotate kerr",
        (2, 2): "beamsplitter",
        (2, 1): "cross_kerr",
    }
    on_qubits = {
        (1, 0): "h x y z s sdg t tdg sx",
        (1, 1): "rx ry rz p",
        (2, 0): "cx cy cz swap",
        (3, 0): "ccx",
        (2, 1): "crx cry crz cp rxx ryy rzz",
    }
    shapes = on_modes if photonic else on_qubits
    return [(name, shape) for shape, names in shapes.items() for name in names.split()]


def small_policy(env: qrl.Env, **options: Any) -> qrl.Policy:
    return qrl.Policy.for_env(env, 1, qubits=2, seed=1, **options)


def models() -> Iterator[tuple[str, qrl.Policy]]:
    env = qrl.Env("CartPole-v0")
    yield "born", small_policy(env)
    yield "float32", small_policy(env, precision="float32")
    yield "softmax", qrl.Policy(qubit_circuit(), 3, head="softmax", scale=[2, 0.5, 1, 3])
    yield "outcome_map", qrl.Policy(qubit_circuit(), 3, outcome_map=[2, 0, 1, 0, 1, 1, 2, 0])
    yield "proportional", qrl.Policy.photonic(env, modes=2, seed=1)
    yield "photonic_softmax", qrl.Policy(photonic_circuit(), 2, head="softmax")


def trainers() -> Iterator[tuple[str, qrl.Trainer, int]]:
    """Each with the number of steps to take before it is saved."""
    env, bandit = qrl.Env("CartPole-v0"), qrl.Env.bandit(PAYOUTS)

    def on_cartpole(algorithm: str = "regqpg", **options: Any) -> qrl.Trainer:
        usual = {"seed": 2**64 - 1, "batch_episodes": 3, "validation_episodes": 4}
        return qrl.Trainer(small_policy(env), env, algorithm, **usual | options)

    keeps = {"keep_best": True, "validate_every": 2, "max_episodes": 45, "learning_rate": 0.4}
    ranges = [{"pole_velocity": (-width, width)} for width in (0.25, 0.5, 0.75, 1.0)]
    yield "regqpg", on_cartpole(lipschitz=[0.1, 0.2, 0, 0.1]), 5
    yield "paper_adam_kept_best", on_cartpole(optimizer="adam", **keeps), 5
    yield "paper_spent", on_cartpole(**keeps), 15
    yield "paper_validation_env", on_cartpole(validation_env=env, validate_every=3), 5
    yield "paper_curriculum", on_cartpole(curriculum=ranges, target_return=1, validate_every=4), 5
    yield "paper_natural", on_cartpole(optimizer="natural"), 3
    yield "natural", on_cartpole("natural"), 3
    yield "advantage_adam", on_cartpole("natural", optimizer="adam"), 3
    yield "bandit", qrl.Trainer(small_policy(bandit), bandit, seed=3), 20
    yield "bandit_photonic", qrl.Trainer(qrl.Policy.photonic(bandit, modes=2), bandit), 20
    yield "bandit_paper", qrl.Trainer(small_policy(bandit), bandit, loss="paper"), 20
    yield "replay_natural", qrl.Trainer(small_policy(bandit), bandit, optimizer="natural"), 20
    yield "no_env", qrl.Trainer(small_policy(env), None, "regqpg"), 3
    yield "no_env_wide", qrl.Trainer(qrl.Policy(qrl.Circuit(1, inputs=25)), None), 0


def advance(trainer: qrl.Trainer, steps: int) -> None:
    for _ in range(steps):
        trainer.step() if trainer.env else trainer.update([EPISODE])


def outcome(trainer: qrl.Trainer) -> dict[str, Any]:
    counts = ("updates", "episodes", "steps", "failures", "validation_episodes", "stages_passed")
    params = trainer.policy.params.tolist()
    return {name: getattr(trainer.progress, name) for name in counts} | {"params": params}


def record_checkpoint(trainer: qrl.Trainer, steps: int, path: Path) -> dict[str, Any]:
    """Only the natural optimiser and the advantage loss may go on otherwise in later releases."""
    advance(trainer, steps)
    trainer.save(path)
    found = {
        "env": trainer.env and ("bandit" if trainer.env.is_bandit else trainer.env.name),
        "finished": int(trainer.progress.finished),
    }
    if trainer.options["optimizer"] != "natural" and trainer.options["loss"] != "advantage":
        advance(trainer, LATER_UPDATES)
        found["later"] = outcome(trainer)
    return found


def record_runs() -> Iterator[dict[str, Any]]:
    runs = [("CartPole-v0", 0, 1010), ("CartPole-v0", 1, 1010), ("Acrobot-v1", 2, 50)]
    for name, seed, budget in runs:
        env = qrl.Env(name)
        policy = qrl.Policy.for_env(env, seed=seed)
        trainer = qrl.Trainer(policy, env, "regqpg", seed=seed, max_episodes=budget)
        trainer.train(progress=False)
        yield {"env": name, "seed": seed, "max_episodes": budget, "outcome": outcome(trainer)}


def main(folder: Path) -> None:
    found: dict[str, Any] = {"circuits": {}, "models": {}, "checkpoints": {}}
    for name, circuit in ("qubits", qubit_circuit()), ("modes", photonic_circuit()):
        (folder / f"circuit_{name}.json").write_text(circuit.to_json())
        found["circuits"][name] = circuit.expectation(OBSERVATION[:2], OBSERVATION).tolist()
    for name, policy in models():
        policy.save(folder / f"model_{name}.json")
        found["models"][name] = np.ravel(policy.probabilities(OBSERVATION)).tolist()
    for name, trainer, steps in trainers():
        path = folder / f"checkpoint_{name}.json"
        found["checkpoints"][name] = record_checkpoint(trainer, steps, path)
    given = {"version": qrl.__version__, "observation": OBSERVATION, "payouts": PAYOUTS}
    found |= given | {"later_updates": LATER_UPDATES, "runs": list(record_runs())}
    (folder / "results.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    assert qrl.__version__ == "1.0.0"
    main(Path(sys.argv[1]))
