"""Tiers and sizes, the options of the generator, and the suites that they give."""

import itertools
import math
import re
from collections.abc import Iterator
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_serializer, field_validator

from gridnav.config import Options
from gridnav.errors import GridnavError
from gridnav.limits import MAX_AGENTS, MAX_CELLS_A_SIDE, MAX_EPISODES, MAX_OBSERVATION_BYTES
from gridnav.maze.generator import BLUEPRINT, SPLITS, EmptySplitError, generate
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze, default_max_turns
from gridnav.maze.placement import PLACEMENTS
from gridnav.maze.rng import stream_key

Size = tuple[int, int]

TIERS = {"easy": (3, 3), "medium": (4, 4), "hard": (6, 6)}
_DRAWS_WITHOUT_NEWS = 20_000


def parse_size(text: str) -> Size:
    """Rows and columns of cells, from a tier's name, `N` or `ROWSxCOLS`."""
    name = text.strip().lower()
    if name in TIERS:
        return TIERS[name]
    match = re.fullmatch(r"([0-9]{1,9})(?:\s*[x\N{MULTIPLICATION SIGN}]\s*([0-9]{1,9}))?", name)
    if not match:
        raise GridnavError(
            f"unknown tier {text!r:.80}; use easy, medium, hard, or a size such as 10 or 4x7"
        )
    rows, cols = int(match[1]), int(match[2] or match[1])
    if rows * cols < 2:
        raise GridnavError(f"a maze needs at least two cells, such as 1x2, and {name} has fewer")
    if max(rows, cols) > MAX_CELLS_A_SIDE:
        raise GridnavError(f"a maze has at most {MAX_CELLS_A_SIDE} cells a side, not {name}")
    return rows, cols


def tier_name(size: Size) -> str:
    """`easy`, `medium`, `hard`, or `ROWSxCOLS` for any other size."""
    return next((name for name in TIERS if TIERS[name] == size), f"{size[0]}x{size[1]}")


class Recipe(Options):
    """How mazes are generated."""

    maze_sizes: tuple[Size, ...] = Field(default=tuple(TIERS.values()), min_length=1)
    extra_passage_frac: float = Field(default=0.15, ge=0, le=1)
    placement: Literal["farthest", "corners", "corners-reversed", "random"] = "farthest"
    split: Literal["train", "val", "test", "all"] = "train"
    num_agents: int = Field(default=1, ge=1, le=MAX_AGENTS)

    @field_validator("maze_sizes", mode="before")
    @classmethod
    def _parse_sizes(cls, sizes: Any) -> list[Size]:
        items = sizes if isinstance(sizes, list | tuple) else str(sizes).split(",")
        return [
            parse_size("x".join(map(str, item)) if isinstance(item, list | tuple) else str(item))
            for item in items
        ]

    @field_serializer("maze_sizes")
    def _write_sizes(self, sizes: tuple[Size, ...]) -> str:
        return ",".join(f"{rows}x{cols}" for rows, cols in sizes)

    def blueprints(self) -> Array:
        """The recipe as the kernel reads it. Raises if some size can't give a maze."""
        plans = np.array([self._blueprint(*size) for size in self.maze_sizes], BLUEPRINT)
        for index, (rows, cols) in enumerate(self.maze_sizes):
            if 2 * self.num_agents > rows * cols:
                raise GridnavError(
                    f"a {rows}x{cols} maze has room for {rows * cols // 2} agents, not "
                    f"{self.num_agents}: each needs a cell to start on and another for its goal"
                )
            try:
                generate(plans[index : index + 1], stream_key(0), 0)
            except EmptySplitError:
                raise GridnavError(
                    f"the {self.split} split has no {rows}x{cols} maze with extra_passage_frac="
                    f'{self.extra_passage_frac}: there are too few layouts; use split="all"'
                ) from None
        return plans

    def _blueprint(self, rows: int, cols: int) -> tuple[int, ...]:
        standing = (rows - 1) * (cols - 1)
        # Exact, since in floating point 0.29 * 50 falls just short of 14.5.
        extra = math.floor(Fraction(str(self.extra_passage_frac)) * standing + Fraction(1, 2))
        attempts = min(_DRAWS_WITHOUT_NEWS, max(300, 10_000_000 // (rows * cols)))
        return (
            *(rows, cols, extra, PLACEMENTS.index(self.placement), self.num_agents),
            *(*SPLITS[self.split], attempts, default_max_turns(rows * cols)),
        )

    def with_size(self, size: Size) -> Self:
        """The same recipe for one size."""
        return self.model_copy(update={"maze_sizes": (size,)})

    def distinct_mazes(self, seed: int) -> Iterator[Maze]:
        """The distinct mazes of a seed's stream, until 20,000 draws in a row bring nothing new."""
        blueprints, key = self.blueprints(), stream_key(seed)
        seen: set[bytes] = set()
        last_new = 0
        for index in itertools.count():
            if index - last_new > _DRAWS_WITHOUT_NEWS:
                return
            choice, tiles, ends = generate(blueprints, key, index)
            identity = bytes([choice % 256]) + np.packbits(tiles).tobytes() + ends.tobytes()
            if identity not in seen:
                seen.add(identity)
                last_new = index
                yield Maze(tiles, *ends.swapaxes(0, 1).tolist())


def check_count(count: int) -> None:
    """Raise unless a suite can have so many mazes."""
    if not isinstance(count, Integral) or not 1 <= count <= MAX_EPISODES:
        raise GridnavError(f"a suite has 1 to {MAX_EPISODES:,} mazes, not {count!r}")


def suite(num_examples: int, *, seed: int = 42, **options: Any) -> list[Maze]:
    """The first distinct mazes of a seeded stream, dealt round the sizes.

    Options are `maze_sizes`, `extra_passage_frac`, `placement`, `num_agents` and `split` (`test`
    unless given). A smaller suite is a prefix of a larger one. A size that runs out of distinct
    mazes drops out, so the list can be shorter than `num_examples`.
    """
    recipe = Recipe.parse({"split": "test", **options})
    check_count(num_examples)
    tiles = max((2 * rows + 1) * (2 * cols + 1) for rows, cols in recipe.maze_sizes)
    if tiles * num_examples > MAX_OBSERVATION_BYTES:
        most = MAX_OBSERVATION_BYTES // tiles
        raise GridnavError(f"a suite of this size has at most {most:,} mazes, not {num_examples:,}")
    sizes = dict.fromkeys(recipe.maze_sizes)
    rounds = itertools.zip_longest(*(recipe.with_size(size).distinct_mazes(seed) for size in sizes))
    mazes = (maze for dealt in rounds for maze in dealt if maze is not None)
    return list(itertools.islice(mazes, num_examples))
