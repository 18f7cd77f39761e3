"""Environments from Python: driving them, the user's own, and Gymnasium's."""

import gc
import traceback

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libqrl as qrl

WALK = {"observation_size": 1, "actions": 2, "max_steps": 9, "start": {"position": (-1, 1)}}


class Walker:
    """Steps left or right, is paid for staying near 0, and falls off past 1.2."""

    def reset(self, seed, position):
        self.position = position
        return [position]

    def step(self, action):
        self.position += 0.25 if action else -0.25
        return [self.position], 2 - abs(self.position), abs(self.position) > 1.2, False


def reset_walkers(batch):
    batch.states = batch.observations = batch.starts


def step_walkers(batch):
    batch.states[:, 0] += np.where(batch.actions, 0.25, -0.25)
    batch.observations[:] = batch.states
    batch.rewards = 2 - abs(batch.states[:, 0])
    batch.terminated = abs(batch.states[:, 0]) > 1.2


def test_single_and_batched_dynamics_train_alike():
    walker = Walker()
    single = qrl.Env.custom(walker.reset, walker.step, **WALK)
    batched = qrl.Env.batched(reset_walkers, step_walkers, state_size=1, **WALK)
    policies = [qrl.Policy.for_env(env, seed=0) for env in (single, batched)]
    for policy, env in zip(policies, (single, batched), strict=True):
        qrl.Trainer(policy, env, max_episodes=150, validate_every=0).train()
    assert_allclose(policies[0].params, policies[1].params, atol=1e-9)
    assert [policies[0].act([x]) for x in (-0.5, 0.5)] == [1, 0]


def test_driving_one_episode_and_a_batch():
    env = qrl.Env.batched(reset_walkers, step_walkers, state_size=1, **WALK)
    assert env.reset() != env.reset() == env.reset(seed=1)
    env.start = {"position": (1, 1)}
    assert_array_equal(env.reset(), [1])
    observation, *rest = env.step(1)
    assert (observation.tolist(), rest) == ([1.25], [0.75, True, False])
    assert_array_equal(env.reset(batch=2), [[1], [1]])
    step = env.step([0, 1])
    assert_array_equal(step.observation, [[0.75], [1.25]])
    assert (step.reward.tolist(), step.terminated.tolist()) == ([1.25, 0.75], [False, True])
    with pytest.raises(qrl.ArgumentError, match=r"\(\).*\(2,\)"):
        env.step(0)


def test_settings_change_whole_or_not_at_all():
    env = qrl.Env("CartPole-v0", noise=0.3, start={"pole_angle": (0, 0.02)})
    before = dict(env.start)
    assert (env.noise, before["pole_angle"], env.target_return) == (0.3, (0, 0.02), 195)
    with pytest.raises(qrl.ArgumentError, match="pole_angel"):
        env.start = {"cart_position": (0, 1), "pole_angel": (0, 1)}
    with pytest.raises(TypeError):
        env.start["pole_angle"] = (0, 1)
    assert env.start == before


def test_bandits_report_regret():
    table = qrl.Env.bandit([[0, 1, 0], [1, 0, 0]])
    assert (table.observation_size, table.actions, table.target_return) == (2, 3, None)
    contexts = table.reset(batch=50)
    assert_array_equal(table.step(contexts[:, 0].astype(int)).reward, np.ones(50))
    own = qrl.Env.custom(
        lambda seed: [1],
        lambda action: ([1], 0, True, False, {"regret": 0.5}),
        observation_size=1,
        actions=2,
        bandit=True,
    )
    assert own.is_bandit
    assert qrl.evaluate(qrl.Policy.for_env(own), own).mean_regret == 0.5


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (([1, 2], 0, True, False), r"\(2,\).*\(1,\)"),
        (([np.nan], 0, True, False), "observation"),
        (([1], np.inf, True, False), "reward"),
        (([1], 0, True), "terminated, truncated"),
        (None, "None"),
        (([1], 0, True, False, 0.5), "dict"),
        (([1], np.ones(1), True, False), r"reward from step has shape \(1,\)"),
        (([1], None, True, False), "reward from step .* not None"),
        (([1], 0, False, {"old": "Gym"}), "truncated must be True or False"),
        (([1], 0, np.ones(2, bool), False), "terminated must be True or False"),
    ],
)
def test_a_bad_step_is_named(result, message):
    sizes = {"observation_size": np.int64(1), "actions": 2}
    env = qrl.Env.custom(lambda seed: [0], lambda action: result, **sizes)
    with pytest.raises((qrl.Error, TypeError), match=message):
        qrl.evaluate(qrl.Policy.for_env(env), env)


@pytest.mark.parametrize(
    ("step", "name"),
    [(lambda batch: batch.states, "observations"), (lambda b: b.observations.fill(0), "rewards")],
)
def test_what_a_batched_step_forgets_is_named(step, name):
    env = qrl.Env.batched(reset_walkers, step, state_size=1, **WALK)
    env.reset()
    with pytest.raises(qrl.CallbackError, match=f"batch.{name} was not set"):
        env.step(0)


