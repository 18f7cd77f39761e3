import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import plants
import pytest

import libqrl as qrl

HERE = Path(__file__).parent


def test_a_table_scores_the_policy_beside_its_controls(tmp_path):
    path = os.pathsep.join([str(HERE.parent / "papers"), os.environ.get("PYTHONPATH", "")])
    arguments = ["plants", "--only", "Leak, real", "--seeds", "2", "--output", tmp_path]
    command = [sys.executable, HERE / "tables.py", *arguments]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})
    with (tmp_path / "learning_plants.csv").open() as file:
        scores = {row["policy"]: float(row["mean"]) for row in csv.DictReader(file)}
    assert scores.pop("Untrained") < 0.8
    assert list(scores) == ["Circuit", "Classical twin", "No entanglement"]
    assert all(0.9 < score < 1.05 for score in scores.values())
    assert (tmp_path / "learning_plants.png").exists()


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("name", plants.PLANTS)
def test_a_plant_is_scored_as_the_library_runs_it(name, real):
    plant = plants.PLANTS[name]
    start = plants.draw_starts(plant, 1, 0)
    env = plants.as_env(plant, real)
    env.start = {key: (value, value) for key, value in zip(plant.start, start[0], strict=True)}
    policy = qrl.Policy.classical(env, hidden=(), seed=1)
    ours = plants.returns(plant, plants.policy_control(policy, real), start)
    np.testing.assert_allclose(ours, qrl.evaluate(policy, env, 1).returns, rtol=1e-9)
