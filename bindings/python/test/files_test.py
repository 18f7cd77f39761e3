"""Saving and loading in the places that users' files really are."""

import os
import subprocess
import sys

import pytest

import libqrl as qrl


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can save over another user's file")
def test_saving_over_a_services_model_keeps_its_owner(policy, tmp_path):
    path = tmp_path / "model.json"
    path.touch()
    path.chmod(0o640)
    os.chown(path, 1234, 5678)
    policy.save(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)
    assert path.read_text() == policy.to_json()


def test_a_link_to_a_missing_file_gets_its_target_written(policy, env, tmp_path):
    for saved in (policy, qrl.Trainer(policy, env)):
        link, target = (tmp_path / f"{name}{type(saved).__name__}" for name in ("link", "target"))
        link.symlink_to(target)
        saved.save(link)
        assert link.is_symlink()
        assert target.read_text() == saved.to_json()


def test_saving_to_standard_output_spares_the_log_behind_it(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    program = "import libqrl as q; q.Policy.for_env(q.Env('CartPole-v0')).save('/dev/stdout')"
    with log.open("a") as output:
        command = [sys.executable, "-c", program]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    assert "FileError" in result.stderr
    assert log.read_text() == "earlier\n"


def test_a_byte_order_mark_is_ignored(policy, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(policy.to_json(), encoding="utf-8-sig")
    for loaded in (qrl.Policy.load(path), qrl.Policy.from_json(path.read_text(encoding="utf-8"))):
        assert loaded.to_json() == policy.to_json()
