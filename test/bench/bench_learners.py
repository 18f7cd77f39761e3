"""Times PPO and SAC on Pendulum-v1 beside Stable-Baselines3's, in CPU seconds on one thread.

libqrl trains its default quantum actor with its default options, but does not validate. The peer
then gets the same steps, and as many gradient updates of the same size. Its PPO runs twice: on one
environment, as it does by default, and on as many at once as libqrl's does, which is quicker.
"""

import argparse
import json
import math
import multiprocessing
import re
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import harness
import numpy as np

import libqrl as qrl

TASK = "Pendulum-v1"
EPISODE_STEPS = 200
TEST_EPISODES = 100
ROUNDS = 3  # of libqrl's training, which is short enough for noise to matter
STEPS = {"ppo": 100_000, "sac": 15_000}
TARGETS = {"ppo": 25.0, "sac": 10.0}
MOST_BYTES = 50e6
REPLAY_ROW_BYTES = 6 * 8  # a kind, a reward, three observed numbers and an action

SPEED_HEADER = ("learner", "program", "steps", "updates", "minibatch", "time", "ratio", "return")
MEMORY_HEADER = ("learner", "before", "peak", "replay", "training beyond replay", "SB3 peak")


class Work(NamedTuple):
    """What both programs must do."""

    steps: int
    updates: int  # the steps of the actor's optimiser; each critic takes as many
    minibatch: int


class Run(NamedTuple):
    """One program's training."""

    program: str
    work: Work
    seconds: float
    mean_return: float
    bytes_before: int
    peak_bytes: int


def resident_bytes(field: str) -> int:
    """VmRSS is the process's memory now, and VmHWM its peak."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def make_trainer(algorithm: str, **options: Any) -> qrl.Trainer:
    """One that spends its whole budget on training."""
    env = qrl.Env(TASK)
    policy = qrl.Policy.for_env(env, seed=options["seed"])
    return qrl.Trainer(policy, env, algorithm, validate_every=0, threads=1, **options)


def choose_options(algorithm: str, steps: int, seed: int) -> dict[str, Any]:
    """Rounds the default batch to whole episodes, and the budget to whole batches."""
    episodes = math.ceil(make_trainer(algorithm, seed=seed).options["batch_steps"] / EPISODE_STEPS)
    batch = episodes * EPISODE_STEPS
    return {"seed": seed, "batch_episodes": episodes, "total_steps": max(steps // batch, 1) * batch}


def minibatch_size(options: dict[str, Any]) -> int:
    """libqrl's PPO splits a batch evenly."""
    if options["algorithm"] == "sac":
        return options["minibatch"]
    batch = options["batch_episodes"] * EPISODE_STEPS
    return math.ceil(batch / math.ceil(batch / options["minibatch"]))


def run_libqrl(algorithm: str, options: dict[str, Any]) -> Run:
    """Trains and then evaluates."""
    before = resident_bytes("VmRSS")
    trainer = make_trainer(algorithm, **options)
    start = time.process_time()
    history = trainer.train(progress=False)
    seconds, peak = time.process_time() - start, resident_bytes("VmHWM")
    (updates,) = json.loads(trainer.to_json())["state"]["actor.adam_steps"]
    score = qrl.evaluate(trainer.policy, qrl.Env(TASK), TEST_EPISODES, seed=1).mean_return
    work = Work(history.steps, int(updates), minibatch_size(trainer.options))
    return Run("libqrl", work, seconds, score, before, peak)


