"""Neural critics, the units that they work in, and replay."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from recordings import Batch
from torch import Tensor, nn
from torch_policy import to_inputs
from update_stream import UpdateStream

import libqrl as qrl


def network(inputs: int, units: int, outputs: int, params: Tensor) -> nn.Sequential:
    """In double precision, where the library's is in single."""
    layers = nn.Linear(inputs, units), nn.Linear(units, units), nn.Linear(units, outputs)
    made = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2]).double()
    nn.utils.vector_to_parameters(params.clone(), made.parameters())
    return made


class Trailing:
    """A target network."""

    def __init__(self, leader: nn.Module, rate: float) -> None:
        self.leader, self.rate = leader, rate
        self.network = copy.deepcopy(leader).requires_grad_(False)

    def follow(self) -> None:
        for own, leading in zip(self.network.parameters(), self.leader.parameters(), strict=True):
            own.lerp_(leading.detach(), self.rate)


class ValueUnits:
    """The running mean and standard deviation of returns."""

    def __init__(self) -> None:
        self.mean = self.mean_square = self.count = 0.0

    @property
    def deviation(self) -> float:
        return (self.mean_square - self.mean**2) ** 0.5

    def learn(self, returns: Tensor, memory: int) -> None:
        """The earlier returns count as at most `memory` samples."""
        kept = min(self.count, memory)
        self.count = kept + len(returns)
        self.mean = (kept * self.mean + returns.sum().item()) / self.count
        self.mean_square = (kept * self.mean_square + returns.square().sum().item()) / self.count

    def normalised(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.deviation

    def natural(self, values: Tensor) -> Tensor:
        return self.mean + self.deviation * values


class Replayed(NamedTuple):
    """Transitions of up to `lookahead` steps."""

    inputs: Tensor
    actions: Tensor
    rewards: Tensor
    discounts: Tensor
    next_inputs: Tensor


class Replay:
    """A ring of steps. As in the library's, a blank follows an episode that was cut short."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.units = ValueUnits()
        self.slots: dict[int, tuple[qrl.Episode, int] | None] = {}
        self.written = 0

    def add(self, episodes: Sequence[qrl.Episode]) -> int:
        """Gives the number of minibatches now due."""
        batch = Batch(episodes)
        gamma, capacity = self.options["gamma"], self.options["replay_steps"]
        tails = batch.guessed_tails(batch.rewards, gamma)
        self.units.learn(batch.returns(batch.rewards, gamma, tails), capacity)
        for episode in episodes:
            steps = [(episode, t) for t in range(len(episode.rewards))]
            for slot in steps if episode.terminated else [*steps, None]:
                self.slots[self.written % capacity] = slot
                self.written += 1
        return int(np.ceil(self.options["replay_ratio"] * len(batch)))

    def draw(self, stream: UpdateStream) -> Replayed:
        rows = []
        while len(rows) < self.options["minibatch"]:
            if slot := self.slots[stream.below(len(self.slots))]:
                rows.append(self.transition(*slot))
        return Replayed(*(torch.tensor(np.array(column)) for column in zip(*rows, strict=True)))

    def transition(self, episode: qrl.Episode, t: int) -> tuple[Any, ...]:
        gamma = self.options["gamma"]
        rewards = episode.rewards[t : t + self.options["lookahead"]]
        end = t + len(rewards)
        inputs = to_inputs([*episode.observations, episode.final_observation]).numpy()
        over = episode.terminated and end == len(episode.rewards)
        reward = sum(gamma**k * each for k, each in enumerate(rewards))
        discount = 0.0 if over else gamma ** len(rewards)
        return inputs[t], episode.actions[t], reward, discount, inputs[end]

    def targets(self, part: Replayed, next_values: Tensor) -> Tensor:
        """Bellman's equation holds in the rewards' units, and the values are normalised."""
        natural = part.rewards + part.discounts * self.units.natural(next_values)
        return self.units.normalised(natural)
