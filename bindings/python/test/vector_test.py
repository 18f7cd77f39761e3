"""Gymnasium's vector environments, against the same environments run one at a time."""

import copy
import math
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_array_equal
from toys import Counter, Sampler

import libqrl as qrl


class Ragged(gymnasium.Env):
    """Each episode has its own tag, length and rewards, and half of them are truncated."""

    observation_space = Dict(clock=Box(0, 99, (2,), np.float64), left=Discrete(6))
    action_space = Discrete(2, start=3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.tag, self.length, self.time = self.np_random.random(), self.np_random.integers(1, 6), 0
        return self._show(), {}

    def step(self, action):
        assert self.time < self.length, "stepped past the end"
        self.time += 1
        ended, cut = bool(self.time == self.length), self.tag < 0.5
        reward = self.tag * self.time + action
        return self._show(), reward, ended and not cut, ended and cut, {"regret": self.tag}

    def _show(self):
        return {"clock": np.array([self.tag, self.time]), "left": self.length - self.time}


def experience(env):
    """Every transition, final observation and flag goes into the parameters."""
    policy = qrl.Policy.classical(env, hidden=(4,))
    options = {"batch_episodes": 7, "max_episodes": 21, "validate_every": 0}
    history = qrl.Trainer(policy, env, "ppo", **options).train()
    return np.r_[history.steps, history.regret, history.mean_returns, policy.params]


def watched(env):
    return wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(env))


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("wrap", [lambda env: env, watched], ids=["bare", "watched"])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", [SyncVectorEnv, AsyncVectorEnv])
def test_a_vector_trains_as_its_members_would_alone(kind, mode, wrap):
    with closing(wrap(kind([Ragged] * 3, autoreset_mode=mode))) as vector:
        for max_steps in (None, 3):
            alone, together = (
                qrl.Env.from_gymnasium(each, max_steps=max_steps) for each in (Ragged, vector)
            )
            assert (together.name, together.max_batch) == ("Ragged", 3)
            assert_allclose(experience(together), experience(alone), atol=1e-9)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_episode_ends_on_its_own_last_observation(mode):
    members = [partial(TimeLimit, Counter(), limit) for limit in (2, 3)]
    env = qrl.Env.from_gymnasium(SyncVectorEnv(members, autoreset_mode=mode))
    for _ in range(2):
        env.reset(batch=2)
        steps = [env.step([0, 0]) for _ in range(3)]
        assert [step.reward.tolist() for step in steps] == [[1, 1], [2, 2], [0, 3]]
        assert (steps[-1].observation.tolist(), steps[-1].truncated.all()) == ([[2], [3]], True)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.DISABLED])
def test_vector_wrappers_change_what_the_policy_sees_and_earns(mode):
    vector = wrappers.FlattenObservation(SyncVectorEnv([Ragged] * 3, autoreset_mode=mode))
    single = gymnasium.wrappers.FlattenObservation(Ragged())
    together = qrl.Env.from_gymnasium(wrappers.ClipReward(vector, 0, 4))
    alone = qrl.Env.from_gymnasium(gymnasium.wrappers.ClipReward(single, 0, 4))
    assert_allclose(experience(together), experience(alone), atol=1e-9)


def test_a_wrapper_that_refuses_partial_resets_repeats_from_the_seed():
    def make():
        return wrappers.NormalizeObservation(gymnasium.make_vec("CartPole-v1", 3, "sync"))

    first, again = (experience(qrl.Env.from_gymnasium(make)) for _ in range(2))
    assert_array_equal(first, again)


@pytest.mark.parametrize("actions", [Box(-1, 1, (2, 1)), MultiDiscrete([2, 3], start=[1, 1])])
def test_members_get_actions_from_their_own_space(actions):
    vector = SyncVectorEnv([lambda: Sampler(Discrete(3), actions)] * 2)
    alone = qrl.Env.from_gymnasium(Sampler(Discrete(3), actions))
    assert_allclose(experience(qrl.Env.from_gymnasium(vector)), experience(alone), atol=1e-9)


def test_a_native_vector_keeps_its_episodes_apart_and_follows_the_seed(policy):
    vector = gymnasium.make_vec("CartPole-v1", 8, "vector_entry_point", max_episode_steps=25)
    env = qrl.Env.from_gymnasium(vector)
    assert (env.name, env.max_steps, env.failure) == ("CartPole-v1", 25, "early_end")
    first, again, other = (qrl.evaluate(policy, env, 100, greedy=False, seed=s) for s in (0, 0, 1))
    assert first.lengths.tolist() == again.lengths.tolist() != other.lengths.tolist()
    assert_array_equal(first.returns, first.lengths)  # An automatic reset would pay 0.
    assert math.isnan(first.mean_regret)
    built_in = qrl.evaluate(policy, qrl.Env("CartPole-v1"), 3000, greedy=False).lengths.clip(0, 25)
    assert abs(first.mean_return - built_in.mean()) < 5 * built_in.std() / math.sqrt(100)


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_max_steps_replaces_the_members_limit(mode):
    with closing(gymnasium.make_vec("MountainCar-v0", 2, mode, max_episode_steps=9)) as vector:
        for max_steps, length in [(30, 30), (np.int64(4), 4), (None, 9)]:
            env = qrl.Env.from_gymnasium(vector, max_steps=max_steps)
            assert (env.max_steps, env.failure, env.target_return) == (length, "time_limit", -110)
            assert set(qrl.evaluate(qrl.Policy.for_env(env), env, 3).lengths) == {length}


def test_a_native_limit_that_is_too_short_is_refused_with_advice_that_works():
    with pytest.raises(qrl.UnsupportedError, match="max_episode_steps=600"):
        qrl.Env.from_gymnasium(gymnasium.make_vec("CartPole-v1", 2), max_steps=600)
    vector = gymnasium.make_vec("CartPole-v1", 2, max_episode_steps=600)
    assert qrl.Env.from_gymnasium(vector, max_steps=600).max_steps == 600


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_workers_that_keep_a_reset_pending_are_refused_and_no_workers_are_copied():
    unshared = closing(AsyncVectorEnv([Ragged], shared_memory=False))
    with unshared as vector, pytest.raises(qrl.UnsupportedError, match="shared_memory=True"):
        qrl.Env.from_gymnasium(vector)
    with closing(AsyncVectorEnv([Ragged], shared_memory=True)) as vector:
        env = qrl.Env.from_gymnasium(vector)
        with pytest.raises(qrl.UnsupportedError, match="a function that makes"):
            copy.copy(env)
        assert env.reset()["clock"][1] == 0


def test_vector_environments_that_gymnasium_itself_gets_wrong_are_refused(monkeypatch):
    faulty = type("FunctionalJaxVectorEnv", (SyncVectorEnv,), {})
    with pytest.raises(qrl.UnsupportedError, match='vectorization_mode="sync"'):
        qrl.Env.from_gymnasium(faulty([Ragged]))
    monkeypatch.delattr(gymnasium.vector, "AutoresetMode")
    with pytest.raises(qrl.UnsupportedError, match=r"gymnasium>=1\.1"):
        qrl.Env.from_gymnasium(SyncVectorEnv([Ragged]))


def test_a_same_step_reset_without_the_final_observation_is_an_error():
    class Forgetful(gymnasium.vector.VectorWrapper):
        def step(self, actions):
            return *self.env.step(actions)[:4], {}

    vector = Forgetful(SyncVectorEnv([Ragged], autoreset_mode=AutoresetMode.SAME_STEP))
    with pytest.raises(qrl.CallbackError, match="final_obs"):
        experience(qrl.Env.from_gymnasium(vector))
