"""The bandit's replay loss: a cross-entropy with the cubes of optimistic win rates."""

import numpy as np
import pytest
import torch
from comparison import DOUBLE, LIPSCHITZ, Oracle
from torch_circuit import INPUTS
from torch_policy import to_inputs

import libqrl as qrl

ARMS = 2


def pulls(seed, count):
    """Episodes of one step in a one-hot context, with a reward from -1 to 1."""
    random = np.random.default_rng(seed)
    contexts = np.eye(INPUTS)[random.integers(INPUTS, size=count)]
    arms, rewards = random.integers(ARMS, size=(count, 1)), random.choice([-1, 0.5, 1], count)
    return [qrl.Episode([x], [arm], [r]) for x, arm, r in zip(contexts, arms, rewards, strict=True)]


class Bandit(Oracle):
    algorithm = "bandit"
    loss = "replay"

    def __init__(self, **options):
        super().__init__("born", **options)
        self.wins, self.losses = torch.zeros(2, INPUTS, ARMS, dtype=torch.float64)

    def pull_loss(self, pull):
        """Each pull answers to the table as it stands just after it."""
        context, arm = pull.observations[0].argmax(), pull.actions[0].item()
        win = (pull.rewards[0] + 1) / 2
        self.wins[context, arm] += win
        self.losses[context, arm] += 1 - win
        posterior = torch.distributions.Beta(1 + self.wins[context], 1 + self.losses[context])
        merits = (posterior.mean + self.options["optimism"] * posterior.stddev) ** 3
        (arms,) = self.policy.categoricals(to_inputs(pull.observations))
        return -merits @ arms.logits[0]

    def learn(self, episodes, stream):
        loss = torch.stack([self.pull_loss(each) for each in episodes]).mean()
        self.descend(loss + self.penalty(), self.adam)

    def state(self):
        return super().state() | {"bandit.pulls": (self.wins + self.losses).flatten()}


@pytest.mark.parametrize("count", [1, 5], ids=["single_pulls", "batches"])
@pytest.mark.parametrize(("optimism", "lipschitz"), [(0.0, 0.0), (1.5, LIPSCHITZ)])
def test_replay_loss(count, optimism, lipschitz):
    oracle = Bandit(optimism=optimism, lipschitz=lipschitz)
    oracle.check([pulls(seed, count) for seed in range(10)], DOUBLE)
