"""libqrl in a busy process: threads, fork, NumPy's own BLAS and signals."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from toys import ctrl_c_after

import libqrl as qrl


def train(seed, threads=1):
    env = qrl.Env("CartPole-v0")
    policy = qrl.Policy.for_env(env, seed=seed)
    qrl.Trainer(policy, env, seed=seed, threads=threads, max_episodes=30, batch_episodes=10).train()
    return policy.params


def train_beside_numpy(seed):
    matrix = np.random.default_rng(seed).normal(size=(200, 200))
    params = train(seed)
    assert_allclose(matrix @ np.linalg.inv(matrix), np.eye(200), atol=1e-8)
    return params


def test_threads_give_the_serial_results():
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(train_beside_numpy, range(8))), [*map(train, range(8))])


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_trains_with_threads():
    expected = train(0, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(train, (0, 2)).get(timeout=60), expected)


def test_a_running_trainer_holds_its_policy_and_environments():
    entered, leave = threading.Event(), threading.Event()

    def step(action):
        entered.set()
        leave.wait(60)
        return [0], 1, True, False

    env, other = (qrl.Env.custom(lambda s: [0], step, observation_size=1, actions=2) for _ in "ab")
    policy = qrl.Policy.for_env(env)
    spare = policy.copy()
    trainer = qrl.Trainer(policy, env, validation_env=other, batch_episodes=1)
    uses = [
        trainer.step,
        trainer.to_json,
        lambda: policy.act([0]),
        lambda: policy.params,
        other.reset,
        lambda: qrl.evaluate(spare, env),
    ]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(trainer.step)
        try:
            assert entered.wait(60)
            for use in uses:
                with pytest.raises(qrl.BusyError):
                    use()
            assert spare.act([0]) in (0, 1)
        finally:
            leave.set()
        assert running.result().updates == 1
    for use in uses:
        use()


def test_an_environment_may_drop_its_trainer_but_not_run_itself():
    trainers = []

    def step(action):
        trainers.clear()
        gc.collect(0)
        with pytest.raises(qrl.BusyError):
            qrl.evaluate(spare, env)
        return [0], 5, False, False

    env = qrl.Env.custom(lambda seed: [0], step, observation_size=1, actions=2, max_steps=11)
    spare = qrl.Policy.for_env(env)
    trainers.append(qrl.Trainer(spare.copy(), env, batch_episodes=1))
    assert trainers[0].step().mean_return == 55


def test_sharing_a_policy_raises_or_answers_rightly(policy):
    batches = np.random.default_rng(0).normal(size=(4, 2000, 4))
    expected = [policy.probabilities(batch) for batch in batches]

    def hammer(index):
        for _ in range(40):
            with suppress(qrl.BusyError):
                assert_array_equal(policy.probabilities(batches[index]), expected[index])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hammer, range(4)))


def endless_env(step=lambda action: ([0], 0, False, False)):
    return qrl.Env.custom(lambda seed: [0], step, observation_size=1, actions=2)


@pytest.mark.parametrize("progress", [False, True])
def test_ctrl_c_stops_training_and_leaves_it_exact(policy, env, progress):
    options = {"target_return": None, "max_episodes": 10**9}
    trainer, twin = (qrl.Trainer(each, env, **options) for each in (policy, policy.copy()))
    with ctrl_c_after(0.2):
        trainer.train(progress=progress)
    for _ in range(trainer.step().updates):
        twin.step()
    assert_array_equal(twin.policy.params, policy.params)


def long_evaluation(threads):
    env = qrl.Env("CartPole-v1")
    return partial(qrl.evaluate, qrl.Policy.for_env(env), env, episodes=10**7, threads=threads)


def large_circuit():
    circuit = qrl.Circuit.regqpg(qubits=16, layers=3)
    return partial(circuit.expectation, np.ones(circuit.params), np.ones((50_000, 16)))


def huge_batch():
    policy = qrl.Policy(qrl.Circuit.regqpg(qubits=10, layers=200))
    return partial(policy.probabilities, np.ones((200_000, 10)))


def high_cutoff():
    circuit = qrl.Circuit(modes=2, cutoff=1024, inputs=1)
    for _ in range(20):
        circuit.add("beamsplitter", [0, 1], qrl.input(0), 0.2)
    return partial(qrl.Policy(circuit).act, [0.3])


def wide_update():
    policy = qrl.Policy(qrl.Circuit.regqpg(qubits=4, layers=600))
    episode = qrl.Episode(np.ones((20_000, 4)), np.zeros(20_000), np.ones(20_000))
    assert len(policy.params) >= 9600
    return partial(qrl.Trainer(policy, None, "natural").update, [episode])


@pytest.mark.parametrize(
    "prepare",
    [
        *(partial(long_evaluation, n) for n in (1, 2)),
        large_circuit,
        huge_batch,
        high_cutoff,
        wide_update,
    ],
)
def test_ctrl_c_stops_a_long_call_within_a_second(prepare):
    """Each would take far longer. The processor's clock ignores a busy machine."""
    work = prepare()
    start = time.process_time()
    with ctrl_c_after(0.2):
        work()
    assert time.process_time() - start < 1.2


def test_ctrl_c_stops_the_wait_for_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = os.open(tmp_path / "pipe", os.O_RDWR)
    with ctrl_c_after(0.05):
        qrl.Policy.load(tmp_path / "pipe")
    os.close(writer)


def test_ctrl_c_stops_an_environment_that_waits():
    env = endless_env(lambda action: time.sleep(600))
    with ctrl_c_after(0.05):
        qrl.evaluate(qrl.Policy.for_env(env), env)


class Alarm(BaseException):
    pass


def test_no_signal_is_lost_or_leaves_an_object_busy(monkeypatch):
    """Signals land all over the callbacks and the claims, as Ctrl-C would."""

    def ring(*_):
        raise Alarm

    def act_forever():
        while not lost:
            policy.act([0])

    lost, env = [], endless_env()
    policy = qrl.Policy.for_env(env)
    monkeypatch.setattr(sys, "unraisablehook", lost.append)
    previous = signal.signal(signal.SIGALRM, ring)
    gc.collect()  # Python itself drops a signal that lands in a finaliser.
    try:
        for attempt in range(600):
            with suppress(Alarm):
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + attempt * 1e-6)
                act_forever() if attempt % 2 else qrl.evaluate(policy, env, 1)
            assert not lost
            assert policy.act([0]) in (0, 1)
    finally:
        signal.signal(signal.SIGALRM, previous)
