"""Pickles that release 1.0.0 made still load. That release wrote them by running `record`:

python -c "import old_pickles_test; old_pickles_test.record()"
"""

import copy
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from toys import Counter

import libqrl as qrl

PATH = Path(__file__).with_name("release_1_0.pickle")
OBSERVATION = [0.1, -0.2, 0.03, 0.4]


class Tank:
    def reset(self, seed, level):
        self.level = level
        return [level]

    def step(self, action):
        self.level += 0.1 if action else -0.1
        return [self.level], 1 - abs(self.level), False, False


def fill_tanks(batch):
    batch.states = batch.observations = batch.starts


def step_tanks(batch):
    batch.states = batch.observations = batch.states + np.where(batch.actions, 0.1, -0.1)[:, None]
    batch.rewards = 1 - abs(batch.states[:, 0])


def flat_lake():
    return gymnasium.wrappers.FlattenObservation(gymnasium.make("FrozenLake-v1"))


def environments():
    tank = Tank()
    tanks = {"observation_size": 1, "actions": 2, "max_steps": 5, "start": {"level": (-1, 1)}}
    return {
        "built in": qrl.Env("CartPole-v0", noise=0.1, start={"pole_angle": (0, 0.01)}),
        "bandit": qrl.Env.bandit([[0.1, 0.9], [0.7, 0.2]]),
        "custom": qrl.Env.custom(tank.reset, tank.step, **tanks),
        "batched": qrl.Env.batched(fill_tanks, step_tanks, state_size=1, scale=[2], **tanks),
        "id": qrl.Env.from_gymnasium("MountainCar-v0", max_steps=9),
        "object": qrl.Env.from_gymnasium(Counter(), max_steps=4),
        "function": qrl.Env.from_gymnasium(flat_lake),
    }


def record():
    runs = {}
    for name, env in environments().items():
        options = {"batch_episodes": 3, "max_episodes": 6, "max_failures": 99, "validate_every": 0}
        trainer = qrl.Trainer(qrl.Policy.for_env(env, 1, qubits=2), env, "regqpg", **options)
        progress = trainer.step()
        twin = pickle.loads(pickle.dumps(trainer))
        runs[name] = trainer, progress, twin.train(), twin.policy.params
    policy = qrl.Policy.for_env(qrl.Env("CartPole-v0"), 1)
    policy.threads = 2
    model = policy, policy.circuit, policy.probabilities(OBSERVATION)
    PATH.write_bytes(pickle.dumps({"runs": runs, "model": model}))


@pytest.fixture
def old():
    return pickle.loads(PATH.read_bytes())


def test_a_policy_and_its_circuit_load(old):
    policy, circuit, probabilities = old["model"]
    assert_allclose(policy.probabilities(OBSERVATION), probabilities, atol=1e-12)
    assert (policy.threads, circuit.to_json()) == (2, policy.circuit.to_json())


@pytest.mark.parametrize("name", ["built in", "bandit", "custom", "batched"])
def test_a_trainer_goes_on_to_the_parameters_that_it_would_have_reached(old, name):
    trainer, _, history, params = old["runs"][name]
    trainer = copy.deepcopy(trainer)
    assert_allclose(trainer.train().mean_returns, history.mean_returns)
    assert_allclose(trainer.policy.params, params, atol=1e-6)
    assert qrl.Policy.for_env(trainer.env).learns_scale == (name == "custom")


@pytest.mark.parametrize("name", ["id", "object", "function"])
def test_a_trainer_on_gymnasium_goes_on(old, name):
    """Its episodes differ from those of 1.0, whose seeds had 64 bits."""
    trainer, progress, _, _ = old["runs"][name]
    history = trainer.train()
    assert (history.updates, history.mean_returns[0]) == (2, progress.mean_return)


def test_records_show_what_they_have_and_say_what_they_lack(old):
    _, progress, history, _ = old["runs"]["built in"]
    assert "outcome='running'" in repr(progress)
    assert f"after {history.steps} steps" in repr(history)
    ax = Figure().subplots()
    assert_array_equal(qrl.plot.learning_curves(history, ax=ax).lines[0].get_xdata(), [3, 6])
    with pytest.raises(qrl.ArgumentError, match="no record of its steps"):
        qrl.plot.learning_curves(history, against="steps", ax=ax)
