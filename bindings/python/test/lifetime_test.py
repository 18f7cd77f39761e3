"""Objects copy, pickle and free themselves."""

import copy
import ctypes
import gc
import sys
import threading
import weakref

import pytest
from numpy.testing import assert_array_equal
from toys import pickled

import libqrl as qrl

each_way = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])


SHORT = {"max_episodes": 30, "batch_episodes": 10, "validate_every": 1, "target_return": None}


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
    trainer = qrl.Trainer(policy, env, validation_env=validation_env, **SHORT)
    trainer.step()
    twin = duplicate(trainer)
    history = pickled(twin.train())
    assert trainer.progress.updates == 1
    assert (twin.policy.params != policy.params).any()
    assert (twin.env is env, twin.env.noise, twin.validation_env.noise) == (False, 0.1, 0.2)
    assert_array_equal(trainer.train().validation_returns, history.validation_returns)
    assert_array_equal(twin.policy.params, policy.params)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_policy_and_its_trainer_stay_one_when_duplicated(duplicate, order, policy, env):
    trainer = qrl.Trainer(policy, env, **SHORT)
    trainer.step()
    twin = duplicate(dict(order([("policy", policy), ("trainer", trainer), ("env", env)])))
    assert twin["trainer"].policy is twin["policy"] is not policy
    assert twin["trainer"].env is twin["env"]
    twin["trainer"].train()
    assert (twin["policy"].params != policy.params).any()
    trainer.train()
    assert_array_equal(twin["policy"].params, policy.params)


@each_way
def test_each_policy_keeps_its_own_random_stream(duplicate, env):
    def draws(policy):
        return tuple(policy.act([0, 0, 0, 0], greedy=False) for _ in range(64))

    policies = [qrl.Policy.for_env(env) for _ in range(4)]
    for seed, policy in enumerate(policies):
        policy.seed(seed)
        draws(policy)
    twins = [draws(duplicate(policy)) for policy in policies]
    assert twins == [draws(policy) for policy in policies]
    assert len(set(twins)) == 4


class Tally:
    def reset(self, seed):
        self.total = 0
        return [0]

    def step(self, action):
        self.total += 1
        return [0], self.total, False, False


TALLY = {"observation_size": 1, "actions": 2, "max_steps": 3}


@each_way
@pytest.mark.parametrize(("scale", "learns"), [(None, True), ([1], False)])
def test_a_copy_has_its_own_plant_and_the_same_kind_of_scale(duplicate, scale, learns):
    plant = Tally()
    env = qrl.Env.custom(plant.reset, plant.step, scale=scale, **TALLY)
    twin = duplicate(env)
    env.reset(), twin.reset()
    assert [each.step(0).reward for each in (env, env, twin)] == [1, 2, 1]
    assert qrl.Policy.for_env(twin).learns_scale == learns


def test_a_plant_that_cannot_be_copied_is_refused_but_trainers_take_turns_on_it():
    plant, locked = Tally(), Tally()
    locked.lock = threading.Lock()
    for functions in [
        (locked.reset, locked.step),
        (lambda seed: plant.reset(seed), plant.step),
        (lambda seed: plant.reset(seed), lambda action: plant.step(action)),
    ]:
        env = qrl.Env.custom(*functions, **TALLY)
        with pytest.raises(qrl.UnsupportedError, match="methods of an object that copies"):
            copy.copy(env)
        trainer = qrl.Trainer(qrl.Policy.for_env(env), env, batch_episodes=2)
        twin = copy.copy(trainer)
        assert (twin.step().mean_return, trainer.progress.updates) == (6, 0)
        assert twin.policy is not trainer.policy
        assert qrl.robustness_curve(twin.policy, env, [0], episodes=2).mean == [6]


def test_a_trainer_keeps_what_it_uses_and_no_longer():
    env = custom_env()
    trainer = qrl.Trainer(qrl.Policy.for_env(env), env, batch_episodes=2)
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
        options = {"batch_episodes": 2, "critic_units": 2}
        trainer = qrl.Trainer(qrl.Policy.for_env(env, layers=1), env, **options)
        trainer.step()
        str(copy.deepcopy(trainer).policy.circuit)
        with pytest.raises(qrl.Error):
            qrl.Trainer(trainer.policy, env, gamma=2)

    assert_flat(cycle, 1000)
