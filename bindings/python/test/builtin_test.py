"""The built-in environments, against Gymnasium's own."""

from collections import Counter, defaultdict

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import libqrl as qrl


def push(name, velocity, rng):
    """Mostly pushes along the motion, which reaches the walls, the top speed and the goal."""
    force = rng.uniform(-1, 1) if rng.random() < 0.1 else np.sign(velocity)
    if name == "MountainCar-v0":
        return round(force) + 1
    return np.float32([force * (2 if name == "Pendulum-v1" else 1)])


@pytest.mark.parametrize(
    ("name", "state", "tolerance"),
    [
        ("Pendulum-v1", (3.0, -0.5), 1e-5),
        ("Pendulum-v1", (-0.4, 1.0), 1e-5),
        ("MountainCar-v0", (-0.5, 0.0), 1e-6),
        ("MountainCar-v0", (-0.9, -0.069), 1e-6),
        # Gymnasium keeps this car's state in single precision.
        ("MountainCarContinuous-v0", (-0.5, 0.0), 1e-4),
        ("MountainCarContinuous-v0", (-0.9, -0.069), 1e-4),
    ],
)
def test_an_episode_matches_step_for_step(name, state, tolerance):
    ours, theirs, rng = qrl.Env(name), gymnasium.make(name), np.random.default_rng(0)
    ours.start = {key: (value, value) for key, value in zip(ours.start, state, strict=True)}
    theirs.reset(seed=0)
    theirs.unwrapped.state = np.array(state)
    step = qrl.Step(ours.reset(), 0, False, False)
    while not (step.terminated or step.truncated):
        action = push(name, step.observation[-1], rng)
        step, expected = ours.step(action), theirs.step(action)
        assert_allclose(
            [*step.observation, step.reward], [*expected[0], expected[1]], atol=tolerance
        )
        assert step[2:] == expected[2:4]
    assert step.terminated == (name != "Pendulum-v1")


@pytest.mark.parametrize(
    "name", ["Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "FrozenLake-v1"]
)
def test_the_settings_spaces_and_starts_match(name):
    ours, theirs = qrl.Env(name), qrl.Env.from_gymnasium(name)
    for setting in ("max_steps", "target_return", "failure", "observation_size", "actions"):
        assert getattr(ours, setting) == getattr(theirs, setting)
    assert_allclose(ours.scale, theirs.scale, rtol=1e-6)
    assert_allclose(ours.action_space.low, theirs.action_space.low)
    assert_allclose(ours.action_space.high, theirs.action_space.high)
    starts = ours.reset(batch=1000), [theirs.reset() for _ in range(1000)]
    quantiles = [np.quantile(each, [0, 0.1, 0.9, 1], axis=0) for each in starts]
    assert (abs(quantiles[0] - quantiles[1]) <= 0.06 * np.ptp(starts[1], axis=0)).all()


def test_the_lake_has_gymnasiums_transitions_and_frequencies():
    lake, rng, seen = qrl.Env("FrozenLake-v1"), np.random.default_rng(0), defaultdict(Counter)
    for _ in range(16):
        cells, live = lake.reset(batch=1000), np.ones(1000, bool)
        while live.any():
            actions = rng.integers(4, size=1000)
            step = lake.step(actions)
            moves = np.c_[cells, actions, step.observation, step.reward, step.terminated][live]
            for cell, action, *outcome in moves.tolist():
                seen[cell, action][tuple(outcome)] += 1
            cells, live = step.observation, ~(step.terminated | step.truncated)
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    assert len(seen) == 11 * 4
    for (cell, action), counts in seen.items():
        chances, total = Counter(), counts.total()
        for chance, *outcome in table[cell][action]:
            chances[tuple(outcome)] += chance
        assert counts.keys() == chances.keys()
        for outcome, chance in chances.items():
            assert abs(counts[outcome] / total - chance) < 4.5 * np.sqrt(2 / 9 / total)
