"""How an observation or an action, such as a dict of arrays, maps to a row of numbers.

A layout is a tree, which a model file keeps as JSON. The numbers are those of its leaves in order,
each row-major. docs/python.md describes the text.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _convert as convert
from . import _raw as raw
from ._convert import Floats, Shape
from .errors import ArgumentError

_BITS = {"int": (8, 16, 32, 64), "uint": (8, 16, 32, 64), "float": (16, 32, 64)}
DTYPES = ("bool", *(f"{kind}{bits}" for kind in _BITS for bits in _BITS[kind]))
_MOST_AXES = 30
_DEEPEST = 32

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Leaf:
    """An array, or a single number that is not one if `scalar`."""

    dtype: str
    shape: tuple[int, ...] = ()
    scalar: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def leaves(self) -> Iterator["Leaf"]:
        yield self

    def gather(self, name: str, value: Any, batch: Shape) -> Floats:
        """Gives the numbers of a value whose arrays all begin with the axes `batch`."""
        if batch and isinstance(value, tuple):
            # Otherwise two pairs would be taken for a pair of columns.
            raise ArgumentError(f"{name} is a tuple, not a column of a batch")
        values = convert.array(name, value, (*batch, *self.shape))
        return values.reshape(*values.shape[: len(batch)], self.size)

    def build(self, numbers: Floats, exact: Mask | None) -> Any:
        """Undoes `gather`. A leaf with a number marked in `exact` stays in float64."""
        values = numbers.reshape(numbers.shape[:-1] + self.shape)
        if exact is None or not exact.any():
            whole = not self.dtype.startswith("float")
            values = np.asarray(values.round() if whole else values, self.dtype)
        return values[()] if self.scalar else values

    def describe(self) -> dict[str, Any]:
        return {"dtype": self.dtype} | ({} if self.scalar else {"shape": self.shape})


@dataclass(frozen=True)
class Group:
    """A tuple of parts, or a dict of them if it has `keys`."""

    parts: tuple["Layout", ...]
    keys: tuple[Any, ...] | None = None
    size: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", sum(part.size for part in self.parts))

    def leaves(self) -> Iterator[Leaf]:
        for part in self.parts:
            yield from part.leaves()

    def gather(self, name: str, value: Any, batch: Shape) -> Floats:
        items = self._items(name, value, batch) if self.keys is None else self._values(name, value)
        labels = range(len(self.parts)) if self.keys is None else self.keys
        columns = []
        for label, part, item in zip(labels, self.parts, items, strict=True):
            if part.size:
                columns.append(part.gather(f"{name}[{label!r}]", item, batch))
                batch = columns[-1].shape[:-1]
        return np.concatenate(columns, axis=-1)

    def build(self, numbers: Floats, exact: Mask | None) -> Any:
        edges = pairwise(accumulate((part.size for part in self.parts), initial=0))
        values = (
            part.build(numbers[..., first:end], None if exact is None else exact[first:end])
            for part, (first, end) in zip(self.parts, edges, strict=True)
        )
        return tuple(values) if self.keys is None else dict(zip(self.keys, values, strict=True))

    def describe(self) -> dict[str, Any]:
        parts = [part.describe() for part in self.parts]
        if self.keys is None:
            return {"tuple": parts}
        return {"dict": list(zip(map(portable, self.keys), parts, strict=True))}

    def _items(self, name: str, value: Any, batch: Shape) -> Any:
        """A list is a batch's rows and never its columns."""
        listed = not batch and (isinstance(value, list) or convert.is_array(value))
        if not (isinstance(value, tuple) or listed) or len(value) != len(self.parts):
            raise ArgumentError(f"{name} must be a tuple of {len(self.parts)}, not {value!r:.80}")
        return value

    def _values(self, name: str, value: Any) -> list[Any]:
        if not isinstance(value, Mapping):
            raise ArgumentError(f"{name} must be a dict of {self.keys}, not {value!r:.80}")
        if not all(key in value for key in self.keys or ()):
            value = {portable(key): item for key, item in value.items()}
        if missing := [key for key in self.keys or () if key not in value]:
            raise ArgumentError(f"{name} lacks the key {missing[0]!r}")
        return [value[key] for key in self.keys or ()]


Layout = Leaf | Group


def portable(key: Any) -> Any:
    """Gives a dict's key as JSON can hold it: an equal one, or else its repr."""
    if isinstance(key, tuple):
        return tuple(map(portable, key))
    if isinstance(key, np.number | np.bool_):
        key = key.item()
    finite = isinstance(key, float) and math.isfinite(key)
    return key if finite or key is None or isinstance(key, str | int) else repr(key)


def to_text(layout: Layout) -> str:
    return json.dumps(layout.describe(), separators=(",", ":"))


def from_text(text: bytes) -> Layout:
    """Reads untrusted text, and raises ValueError if it is not a layout."""
    try:
        return _node(json.loads(text), _DEEPEST)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def _node(node: Any, depth: int) -> Layout:
    if depth == 0:
        raise ValueError("it nests too deeply")
    match node:
        case {"dtype": str(dtype), **rest} if dtype in DTYPES and rest.keys() <= {"shape"}:
            return Leaf(dtype, _shape(rest["shape"])) if rest else Leaf(dtype, scalar=True)
        case {"tuple": list(parts), **rest} if not rest:
            return Group(tuple(_node(part, depth - 1) for part in parts))
        case {"dict": list(pairs), **rest} if not rest and all(map(_is_pair, pairs)):
            keys = tuple(_key(key) for key, _ in pairs)
            if len(set(keys)) < len(keys):
                raise ValueError("a dict repeats a key")
            return Group(tuple(_node(part, depth - 1) for _, part in pairs), keys)
    raise ValueError(f"{json.dumps(node):.80} is not an array of a known dtype, a tuple or a dict")


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2


def _key(key: Any) -> Any:
    if isinstance(key, dict):
        raise ValueError("a key is an object")
    return tuple(map(_key, key)) if isinstance(key, list) else key


def _shape(shape: Any) -> tuple[int, ...]:
    if not (
        isinstance(shape, list)
        and len(shape) <= _MOST_AXES
        and all(type(length) is int and length >= 0 for length in shape)
        and math.prod(filter(None, shape)) <= raw.QRL_MAX_INPUTS
    ):
        raise ValueError(f"{json.dumps(shape):.80} is not a shape")
    return tuple(shape)
