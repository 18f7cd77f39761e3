"""The robustness curve, the attraction map, their intervals and the plots."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import libqrl as qrl

GRID = {"pole_angle": [0, 0.02, 0.25, 0.26], "pole_velocity": [-0.1, 0, 2.5]}


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize(
    ("count", "confidence", "quantile"),
    [
        (2, 0.95, 12.7062),
        (3, 0.99, 9.9248),
        (10, 0.95, 2.2622),
        (31, 0.9, 1.6973),
        (10**5, 0.95, 1.96),
    ],
)
def test_intervals_match_tables_of_students_t(count, confidence, quantile):
    samples = np.arange(count)
    estimate = qrl.mean_interval(samples, confidence)
    margin = quantile * samples.std(ddof=1) / np.sqrt(count)
    assert_allclose(
        [estimate.mean - estimate.low, estimate.high - estimate.mean], margin, rtol=1e-4
    )


def test_the_robustness_curve_is_a_series_of_evaluations(trained, policy, ax):
    env = qrl.Env("CartPole-v0", noise=0.05)
    options = {"episodes": 10, "greedy": False}
    several = qrl.robustness_curve([trained, policy], env, [0, 0.5], seed=3, **options)
    one = qrl.robustness_curve(trained, env, [0, 0.5], seed=3, **options)
    assert env.noise == 0.05
    noisy = qrl.Env("CartPole-v0", noise=0.5)
    first, second = (
        qrl.evaluate(p, noisy, seed=s, **options) for p, s in [(trained, 3), (policy, 4)]
    )
    assert_array_equal(several.per_policy[:, 1], [first.mean_return, second.mean_return])
    spread = abs(first.mean_return - second.mean_return) / 2
    assert several.high[1] - several.mean[1] == pytest.approx(12.7062 * spread, rel=1e-4)
    error = first.returns.std(ddof=1) / np.sqrt(10)
    assert one.mean[1] - one.low[1] == pytest.approx(2.2622 * error, rel=1e-4)
    qrl.plot.robustness_curve({"one": one, "several": several}, ax=ax)
    assert_array_equal(ax.lines[1].get_ydata(), several.mean)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["one", "several"]


def test_the_attraction_map_has_an_axis_a_start_value(trained, policy, env, ax):
    before = dict(env.start)
    one = qrl.attraction_map(trained, env, GRID, episodes=10)
    assert env.start == before
    cell = qrl.Env("CartPole-v0", start={"pole_angle": (0.02, 0.25), "pole_velocity": (-0.1, 0)})
    assert one.mean[1, 0] == qrl.evaluate(trained, cell, 10).attraction_rate
    assert_array_equal(one.mean[2], [0, 0])  # These start past the angle at which CartPole fails.
    assert_allclose(
        [one.low[2, 0], one.high[2, 0]], [0, 0.2775], atol=1e-4
    )  # Wilson's, for 0 in 10
    several = qrl.attraction_map([trained, policy], env, GRID, episodes=10)
    assert_array_equal(several.per_policy[0], one.mean)
    assert_allclose(several.mean, several.per_policy.mean(axis=0))
    qrl.plot.attraction_map(one, ax=ax)
    assert (ax.get_xlabel(), ax.get_xlim()) == ("pole_angle", (0, 0.26))
    assert_array_equal(ax.collections[0].get_array().reshape(2, 3), one.mean.T)


def test_learning_curves_average_runs_of_unequal_length(policy, env, ax):
    options = {"batch_episodes": 2, "validate_every": 0}
    short, long = (
        qrl.Trainer(policy.copy(), env, seed=limit, max_episodes=limit, **options).train()
        for limit in (4, 8)
    )
    qrl.plot.learning_curves([short, long], ax=ax)
    mean = (short.mean_returns[[0, 1, 1, 1]] + long.mean_returns) / 2
    assert_allclose(ax.lines[0].get_xydata(), np.transpose([[2, 4, 6], mean[:3]]))
    assert_allclose(ax.lines[1].get_xydata(), np.transpose([[6, 8], mean[2:]]))
    assert "keeps its last value" in ax.get_xlabel()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda p, e: qrl.robustness_curve([], e, [0]), "policies"),
        (lambda p, e: qrl.robustness_curve(p, e, []), "noises"),
        (lambda p, e: qrl.robustness_curve(p, e, [0], confidence=95), "confidence"),
        (lambda p, e: qrl.attraction_map(p, e, {"pole_angle": [0, 1]}), "must name 2"),
        (lambda p, e: qrl.attraction_map(p, e, GRID | {"pole_angle": [1, 0]}), "rising"),
        (lambda p, e: qrl.attraction_map(p, e, {"a": [0, 1], "b": [0, 1]}), "pole_angle"),
    ],
)
def test_misuse_is_named(policy, env, misuse, message):
    with pytest.raises(qrl.ArgumentError, match=message):
        misuse(policy, env)


def test_validation_is_drawn_where_it_happened():
    env = qrl.Env("CartPole-v0")
    options = {"batch_episodes": 3, "validate_every": 2, "target_return": 150, "max_episodes": 9999}
    history = qrl.Trainer(qrl.Policy.for_env(env), env, "natural", **options).train()
    (line,) = qrl.plot.learning_curves(history, series="validation_returns").lines
    assert line.get_xdata().tolist() == list(range(0, history.episodes + 1, 6))
    assert line.get_ydata().tolist() == [*history.validation_returns[::2], history.best_return]


def test_learning_curves_against_steps_include_validation(policy, env, ax):
    options = {"batch_episodes": 2, "validate_every": 1, "validation_episodes": 3}
    trainer = qrl.Trainer(policy, env, target_return=None, **options)
    points = [trainer.step() for _ in range(3)]
    qrl.plot.learning_curves(trainer.history, against="steps", ax=ax)
    expected = [(each.steps + each.validation_steps, each.mean_return) for each in points]
    assert_allclose(ax.lines[0].get_xydata(), expected)
    assert ax.get_xlabel() == "Environment steps"
    with pytest.raises(qrl.ArgumentError, match="episodes, steps"):
        qrl.plot.learning_curves(trainer.history, against="time", ax=ax)
    with pytest.raises(qrl.ArgumentError, match="no regret"):
        qrl.plot.learning_curves(trainer.history, series="cumulative_regret", ax=ax)


def test_plots_name_what_they_draw():
    with pytest.raises(TypeError, match="a History, not a float"):
        qrl.plot.learning_curves([1.0, 2.0])
    with pytest.raises(TypeError, match="a RobustnessCurve, not a list"):
        qrl.plot.robustness_curve([])
