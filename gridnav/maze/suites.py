"""Tiers and sizes, the options of the generator, and the suites that they give."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from numbers import Integral
from typing import Any, Self, Unpack

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator

from gridnav.config import Options, unknown
from gridnav.errors import GridnavError
from gridnav.limits import MAX_AGENTS, MAX_CELLS_A_SIDE, MAX_EPISODES, MAX_OBSERVATION_BYTES
from gridnav.maze import user_generator
from gridnav.maze.carving import PERFECT_GENERATORS
from gridnav.maze.generator import (
    BLUEPRINT,
    GENERATORS,
    EmptySplitError,
    NoSuchRouteError,
    generate,
)
from gridnav.maze.kernel import Array
from gridnav.maze.keywords import Placement, Split, SuiteKeywords
from gridnav.maze.maze import Maze, default_max_turns
from gridnav.maze.placement import PLACEMENTS
from gridnav.maze.rng import below, open_draw, stream_key
from gridnav.maze.splits import SPLITS
from gridnav.user_code import split_target

Size = tuple[int, int]

TIERS = {"easy": (3, 3), "medium": (4, 4), "hard": (6, 6)}
_DRAWS_WITHOUT_NEWS = 20_000
_FEWEST_ATTEMPTS = 300
_ENDLESS = 2**62
_DISTANCE_TRIALS = 4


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


def parse_generator(text: Any) -> str:
    """One generator's name as it is stored. Nothing is imported."""
    name = text.strip() if isinstance(text, str) else repr(text)
    if name.lower() in GENERATORS:
        return name.lower()
    if name[:3].lower() != user_generator.PREFIX:
        raise GridnavError(unknown("generator", name, [*GENERATORS, "py:module:function"]))
    module, function = split_target(name[3:])
    if not module or not function:
        raise GridnavError(f"name your own generator as py:module:function, not {name!r:.80}")
    user_generator.look_for_edits()
    return f"{user_generator.PREFIX}{module}:{function}"


def parse_goal_distance(given: Any) -> tuple[int, int]:
    """The least and the greatest distance, from a number, a pair or `LOW-HIGH`."""
    text = "-".join(map(str, np.ravel(given)))
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[-\N{EN DASH}]\s*([0-9]{1,9})\s*)?", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise GridnavError(
            "give a number of tiles, 1 or more, or a rising range such as 2-32 or [2, 32], "
            f"not {given!r:.80}"
        )
    return int(match[1]), int(match[2] or match[1])


class Recipe(Options):
    """How mazes are generated."""

    maze_sizes: tuple[Size, ...] = Field(default=tuple(TIERS.values()), min_length=1)
    extra_passage_frac: float = Field(default=0.15, ge=0, le=1)
    placement: Placement = "farthest"
    split: Split = "train"
    num_agents: int = Field(default=1, ge=1, le=MAX_AGENTS)
    generator: str = "backtracker"  # several are joined by commas
    goal_distance: tuple[int, int] | None = None

    @field_validator("goal_distance", mode="before")
    @classmethod
    def _parse_goal_distance(cls, given: Any) -> tuple[int, int] | None:
        return None if given is None else parse_goal_distance(given)

    @field_serializer("goal_distance")
    def _write_goal_distance(self, span: tuple[int, int] | None) -> str | None:
        return span and "-".join(map(str, dict.fromkeys(span)))

    @model_validator(mode="after")
    def _let_the_distance_place_the_ends(self) -> Self:
        if self.goal_distance is None:
            return self
        if "placement" in self.model_fields_set and self.placement != "random":
            raise GridnavError(
                f"goal_distance and placement={self.placement} both say where the goal goes; "
                "leave out the placement"
            )
        if self.num_agents > 1:
            raise GridnavError(f"goal_distance is for one agent, not for {self.num_agents}")
        nearest, farthest = self.goal_distance
        if nearest == farthest and nearest % 2 and set(self.generators) & set(PERFECT_GENERATORS):
            raise GridnavError(
                f"goal_distance counts tiles, and two cells are an even number of tiles apart; "
                f"use {f'{nearest - 1} or ' * (nearest > 1)}{nearest + 1}, not {nearest}"
            )
        vars(self)["placement"] = "random"
        return self

    @field_validator("generator", mode="before")
    @classmethod
    def _parse_generators(cls, given: Any) -> str:
        items = given if isinstance(given, list | tuple) and given else [given]
        names = (item.split(",") if isinstance(item, str) else [item] for item in items)
        return ",".join(map(parse_generator, itertools.chain.from_iterable(names)))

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

    @property
    def generators(self) -> list[str]:
        """The name of each generator."""
        return self.generator.split(",")

    def source_digests(self) -> dict[str, str | None]:
        """A digest of the code of each of the user's generators."""
        own = (name for name in self.generators if name not in GENERATORS)
        return {name: user_generator.code_digest(name) for name in own}

    def with_size(self, size: Size) -> Self:
        """The same recipe for one size."""
        return self.model_copy(update={"maze_sizes": (size,)})

    def distinct_mazes(self, seed: int) -> Iterator[Maze]:
        """The distinct mazes of a seed's stream, until many draws in a row bring nothing new."""
        dealer, key = Dealer(self), stream_key(seed)
        seen: set[tuple[int, bytes, bytes]] = set()
        last_new = 0
        for index in itertools.count():
            if index - last_new > dealer.patience(len(seen)):
                return
            _, tiles, ends = dealer.draw(key, index)
            identity = len(tiles), np.packbits(tiles).tobytes(), ends.tobytes()
            if identity not in seen:
                seen.add(identity)
                last_new = index
                yield Maze(tiles, *ends.swapaxes(0, 1).tolist())


