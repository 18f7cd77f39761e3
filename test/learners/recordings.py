"""Fixed episodes, and the returns and advantages of a batch of them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch_policy import CENTRE, CHOICES, HIGH, LOW, SCALE, to_inputs

import libqrl as qrl

LENGTHS = (9, 1, 14, 6, 11)


def record(head: str, seed: int, lengths: Sequence[int] = LENGTHS) -> list[qrl.Episode]:
    """Episodes that are cut short and terminate in turn. Rewards have an offset and a scale."""
    random = np.random.default_rng(seed)
    episodes = []
    for number, length in enumerate(lengths):
        seen = CENTRE + SCALE * random.uniform(-1.4, 1.4, (length + 1, len(CENTRE)))
        if head == "gaussian":
            actions = LOW + (HIGH - LOW) * random.uniform(0.05, 0.95, (length, len(LOW)))
        else:
            actions = random.integers(CHOICES[head], size=(length, len(CHOICES[head])))
        rewards = 3 * seen[1:, 0] + actions[:, 0] * seen[:-1, 2] - 2
        ends = number % 2 == 1
        episodes.append(qrl.Episode(seen[:-1], actions, rewards, ends, not ends, seen[-1]))
    return episodes


class Batch:
    """Episodes as tensors, with a row a step."""

    def __init__(self, episodes: Sequence[qrl.Episode]) -> None:
        self.episodes = episodes
        self.inputs = to_inputs(np.concatenate([each.observations for each in episodes]))
        self.actions = torch.tensor(np.concatenate([each.actions for each in episodes]))
        self.rewards = torch.tensor(np.concatenate([each.rewards for each in episodes]))

    def __len__(self) -> int:
        return len(self.rewards)

    def split(self, rows: Tensor) -> Iterator[tuple[qrl.Episode, Tensor]]:
        lengths = [len(each.rewards) for each in self.episodes]
        return zip(self.episodes, rows.split(lengths), strict=True)

    def tails(self, value: Callable[[Tensor], Tensor]) -> Tensor:
        """The value of what follows each episode."""
        finals = to_inputs([each.final_observation for each in self.episodes])
        return value(finals) * torch.tensor([not each.terminated for each in self.episodes])

    def guessed_tails(self, rewards: Tensor, gamma: float) -> Tensor:
        """The same with no critic: as if each episode's mean reward went on for ever."""
        means = torch.stack([own.mean() for _, own in self.split(rewards)])
        return self.tails(lambda _: means / (1 - gamma))

    def returns(self, rewards: Tensor, gamma: float, tails: Tensor | None = None) -> Tensor:
        """The sum over k of gamma^k rewards[t + k], with the tail as one last reward."""
        sums = []
        for number, (_, own) in enumerate(self.split(rewards)):
            terms = own if tails is None else torch.cat([own, tails[number, None]])
            powers = gamma ** torch.arange(len(terms), dtype=torch.float64)
            sums += [terms[t:] @ powers[: len(terms) - t] for t in range(len(own))]
        return torch.stack(sums)

    def advantages(
        self, rewards: Tensor, value: Callable[[Tensor], Tensor], gamma: float, gae_lambda: float
    ) -> Tensor:
        """Generalised advantage estimates: discounted sums of temporal-difference errors."""
        values = value(self.inputs)
        pairs = zip(self.split(values), self.tails(value), strict=True)
        following = torch.cat([torch.cat([own[1:], tail[None]]) for (_, own), tail in pairs])
        return self.returns(rewards + gamma * following - values, gamma * gae_lambda)


def standardised(values: Tensor) -> Tensor:
    return (values - values.mean()) / values.std(correction=0)
