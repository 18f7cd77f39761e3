"""Presents a Gymnasium environment as the functions and options that `Env.custom` takes."""

import weakref
from typing import Any

import numpy as np

from .errors import UnsupportedError

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ImportError("Env.from_gymnasium needs: pip install 'libqrl[gymnasium]'") from error

# Wider bounds than this stand for "unbounded", and say nothing of an observation's magnitude.
_LARGEST_BOUND = 1e6


class Adapter:
    """One instance of the environment, closed when the adapter goes unless it is the caller's."""

    def __init__(self, source: Any, max_steps: int | None) -> None:
        if isinstance(source, str):
            self._env = gymnasium.make(source, max_episode_steps=max_steps)
        elif isinstance(source, gymnasium.Env):
            self._env = source
        elif callable(source):
            self._env = source()
        else:
            raise TypeError(
                f"source must be a Gymnasium id, environment or function, not {source!r}"
            )
        if self._env is not source:
            weakref.finalize(self, self._env.close)
        observations, actions = self._env.observation_space, self._env.action_space
        if not isinstance(observations, gymnasium.spaces.Box) or len(observations.shape) != 1:
            raise UnsupportedError(
                f"the observation space is {observations}; it must be a flat Box, as"
                " gymnasium.wrappers.FlattenObservation gives"
            )
        if not isinstance(actions, gymnasium.spaces.Discrete):
            raise UnsupportedError(f"the action space is {actions}; it must be Discrete")
        self._observations, self._actions = observations, actions

    def reset(self, seed: int) -> Any:
        return self._env.reset(seed=seed)

    def step(self, action: int) -> Any:
        return self._env.step(int(self._actions.start) + action)[:4]

    def options(self) -> dict[str, Any]:
        """What the spaces and the registration say about the environment."""
        bounds = np.abs([self._observations.low, self._observations.high], dtype=float).max(axis=0)
        spec = self._env.spec
        target = spec.reward_threshold if spec else None
        return {
            "observation_size": len(bounds),
            "actions": self._actions.n,
            "scale": np.where((bounds > 0) & (bounds <= _LARGEST_BOUND), bounds, 1.0),
            "name": spec.id if spec else type(self._env.unwrapped).__name__,
            "max_steps": spec.max_episode_steps if spec else None,
            "target_return": target,
            # A negative target means that each step costs, so that the aim is to finish.
            "failure": "time_limit" if target is not None and target < 0 else "early_end",
        }
