"""Environments: built in, bandits, Gymnasium's and the user's own."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from . import _raw as raw
from ._callbacks import EnvCallbacks
from ._convert import Floats, span
from ._handle import Handle, defaults, info_field
from .dynamics import Batch, Batched, Single
from .errors import ArgumentError

Failure = Literal["early_end", "time_limit", "never"]
Start = Mapping[str, tuple[float, float]]


class Step(NamedTuple):
    """What `Env.step` gives: numbers for one episode, and arrays for a batch."""

    observation: Floats
    reward: Any
    terminated: Any
    truncated: Any


class Env(Handle):
    """A built-in environment: "CartPole-v0", "CartPole-v1" or "Acrobot-v1".

    `noise` is the standard deviation of the observation noise, in units of the scale. `start` maps
    the names of start values to the (low, high) ranges that they are drawn from.

    A copy or a pickle is made afresh, with the same noise and start ranges and no running episode.
    """

    __slots__ = ("_batch", "_callbacks", "_recipe", "_seed")
    _c_type = raw.qrl_env
    _free = raw.qrl_env_free
    _callbacks: EnvCallbacks
    _recipe: Callable[[], "Env"]
    _batch: tuple[int, ...]
    _seed: int

    name = info_field(str, "The name by which checkpoints recognise the environment.")
    observation_size = info_field(int, "Numbers in an observation.")
    actions = info_field(int, "The number of actions.")
    max_steps = info_field(int, "The time limit, or 0.")
    max_batch = info_field(int, "Episodes that may run at once.")
    failure = info_field(str, "Which episodes count as failures.")

    def __init__(
        self, name: str, *, noise: float | None = None, start: Start | None = None
    ) -> None:
        self._open((), raw.qrl_env_create, convert.text("name", name))
        self._finish(partial(Env, name), noise, start)

    @classmethod
    def bandit(cls, payouts: ArrayLike, *, noise: float | None = None) -> "Env":
        """A bandit from payout probabilities, a row a context. An episode shows a one-hot context,
        and its one pull pays +1 or -1."""
        table = np.array(
            convert.array("payouts", payouts, ("contexts", "arms"), ("arms",)), ndmin=2
        )
        contexts, arms = (convert.integer("a side of payouts", side) for side in table.shape)
        env = cls._new((), raw.qrl_env_create_bandit, contexts, arms, *span(table))
        return env._finish(partial(cls.bandit, table), noise)

    @classmethod
    def custom(
        cls,
        reset: Callable[..., Any],
        step: Callable[[int], Sequence[Any]],
        *,
        observation_size: int,
        actions: int,
        max_steps: int | None = None,
        target_return: float | None = None,
        failure: Failure | None = None,
        scale: ArrayLike | None = None,
        start: Start | None = None,
        noise: float | None = None,
        name: str | None = None,
        bandit: bool | None = None,
    ) -> "Env":
        """An environment that runs one episode at a time, as a real plant does.

        `reset(seed)` returns the first observation; it also gets each value of `start` by keyword.
        `step(action)` returns (observation, reward, terminated, truncated). Either may add a dict,
        as in Gymnasium, and step's may hold the "regret". Episodes are truncated at `max_steps`,
        and a mean of `target_return` counts as solved. `scale` gives the observation's typical
        magnitudes. `bandit` promises one-step episodes on a one-hot context, paying -1 to 1.
        """
        return _from_dynamics(
            Single(reset, step, observation_size, list(start or ())),
            scale,
            start or {},
            actions=actions,
            max_steps=max_steps,
            target_return=target_return,
            failure=failure,
            name=name,
            bandit=bandit,
            max_batch=1,
        )._finish(None, noise)

    @classmethod
    def batched(
        cls,
        reset: Callable[[Batch], None],
        step: Callable[[Batch], None],
        *,
        observation_size: int,
        actions: int,
        state_size: int = 0,
        max_batch: int = 1024,
        start: Start | None = None,
        scale: ArrayLike | None = None,
        noise: float | None = None,
        max_steps: int | None = None,
        target_return: float | None = None,
        failure: Failure | None = None,
        name: str | None = None,
        bandit: bool | None = None,
    ) -> "Env":
        """Like `custom`, but both functions work on a `Batch` of up to `max_batch` episodes, and
        the library keeps `state_size` numbers for each."""
        return _from_dynamics(
            Batched(reset, step, observation_size, state_size, len(start or ())),
            scale,
            start or {},
            state_size=state_size,
            max_batch=max_batch,
            actions=actions,
            max_steps=max_steps,
            target_return=target_return,
            failure=failure,
            name=name,
            bandit=bandit,
        )._finish(None, noise)

    @classmethod
    def from_gymnasium(cls, source: Any, **options: Any) -> "Env":
        """A Gymnasium environment with a flat Box observation and Discrete actions: its id, the
        environment itself, or a function that makes it. Each episode is seeded from the run's seed.

        The `options` of `custom` override what Gymnasium says: `name`, `max_steps` and
        `target_return` come from the spec, and `scale` from the Box's bounds where it has any.
        Ending early is the `failure`, unless the target is negative; then the time limit is.
        """
        from ._gymnasium import Adapter

        if "start" in options:
            raise ArgumentError(
                "a Gymnasium environment draws its own starts; to set them, give Env.custom its"
                " step and a reset that takes them"
            )
        adapter = Adapter(source, options.get("max_steps"))
        env = cls.custom(adapter.reset, adapter.step, **(adapter.options() | options))
        return env._finish(partial(cls.from_gymnasium, source, **options))

    @property
    def noise(self) -> float:
        """The standard deviation of the observation noise, in units of `scale`. Assignable."""
        return self._info().noise

    @noise.setter
    def noise(self, noise: float) -> None:
        self._call(raw.qrl_env_set_noise, convert.real("noise", noise))

    @property
    def start(self) -> Start:
        """The range of each start value. Assign a dict to change those that it names."""
        info = self._info()
        ranges = convert.copy_array(info.start_ranges, info.start_size, 2).tolist()
        names = (info.start_names[i].decode() for i in range(info.start_size))
        return MappingProxyType(dict(zip(names, map(tuple, ranges), strict=True)))

    @start.setter
    def start(self, start: Start) -> None:
        before = self.start
        try:
            self._set_start(start)
        except Exception:
            self._set_start(before)
            raise

    @property
    def scale(self) -> Floats:
        """The typical magnitude of each number in an observation."""
        info = self._info()
        return convert.frozen(convert.copy_array(info.scale, info.observation_size))

    @property
    def target_return(self) -> float | None:
        """The mean return that counts as solved, if any does."""
        target = self._info().target_return
        return None if math.isinf(target) else target

    @property
    def is_bandit(self) -> bool:
        """Whether each episode is one pull on a one-hot context."""
        return bool(self._info().bandit)

    def reset(self, seed: int | None = None, *, batch: int | None = None) -> Floats:
        """Starts one episode, or `batch` of them, for `step` to drive, and gives the observations.
        The seed defaults to the last one plus 1, from 0."""
        seed = convert.integer("seed", self._seed if seed is None else seed, ctypes.c_uint64)
        shape = () if batch is None else (convert.integer("batch", batch),)
        observations = np.empty((*shape, self.observation_size))
        self._call(raw.qrl_env_reset, seed, math.prod(shape), *span(observations))
        self._batch, self._seed = shape, (seed + 1) % 2**64
        return observations

    def step(self, action: ArrayLike) -> Step:
        """Advances the episodes from `reset`, by one action each. One that has ended keeps its last
        observation and earns 0; it is an error to step once all have."""
        shape = self._batch
        actions = convert.array("action", action, shape, dtype=np.int32)
        observations = np.empty((*shape, self.observation_size))
        results = np.empty(shape), np.empty(shape, bool), np.empty(shape, bool)
        arrays = *span(observations), *(result.ctypes for result in results)
        self._call(raw.qrl_env_step, actions.size, actions.ctypes, *arrays)
        return Step(observations, *(result if shape else result.item() for result in results))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._recipe, self.noise, dict(self.start))

    def __repr__(self) -> str:
        return self._describe("name", "observation_size", "actions", "max_steps", "noise")

    def _info(self) -> raw.qrl_env_info:
        return self._result(raw.qrl_env_info, raw.qrl_env_get_info)

    def _set_start(self, start: Start) -> None:
        for name, (low, high) in convert.ranges("start", start).items():
            self._call(raw.qrl_env_set_start, convert.text("a start's name", name), low, high)

    def _finish(
        self,
        recipe: Callable[[], "Env"] | None,
        noise: float | None = None,
        start: Start | None = None,
    ) -> "Env":
        """Records how to make the environment again, and applies its settings."""
        self._recipe = recipe or self._recipe
        self._batch, self._seed = (), 0
        if noise is not None:
            self.noise = noise
        self._set_start(start or {})
        return self


def _restore(recipe: Callable[[], Env], noise: float, start: Start) -> Env:
    return recipe()._finish(None, noise, start)


def _from_dynamics(
    dynamics: Single | Batched, scale: ArrayLike | None, start: Start, **changes: Any
) -> Env:
    if not (callable(dynamics.user_reset) and callable(dynamics.user_step)):
        raise TypeError("reset and step must be functions")
    size = convert.integer("observation_size", dynamics.observation_size)
    dynamics.observation_size = size
    ranges = convert.ranges("start", start)
    options = defaults(
        raw.qrl_env_options,
        observation_size=size,
        scale=convert.optional("scale", scale, (size,)),
        **changes,
    )
    if ranges:
        bounds = np.concatenate(list(ranges.values()))
        convert.set_fields(options, start_size=len(ranges), start_ranges=bounds)
        options.start_names = convert.texts("a start's name", list(start))
    callbacks = EnvCallbacks(dynamics.reset, dynamics.step)
    callbacks.install(options)
    env = Env._new((), raw.qrl_env_create_custom, options)
    env._callbacks = callbacks
    return env._finish(partial(_from_dynamics, dynamics, env.scale, dict(env.start), **changes))
