"""Training from Python: options, histories, recorded episodes and checkpoints."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libqrl as qrl
from libqrl import _raw, _types

WIDENING = [{"pole_velocity": (-width, width)} for width in (0.25, 0.5)]


def test_every_option_reaches_the_library(policy, env):
    given = {
        "algorithm": "regqpg",
        "seed": 2**63,
        "target_return": None,
        "curriculum": None,
        "lipschitz": 0.14,
        "validation_env": qrl.Env("CartPole-v1"),
        "loss": "advantage",
        "optimizer": "adam",
        "exploration": "epsilon_greedy",
    }
    usual = qrl.Trainer(policy, env, "regqpg").options
    for place, name in enumerate(usual):
        other = {bool: not usual[name], int: 2 + place, float: 1 / (2 + place)}
        given.setdefault(name, other.get(type(usual[name]), 5))
    assert qrl.Trainer(policy, env, **given).options == given
    fields = {field[0] for field in _raw.qrl_trainer_options._fields_}
    assert set(_types.TrainerOptions.__annotations__) < set(given) <= fields


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "regqpg", "curriculum": WIDENING, "max_failures": 0},
        {"algorithm": "dqn", "total_steps": 999, "validate_every": "auto"},
        {"max_seconds": 2.5, "target_return": None, "validate_every": 0, "gamma": None},
    ],
)
def test_the_options_in_force_make_the_same_trainer(policy, env, options):
    trainer = qrl.Trainer(policy, env, **options)
    assert qrl.Trainer(policy, env, **trainer.options).to_json() == trainer.to_json()
    assert all(
        trainer.options[k] == v for k, v in options.items() if k not in ("curriculum", "gamma")
    )


def test_auto_is_the_librarys_own_schedule(policy, env):
    trainer = qrl.Trainer(policy, env, "regqpg", validate_every=_raw.QRL_VALIDATE_AUTO)
    assert trainer.options["validate_every"] == "auto"


@pytest.mark.parametrize("budget", [{"total_steps": 10**6}, {"max_seconds": 60}])
@pytest.mark.parametrize("curriculum", [None, WIDENING])
def test_steps_or_seconds_replace_the_usual_budget(policy, env, budget, curriculum):
    def limits(**options):
        trainer = qrl.Trainer(policy, env, "regqpg", curriculum=curriculum, **options)
        return [
            trainer.options[name] for name in ("max_episodes", "max_failures", "validate_every")
        ]

    assert limits() == ([10000, 1000, 1] if curriculum else [1010, 0, 10])
    assert limits(**budget) == [0, 0, 10]
    assert limits(**budget, max_episodes=7) == [7, 0, 10]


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
    trainer = qrl.Trainer(policy, env, "natural", curriculum=WIDENING, max_failures=9999)
    assert trainer.options["curriculum"] == [env.start | stage for stage in WIDENING]
    assert trainer.options["max_failures"] == 9999
    history = trainer.train()
    assert [stage.index for stage in history.stages] == [0, 1]
    assert history.stages[-1].failures == history.failures
    env.start = WIDENING[0]
    assert qrl.evaluate(history.stages[0].policy, env).mean_return > 170


def test_steps_count_validation_on_the_training_environment_alone():
    calls = []

    def step(action):
        calls.append(action)
        return [0], action, False, False

    env, model = (
        qrl.Env.custom(lambda seed: [0], each, observation_size=1, actions=2, max_steps=5)
        for each in (step, lambda action: ([0], 0, False, False))
    )
    options = {"batch_episodes": 2, "validate_every": 2, "validation_episodes": 3}
    for judge, counts in [(None, [25, 35, 60]), (env, [25, 35, 60]), (model, [10, 20, 30])]:
        trainer = qrl.Trainer(qrl.Policy.for_env(env), env, validation_env=judge, **options)
        calls.clear()
        for _ in counts:
            trainer.step()
        history = trainer.history
        assert (history.cumulative_steps.tolist(), len(calls)) == (counts, counts[-1])
        assert (history.steps, history.validation_steps) == (30, 30)
        assert math.isnan(history.cumulative_regret[-1])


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
    with pytest.raises(qrl.ArgumentError, match=r"episodes\[1\].actions has 1 entries; expected 2"):
        trainer.update([ended, ended._replace(actions=[0])])
    with pytest.raises(qrl.Error, match="environment"):
        trainer.step()


def test_a_checkpoint_resumes_bit_for_bit(policy, env, tmp_path):
    trainer = qrl.Trainer(policy, env, curriculum=WIDENING, total_steps=20_000)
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
        ({"learning_rat": 0.1}, TypeError, "'learning_rat'.*curriculum.*learning_rate"),
        ({"algorithm": "a2c"}, qrl.ArgumentError, "a2c.*ppo"),
        ({"algorithm": "sac"}, qrl.ArgumentError, "real actions"),
        ({"validate_every": "never"}, qrl.ArgumentError, "validate_every.*auto"),
        ({"total_steps": 1e5}, TypeError, "total_steps must be an integer"),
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
