"""The default trainer and our bound, beside the paper's."""

from typing import Any

import regqpg
import runs
from report import Study, percent, plus_minus, print_table

SAMPLED: dict[str, Any] = {"validate_greedy": False}
GREEDY: dict[str, Any] = {"validate_greedy": True}
TASKS = [
    ("CartPole-v0", "CartPole-v0", SAMPLED),
    ("CartPole-v0", "CartPole-v0", GREEDY),
    ("Curriculum to ±1.75", "CartPole-v0", SAMPLED | {"curriculum": runs.CURRICULUM}),
    ("Curriculum to ±1.75", "CartPole-v0", GREEDY | {"curriculum": runs.CURRICULUM}),
    ("CartPole-v1", "CartPole-v1", SAMPLED),
    ("CartPole-v1", "CartPole-v1", GREEDY),
    ("Acrobot-v1", "Acrobot-v1", GREEDY),
]


def trainers(study: Study) -> None:
    """Both methods validate before every update, on 100 episodes."""
    rows = []
    for task, env, options in TASKS:
        for algorithm in ("natural", "regqpg")[: 2 if env == "CartPole-v0" else 1]:
            settings = options | {"algorithm": algorithm, "validate_every": 1}
            jobs = [(env, settings, seed) for seed in study.seeds]
            results = study.runner.map(f"{task}, {algorithm}", runs.train_on, jobs)
            actions = "greedy" if options["validate_greedy"] else "sampled"
            solved = percent([each["solved"] for each in results])
            counts = ("episodes", "failures", "validation_episodes")
            means = [plus_minus([each[count] for each in results], 1) for count in counts]
            rows.append([task, actions, algorithm, solved, *means])
    header = ["Task", "Validation", "Algorithm", "Solved", "Training episodes", "Failures"]
    print_table("Until solved or out of budget", [*header, "Validation episodes"], rows)


def bounds(study: Study) -> None:
    jobs = [(each["params"],) for each in regqpg.trained(study, 0.1)]
    results = study.runner.map("Bounds", runs.bounds, jobs)
    row = [plus_minus(column, 2) for column in zip(*results, strict=True)]
    row.append(f"{max(found / ours for _, ours, found in results):.3f}")
    header = ["Equation 9", "lipschitz()", "Steepest slope found", "Largest slope / lipschitz()"]
    print_table("Bounds of regqpg policies at λ = 0.1", header, [row])
