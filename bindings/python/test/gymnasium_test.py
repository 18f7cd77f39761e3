"""Gymnasium's environments, whether given as an id, an object or a function."""

import copy
import ctypes
import gc
import math
import os
import shlex
import subprocess
import threading
import time
import traceback

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import RecordEpisodeStatistics, TransformReward
from numpy.testing import assert_allclose, assert_array_equal
from toys import Counter, Sampler, pickled

import libqrl as qrl

each_source = pytest.mark.parametrize(
    "source",
    [str, gymnasium.make, lambda name: lambda: gymnasium.make(name)],
    ids=["id", "object", "function"],
)


@pytest.fixture(scope="module", autouse=True)
def register_a_counter():
    gymnasium.register("Counter-v0", Counter, max_episode_steps=20, reward_threshold=7)
    yield
    del gymnasium.registry["Counter-v0"]


def table_policy(env, actions):
    """Takes `actions[cell]` in each cell."""
    policy = qrl.Policy.classical(env, hidden=())
    weights = np.eye(env.actions)[actions].T
    policy.params = np.c_[weights, np.zeros(env.actions)].ravel()
    return policy


@each_source
def test_the_registration_supplies_the_settings_and_runs_follow_the_seed(source, policy):
    env = qrl.Env.from_gymnasium(source("CartPole-v1"))
    assert (env.name, env.max_steps, env.target_return) == ("CartPole-v1", 500, 475)
    by_id = qrl.Env.from_gymnasium("CartPole-v1")
    first, again, other = (
        qrl.evaluate(policy, each, 8, seed=seed, greedy=False).lengths.tolist()
        for each, seed in [(env, 0), (by_id, 0), (env, 1)]
    )
    assert first == again != other
    assert qrl.Env.from_gymnasium(source("CartPole-v1"), target_return=None).target_return is None


@each_source
@pytest.mark.parametrize(("max_steps", "length"), [(None, 20), (np.int64(5), 5), (50, 50), (0, 99)])
def test_max_steps_replaces_the_registered_limit(source, max_steps, length):
    env = qrl.Env.from_gymnasium(source("Counter-v0"), max_steps=max_steps)
    for _ in range(2):
        env.reset()
        assert next((t for t in range(1, 99) if env.step(0).truncated), 99) == length


def test_wrappers_see_the_new_limit_and_the_caller_keeps_the_old():
    counter = RecordEpisodeStatistics(gymnasium.make("Counter-v0"))
    env = qrl.Env.from_gymnasium(counter, max_steps=30)
    qrl.evaluate(qrl.Policy.for_env(env), env, 2)
    assert list(counter.length_queue) == [30, 30]
    counter.reset()
    assert [counter.step(0)[3] for _ in range(20)] == [False] * 19 + [True]


@each_source
def test_the_cliff_asks_at_once_for_a_time_limit(source):
    env = qrl.Env.from_gymnasium(source("CliffWalking-v1"))
    policy, start = qrl.Policy.for_env(env), time.process_time()
    for use in (qrl.Trainer(policy, env).train, lambda: qrl.evaluate(policy, env)):
        with pytest.raises(qrl.LimitError, match="max_steps"):
            use()
    assert time.process_time() - start < 0.5
    limited = qrl.Env.from_gymnasium(source("CliffWalking-v1"), max_steps=30)
    assert qrl.Trainer(policy, limited, max_episodes=3).train().episodes == 3


def test_any_plant_that_never_ends_is_told_of_max_steps():
    env = qrl.Env.from_gymnasium(Counter)
    with pytest.raises(qrl.LimitError, match="max_steps"):
        qrl.Trainer(qrl.Policy.for_env(env), env, total_steps=5000).train()


