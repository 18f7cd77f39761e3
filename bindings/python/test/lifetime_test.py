"""Objects copy, pickle and free themselves."""

import copy
import ctypes
import gc
import pickle
import sys
import weakref

import pytest
from numpy.testing import assert_array_equal

import libqrl as qrl


def pickled(value):
    return pickle.loads(pickle.dumps(value))


each_way = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])


def reset(seed, level):
    return [level]


def step(action):
    return [action], action, True, False


def custom_env():
    return qrl.Env.custom(reset, step, observation_size=1, actions=2, start={"level": (0, 1)})


@each_way
def test_circuits_and_policies_duplicate(duplicate, policy):
    policy.threads = 2
    circuit, observation = policy.circuit, [0.1, 0.2, 0.03, 0.4]
    twin, twin_circuit = duplicate(policy), duplicate(circuit)
    assert (twin.threads, twin_circuit.threads) == (2, 2)
    assert_array_equal(twin.probabilities(observation), policy.probabilities(observation))
    assert twin_circuit.to_json() == circuit.to_json()
    twin.params = twin.params + 1
    twin_circuit.add("h", [0])
    assert twin_circuit.gates == circuit.gates + 1
    assert_array_equal(twin.params, policy.params + 1)


@each_way
@pytest.mark.parametrize(
    "make",
    [
        lambda: qrl.Env("Acrobot-v1"),
        lambda: qrl.Env.bandit([[0.1, 0.9], [0.6, 0.3]]),
        lambda: qrl.Env.from_gymnasium("CartPole-v1", max_steps=5),
        custom_env,
    ],
)
def test_environments_duplicate_with_their_settings(duplicate, make):
    env = make()
    env.noise = 0.25
    env.start = dict.fromkeys(env.start, (0.2, 0.3))
    twin = duplicate(duplicate(env))
    assert (repr(twin), twin.start) == (repr(env), env.start)
    assert_array_equal(twin.reset(7), env.reset(7))
    assert_array_equal(twin.step(1).observation, env.step(1).observation)
    twin.noise = 0
    assert env.noise == 0.25


@each_way
def test_a_trainer_duplicates_with_its_environments(duplicate, policy):
    env, validation_env = qrl.Env("CartPole-v0", noise=0.1), qrl.Env("CartPole-v0", noise=0.2)
    trainer = qrl.Trainer(policy, env, validation_env=validation_env, max_episodes=30)
    trainer.step()
    twin = duplicate(trainer)
    history = pickled(twin.train())
    assert trainer.progress.updates == 1
    assert_array_equal(trainer.train().validation_returns, history.validation_returns)
    assert_array_equal(twin.policy.params, policy.params)


def test_a_trainer_keeps_what_it_uses_and_no_longer():
    env = custom_env()
    trainer = qrl.Trainer(qrl.Policy.for_env(env), env)
    alive = weakref.ref(env)
    del env
    gc.collect()
    assert trainer.step().updates == 1
    del trainer
    assert alive() is None


class MallocInfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def memory_in_use():
    """Gives the bytes that malloc has handed out, and Python's blocks."""
    gc.collect()
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    mapped, allocated = (mallinfo2().fields[i] for i in (4, 7))
    return mapped + allocated, sys.getallocatedblocks()


def assert_flat(work, times):
    """Fails on one smallest allocation, of 32 bytes or one block, left behind each time."""
    for _ in range(200):
        work()
    before = memory_in_use()
    for _ in range(times):
        work()
    after = memory_in_use()
    assert after[0] - before[0] < 24 * times
    assert after[1] - before[1] < 0.5 * times


def test_memory_is_flat_over_gradients():
    circuit = qrl.Circuit.regqpg(qubits=2, layers=1)
    params = [0.1] * circuit.params
    assert_flat(lambda: circuit.gradient(params, [0.2, 0.3]), 100_000)


def test_memory_is_flat_over_creation():
    def cycle():
        env = custom_env()
        trainer = qrl.Trainer(qrl.Policy.for_env(env, layers=1), env, validation_episodes=1)
        trainer.step()
        str(copy.deepcopy(trainer).policy.circuit)
        with pytest.raises(qrl.Error):
            qrl.Trainer(trainer.policy, env, gamma=2)

    assert_flat(cycle, 1000)
