"""Whole runs: callbacks, the bar, budgets, and what the result says."""

import sys

import numpy as np
import pytest
from toys import sign_game

import libqrl as qrl

BRIEF = {"batch_episodes": 4, "validate_every": 3, "validation_episodes": 5}


def noisy_trainer(**options):
    """Never solves its task, and so ends by choosing among its policies."""
    env = qrl.Env("CartPole-v0", noise=1.0)
    return qrl.Trainer(qrl.Policy.for_env(env), env, **BRIEF | options)


def by_steps():
    return noisy_trainer(total_steps=3000, validate_every="auto")


def already_spent():
    trainer = noisy_trainer(max_episodes=999)
    for _ in range(5):
        trainer.step()
    trainer.set_budget(max_episodes=trainer.progress.episodes)
    return trainer


def solvable():
    env = sign_game(target_return=0.7)
    options = {"batch_episodes": 64, "validate_every": 3, "learning_rate": 0.02}
    return qrl.Trainer(qrl.Policy.classical(env, ()), env, total_steps=10**5, **options)


def stepped_past_solved():
    trainer = solvable()
    assert trainer.train().solved
    trainer.step()
    return trainer


@pytest.mark.parametrize("prepare", [by_steps, already_spent, solvable, stepped_past_solved])
def test_a_bar_or_a_callback_changes_nothing(prepare):
    plain, shown, called, seen = prepare(), prepare(), prepare(), []
    first = called.progress.updates
    history = plain.train(progress=False)
    shown.train(progress=True)
    called.train(progress=False, callback=seen.append)
    assert shown.to_json() == called.to_json() == plain.to_json()
    assert [progress.updates for progress in seen] == list(range(first + 1, history.updates + 1))
    assert [progress.mean_return for progress in seen] == history.mean_returns[first:].tolist()


def test_a_true_answer_stops_training_which_can_go_on_exactly():
    stopped, whole, seen = by_steps(), by_steps(), []
    history = stopped.train(callback=[lambda progress: progress.updates == 2, seen.append])
    assert (history.updates, len(seen), history.outcome) == (2, 2, "running")
    assert history.summary.startswith("Not finished")
    with pytest.raises(ZeroDivisionError):
        stopped.train(callback=lambda progress: 1 / 0)
    with pytest.raises(TypeError, match="callback must be a function"):
        stopped.train(callback=[print, 3])
    assert stopped.progress.updates == 3
    stopped.train(), whole.train()
    assert stopped.to_json() == whole.to_json()


def test_a_callback_may_use_the_policy_and_extend_the_budget():
    trainer = noisy_trainer(max_episodes=8)

    def extend(progress):
        assert qrl.evaluate(trainer.policy, trainer.env, 2).mean_return > 0
        trainer.set_budget(max_episodes=16)

    assert trainer.train(callback=extend).episodes == 16


def test_the_bar_shows_where_it_can_follows_the_budget_and_ends_with_the_summary(
    capsys, monkeypatch
):
    by_steps().train()
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    trainer = noisy_trainer(max_episodes=16)
    for stop, share in [(1, " 25%"), (3, " 75%"), (None, "100%")]:
        history = trainer.train(callback=lambda progress, stop=stop: progress.updates == stop)
        *_, bar, summary = capsys.readouterr().err.splitlines()
        assert (bar[:4], summary) == (share, history.summary)


SMALL = {"max_episodes": 12, "max_failures": 12, "total_steps": 400, "max_seconds": 1e-9}
LARGE = {"max_episodes": 99, "max_failures": 99, "total_steps": 4000, "max_seconds": 60}


@pytest.mark.parametrize(
    ("spent", "given"), [("max_episodes", "total_steps"), *zip(SMALL, SMALL, strict=True)]
)
def test_a_larger_budget_lets_a_spent_run_go_on(spent, given):
    trainer = noisy_trainer(**{spent: SMALL[spent]})
    before = trainer.train()
    trainer.set_budget(**{given: LARGE[given]})
    after = trainer.train(callback=lambda progress: progress.updates == before.updates + 5)
    assert (before.finished, after.updates) == (True, before.updates + 5)
    assert trainer.options[given] == LARGE[given]


@pytest.mark.parametrize("spent", SMALL)
def test_limits_that_did_not_stop_the_run_stay(spent):
    trainer = noisy_trainer(**LARGE | {spent: SMALL[spent]})
    trainer.train()
    trainer.set_budget(**{spent: LARGE[spent], "max_episodes": LARGE["max_episodes"]})
    assert LARGE.items() <= trainer.options.items()
    assert not trainer.progress.finished


def test_a_cap_on_failures_is_never_lifted_unasked():
    trainer = noisy_trainer(max_failures=12)
    before = trainer.train()
    trainer.set_budget(max_episodes=99, total_steps=4000, max_seconds=60)
    assert trainer.train().episodes == before.episodes


@pytest.mark.parametrize(
    "budget",
    [
        {"max_episodes": 99, "max_seconds": -1},
        {"total_steps": 99, "max_failures": 1},
        {"total_steps": -1},
    ],
)
def test_a_refused_budget_changes_nothing(budget):
    env = qrl.Env("Pendulum-v1")
    trainer = qrl.Trainer(qrl.Policy.for_env(env), env, max_episodes=1, validate_every=0)
    trainer.train()
    before = trainer.to_json()
    with pytest.raises(qrl.ArgumentError, match=list(budget)[-1]):
        trainer.set_budget(**budget)
    assert trainer.to_json() == before


@pytest.mark.parametrize(
    ("options", "outcome", "opening", "ending"),
    [
        ({"target_return": 0.7}, "solved", "Solved after", "for a target of 0.7."),
        ({"target_return": 2}, "unsolved", "Not solved after", "for a target of 2."),
        ({"validate_every": 0}, "improved", "Improved after 6,400 steps", "with no validation."),
        (
            {"algorithm": "regqpg", "learning_rate": 1e-9},
            "no_better",
            "No better than it began",
            ".",
        ),
    ],
)
def test_the_result_says_plainly_how_it_went(options, outcome, opening, ending):
    env = sign_game()
    policy = qrl.Policy.classical(env, ())
    policy.params = np.zeros(len(policy.params))
    usual = {"max_episodes": 6400, "batch_episodes": 128, "learning_rate": 0.05}
    history = qrl.Trainer(policy, env, **usual | options).train()
    assert history.outcome == outcome
    assert history.summary.startswith(opening)
    assert history.summary.endswith(ending)
    assert history.summary in repr(history)


@pytest.mark.parametrize("make", [qrl.Policy.for_env, qrl.Policy.classical])
@pytest.mark.parametrize(
    ("algorithm", "real", "steps"),
    [("ppo", False, 20_000), ("ppo", True, 20_000), ("dqn", False, 3000), ("sac", True, 1000)],
)
def test_each_learner_learns_an_easy_task(make, algorithm, real, steps):
    env, returns = sign_game(real), []
    for seed in range(3):
        policy = make(env, seed=seed)
        qrl.Trainer(policy, env, algorithm, total_steps=steps, validate_every=0, seed=seed).train()
        returns.append(qrl.evaluate(policy, env, 500).mean_return)
    assert np.median(returns) > 0.8  # Chance earns 0.5.
