"""Environments from Python: driving them, and the user's own."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libqrl as qrl

SIZES = {"observation_size": 1, "actions": 2}
WALK = SIZES | {"max_steps": 9, "start": {"position": (-1, 1)}}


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
    untrained = policies[0].params
    for policy, env in zip(policies, (single, batched), strict=True):
        qrl.Trainer(policy, env, max_episodes=60, batch_episodes=20, validate_every=0).train()
    assert_allclose(policies[0].params, policies[1].params, atol=1e-9)
    assert not np.allclose(policies[0].params, untrained)
    assert (single.failure, batched.failure) == ("early_end", "early_end")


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


def once(step, **options):
    """A batched environment of one step, which `step` may add to."""

    def end(batch):
        batch.observations[:], batch.rewards[:], batch.terminated[:] = 0, 0, True
        step(batch)

    settings = SIZES | options
    return qrl.Env.batched(lambda batch: batch.observations.fill(0), end, **settings)


def test_regret_is_nan_unless_it_is_reported():
    def regret(env):
        policy = qrl.Policy.for_env(env)
        history = qrl.Trainer(policy, env, max_episodes=1, validate_every=0).train()
        return qrl.evaluate(policy, env, 3).mean_regret, history.regret

    result = [0], 0, True, False, {"note": 1}
    single = qrl.Env.custom(lambda seed: [0], lambda action: result, **SIZES)
    for silent in (single, once(lambda batch: None), qrl.Env("CartPole-v0")):
        assert np.isnan(regret(silent)).all()
    assert regret(once(lambda batch: batch.regrets.fill(0))) == (0, 0)
    assert regret(once(lambda batch: setattr(batch, "regrets", -batch.rewards))) == (0, 0)


def test_seeds_fit_31_bits_but_a_batch_has_all_64():
    batches, seeds = [], []
    batched = once(batches.append)
    qrl.evaluate(qrl.Policy.for_env(batched), batched, 100)
    (batch,) = batches
    assert (batch.seeds.dtype, batch.seeds.max() > 2**63) == (np.uint64, True)

    def reset(seed):
        seeds.append(seed)
        return [np.random.RandomState(seed).rand()]

    single = qrl.Env.custom(reset, lambda action: ([0], 0, True, False), **SIZES)
    qrl.evaluate(qrl.Policy.for_env(single), single, 100)
    assert len(set(seeds)) == 100
    assert 2**30 < max(seeds) < 2**31


def test_episodes_that_reset_together_wait_for_one_another():
    def started(resets_together):
        counts = []

        def reset(batch):
            counts.append(len(batch.slots))
            batch.observations.fill(0)

        def step(batch):
            batch.states += 1
            batch.observations, batch.rewards = batch.states, batch.states[:, 0]
            batch.terminated = batch.states[:, 0] > batch.slots

        options = {"state_size": 1, "max_batch": 3, "resets_together": resets_together}
        env = qrl.Env.batched(reset, step, **options, **SIZES)
        qrl.evaluate(qrl.Policy.for_env(env), env, 6)
        return counts

    assert (started(True), started(False)[:2]) == ([3, 3], [3, 1])


def test_one_wild_reading_does_not_stop_training():
    walker = Walker()

    def step(action):
        observation, *rest = walker.step(action)
        return [4294967295] if next(steps) == 300 else observation, *rest

    for algorithm in ("auto", "natural"):
        env, steps = qrl.Env.custom(walker.reset, step, **WALK), iter(range(10**6))
        policy = qrl.Policy.for_env(env)
        options = {"max_episodes": 200, "batch_episodes": 20, "validate_every": 0}
        assert qrl.Trainer(policy, env, algorithm, **options).train().steps > 600
        assert np.isfinite(policy.params).all()


def test_a_photonic_policy_trains_and_acts_on_any_observation():
    env = qrl.Env.batched(reset_walkers, step_walkers, state_size=1, scale=[0.4], **WALK)
    policy = qrl.Policy.photonic(env)
    assert qrl.Trainer(policy, env, max_episodes=20, validate_every=0).train().episodes == 20
    assert math.isclose(policy.probabilities([1e6]).sum(), 1)


@pytest.mark.parametrize(("inputs", "actions"), [(500, 18), (2, 1000)])
def test_the_default_trainer_takes_the_default_policy_of_a_wide_task(inputs, actions):
    env = once(
        lambda batch: np.copyto(batch.rewards, batch.actions),
        observation_size=inputs,
        actions=actions,
    )
    policy = qrl.Policy.for_env(env)
    before = policy.params
    qrl.Trainer(policy, env, max_episodes=16, validate_every=0).train()
    assert (policy.params != before).any()
