"""Which of a user's mazes are trained on, and which are held out for validation."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from gridnav.errors import GridnavError
from gridnav.maze.maze import Maze
from gridnav.maze.splits import SPLITS, tenth_of_tiles

_ONE_IN = 10


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """Given mazes, divided. `notices` say what the user should know of the division."""

    train: tuple[Maze, ...]
    val: tuple[Maze, ...]
    uses_test: bool
    notices: tuple[str, ...]


def hold_out(
    mazes: Sequence[Maze], *, val: Sequence[Maze] = (), allow_test: bool = False
) -> HeldOut:
    """Divide your own mazes into a training set and a validation set.

    A tenth of the wall layouts are held out, or a tenth of the mazes if all have one layout.
    Layouts of the `test` split are used for neither.

    Args:
        mazes: The mazes given for training.
        val: Mazes given for validation. They are held out in place of the tenth.
        allow_test: Whether layouts of the `test` split may be trained on.

    Returns:
        An object with the two sets as `train` and `val`. Its `uses_test` says whether test layouts
            are trained on, and its `notices` are warnings for the user.

    Raises:
        GridnavError: If no maze is left to train on.

    Examples:
        >>> parts = gridnav.hold_out(gridnav.suite(50, maze_sizes="hard", split="train"))
        >>> len(parts.train), len(parts.val)
        (45, 5)
    """
    notices = []
    usable = [maze for maze in mazes if not _in_test(maze)]
    tested = len(mazes) - len(usable)
    if allow_test:
        usable = list(mazes)
    elif not usable:
        raise GridnavError(
            "every given maze has a layout of the test split; give mazes of the train split, or "
            "add --allow-test-split, and the weights will be marked as trained on test"
        )
    elif tested:
        notices.append(
            f"{tested} of the {len(mazes)} given mazes have layouts of the test split, and are "
            "left out; --allow-test-split trains on them too"
        )
    name = _layout if len(set(map(_layout, [*usable, *val]))) > 1 else _layout_and_ends
    names = sorted(set(map(name, usable)))
    held = set(map(name, val)) if val else set(names[: max(1, len(names) // _ONE_IN)])
    train = [maze for maze in usable if name(maze) not in held]
    val = val or [maze for maze in usable if name(maze) in held]
    if not train and len(names) > 1:
        raise GridnavError("the validation mazes include all the training mazes; give others")
    if not train:
        train = usable
        notices.append("with one maze, none can be held out: validation plays the training maze")
    return HeldOut(
        train=tuple(train),
        val=tuple(val),
        uses_test=allow_test and tested > 0,
        notices=tuple(notices),
    )


def _in_test(maze: Maze) -> bool:
    """Generated mazes have odd sides and a wall all around, so no other is in any test suite."""
    walls, (first, last) = maze.walls, SPLITS["test"]
    walled = walls[[0, -1]].all() and walls[:, [0, -1]].all()
    return bool(walls.size % 2 and walled and first <= tenth_of_tiles(walls.copy()) < last)


def _layout(maze: Maze) -> bytes:
    return hashlib.sha256(repr(maze.walls.shape).encode() + maze.walls.tobytes()).digest()


def _layout_and_ends(maze: Maze) -> bytes:
    return hashlib.sha256(_layout(maze) + repr((maze.starts, maze.goals)).encode()).digest()
