"""Turns Gymnasium's spaces into the library's, or says how to wrap an environment so they fit."""

from typing import Any

import numpy as np
from gymnasium import spaces as gym

from . import _layout
from . import _raw as raw
from ._convert import Floats
from ._layout import Group, Layout, Leaf
from .errors import UnsupportedError
from .spaces import Space

# Gymnasium's environments write "unbounded" as the largest float32, or half of it.
_UNBOUNDED = 1e38

_FLATTEN = "Wrap the environment in gymnasium.wrappers.FlattenObservation(env)"
_SUMMARISE = (
    "Wrap the environment in gymnasium.wrappers.TransformObservation(env, function, box), with a"
    " function that sums up an observation in a small Box"
)
_TRANSLATE = (
    "Wrap the environment in gymnasium.wrappers.TransformAction(env, function, space), with a Box"
    " that has finite bounds or a small Discrete or MultiDiscrete space, and a function from that"
    " to the environment's own actions"
)


class _Misfit(Exception):
    """Why a space cannot work."""


def observation_space(space: gym.Space[Any]) -> Space:
    try:
        layout = _layout_of(space, keys_return=False)
    except _Misfit as reason:
        advice = _FLATTEN if _flattens(space) else _SUMMARISE
        raise _refusal("observation", space, reason, advice) from None
    if isinstance(space, gym.Box) and len(space.shape) == 1:
        layout = Leaf("float64", space.shape)
    try:
        ours = _space_of(space, layout)
        _check_total("inputs", _values(ours) + int(sum(~ours.discrete)), 1, raw.QRL_MAX_INPUTS)
    except _Misfit as reason:
        raise _refusal("observation", space, reason, _SUMMARISE) from None
    return ours


def action_space(space: gym.Space[Any]) -> Space:
    try:
        ours = _space_of(space, _layout_of(space, keys_return=True))
        _check_total("numbers", ours.size, 1, raw.QRL_MAX_ACTIONS)
        if ours.discrete.all():
            _check_total("discrete values", _values(ours), 2, raw.QRL_MAX_ACTIONS)
        elif ours.discrete.any():
            raise _Misfit("it mixes real and discrete numbers")
        elif np.abs([ours.low, ours.high]).max() >= _UNBOUNDED:
            raise _Misfit("it has no finite bounds")
    except _Misfit as reason:
        raise _refusal("action", space, reason, _TRANSLATE) from None
    return ours


def _refusal(role: str, space: gym.Space[Any], reason: _Misfit, advice: str) -> UnsupportedError:
    return UnsupportedError(f"the {role} space is {space!r:.200}, and {reason}. {advice}")


def _flattens(space: gym.Space[Any]) -> bool:
    try:
        return gym.flatdim(space) <= raw.QRL_MAX_INPUTS
    except (ValueError, NotImplementedError):
        return False


def _parts(space: gym.Space[Any]) -> list[gym.Space[Any]] | None:
    if isinstance(space, gym.Dict):
        return list(space.spaces.values())
    return list(space.spaces) if isinstance(space, gym.Tuple) else None


def _layout_of(space: gym.Space[Any], keys_return: bool) -> Layout:
    """`keys_return` says that a policy from a file must give back the very keys of a dict."""
    if (parts := _parts(space)) is not None:
        keys = tuple(space.spaces) if isinstance(space, gym.Dict) else None
        _check_keys(keys or (), keys_return)
        return Group(tuple(_layout_of(part, keys_return) for part in parts), keys)
    if not isinstance(space, gym.Box | gym.Discrete | gym.MultiDiscrete | gym.MultiBinary):
        raise _Misfit(f"{type(space).__name__} is not an array of numbers")
    dtype = np.dtype(space.dtype).name
    shape = tuple(map(int, space.shape or ()))
    known = dtype if dtype in _layout.DTYPES else "float64"  # A long double takes a double.
    return Leaf(known, shape, scalar=isinstance(space, gym.Discrete))


def _check_keys(keys: tuple[Any, ...], keys_return: bool) -> None:
    saved = [_layout.portable(key) for key in keys]
    for key, name in zip(keys, saved, strict=True):
        if (name != key and (keys_return or " at 0x" in str(name))) or saved.count(name) > 1:
            raise _Misfit(f"a model file cannot hold the key {key!r}")


def _space_of(space: gym.Space[Any], layout: Layout) -> Space:
    _check_total("numbers", layout.size, 1, raw.QRL_MAX_INPUTS)
    low, high, marks = np.concatenate(_bounds(space), axis=1)
    discrete = marks.astype(bool)
    if (np.abs([low, high])[:, discrete] >= 2**31).any():
        raise _Misfit("its values do not fit in 32 bits")
    return Space(low, high, discrete, layout)


def _bounds(space: Any) -> list[Floats]:
    """Gives three rows for each array in the space: low, high, and 1 if a number is discrete."""
    if (parts := _parts(space)) is not None:
        return [bounds for part in parts for bounds in _bounds(part)]
    if isinstance(space, gym.Box):
        low = np.where(space.bounded_below, _inwards(space.low, np.inf), -np.inf)
        high = np.where(space.bounded_above, _inwards(space.high, -np.inf), np.inf)
    elif isinstance(space, gym.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        low = np.asarray(space.start, float)
        high = low + (space.n if isinstance(space, gym.Discrete) else space.nvec) - 1
    discrete = np.full(low.size, not isinstance(space, gym.Box))
    return [np.array([low.ravel(), np.ravel(high), discrete])]


def _inwards(bound: Any, inside: float) -> Floats:
    """Rounds to doubles that do not lie outside the bound, as the nearest ones may."""
    nearest = np.asarray(bound, float)
    error = nearest.astype(np.longdouble) - np.where(np.isfinite(nearest), bound, 0)
    outside = np.isfinite(nearest) & (error * np.sign(inside) < 0)
    return np.where(outside, np.nextafter(nearest, inside), nearest)


def _values(space: Space) -> int:
    return int(np.sum(space.high[space.discrete] - space.low[space.discrete] + 1))


def _check_total(what: str, total: int, least: int, most: int) -> None:
    if not least <= total <= most:
        raise _Misfit(f"its {what} come to {total:,}, where a policy takes {least} to {most:,}")
