"""The options of the generator as typed keywords, for editors and type checkers."""

from collections.abc import Sequence
from typing import Literal, TypedDict

Split = Literal["train", "val", "test", "all"]
Placement = Literal["farthest", "corners", "corners-reversed", "random"]
TwinKind = Literal["wall", "goal"]
GoalDistance = int | str | Sequence[int] | None


class SourceKeywords(TypedDict, total=False):
    """Where wall layouts come from. Twins take these too."""

    split: Split
    generator: str | Sequence[str]


class LayoutKeywords(TypedDict, total=False):
    """What is added to a layout: loops, a start and a goal."""

    placement: Placement
    extra_passage_frac: float


class SuiteKeywords(SourceKeywords, LayoutKeywords, total=False):
    """The options that say how mazes are generated. Every key is optional.

    Attributes:
        maze_sizes (str | int | list): `easy` (3x3 cells), `medium` (4x4), `hard` (6x6), a number
            of cells a side, or `"ROWSxCOLS"`. Give several as a list or with commas. The default
            is all three tiers.
        generator (str | list[str]): `backtracker` (the default), `wilson`, `prim`, `rooms`,
            `scatter` or `py:module:function`. With several, one is drawn for each maze.
        extra_passage_frac (float): The share of the inner walls that are opened to make loops.
            The default is 0.15.
        placement (str): Where the start and the goal go: `farthest` (the default), `corners`,
            `corners-reversed` or `random`.
        goal_distance (int | tuple[int, int] | str): The length of the shortest route, in tiles, in
            place of a placement. With a range, such as `(2, 32)` or `"2-32"`, each maze draws
            evenly from the lengths in the range that its layout has. For one agent only.
        split (str): `train`, `val`, `test` or `all`. No wall layout is in two of the first three.
        num_agents (int): How many agents each maze has a start and a goal for. The default is 1.

    Examples:
        >>> options: gridnav.SuiteKeywords = {"maze_sizes": "easy", "generator": "wilson"}
        >>> len(gridnav.suite(3, **options))
        3
    """

    maze_sizes: str | int | Sequence[str | int | tuple[int, int]]
    num_agents: int
    goal_distance: GoalDistance
