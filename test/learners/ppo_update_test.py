"""PPO (Schulman et al., 2017), with PopArt's normalised values and a count-based bonus."""

from collections import Counter

import pytest
import torch
from comparison import LIPSCHITZ, SINGLE, Oracle, adam_state
from recordings import Batch, record, standardised
from torch_circuit import INPUTS
from torch_critic import ValueUnits, network
from torch_policy import to_inputs

REMEMBERED_BATCHES = 4


def roughness(batch):
    """Half of von Neumann's ratio for the rewards, with no difference across episodes."""
    steps = torch.cat([torch.as_tensor(each.rewards).diff() for each in batch.episodes])
    return min(steps.square().sum() / (batch.rewards - batch.rewards.mean()).square().sum() / 2, 1)


def blend(earned, novel, curiosity, share):
    """The advantages of the rewards and of novelty, as one."""
    weight = min(curiosity, 1 / novel.std(correction=0)) * share
    return standardised(earned) + weight * (novel - novel.mean())


class Ppo(Oracle):
    algorithm = "ppo"

    def __init__(self, head, **options):
        super().__init__(head, **options)
        self.critic = network(INPUTS, self.options["critic_units"], 2, self.start["critic.params"])
        self.critic_adam = torch.optim.Adam(
            self.critic.parameters(), self.options["critic_learning_rate"]
        )
        self.units = ValueUnits(), ValueUnits()
        self.visits = Counter()
        self.clipped = Counter()

    def novelty(self, batch):
        """Rewards for the grid cells that the steps led to. A terminating step stays in its own."""
        cells = []
        for each in batch.episodes:
            last = each.observations[-1] if each.terminated else each.final_observation
            cells += map(tuple, to_inputs([*each.observations[1:], last]).round().tolist())
        self.visits.update(cells)
        counts = torch.tensor([self.visits[cell] for cell in cells], dtype=torch.float64)
        rewards = (counts * len(self.visits)).rsqrt()
        return rewards - rewards.mean()

    @torch.no_grad()
    def assess(self, batch, output, rewards):
        """The advantages of one kind of reward, and the targets of the critic's output for it."""
        gamma, units = self.options["gamma"], self.units[output]
        if units.count == 0:
            units.learn(batch.returns(rewards, gamma, batch.guessed_tails(rewards, gamma)), 0)

        def value(inputs):
            return units.natural(self.critic(inputs)[:, output])

        advantages = batch.advantages(rewards, value, gamma, self.options["gae_lambda"])
        returns = advantages + value(batch.inputs)

        # PopArt: the units move, and the last layer makes up for it.
        last = self.critic[-1]
        weight, bias = last.weight[output] * units.deviation, units.natural(last.bias[output])
        units.learn(returns, REMEMBERED_BATCHES * len(batch))
        last.weight[output], last.bias[output] = weight / units.deviation, units.normalised(bias)
        return advantages, units.normalised(returns)

    def surrogate(self, ratios, advantages):
        clip = self.options["clip"]
        plain, limited = ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages
        self.clipped.update(advantages[limited < plain].sign().tolist())
        return torch.minimum(plain, limited).mean()

    def learn(self, episodes, stream):
        batch, options = Batch(episodes), self.options
        earned, earned_targets = self.assess(batch, 0, batch.rewards)
        novel, novel_targets = self.assess(batch, 1, self.novelty(batch))
        advantages = blend(earned, novel, options["curiosity"], self.pace * roughness(batch))
        targets = torch.column_stack([earned_targets, novel_targets])
        old_logs = self.policy.log_probability(batch.inputs, batch.actions).detach()
        minibatches = -(-len(batch) // options["minibatch"])
        for _ in range(options["epochs"]):
            for rows in torch.tensor(stream.permutation(len(batch))).tensor_split(minibatches):
                inputs = batch.inputs[rows]
                logs = self.policy.log_probability(inputs, batch.actions[rows])
                gain = self.surrogate((logs - old_logs[rows]).exp(), advantages[rows])
                bonus = options["entropy"] * self.pace**2 * self.policy.entropy(inputs).mean()
                error = (self.critic(inputs) - targets[rows]).square().sum(1).mean() / 2
                self.descend(error - gain - bonus + self.penalty(), self.adam, self.critic_adam)

    def state(self):
        return super().state() | adam_state("critic", self.critic_adam)


@pytest.mark.parametrize("head", ["born", "softmax", "gaussian"])
@pytest.mark.parametrize("minibatch", [16, 64], ids=["minibatches", "whole_batch"])
def test_clipped_updates_with_entropy_and_curiosity(head, minibatch):
    oracle = Ppo(head, minibatch=minibatch, curiosity=2.0)
    oracle.check([record(head, seed) for seed in range(2)], SINGLE)
    assert min(oracle.clipped[1], oracle.clipped[-1]) >= 5


def test_great_curiosity_is_capped():
    Ppo("softmax", curiosity=100.0).check([record("softmax", 0)], SINGLE)


@pytest.mark.parametrize("head", ["softmax", "gaussian"])
def test_annealed_penalised_updates_that_outlast_the_memory_of_returns(head):
    oracle = Ppo(head, anneal=True, lipschitz=LIPSCHITZ, curiosity=2.0, epochs=1)
    oracle.check([record(head, seed) for seed in range(REMEMBERED_BATCHES + 2)], SINGLE)
