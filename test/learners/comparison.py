"""Runs a trainer and its PyTorch oracle on the same episodes, and compares all that they learn."""

import base64
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_policy import TorchPolicy
from update_stream import UpdateStream

import libqrl as qrl

# Errors, as shares of how far the array has moved from its start at its farthest.
DOUBLE = 1e-9
SINGLE = 1e-4  # where a single-precision critic takes part

# Every option that bears on an update. No two rates are equal, so none can pass for another.
OPTIONS: dict[str, Any] = {
    "optimizer": "adam",
    "seed": 5,
    "threads": 1,
    "validate_every": 0,
    "keep_best": False,
    "learn_scale": False,
    "anneal": False,
    "total_steps": 400,
    "max_episodes": 0,
    "max_failures": 0,
    "max_seconds": 0,
    "learning_rate": 0.02,
    "input_learning_rate": 0.013,
    "head_learning_rate": 0.03,
    "critic_learning_rate": 0.007,
    "critic_units": 20,
    "gamma": 0.9,
    "gae_lambda": 0.8,
    "lipschitz": 0.0,
    "leak_penalty": 0.0,
    "optimism": 0.0,
    "minibatch": 16,
    "epochs": 4,
    "clip": 0.1,
    "entropy": 0.05,
    "curiosity": 0.0,
    "target_rate": 0.15,
    "replay_ratio": 0.2,
    "replay_steps": 1000,
    "lookahead": 1,
}
LIPSCHITZ = [0.3, 0.0, 0.1]
ADAM_NAMES = {
    "exp_avg": "adam_mean",
    "exp_avg_sq": "adam_mean_square",
    "max_exp_avg_sq": "adam_peak",
}

State = dict[str, Tensor]


def read_state(trainer: qrl.Trainer) -> State:
    """The checkpoint's named arrays, and the policy's parameters as `actor.params`."""
    arrays = json.loads(trainer.to_json())["state"] | {"actor.params": trainer.policy.params}
    return {
        name: torch.tensor(
            np.frombuffer(base64.b64decode(array), "<f8")
            if isinstance(array, str)
            else np.array(array, float)
        )
        for name, array in arrays.items()
    }


def flat(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([each.detach().flatten() for each in tensors])


def adam_state(owner: str, adam: torch.optim.Adam) -> State:
    """The parameters that it steps and its moments, under the checkpoint's names."""
    params = [each for group in adam.param_groups for each in group["params"] if each.numel()]
    moments = {
        f"{owner}.{name}": flat(adam.state[each][key] for each in params)
        for key, name in ADAM_NAMES.items()
        if key in adam.state[params[0]]
    }
    return {f"{owner}.params": flat(params), **moments}


class Oracle:
    """A learner in PyTorch beside the library's, from which it takes only its first values."""

    algorithm: str
    loss = "own"

    def __init__(self, head: str, **options: Any) -> None:
        self.options = OPTIONS | options
        self.policy = TorchPolicy(head)
        self.trainer = qrl.Trainer(
            self.policy.for_library(), None, self.algorithm, loss=self.loss, **self.options
        )
        self.start = read_state(self.trainer)
        self.adam = self.policy.adam(self.options)
        self.updates = self.steps = 0

    def learn(self, episodes: Sequence[qrl.Episode], stream: UpdateStream) -> None:
        raise NotImplementedError

    def state(self) -> State:
        return adam_state("actor", self.adam)

    @property
    def pace(self) -> float:
        """The factor on every learning rate."""
        return 1 - self.steps / self.options["total_steps"] if self.options["anneal"] else 1

    def penalty(self) -> Tensor:
        return self.policy.lipschitz_penalty(self.options["lipschitz"])

    def descend(self, loss: Tensor, *optimisers: torch.optim.Adam) -> None:
        for each in optimisers:
            each.zero_grad()
        loss.backward()
        for each in optimisers:
            for group in each.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * self.pace
            each.step()

    def check(self, batches: Iterable[Sequence[qrl.Episode]], tolerance: float) -> None:
        """Compares after every update. Neither side is ever reset to the other's values."""
        for episodes in batches:
            self.trainer.update(episodes)
            self.learn(episodes, UpdateStream(self.options["seed"], self.updates))
            self.updates += 1
            self.steps += sum(len(each.rewards) for each in episodes)
            found = read_state(self.trainer)
            for name, expected in self.state().items():
                change = (expected - self.start[name]).abs().max().item()
                error = (expected - found[name]).abs().max().item()
                assert error < tolerance * change, f"{name} after update {self.updates}"