@pytest.mark.parametrize(
    ("start", "message"),
    [([(0, 1)], "must be a (dict|list of dicts)"), ({"position": 1}, "the range of position")],
)
def test_bad_start_ranges_are_named(start, message):
    env = qrl.Env.batched(reset_walkers, step_walkers, **WALK)
    for attempt in (
        lambda: setattr(env, "start", start),
        lambda: qrl.Env.batched(reset_walkers, step_walkers, **WALK | {"start": start}),
        lambda: qrl.Trainer(qrl.Policy.for_env(env), env, curriculum=[start]),
    ):
        with pytest.raises((qrl.ArgumentError, TypeError), match=message):
            attempt()


def test_gymnasiums_own_functions_follow_a_curriculum(policy):
    pole, widths = gymnasium.make("CartPole-v1"), []

    def reset(seed, width):
        widths.append(width)
        return pole.reset(seed=seed, options={"low": -width, "high": width})

    env = qrl.Env.custom(reset, pole.step, observation_size=4, actions=2, start={"width": (0, 0)})
    stages = ({"width": (width, width)} for width in (0.01, 0.02))
    trainer = qrl.Trainer(policy, env, curriculum=stages, target_return=1, validation_episodes=1)
    assert trainer.train().stages_passed == 2
    assert set(widths) == {0.01, 0.02}


def test_a_gymnasium_instance_is_used_and_left_open():
    pole, closed = gymnasium.make("CartPole-v1"), []
    pole.close = lambda: closed.append(True)
    env = qrl.Env.from_gymnasium(pole)
    assert_allclose(env.reset(), pole.unwrapped.state, rtol=1e-6)
    del env
    gc.collect()
    assert not closed


def test_a_policy_scores_the_same_on_gymnasium(trained):
    """The noise is enough to make returns vary."""
    env = qrl.Env.from_gymnasium("CartPole-v1", scale=trained.scale, noise=0.3)
    ours = qrl.evaluate(trained, qrl.Env("CartPole-v1", noise=0.3), 150).returns
    theirs = qrl.evaluate(trained, env, 150, seed=1).returns
    assert abs(ours.mean() - theirs.mean()) < 4 * np.sqrt((ours.var() + theirs.var()) / 150)


def test_training_through_gymnasium_solves_cartpole():
    options = {"scale": [2.4, 2.5, 0.21, 2.5], "max_steps": 200, "target_return": 195}
    env = qrl.Env.from_gymnasium("CartPole-v1", **options)
    policy = qrl.Policy.for_env(env, seed=0)
    assert qrl.Trainer(policy, env, validation_episodes=20).train().solved
    assert qrl.evaluate(policy, qrl.Env("CartPole-v0")).mean_return > 170


def test_gymnasium_follows_the_seed(policy):
    env = qrl.Env.from_gymnasium(lambda: gymnasium.make("CartPole-v1"))
    first, again, other = (
        qrl.evaluate(policy, env, 30, seed=s).lengths.tolist() for s in (0, 0, 1)
    )
    assert first == again != other


def test_gymnasium_supplies_the_settings():
    cartpole, car = map(qrl.Env.from_gymnasium, ["CartPole-v1", "MountainCar-v0"])
    assert (cartpole.name, cartpole.max_steps, cartpole.target_return) == ("CartPole-v1", 500, 475)
    assert (cartpole.failure, car.failure) == ("early_end", "time_limit")
    assert_allclose(car.scale, [1.2, 0.07])
    assert_array_equal(cartpole.scale[[1, 3]], [1, 1])
    own = qrl.Env.from_gymnasium(
        "MountainCar-v0", failure="never", target_return=None, max_steps=300
    )
    assert (own.failure, own.target_return) == ("never", None)
    assert qrl.evaluate(qrl.Policy.for_env(own), own, 1).lengths[0] > 200


class Faulty(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def reset(self, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        raise LookupError(f"no action {action}")


def test_an_exception_arrives_with_its_traceback():
    env = qrl.Env.from_gymnasium(Faulty)
    trainer = qrl.Trainer(qrl.Policy.for_env(env), env)
    for _ in range(2):
        with pytest.raises(LookupError, match=r"no action [56]") as caught:
            trainer.train()
        assert traceback.extract_tb(caught.tb)[-1].line.startswith("raise LookupError")
    assert (env.name, trainer.progress.updates) == ("Faulty", 0)


@pytest.mark.parametrize(("name", "cause"), [("Pendulum-v1", "Discrete"), ("FrozenLake-v1", "Box")])
def test_other_spaces_are_refused(name, cause):
    with pytest.raises(qrl.UnsupportedError, match=f"must be .*{cause}"):
        qrl.Env.from_gymnasium(name)