class OldFashioned(Counter):
    """Passes `check_env`, though its seeds, actions and results are as awkward as that allows."""

    def reset(self, seed=None, options=None):
        self.legacy = np.random.RandomState(None if seed is None else np.int32(seed))
        return super().reset(seed=seed)

    def step(self, action):
        observation, _, _, _, _ = super().step(action)
        reward = np.array([action.item() + self.legacy.rand()])
        return observation, reward, np.array([self.time == 3]), False, {"regret": "none"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_whatever_passes_check_env_trains():
    check_env(OldFashioned())
    env = qrl.Env.from_gymnasium(OldFashioned)
    history = qrl.Trainer(qrl.Policy.for_env(env), env, max_episodes=40).train()
    assert history.steps == 120
    assert math.isnan(history.regret)


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("CartPole-v1", "early_end"),
        ("Acrobot-v1", "time_limit"),
        ("MountainCar-v0", "time_limit"),
        ("MountainCarContinuous-v0", "time_limit"),
        ("CliffWalking-v1", "time_limit"),
        ("FrozenLake8x8-v1", "unrewarded"),
        ("Pendulum-v1", "unknown"),
        ("Counter-v0", "unknown"),
    ],
)
def test_failure_is_known_by_the_class(name, failure):
    bare = gymnasium.make(name).unwrapped
    assert [qrl.Env.from_gymnasium(each).failure for each in (name, bare)] == [failure] * 2
    assert qrl.Env.from_gymnasium(name, failure="never").failure == "never"


def test_a_changed_task_has_no_known_failure():
    class Tilted(CartPoleEnv):
        pass

    costly = TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: reward - 1)
    free = gymnasium.make("FrozenLake-v1")
    free.unwrapped.P[14][2] = [(1.0, 15, 0.0, True)]
    assert {qrl.Env.from_gymnasium(each).failure for each in (Tilted, costly, free)} == {"unknown"}


def test_a_win_is_never_a_failure_and_never_arriving_is():
    lake = qrl.Env.from_gymnasium(gymnasium.make("FrozenLake-v1", is_slippery=False))
    down, right = 1, 2
    route = [right if cell in (8, 13, 14) else down for cell in range(16)]
    assert qrl.evaluate(table_policy(lake, route), lake, 3).attraction_rate == 1
    assert qrl.evaluate(table_policy(lake, [down] * 16), lake, 3).attraction_rate == 0
    cliff = qrl.Env.from_gymnasium("CliffWalking-v1", max_steps=20)
    assert qrl.evaluate(table_policy(cliff, [0] * 48), cliff, 3).attraction_rate == 0


def test_what_needs_a_rate_asks_for_failure():
    env, pendulum = qrl.Env.from_gymnasium("Counter-v0"), qrl.Env("Pendulum-v1")
    policy = qrl.Policy.for_env(env)
    assert math.isnan(qrl.evaluate(policy, env, 1).attraction_rate)
    with pytest.raises(qrl.ArgumentError, match="`failure`"):
        qrl.Trainer(policy, env, max_failures=5)
    with pytest.raises(qrl.ArgumentError, match="option failure"):
        grid = {"angle": [0, 1], "velocity": [0, 1]}
        qrl.attraction_map(qrl.Policy.for_env(pendulum), pendulum, grid)
    told = qrl.Env.from_gymnasium("Counter-v0", failure="time_limit")
    assert qrl.Trainer(policy, told, max_failures=2, batch_episodes=1).train().failures == 2


@pytest.mark.parametrize("duplicate", [lambda env: env, copy.copy, pickled])
def test_a_boxs_bounds_are_a_guess_and_the_users_scale_is_fixed(duplicate):
    def trained(**options):
        env = duplicate(qrl.Env.from_gymnasium("MountainCar-v0", **options))
        policy = qrl.Policy.for_env(env)
        qrl.Trainer(policy, env, max_episodes=1, validate_every=0).train()
        return env, policy

    env, policy = trained()
    assert_allclose(env.scale, [1.2, 0.07])
    assert policy.learns_scale
    assert -0.7 < policy.centre[0] < -0.3
    env, policy = trained(scale=[2, 3])
    assert (policy.learns_scale, [*policy.scale], [*policy.centre]) == (False, [2, 3], [0, 0])


def test_noise_is_in_units_of_a_boxs_bounds():
    sampler = Sampler(Box(np.float32([-50, -np.inf]), np.float32([20, np.inf])))
    env = qrl.Env.from_gymnasium(sampler, noise=0.1)
    seen = [env.reset() for _ in range(400)]
    assert_allclose(np.std(np.subtract(seen, sampler.shown), axis=0), [5, 0.1], rtol=0.15)


def test_actions_keep_their_start_when_reloaded_or_exported(tmp_path):
    env = qrl.Env.from_gymnasium(Sampler(action_space=Discrete(2, start=1)))
    policy = qrl.Policy.from_json(qrl.Policy.for_env(env).to_json())
    (tmp_path / "own.c").write_text(policy.to_c("own"))
    flags = ["-shared", "-fPIC", "own.c", "-o", "own.so", "-lm"]
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *flags], cwd=tmp_path, check=True)
    exported = ctypes.CDLL(str(tmp_path / "own.so")).own_act
    observations = np.random.default_rng(0).uniform(-3, 3, (50, 2))
    actions = [policy.act(each) for each in observations]
    assert set(actions) == {1, 2}
    assert actions == [exported(each.ctypes) for each in observations]


