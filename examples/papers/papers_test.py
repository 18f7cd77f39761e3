import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

SCRIPT = Path(__file__).with_name("reproduce.py")


def command(output, *arguments):
    return [sys.executable, SCRIPT, "--output", output, *arguments]


def reproduce(output, *arguments, **variables):
    subprocess.run(command(output, *arguments), check=True, env=os.environ | variables)


def finished_runs(output):
    return {path: path.stat().st_mtime_ns for path in output.glob("runs/*.json")}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    output = tmp_path_factory.mktemp("papers")
    reproduce(output, "--seeds", "2", "regqpg", "bandits", "beyond")
    return output


def test_every_figure_has_a_plot_and_a_table(local):
    assert len(list(local.glob("*.png"))) == len(list(local.glob("*.csv"))) == 7
    with (local / "regqpg_figure4.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6 * 9
    assert all(float(row["return"]) < 50 for row in rows if row["noise"] == "0.8")


def test_a_cluster_gives_the_same_numbers(local, tmp_path):
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        reproduce(tmp_path, "--seeds", "2", "--scheduler", address, "regqpg-figure4")
    name = "regqpg_figure4.csv"
    assert (tmp_path / name).read_text() == (local / name).read_text()


def test_an_interrupted_study_continues_and_keeps_other_settings_apart(local, tmp_path):
    with subprocess.Popen(command(tmp_path, "regqpg-figure3"), start_new_session=True) as study:
        while study.poll() is None and len(finished_runs(tmp_path)) < 5:
            time.sleep(0.02)
        os.killpg(study.pid, signal.SIGINT)
    before = finished_runs(tmp_path)
    assert study.returncode == 1 and 5 <= len(before) < 600

    reproduce(tmp_path, "--seeds", "2", "regqpg-figure3")
    after = finished_runs(tmp_path)
    assert before.items() <= after.items() and len(after) == len(before) + 10
    name = "regqpg_figure3.csv"
    assert (tmp_path / name).read_text() == (local / name).read_text()

    reproduce(tmp_path, "--seeds", "2", "regqpg-figure3", QRL_ISA="wide")
    assert len(finished_runs(tmp_path)) == len(after) + 12