class Dealer:
    """Draws a recipe's mazes. Making one raises if some size and generator can't give a maze.

    If `compiled`, kernels may draw from `blueprints` themselves.
    """

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        kinds = list(itertools.product(recipe.maze_sizes, recipe.generators))
        self._names = [name for _, name in kinds]
        self.blueprints = np.array([self._plan(*size, name) for size, name in kinds], BLUEPRINT)
        self.compiled = set(self._names) <= set(GENERATORS)
        self._one_layout = self.blueprints["attempts"].max() == 1
        plain = set(self._names) == {"backtracker"} and not recipe.goal_distance
        self.varied = None if plain else True  # for `generate`
        for choice, ((rows, cols), name) in enumerate(kinds):
            if 2 * recipe.num_agents > rows * cols:
                raise GridnavError(
                    f"a {rows}x{cols} maze has room for {rows * cols // 2} agents, not "
                    f"{recipe.num_agents}: each needs a cell to start on and another for its goal"
                )
            if name not in GENERATORS:
                user_generator.check_repeatable(name, rows, cols)
            self._try_out(choice)

    def patience(self, known: int) -> int:
        """How many draws with nothing new show that there are only the `known` mazes."""
        if not self.compiled:
            cells = max(rows * cols for rows, cols in self._recipe.maze_sizes)
            return min(2000, 20 + 100_000 // cells)
        if self._one_layout:  # its ends are drawn evenly, so none is rare
            return min(_DRAWS_WITHOUT_NEWS, 25 * (known + 1))
        return _DRAWS_WITHOUT_NEWS

    def _try_out(self, choice: int) -> None:
        """Raise unless a blueprint gives mazes soon enough for later draws to need no limit."""
        trial = self.blueprints[choice : choice + 1].copy()
        trial["layouts"] = np.clip(20_000 // (trial["rows"] * trial["cols"]), 2, 200)
        for index in range(_DISTANCE_TRIALS if self._recipe.goal_distance else 1):
            self._draw(choice, trial, stream_key(0), index)

    def _plan(self, rows: int, cols: int, name: str) -> tuple[int, ...]:
        recipe, standing = self._recipe, (rows - 1) * (cols - 1)
        # Exact, since in floating point 0.29 * 50 falls just short of 14.5.
        extra = math.floor(Fraction(str(recipe.extra_passage_frac)) * standing + Fraction(1, 2))
        attempts = min(_DRAWS_WITHOUT_NEWS, max(_FEWEST_ATTEMPTS, 10_000_000 // (rows * cols)))
        if name not in GENERATORS:
            attempts = max(_FEWEST_ATTEMPTS, attempts // 10)
        elif name in PERFECT_GENERATORS and extra == standing:
            attempts = 1  # with every wall down there is one layout
        return (
            GENERATORS.index(name) if name in GENERATORS else -1,
            *(rows, cols, extra, PLACEMENTS.index(recipe.placement), recipe.num_agents),
            *(*SPLITS[recipe.split], attempts, default_max_turns(rows * cols)),
            *(*(recipe.goal_distance or (0, 0)), _ENDLESS),
        )

    def sample(self, choice: int) -> Maze:
        """A maze of one blueprint."""
        _, tiles, ends = self._draw(choice, self.blueprints[choice : choice + 1], stream_key(0), 0)
        return Maze(tiles, *ends.swapaxes(0, 1).tolist())

    def draw(self, key: np.uint64, index: int) -> tuple[int, Array, Array]:
        """Draw `index` of a stream: its blueprint's number, its walls, and its ends as tiles."""
        if self.compiled:
            return generate(self.blueprints, key, index, self.varied)
        choice = below(open_draw(key, index), len(self.blueprints))
        return self._draw(choice, self.blueprints, key, index)

    def _draw(
        self, choice: int, blueprints: Array, key: np.uint64, index: int
    ) -> tuple[int, Array, Array]:
        name, plan, recipe = self._names[choice], self.blueprints[choice], self._recipe
        try:
            if name in GENERATORS:
                return generate(blueprints, key, index, self.varied)
            counter = open_draw(key, index)
            own = blueprints[below(counter, len(blueprints))]  # `generate` too draws this first
            return choice, *user_generator.draw(name, own, counter)
        except NoSuchRouteError:
            raise GridnavError(
                f"goal_distance: few or none of {name}'s {plan['rows']}x{plan['cols']} mazes have "
                f"a shortest route of {plan['nearest_goal']} tiles; use a smaller distance, a "
                "larger size or fewer loops, or a range that begins lower"
            ) from None
        except EmptySplitError:
            loops = f" with extra_passage_frac={recipe.extra_passage_frac}"
            vary = "" if name in GENERATORS else "have it draw more of them from its rng, or "
            raise GridnavError(
                f"the {recipe.split} split has no {plan['rows']}x{plan['cols']} maze"
                f"{loops * (name in PERFECT_GENERATORS)}: {name} has too few layouts; "
                f'{vary}use split="all"'
            ) from None


def check_count(count: int, what: str = "mazes") -> None:
    """Raise unless a suite can have so many mazes."""
    if not isinstance(count, Integral) or not 1 <= count <= MAX_EPISODES:
        raise GridnavError(f"a suite has 1 to {MAX_EPISODES:,} {what}, not {count!r}")


def check_memory(count: int, sizes: Iterable[Size]) -> None:
    """Raise if so many mazes of these sizes are too many to hold."""
    tiles = max((2 * rows + 1) * (2 * cols + 1) for rows, cols in sizes)
    if tiles * count > MAX_OBSERVATION_BYTES:
        most = MAX_OBSERVATION_BYTES // tiles
        raise GridnavError(f"a suite of this size has at most {most:,} mazes, not {count:,}")


def suite(num_examples: int, *, seed: int = 42, **options: Unpack[SuiteKeywords]) -> list[Maze]:
    """Generate a list of distinct mazes from a seed.

    A smaller suite is the beginning of a larger one. With several sizes, the sizes take turns.

    Args:
        num_examples: How many mazes.
        seed: The seed. The same seed and options always give the same mazes.
        **options: `maze_sizes`, `generator`, `extra_passage_frac`, `placement`,
            `goal_distance`, `num_agents` and `split`, which `SuiteKeywords` explains. The default
            split is `test`.

    Returns:
        The mazes. There are fewer than `num_examples` if a small size runs out of distinct mazes.

    Raises:
        GridnavError: If an option is unknown or wrong, or the split has no maze of a size.

    Examples:
        >>> mazes = gridnav.suite(10, maze_sizes="hard", split="train")
        >>> len(mazes), mazes[0].walls.shape
        (10, (13, 13))
    """
    recipe = Recipe.parse({"split": "test", **options})
    check_count(num_examples)
    check_memory(num_examples, recipe.maze_sizes)
    sizes = dict.fromkeys(recipe.maze_sizes)
    rounds = itertools.zip_longest(*(recipe.with_size(size).distinct_mazes(seed) for size in sizes))
    mazes = (maze for dealt in rounds for maze in dealt if maze is not None)
    return list(itertools.islice(mazes, num_examples))
