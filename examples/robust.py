"""Trains under observation noise and from wide starts, and plots that against the paper's policies.

Every test uses greedy actions, for the paper's policies too.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from matplotlib import pyplot

import libqrl as qrl
import libqrl.plot

WIDE = {"pole_angle": (-0.1, 0.1), "pole_velocity": (-1.75, 1.75)}
# No policy meets CartPole's target under these conditions, so each run uses its whole budget.
NATURAL = {
    "algorithm": "natural",
    "batch_episodes": 10,
    "max_episodes": 1000,
    "learning_rate": 0.01,
    "validate_every": 5,
    "target_return": None,
}
PAPER = {"algorithm": "regqpg", "validate_greedy": True}
# For each policy: the settings of its training environment, and of its trainer.
RECIPES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "RegQPG, λ = 0.1": ({}, PAPER | {"lipschitz": 0.1}),
    "RegQPG, λ = 0.5": ({}, PAPER | {"lipschitz": 0.5}),
    "Natural, noise 0.3": ({"noise": 0.3}, NATURAL | {"lipschitz": 0.02}),
    "Natural, wide starts": ({"start": WIDE}, NATURAL | {"lipschitz": 0.01}),
    "Natural, both": ({"noise": 0.3, "start": WIDE}, NATURAL | {"lipschitz": 0.01}),
}
NOISES = np.linspace(0, 0.8, 9)
GRID = {"pole_velocity": np.linspace(-2.75, 2.75, 12), "pole_angle": np.linspace(0, 0.26, 14)}


def train(recipe: str, seed: int) -> tuple[qrl.Policy, qrl.History]:
    conditions, options = RECIPES[recipe]
    env = qrl.Env("CartPole-v0", **conditions)
    policy = qrl.Policy.for_env(env, seed=seed)
    return policy, qrl.Trainer(policy, env, seed=seed, **options).train(progress=False)


def assess(recipe: str, seeds: int) -> tuple[qrl.RobustnessCurve, qrl.AttractionMap]:
    policies, histories = zip(*(train(recipe, seed) for seed in range(seeds)), strict=True)
    env = qrl.Env("CartPole-v0")
    curve = qrl.robustness_curve(policies, env, NOISES)
    grid = qrl.attraction_map(policies, env, GRID, episodes=20)
    print(
        f"{recipe:21} return at noise 0.5: {curve.mean[5]:5.1f}"
        f"  attraction rate: {grid.mean.mean():.3f}"
        f"  episodes: {np.mean([each.episodes for each in histories]):.0f} training,"
        f" {np.mean([each.validation_episodes for each in histories]):.0f} validation"
    )
    return curve, grid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--output", default="robust.png")
    arguments = parser.parse_args()
    # The library releases the GIL, so plain threads use every core.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(assess, seeds=arguments.seeds), RECIPES))

    figure, axes = pyplot.subplots(2, 3, figsize=(13, 7), layout="constrained")
    curves = {recipe: curve for recipe, (curve, _) in zip(RECIPES, results, strict=True)}
    libqrl.plot.robustness_curve(curves, ax=axes[0, 0]).legend(fontsize="x-small")
    for ax, recipe, (_, grid) in zip(axes.flat[1:], RECIPES, results, strict=True):
        libqrl.plot.attraction_map(grid, ax=ax).set_title(f"{recipe}: {grid.mean.mean():.2f}")
    figure.suptitle(f"Greedy actions on CartPole-v0 ({arguments.seeds} seeds)")
    figure.savefig(arguments.output, dpi=90)


if __name__ == "__main__":
    main()
