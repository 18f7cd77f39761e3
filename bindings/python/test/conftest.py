import pytest

import libqrl as qrl


@pytest.fixture
def env():
    return qrl.Env("CartPole-v0")


@pytest.fixture
def policy(env):
    return qrl.Policy.for_env(env, seed=1)


@pytest.fixture(scope="session")
def trained():
    env = qrl.Env("CartPole-v0")
    policy = qrl.Policy.for_env(env, seed=0)
    assert qrl.Trainer(policy, env, seed=0).train().solved
    return policy
