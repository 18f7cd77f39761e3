"""Soft actor-critic with a tuned temperature (Haarnoja et al., 2018)."""

import pytest
import torch
from comparison import LIPSCHITZ, SINGLE, Oracle, adam_state, flat
from recordings import record
from torch_circuit import INPUTS
from torch_critic import Replay, Trailing, network
from torch_policy import LOW, squashed, to_units

CRITICS = ("critic", "second_critic")
TARGET_ENTROPY = -len(LOW)
TEMPERATURE_RATE = 0.001


def least_value(critics, inputs, units):
    return torch.minimum(*(each(torch.cat([inputs, units], 1))[:, 0] for each in critics))


class Sac(Oracle):
    algorithm = "sac"

    def __init__(self, **options):
        super().__init__("gaussian", **options)
        rate, units = self.options["critic_learning_rate"], self.options["critic_units"]
        self.critics = [
            network(INPUTS + len(LOW), units, 1, self.start[f"{name}.params"]) for name in CRITICS
        ]
        self.critic_adams = [torch.optim.Adam(each.parameters(), rate) for each in self.critics]
        self.targets = [Trailing(each, self.options["target_rate"]) for each in self.critics]
        self.log_temperature = self.start["temperature.log"].clone().requires_grad_()
        self.temperature_adam = torch.optim.Adam([self.log_temperature], TEMPERATURE_RATE)
        self.replay = Replay(self.options)

    def sample(self, inputs, stream):
        """Reparameterised actions, and their log-probabilities."""
        normal = self.policy.normal(inputs)
        noise = torch.tensor(stream.normals(normal.loc.numel()), dtype=torch.float64)
        units = (normal.loc + normal.scale * noise.view_as(normal.loc)).tanh()
        return units, squashed(normal).log_prob(units).sum(1)

    def fit_critics(self, part, temperature, stream):
        with torch.no_grad():
            units, logs = self.sample(part.next_inputs, stream)
            following = least_value(
                [each.network for each in self.targets], part.next_inputs, units
            )
            targets = self.replay.targets(part, following - temperature * logs)
        pairs = torch.cat([part.inputs, to_units(part.actions)], 1)
        error = sum((each(pairs)[:, 0] - targets).square().mean() / 2 for each in self.critics)
        self.descend(error, *self.critic_adams)

    def learn(self, episodes, stream):
        for _ in range(self.replay.add(episodes)):
            part = self.replay.draw(stream)
            temperature = self.log_temperature.detach().exp()
            self.fit_critics(part, temperature, stream)

            units, logs = self.sample(part.inputs, stream)
            loss = (temperature * logs - least_value(self.critics, part.inputs, units)).mean()
            self.descend(loss + self.penalty(), self.adam)
            shortfall = TARGET_ENTROPY + logs.detach().mean()
            self.descend(-self.log_temperature * shortfall, self.temperature_adam)
            for each in self.targets:
                each.follow()

    def state(self):
        state = super().state() | adam_state("temperature", self.temperature_adam)
        state["temperature.log"] = state.pop("temperature.params")
        for name, adam, target in zip(CRITICS, self.critic_adams, self.targets, strict=True):
            state |= adam_state(name, adam) | {f"{name}.target": flat(target.network.parameters())}
        return state


@pytest.mark.parametrize("lookahead", [1, 3])
def test_actor_critics_targets_and_temperature(lookahead):
    Sac(lookahead=lookahead).check([record("gaussian", seed) for seed in range(2)], SINGLE)


def test_annealed_penalised_updates_from_a_ring_that_wraps():
    oracle = Sac(anneal=True, lipschitz=LIPSCHITZ, replay_steps=60, lookahead=2)
    oracle.check([record("gaussian", seed) for seed in range(3)], SINGLE)
    assert oracle.replay.written > 2 * len(oracle.replay.slots)
