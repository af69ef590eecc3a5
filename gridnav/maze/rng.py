"""A counter-based random generator (SplitMix64), the same on every platform.

Shipped weights and stored runs depend on every bit that it gives.
"""

import operator

import numpy as np

from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


def check_seed(seed: int) -> int:
    """`seed` as a plain int, if it is a whole number."""
    try:
        return operator.index(seed)
    except TypeError:
        raise GridnavError(f"a seed is a whole number, not {seed!r:.80}") from None


def stream_key(seed: int) -> np.uint64:
    """The key of the stream that `seed` names."""
    return np.uint64(check_seed(seed) % 2**64)


@kernel
def mix(word: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def open_draw(key: np.uint64, index: int) -> Array:
    """The counter for draw number `index` of a stream. Draws don't depend on each other."""
    return np.full(1, mix(mix(key + _STEP) + np.uint64(index + 1) * _STEP), np.uint64)


@kernel
def below(counter: Array, bound: int) -> int:
    """The next integer in 0..bound-1."""
    counter[0] += _STEP
    return int(np.int64((mix(counter[0]) >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))


@kernel
def shuffle_front(counter: Array, items: Array, count: int) -> None:
    """Put a uniform sample of `count` items, in random order, at the front."""
    for index in range(count):
        other = index + below(counter, len(items) - index)
        items[index], items[other] = items[other], items[index]