def make_peer(options: dict[str, Any], width: int) -> Any:
    """The peer's learner on `width` environments, with a discount and a rate that suit it."""
    import stable_baselines3 as sb3
    from stable_baselines3.common.env_util import make_vec_env

    warnings.filterwarnings("ignore", "You have specified a mini-batch size")
    envs = make_vec_env(TASK, width, seed=options["seed"])
    batch = options["batch_episodes"] * EPISODE_STEPS
    common = {
        "policy_kwargs": {"net_arch": [options["critic_units"]] * 2},
        "batch_size": minibatch_size(options),
        "learning_rate": 1e-3,
        "seed": options["seed"],
        "device": "cpu",
    }
    if options["algorithm"] == "ppo":
        schedule = {"n_steps": batch // width, "n_epochs": options["epochs"]}
        return sb3.PPO("MlpPolicy", envs, gamma=0.9, **schedule, **common)
    due = math.ceil(options["replay_ratio"] * batch)
    schedule = {"train_freq": batch // width, "gradient_steps": due, "learning_starts": 0}
    return sb3.SAC("MlpPolicy", envs, tau=options["target_rate"], **schedule, **common)


def run_peer(options: dict[str, Any], width: int) -> Run:
    """The same for Stable-Baselines3. Its imports and its setup are not timed."""
    import torch
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)
    before = resident_bytes("VmRSS")
    peer = make_peer(options, width)
    start = time.process_time()
    peer.learn(options["total_steps"])
    seconds, peak = time.process_time() - start, resident_bytes("VmHWM")
    adam = getattr(peer, "actor", peer.policy).optimizer
    updates = int(next(iter(adam.state.values()))["step"])
    score, _ = evaluate_policy(peer, make_vec_env(TASK, TEST_EPISODES, seed=1), TEST_EPISODES)
    work = Work(peer.num_timesteps, updates, peer.batch_size)
    return Run(f"SB3, n_envs={width}", work, seconds, score, before, peak)


def alone(run: Callable[..., Run], *arguments: Any) -> Run:
    """Runs in a process of its own, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run, *arguments).result()


def compare(algorithm: str, options: dict[str, Any]) -> list[Run]:
    """Our median run, and then the peer's. It stops the benchmark unless all did the same work."""
    rounds = [alone(run_libqrl, algorithm, options) for _ in range(ROUNDS)]
    runs = [sorted(rounds, key=lambda run: run.seconds)[ROUNDS // 2]]
    for width in sorted({1, options["batch_episodes"]}):
        runs.append(alone(run_peer, make_trainer(algorithm, **options).options, width))
        np.testing.assert_equal(runs[-1].work, runs[0].work)
    return runs


def speed_rows(algorithm: str, runs: list[Run]) -> list[list[object]]:
    """A row for each run. The ratio is its time over ours."""
    rows = []
    for run in runs:
        ratio = harness.format_ratio(run.seconds / runs[0].seconds, TARGETS[algorithm])
        costs = harness.format_seconds(run.seconds), "" if run is runs[0] else ratio
        rows.append([algorithm, run.program, *run.work, *costs, round(run.mean_return)])
    return rows


def memory_row(algorithm: str, ours: Run, theirs: Run) -> list[object]:
    """`before` is Python with the library loaded. Replay counts only the rows that were written."""
    rows = ours.work.steps + ours.work.steps // EPISODE_STEPS if algorithm == "sac" else 0
    replay = rows * REPLAY_ROW_BYTES
    beyond = ours.peak_bytes - ours.bytes_before - replay
    sizes = ours.bytes_before, ours.peak_bytes, replay, beyond, theirs.peak_bytes
    cells = [f"{size / 1e6:.1f} MB" for size in sizes]
    cells[3] += f" ({'meets' if beyond < MOST_BYTES else 'MISSES'} {MOST_BYTES / 1e6:g} MB)"
    return [algorithm, *cells]


def main() -> None:
    """Prints a table of times and one of memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--steps", type=int, help="in place of each learner's usual number")
    parser.add_argument("--minibatch", type=int, help="in place of libqrl's default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    runs = {}
    for name in options.learner:
        chosen = choose_options(name, options.steps or STEPS[name], options.seed)
        runs[name] = compare(name, chosen | {"minibatch": options.minibatch})
    rows = [row for name, each in runs.items() for row in speed_rows(name, each)]
    title = f"Training on {TASK}, and the mean of {TEST_EPISODES} greedy returns after it"
    harness.print_table(title, SPEED_HEADER, rows)
    rows = [memory_row(name, *each[:2]) for name, each in runs.items()]
    harness.print_table("Resident memory of the process", MEMORY_HEADER, rows)


if __name__ == "__main__":
    main()
