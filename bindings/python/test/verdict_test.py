"""A trainer's verdict lasts only as long as what it rests on."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toys import ctrl_c_after, sign_game

import libqrl as qrl

EAGER = {"batch_episodes": 64, "validate_every": 1, "learning_rate": 0.05}


def player(env):
    """Plays the sign game perfectly, when there is no noise."""
    policy = qrl.Policy.classical(env, ())
    policy.params = [-5, 0, 5, 0]
    return policy


def test_the_best_policy_is_chosen_afresh_under_new_noise():
    env = sign_game()
    trainer = qrl.Trainer(player(env), env, max_episodes=128, **EAGER)
    assert trainer.train().best_return > 0.9
    old = trainer.policy.params
    env.noise = 5
    assert trainer.progress.best_return == -math.inf
    trainer.set_budget(max_episodes=256)
    assert trainer.train().best_return < 0.8
    assert (trainer.policy.params != old).any()


def blur(env, policy):
    env.noise = 5


def narrow(env, policy):
    env.start = {"x": (0, 1)}


def invert(env, policy):
    policy.params = -policy.params


@pytest.mark.parametrize(("change", "holds"), [(blur, False), (narrow, True), (invert, False)])
def test_a_change_withdraws_the_verdict_and_training_validates_afresh(change, holds):
    env = sign_game(target_return=0.9)
    trainer = qrl.Trainer(player(env), env, max_episodes=64, **EAGER)
    before = trainer.train()
    assert before.solved
    change(env, trainer.policy)
    assert (trainer.progress.solved, trainer.progress.outcome) == (False, "running")
    after = trainer.train()
    assert after.validation_episodes > before.validation_episodes
    assert after.solved == holds


def unlearner():
    """Validates where the opposite pays, so that its first policy stays its best."""

    def step(batch):
        batch.observations, batch.terminated[:] = batch.states, True
        batch.rewards = 1.0 * ((batch.actions > 0) != (batch.states[:, 0] > 0))

    def reset(batch):
        batch.states = batch.observations = batch.starts

    start = {"x": (-1, 1)}
    opposite = qrl.Env.batched(
        reset, step, observation_size=1, actions=2, state_size=1, start=start
    )
    policy = player(opposite)
    policy.params = policy.params / 50
    options = EAGER | {"validation_env": sign_game(), "learn_scale": False, "anneal": False}
    return qrl.Trainer(policy, opposite, max_episodes=10**9, **options)


def score(policy):
    return qrl.evaluate(policy, sign_game(), 200).mean_return


@pytest.mark.parametrize("progress", [False, True])
def test_after_ctrl_c_the_best_is_at_hand_and_training_goes_on_exactly(progress):
    trainer, twin = unlearner(), unlearner()
    trainer.train(callback=lambda now: now.updates == 20)
    with ctrl_c_after(0.05):
        trainer.train(progress=progress)
    assert score(trainer.best_policy) > 0.9 > 0.3 > score(trainer.policy)
    for _ in range(trainer.step().updates):
        twin.step()
    assert trainer.to_json() == twin.to_json()


@pytest.mark.parametrize("progress", [False, True])
def test_a_budget_cut_to_what_is_spent_ends_with_the_best(progress):
    trainer = unlearner()
    spent = [trainer.step() for _ in range(20)][-1].episodes
    best = trainer.best_policy
    trainer.set_budget(spent)
    assert trainer.train(progress=progress).episodes == spent
    assert_array_equal(trainer.policy.params, best.params)
    assert score(best) > 0.9


def test_a_trainer_without_an_environment_validates_against_the_models_target():
    model = sign_game(target_return=0.9)
    trainer = qrl.Trainer(player(model), validation_env=model)
    assert trainer.options["target_return"] == 0.9
    episode = qrl.Episode([[0.5]], [1], [1])
    assert any(trainer.update([episode]).solved for _ in range(3))
    assert trainer.progress.validation_episodes > 0


def test_a_validation_environment_is_used_even_on_a_bandit():
    model = qrl.Env.bandit([0.0, 1.0])
    trainer = qrl.Trainer(qrl.Policy.for_env(model), validation_env=model)
    assert abs(trainer.update([qrl.Episode([[1]], [1], [1])]).validation_return) == 1


def test_solved_is_not_a_lucky_sample_except_by_the_papers_rule():
    def flip(batch):
        batch.observations[:], batch.terminated[:] = 0, True
        batch.rewards = 1.0 * (batch.seeds < np.uint64(0.48 * 2**64))

    options = {"observation_size": 1, "actions": 2, "max_steps": 1, "target_return": 0.5}
    coin = qrl.Env.batched(lambda batch: batch.observations.fill(0), flip, **options)

    def claims(algorithm, **budget):
        policies = [qrl.Policy.classical(coin, ()) for _ in range(20)]
        trainers = [
            qrl.Trainer(p, coin, algorithm, seed=s, **budget) for s, p in enumerate(policies)
        ]
        return sum(trainer.train().solved for trainer in trainers)

    assert claims("auto", total_steps=5000) <= 1
    assert claims("regqpg") >= 15
