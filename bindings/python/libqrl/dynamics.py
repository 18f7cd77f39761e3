"""Runs a user's reset and step functions on the batches that the C library hands over."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert as convert
from ._convert import Floats
from .errors import CallbackError


@dataclass(slots=True)
class Batch:
    """The episodes that a function of `Env.batched` works on, one a row. Assign to the results, or
    write into them.

    Given to both: `slots`, each episode's instance, below `max_batch`; `seeds`, fresh random bits;
    and `states`, which the library keeps between calls. Reset is given `starts`, drawn from the
    start ranges, and sets `states` and `observations`. Step is given `actions`, and sets those two,
    `rewards` and, where they are not zero, `terminated`, `truncated` and `regrets`.
    """

    slots: NDArray[np.uint32]
    seeds: NDArray[np.uint64]
    starts: Floats
    actions: NDArray[np.int32]
    states: Floats
    observations: Floats
    rewards: Floats
    regrets: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


@dataclass
class Batched:
    """Dynamics on arrays. They get copies, since a traceback may keep them past C's call."""

    user_reset: Callable[[Batch], None]
    user_step: Callable[[Batch], None]
    observation_size: int
    state_size: int
    start_size: int

    def reset(self, pointer: Any) -> None:
        source = pointer.contents
        batch = self._blank(source)
        batch.starts = convert.copy_array(source.starts, source.count, self.start_size)
        self.user_reset(batch)
        self._store(batch, source)

    def step(self, pointer: Any) -> None:
        source = pointer.contents
        batch = self._blank(source)
        batch.actions = convert.copy_array(source.actions, source.count)
        batch.states = convert.copy_array(source.states, source.count, self.state_size)
        self.user_step(batch)
        self._store(batch, source)
        for name in ("rewards", "regrets", "terminated", "truncated"):
            _write(name, getattr(batch, name), getattr(source, name), source.count)
        _check_set("rewards", source.rewards)

    def _blank(self, source: Any) -> Batch:
        """What must be set starts as NaN, so that it is refused if it is forgotten."""
        count = source.count
        return Batch(
            slots=convert.copy_array(source.slots, count),
            seeds=convert.copy_array(source.seeds, count),
            starts=np.empty((count, 0)),
            actions=np.empty(0, np.int32),
            states=np.zeros((count, self.state_size)),
            observations=np.full((count, self.observation_size), np.nan),
            rewards=np.full(count, np.nan),
            regrets=np.zeros(count),
            terminated=np.zeros(count, bool),
            truncated=np.zeros(count, bool),
        )

    def _store(self, batch: Batch, target: Any) -> None:
        count, size = target.count, self.observation_size
        _write("states", batch.states, target.states, count, self.state_size)
        _write("observations", batch.observations, target.observations, count, size)
        _check_set("observations", target.observations)


@dataclass
class Single:
    """Dynamics that run one episode at a time, and keep its state themselves."""

    user_reset: Callable[..., Any]
    user_step: Callable[[int], Sequence[Any]]
    observation_size: int
    start_names: Sequence[str]

    def reset(self, pointer: Any) -> None:
        batch = pointer.contents
        start = {name: batch.starts[i] for i, name in enumerate(self.start_names)}
        observation = self.user_reset(batch.seeds[0], **start)
        match observation:
            case (first, Mapping()):
                observation = first
        _write("the observation from reset", observation, batch.observations, self.observation_size)

    def step(self, pointer: Any) -> None:
        batch = pointer.contents
        result = self.user_step(batch.actions[0])
        if not _is_step(result):
            raise CallbackError(
                f"step returned {result!r}; expected (observation, reward, terminated, truncated),"
                " and then at most a dict"
            )
        observation, reward, terminated, truncated, *info = result
        _write("the observation from step", observation, batch.observations, self.observation_size)
        batch.rewards[0] = convert.real("the reward from step", reward)
        batch.terminated[0] = convert.flag("terminated", terminated)
        batch.truncated[0] = convert.flag("truncated", truncated)
        if info:
            batch.regrets[0] = info[0].get("regret", 0.0)


def _is_step(result: Any) -> bool:
    match result:
        case (_, _, _, _) | (_, _, _, _, Mapping()):
            return True
    return False


def _check_set(name: str, pointer: Any) -> None:
    if math.isnan(pointer[0]):
        raise CallbackError(
            f"batch.{name} was not set, or holds NaN; fill in the batch, since what the function"
            " returns is ignored"
        )


def _write(name: str, value: ArrayLike, pointer: Any, *shape: int) -> None:
    data = convert.array(name, value, shape, dtype=_DTYPES[pointer._type_]).tobytes()
    ctypes.memmove(pointer, data, len(data))


_DTYPES = {ctypes.c_double: np.dtype(np.float64), ctypes.c_uint8: np.dtype(np.uint8)}
