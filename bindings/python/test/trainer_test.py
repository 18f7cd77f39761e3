"""Training from Python: options, histories, recorded episodes and checkpoints."""

import inspect
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libqrl as qrl

WIDENING = [{"pole_velocity": (-width, width)} for width in (0.25, 0.5)]


def test_every_option_reaches_the_library(policy, env):
    given = {
        "algorithm": "regqpg",
        "seed": 2**63,
        "threads": 2,
        "batch_episodes": 7,
        "max_episodes": 77,
        "max_failures": 66,
        "target_return": None,
        "curriculum": None,
        "loss": "advantage",
        "optimizer": "adam",
        "exploration": "epsilon_greedy",
        "learning_rate": 0.11,
        "gamma": 0.12,
        "gae_lambda": 0.13,
        "lipschitz": 0.14,
        "epsilon": 0.15,
        "optimism": 0.16,
        "leak_penalty": 0.17,
        "validate_every": 5,
        "validation_episodes": 6,
        "validation_env": qrl.Env("CartPole-v1"),
        "validate_greedy": True,
        "keep_best": True,
    }
    assert qrl.Trainer(policy, env, **given).options == given
    assert set(inspect.signature(qrl.Trainer.__init__).parameters) == {
        "self",
        "policy",
        "env",
        *given,
    }


def test_weights_an_input_match_a_single_weight(policy, env):
    def trained(lipschitz):
        trainer = qrl.Trainer(policy.copy(), env, "regqpg", lipschitz=lipschitz)
        assert_allclose(trainer.options["lipschitz"], lipschitz)
        trainer.step()
        trainer.step()
        return trainer.policy.params

    assert_allclose(trained([0.3] * 4), trained(0.3), atol=1e-12)
    assert not np.allclose(trained([0.3, 0, 0, 0]), trained(0.3))


def test_history_records_each_step(policy, env):
    trainer = qrl.Trainer(policy, env, target_return=None, batch_episodes=2, max_episodes=6)
    steps = [trainer.step() for _ in range(4)]
    assert [step.finished for step in steps] == [False, False, True, True]
    trainer.set_budget(max_episodes=10)
    history = trainer.train()
    assert_array_equal(history.mean_returns[:4], [step.mean_return for step in steps])
    assert_array_equal(history.cumulative_failures[:4], [step.failures for step in steps])
    assert_array_equal(history.cumulative_episodes, [2, 4, 6, 8, 10])
    assert (history.solved, history.episodes, history.stages) == (False, 10, [])
    assert repr(trainer).endswith("updates=5 episodes=10 solved=False>")


def test_a_curriculum_lies_over_the_environments_ranges(policy):
    env = qrl.Env("CartPole-v0", start={"pole_angle": (-0.01, 0.02)})
    trainer = qrl.Trainer(policy, env, curriculum=WIDENING, max_failures=999)
    assert trainer.options["curriculum"] == [env.start | stage for stage in WIDENING]
    assert trainer.options["max_failures"] == 999
    history = trainer.train()
    assert [stage.index for stage in history.stages] == [0, 1]
    assert history.stages[-1].failures == history.failures
    env.start = WIDENING[0]
    assert qrl.evaluate(history.stages[0].policy, env).mean_return > 170


def test_the_progress_bar_shows_where_it_can_and_changes_nothing(policy, env, capsys, monkeypatch):
    quiet, shown = policy, policy.copy()
    qrl.Trainer(quiet, env).train()
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    history = qrl.Trainer(shown, env).train()
    assert f"{history.episodes}/{history.episodes}" in capsys.readouterr().err
    assert_array_equal(shown.params, quiet.params)


def test_recorded_episodes_move_along_the_policy_gradient(policy):
    """Adam's first step is the rate times the sign of the gradient."""
    observations = np.random.default_rng(0).uniform(-0.2, 0.2, (5, 4))
    actions, to_go = (
        np.array([0, 1, 1, 0, 1]),
        np.array([1 + 0.5 * 2, 2, -3 + 0.5 * 2, 1 + 0.5 * 2, 2]),
    )
    weights = np.eye(2)[actions] * to_go[:, None] / policy.probabilities(observations)
    gradient, before = policy.gradient(observations, weights)[0], policy.params
    trainer = qrl.Trainer(policy, None, "regqpg", lipschitz=0, gamma=0.5, learning_rate=0.01)
    first = qrl.Episode(observations[:2], actions[:2], [1, 2])
    second = {"observations": observations[2:], "actions": actions[2:], "rewards": [-3, 1, 2]}
    progress = trainer.update([first, second])
    assert (progress.episodes, progress.steps, progress.mean_return) == (2, 5, 1.5)
    clear = abs(gradient) > 1e-3
    assert clear.sum() > 20
    assert_allclose((policy.params - before)[clear], 0.01 * np.sign(gradient[clear]), rtol=1e-3)


def test_a_truncated_episode_needs_its_final_observation(policy):
    trainer = qrl.Trainer(policy)
    ended = qrl.Episode(np.zeros((2, 4)), [0, 1], [1, 1])
    cut = ended._replace(truncated=True)
    with pytest.raises(qrl.ArgumentError, match="final_observation"):
        trainer.update([ended, cut])
    assert trainer.update([ended, cut._replace(final_observation=np.zeros(4))]).updates == 1
    with pytest.raises(qrl.ArgumentError, match=r"episodes\[1\].actions .*\(1,\).*\(2,\)"):
        trainer.update([ended, ended._replace(actions=[0])])
    with pytest.raises(qrl.Error, match="environment"):
        trainer.step()


def test_a_checkpoint_resumes_bit_for_bit(policy, env, tmp_path):
    trainer = qrl.Trainer(policy, env, curriculum=WIDENING)
    trainer.step()
    trainer.save(tmp_path / "checkpoint.json")
    resumed = qrl.Trainer.load(tmp_path / "checkpoint.json", qrl.Env("CartPole-v0"))
    assert_array_equal(resumed.train().mean_returns, trainer.train().mean_returns)
    assert_array_equal(resumed.policy.params, policy.params)
    with pytest.raises(qrl.Error):
        qrl.Trainer.load(tmp_path / "checkpoint.json", qrl.Env("CartPole-v1"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"learning_rat": 0.1}, TypeError, "learning_rat"),
        ({"algorithm": "ppo"}, qrl.ArgumentError, "ppo.*natural"),
        ({"gamma": 2}, qrl.ArgumentError, "gamma"),
        ({"max_episodes": -1}, qrl.ArgumentError, "max_episodes"),
        ({"lipschitz": [1, 2]}, qrl.ArgumentError, r"\(2,\).*\(4,\)"),
        ({"curriculum": [{"pole_speed": (0, 1)}]}, qrl.ArgumentError, "pole_speed.*pole_velocity"),
        ({"curriculum": {"pole_angle": (0, 1)}}, TypeError, "list of dicts"),
        ({"curriculum": []}, qrl.ArgumentError, "curriculum"),
        ({"validation_env": "CartPole-v1"}, TypeError, "validation_env"),
    ],
)
def test_a_bad_option_is_named(policy, env, options, error, message):
    with pytest.raises(error, match=message):
        qrl.Trainer(policy, env, **options)
