"""What training takes and gives: recorded episodes, progress and history."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert as convert
from . import _raw as raw
from ._convert import Floats
from ._handle import defaults
from .errors import ArgumentError
from .policy import Policy


class Episode(NamedTuple):
    """An episode that the caller recorded, with an observation, an action and a reward a step.

    One that was cut short is `truncated`, and the default loss then needs the `final_observation`,
    which followed its last step. `terminated` defaults to the opposite of `truncated`.
    """

    observations: ArrayLike
    actions: ArrayLike
    rewards: ArrayLike
    terminated: bool | None = None
    truncated: bool = False
    final_observation: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Progress:
    """Where training stands.

    `episodes`, `failures`, `steps` and `regret` count training alone, without validation. The two
    returns are those of the last batch and the last validation, or NaN before the first.
    """

    solved: bool
    finished: bool
    updates: int
    episodes: int
    failures: int
    steps: int
    validation_episodes: int
    validation_failures: int
    mean_return: float
    validation_return: float
    best_return: float
    regret: float
    stages_passed: int


@dataclass(frozen=True, eq=False)
class Stage:
    """A curriculum range passed: the training episodes and failures until then, and the policy."""

    index: int
    episodes: int
    failures: int
    policy: Policy = field(repr=False)


@dataclass(frozen=True, eq=False)
class History(Progress):
    """The progress, arrays with one value an update, and the curriculum's stages.

    `validation_returns` holds the validation just before each update, or NaN where there was none.
    """

    mean_returns: Floats = field(repr=False)
    validation_returns: Floats = field(repr=False)
    cumulative_episodes: NDArray[np.int64] = field(repr=False)
    cumulative_failures: NDArray[np.int64] = field(repr=False)
    cumulative_regret: Floats = field(repr=False)
    stages: list[Stage] = field(repr=False)


def c_episodes(episodes: Iterable[Episode | Mapping[str, Any]], size: int) -> raw.qrl_episodes:
    """Lays episodes end to end. `size` is the length of an observation."""
    if isinstance(episodes, Episode | Mapping):
        raise TypeError("episodes must be a list of episodes, even if there is only one")
    checked = [_checked(episode, f"episodes[{i}]", size) for i, episode in enumerate(episodes)]
    if not checked:
        raise ArgumentError("episodes is empty; an update needs at least one")
    observations, actions, rewards, terminated, truncated, finals = zip(*checked, strict=True)
    final_observations = None
    if all(final is not None for final, cut in zip(finals, truncated, strict=True) if cut):
        final_observations = np.array([np.zeros(size) if f is None else f for f in finals])
    return defaults(
        raw.qrl_episodes,
        count=len(checked),
        steps=sum(map(len, rewards)),
        lengths=np.array([len(each) for each in rewards], np.uint32),
        observations=np.concatenate(observations),
        actions=np.concatenate(actions),
        rewards=np.concatenate(rewards),
        terminated=np.array(terminated, np.uint8),
        truncated=np.array(truncated, np.uint8),
        final_observations=final_observations,
    )


def _checked(given: Episode | Mapping[str, Any], name: str, size: int) -> tuple[Any, ...]:
    episode = Episode(**given) if isinstance(given, Mapping) else Episode(*given)
    rewards = convert.array(f"{name}.rewards", episode.rewards, ("steps",))
    truncated = convert.flag(f"{name}.truncated", episode.truncated)
    terminated = not truncated if episode.terminated is None else episode.terminated
    return (
        convert.array(f"{name}.observations", episode.observations, (len(rewards), size)),
        convert.array(f"{name}.actions", episode.actions, rewards.shape, dtype=np.int32),
        rewards,
        convert.flag(f"{name}.terminated", terminated),
        truncated,
        convert.optional(f"{name}.final_observation", episode.final_observation, (size,)),
    )
