"""The few options of a trainer that differ from the fields of qrl_trainer_options."""

import ctypes
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from . import _raw as raw
from ._convert import Floats
from ._handle import call, present
from .env import Env, Start
from .errors import ArgumentError
from .policy import Policy
from .records import Progress

Options = raw.qrl_trainer_options


def preset(policy: Policy, env: Env | None, algorithm: str) -> Options:
    options = Options()
    number = convert.choice("algorithm", algorithm, raw.qrl_algorithm)
    arguments = policy._pointer, env and env._pointer, number, options, ctypes.sizeof(options)
    call(present(policy, env), raw.qrl_trainer_options_init, *arguments)
    return options


def set_validation_env(options: Options, pointer: Any) -> None:
    """Giving one asks for validation, even of an algorithm that usually has none."""
    options.validation_env = pointer
    if pointer and not options.validate_every:
        options.validate_every = raw.QRL_VALIDATE_AUTO


def set_schedule(
    options: Options, given: Mapping[str, Any], curriculum: Iterable[Start] | None, env: Env | None
) -> None:
    """The budget comes first, because a curriculum brings its own unless there is one."""
    convert.set_fields(
        options, total_steps=given.get("total_steps"), max_seconds=given.get("max_seconds")
    )
    if options.total_steps or options.max_seconds:
        options.max_episodes = 0
    if curriculum is not None:
        convert.set_fields(options, curriculum=_curriculum_ranges(curriculum, env))
        ranges = options.curriculum, options.curriculum_length
        call((), raw.qrl_trainer_options_set_curriculum, options, *ranges)


def set_target(options: Options, target: float | str | None) -> None:
    if target != "auto":
        convert.set_fields(options, target_return=math.inf if target is None else target)


def set_lipschitz(options: Options, lipschitz: ArrayLike | None, size: int) -> None:
    if lipschitz is None:
        return
    weights = convert.array("lipschitz", lipschitz, (), (size,))
    if weights.ndim == 0:
        convert.set_fields(options, lipschitz=weights)
    else:
        convert.set_fields(options, lipschitz=float(weights.any()), lipschitz_weights=weights)


def keywords(options: Options, env: Env | None) -> dict[str, Any]:
    """Gives the keywords that would make these options."""
    values = convert.get_fields(options) | {"curriculum": None}
    if options.target_return == math.inf:
        values["target_return"] = None
    if length := options.lipschitz_weights_length:
        values["lipschitz"] *= convert.copy_array(options.lipschitz_weights, length)
    if env and (length := options.curriculum_length):
        names = list(env.start)
        ranges = convert.copy_array(options.curriculum, length).reshape(-1, len(names), 2)
        stages = (zip(names, map(tuple, stage), strict=True) for stage in ranges.tolist())
        values["curriculum"] = [dict(stage) for stage in stages]
    return values


def budgets_to_try(old: Options, now: Progress, given: Mapping[str, Any]) -> Iterator[Options]:
    """Gives `old` with the `given` limits, for as long as the run has no budget left. Each lifts
    more of the other limits, and the last lifts none."""
    limits = {name: value for name, value in given.items() if value is not None}
    liftings = _liftings(old, now) if limits and now.spent == 1 else []
    for lifted in [*liftings, {}]:
        options = Options.from_buffer_copy(old)
        convert.set_fields(options, **lifted | limits)
        # The library would refuse this only after it had taken the other limits.
        if not 0 <= options.max_seconds < math.inf:
            raise ArgumentError(f"max_seconds is {options.max_seconds}; it must be 0 or more")
        yield options


def _liftings(old: Options, now: Progress) -> list[dict[str, int]]:
    """The progress shows which counts are spent, but not whether steps or seconds ran out."""
    used = {"max_episodes": now.episodes, "max_failures": now.failures}
    spent = {name: 0 for name, count in used.items() if 0 < getattr(old, name) <= count}
    steps, seconds = {"total_steps": 0}, {"max_seconds": 0}
    if not spent and not old.max_seconds:
        spent = steps
    # More failures alone would leave the algorithm's own number of steps, which may be spent.
    doubled = {"total_steps": 2 * (now.steps + now.validation_steps)}
    return [spent | more for more in ({}, steps, seconds, steps | seconds, doubled | seconds)]


def _curriculum_ranges(curriculum: Iterable[Start], env: Env | None) -> Floats:
    own = dict(env.start) if env else {}
    if not own:
        raise ArgumentError(
            "a curriculum needs an environment with start ranges, as Env.custom's start gives"
        )
    ranges = []
    for stage in curriculum:
        if not isinstance(stage, Mapping):
            raise TypeError(f"curriculum must be a list of dicts of start ranges, not of {stage!r}")
        for name in stage:
            convert.choice("a start's name", name, dict.fromkeys(own, 0))
        ranges.append(list((own | convert.ranges("a stage", stage)).values()))
    if not ranges:
        raise ArgumentError("curriculum is empty; it needs at least one range")
    return np.array(ranges)