def test_a_policy_of_ones_own_takes_up_the_start_of_its_environment():
    env = qrl.Env.from_gymnasium(Sampler(action_space=Discrete(2, start=1)))
    policy = qrl.Policy(qrl.Circuit.regqpg(2, 1))
    qrl.Trainer(policy, env, max_episodes=1).train()
    assert {policy.act([0, 0], greedy=False) for _ in range(99)} == {1, 2}
    assert policy.action_space.low.tolist() == [1]


@each_source
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_drives_its_own_simulator(source, duplicate):
    env = qrl.Env.from_gymnasium(source("Counter-v0"))
    twin = duplicate(env)
    env.reset(), twin.reset()
    assert [each.step(0).reward for each in (env, env, twin, env, twin)] == [1, 2, 1, 3, 2]


def test_a_copy_that_would_share_a_simulator_is_refused_and_harms_nothing():
    counter, closed = Counter(), []
    counter.lock, counter.close = threading.Lock(), lambda: closed.append(True)
    for source in (counter, lambda: counter):
        env = qrl.Env.from_gymnasium(source, max_steps=3)
        with pytest.raises(qrl.UnsupportedError, match=r"cannot be copied.*function"):
            copy.copy(env)
        assert qrl.robustness_curve(qrl.Policy.for_env(env), env, [0], episodes=2).mean == [6]
        gc.collect()
        assert not closed
    del env
    gc.collect()
    assert closed == [True]  # Only what a function made is ours to close.


def test_a_regret_in_the_info_is_reported():
    class Regretful(Counter):
        def step(self, action):
            return *super().step(action)[:4], {"regret": -0.0 if self.time < 3 else 0.5}

    for max_steps, regret in [(2, 0), (4, 1)]:
        env = qrl.Env.from_gymnasium(Regretful, max_steps=max_steps)
        assert qrl.evaluate(qrl.Policy.for_env(env), env, 2).mean_regret == regret


def test_an_exception_arrives_with_its_traceback():
    class Faulty(Counter):
        def step(self, action):
            raise LookupError(f"no action {action}")

    env = qrl.Env.from_gymnasium(Faulty)
    trainer = qrl.Trainer(qrl.Policy.for_env(env), env)
    for _ in range(2):
        with pytest.raises(LookupError, match=r"no action [01]") as caught:
            trainer.train()
        assert traceback.extract_tb(caught.tb)[-1].line.startswith("raise LookupError")
    assert (env.name, trainer.progress.updates) == ("Faulty", 0)


def test_gymnasiums_own_functions_follow_a_curriculum(policy):
    pole, widths = gymnasium.make("CartPole-v1"), []

    def reset(seed, width):
        widths.append(width)
        return pole.reset(seed=seed, options={"low": -width, "high": width})

    spaces = {"observation_space": pole.observation_space, "action_space": pole.action_space}
    env = qrl.Env.custom(reset, pole.step, start={"width": (0, 0)}, **spaces)
    stages = ({"width": (width, width)} for width in (0.01, 0.02))
    trainer = qrl.Trainer(policy, env, curriculum=stages, target_return=1, validation_episodes=1)
    assert trainer.train().stages_passed == 2
    assert_array_equal(np.unique(widths), [0.01, 0.02])


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (7, {}, TypeError, "id, an environment or a function"),
        (lambda: None, {}, TypeError, "gave None"),
        ("Counter-v0", {"max_steps": -1}, qrl.ArgumentError, "max_steps"),
        ("Counter-v0", {"max_steps": 2.5}, TypeError, "max_steps"),
        ("Counter-v0", {"max_episode_steps": 2}, TypeError, "max_episode_steps.*max_steps"),
        ("Counter-v0", {"start": {}}, qrl.ArgumentError, "Env.custom"),
        ("Counter-v0", {"scale": [1, 2]}, qrl.ArgumentError, r"scale has shape \(2,\)"),
    ],
)
def test_misuse_is_named(source, options, error, message):
    with pytest.raises(error, match=message):
        qrl.Env.from_gymnasium(source, **options)
