"""The random numbers that the library draws in an update, which no definition could give."""

import math
from collections.abc import Iterator

MASK = 2**64 - 1
UPDATE_PURPOSE = 7


class UpdateStream:
    """SplitMix64, keyed by the trainer's seed and the number of updates so far."""

    def __init__(self, seed: int, update: int) -> None:
        self.state = seed
        for word in (UPDATE_PURPOSE, update, 0):
            self.state = self.bits() ^ word

    def bits(self) -> int:
        z = self.state = (self.state + 0x9E3779B97F4A7C15) & MASK
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = (z ^ z >> shift) * factor & MASK
        return z ^ z >> 31

    def uniform(self) -> float:
        return (self.bits() >> 11) / 2**53

    def below(self, count: int) -> int:
        return int(self.uniform() * count)

    def permutation(self, count: int) -> list[int]:
        """By the inside-out shuffle."""
        order = list(range(count))
        for i in range(count):
            other = self.below(i + 1)
            order[i], order[other] = order[other], order[i]
        return order

    def normals(self, count: int) -> list[float]:
        """By the polar method. An odd count wastes the last of a pair."""
        source = self._polar()
        return [next(source) for _ in range(count)]

    def _polar(self) -> Iterator[float]:
        while True:
            point = 2 * self.uniform() - 1, 2 * self.uniform() - 1
            square = point[0] ** 2 + point[1] ** 2
            if 0 < square < 1:
                yield from (x * math.sqrt(-2 * math.log(square) / square) for x in point)
