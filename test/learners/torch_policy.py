"""A policy in PyTorch, and the library's policy with the same parameters."""

from typing import Any

import numpy as np
import torch
import torch_circuit as circuit
from numpy.typing import ArrayLike
from torch import Tensor
from torch.distributions import Categorical, Normal

import libqrl as qrl

CENTRE, SCALE = np.array([0.3, -1.0, 0.0]), np.array([0.8, 2.0, 1.0])
LOW, HIGH = np.array([-2.0, 1.0]), np.array([2.0, 4.0])
# How many values each number of a discrete action has.
CHOICES = {"born": [2], "softmax": [3, 2], "q": [3, 2]}


def to_inputs(observations: ArrayLike) -> Tensor:
    return torch.tensor((np.asarray(observations) - CENTRE) / SCALE)


def to_units(actions: Tensor) -> Tensor:
    """Real actions, with their bounds at -1 and 1."""
    return torch.tensor(2 * (actions.numpy() - LOW) / (HIGH - LOW) - 1)


class TorchPolicy(torch.nn.Module):
    """Its parameters come in the library's order."""

    def __init__(self, head: str) -> None:
        super().__init__()
        self.head = head
        scores = 0 if head == "born" else 2 * len(LOW) if head == "gaussian" else sum(CHOICES[head])
        random = np.random.default_rng(1)

        def draw(spread: float, *shape: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.tensor(random.uniform(-spread, spread, shape)))

        self.offsets = draw(1.5, circuit.ROTATIONS)
        self.slopes = draw(0.5, circuit.ROTATIONS, circuit.INPUTS)
        self.weights = draw(0.6, scores, len(circuit.OBSERVABLES))

    def for_library(self) -> qrl.Policy:
        real = self.head == "gaussian"
        space = {"action_low": LOW, "action_high": HIGH} if real else {}
        return qrl.Policy(
            circuit.library_circuit(observed=self.head != "born"),
            None if real else CHOICES[self.head],
            head=self.head,
            centre=CENTRE,
            scale=SCALE,
            params=torch.nn.utils.parameters_to_vector(self.parameters()).detach().numpy(),
            **space,
        )

    def adam(self, options: dict[str, Any]) -> torch.optim.Adam:
        groups = [
            {"params": [self.offsets], "lr": options["learning_rate"]},
            {"params": [self.slopes], "lr": options["input_learning_rate"]},
            {"params": [self.weights], "lr": options["head_learning_rate"]},
        ]
        return torch.optim.Adam(groups, amsgrad=options["optimizer"] == "amsgrad")

    def forward(self, inputs: Tensor) -> Tensor:
        """The scores: probabilities, logits, values, or means and then log-deviations."""
        outcomes = circuit.outcome_probabilities(self.offsets, self.slopes, inputs)
        if self.head == "born":
            return circuit.parity_probabilities(outcomes)
        return circuit.expectations(outcomes) @ self.weights.T

    def scores_by_number(self, inputs: Tensor) -> tuple[Tensor, ...]:
        return self(inputs).split(CHOICES[self.head], dim=1)

    def categoricals(self, inputs: Tensor) -> list[Categorical]:
        kind = "probs" if self.head == "born" else "logits"
        return [Categorical(**{kind: scores}) for scores in self.scores_by_number(inputs)]

    def normal(self, inputs: Tensor) -> Normal:
        """The distribution of a real action before tanh squashes it."""
        means, log_deviations = self(inputs).chunk(2, dim=1)
        return Normal(means, log_deviations.clamp(-5, 2).exp())

    def log_probability(self, inputs: Tensor, actions: Tensor) -> Tensor:
        if self.head == "gaussian":
            return squashed(self.normal(inputs)).log_prob(to_units(actions)).sum(1)
        pairs = zip(self.categoricals(inputs), actions.T, strict=True)
        return sum(each.log_prob(values) for each, values in pairs)

    def entropy(self, inputs: Tensor) -> Tensor:
        """What the entropy bonus rewards, for each row."""
        if self.head == "gaussian":
            return gaussian_entropy(self.normal(inputs)).sum(1)
        return sum(each.entropy() for each in self.categoricals(inputs))

    def lipschitz_penalty(self, weights: ArrayLike) -> Tensor:
        squares = (self.slopes * circuit.GENERATOR_NORM).square()
        return (torch.tensor(np.asarray(weights)) * squares).sum()


def squashed(normal: Normal) -> torch.distributions.Distribution:
    return torch.distributions.TransformedDistribution(normal, torch.distributions.TanhTransform())


def gaussian_entropy(normal: Normal) -> Tensor:
    """For each number of an action: that of tanh of a draw about 0, by two-point quadrature."""
    points = torch.stack([normal.scale, -normal.scale])
    return normal.entropy() + (1 - points.tanh().square()).log().mean(0)
