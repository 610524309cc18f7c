"""riddle.BloomFilter."""

import os
from collections.abc import Callable
from typing import NamedTuple, Self

from riddle import _core
from riddle._arguments import Path, check_integer


class BloomStatistics(NamedTuple):
    """The state of a BloomFilter, as computed from its bits."""

    capacity: int
    byte_count: int
    estimated_count: float
    false_positive_rate: float


class BloomFilter(_core.BloomFilter):
    """A set in a few bytes for each key, with no false negatives.

    It reports a key that was never added with a probability of at most rate. Beyond capacity keys
    it grows, and keeps that rate. An int differs from its digits as a str, and a str equals its
    UTF-8 as bytes. With a seed, equal keys give equal files. Threads may share a filter.
    """

    __module__ = "riddle"

    def __new__(cls, capacity: int, rate: float = 0.01, *, seed: int | None = None) -> Self:
        return cls._create(
            check_integer(capacity, "capacity", 1, 63),
            rate,
            seed is not None,
            0 if seed is None else check_integer(seed, "seed", 0, 64),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that save wrote."""
        return cls._load_file(os.fsencode(path))

    def save(self, path: Path) -> None:
        """Write the filter to path, replacing any file there atomically."""
        self._save_file(os.fsencode(path))

    def measure(self) -> BloomStatistics:
        """Read the whole filter, and return its size, its number of keys and its current rate."""
        return BloomStatistics(*self._measure())

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes], dict[str, object]]:
        return self._deserialize, (self._serialize(),), vars(self)
