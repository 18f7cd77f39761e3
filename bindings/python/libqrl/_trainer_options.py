"""The few options of a trainer that differ from the fields of qrl_trainer_options."""

import ctypes
import math
from collections.abc import Iterable, Mapping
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


def set_step_budget(options: Options, total_steps: int | None, max_seconds: float | None) -> None:
    """Either one replaces a budget in episodes."""
    convert.set_fields(options, total_steps=total_steps, max_seconds=max_seconds)
    if total_steps or max_seconds:
        options.max_episodes = 0


def set_schedule(
    options: Options, given: Mapping[str, Any], curriculum: Iterable[Start] | None, env: Env | None
) -> None:
    """The budget comes first, because a curriculum brings its own unless there is one."""
    set_step_budget(options, given.get("total_steps"), given.get("max_seconds"))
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
