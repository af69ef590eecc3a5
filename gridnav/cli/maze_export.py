"""Chooses mazes and writes them as text or pictures, for `gridnav generate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
from PIL import Image

from gridnav.cli.output import save_image
from gridnav.envs.render import image
from gridnav.errors import GridnavError
from gridnav.evaluation.maze_task import describe_maze
from gridnav.files import write_atomically
from gridnav.limits import MAX_FILE_BYTES
from gridnav.maze.formats import read_mazes
from gridnav.maze.formats.source import MAX_LINE_CHARACTERS
from gridnav.maze.maze import Maze, Moves
from gridnav.maze.moves import ACTIONS
from gridnav.maze.suites import check_count, suite
from gridnav.maze.twins import twins
from gridnav.terminal import printable

_FORMS = {"": "ascii", ".txt": "ascii", ".jsonl": "jsonl", ".png": "png"}
_TWIN_FLAGS = ("depth", "kind", "forks")


class Entry(NamedTuple):
    """A maze to write. A twin has more keys for its JSON line, and a label for its picture."""

    maze: Maze
    facts: dict[str, Any] | None = None
    label: str = ""


def _flag(option: str) -> str:
    return "--" + option.removeprefix("num_").replace("_", "-")


def choose_twins(flags: dict[str, Any]) -> list[Entry]:
    """The twins that the flags describe, each pair's one after the other."""
    options = dict(flags)
    count, tier = options.pop("num_examples", 1), ",".join(options.pop("maze_sizes", ["hard"]))
    for option in sorted(options.keys() - {*_TWIN_FLAGS, "seed", "split", "generator"}):
        raise GridnavError(
            f"{_flag(option)} is not for twins, which are generated perfect mazes for one agent, "
            "with ends of their own"
        )
    if "depth" not in options:
        raise GridnavError("--twins needs a --depth, such as 7, or 16 with --kind goal")
    pairs = twins(count, tier=tier, **options)
    if len(pairs) < count:
        click.echo(f"There are only {len(pairs):,} such pairs.", err=True)
    digits = len(str(len(pairs) - 1))
    return [
        Entry(
            pair.mazes[twin],
            {
                "pair": number,
                "twin": twin,
                "right_move": ACTIONS[pair.moves[twin]],
                **({"moved_wall": pair.walls[twin]} if pair.walls else {}),
                "depth": pair.depth,
                "kind": pair.kind,
            },
            f"{number:0{digits}}{'ab'[twin]}",
        )
        for number, pair in enumerate(pairs)
        for twin in range(2)
    ]


def choose_mazes(flags: dict[str, Any]) -> list[Entry]:
    """The suite that the flags describe, or a file's mazes."""
    options = dict(flags)
    count, file = options.pop("num_examples", None), options.pop("mazes", None)
    for option in sorted(options.keys() & _TWIN_FLAGS):
        raise GridnavError(f"--{option} is for twins; add --twins")
    if count is not None:
        check_count(count)
    if file is not None and options:
        flag = _flag(next(iter(options)))
        raise GridnavError(f"{flag} is for generated mazes, and these come from {file}")
    sizes = ",".join(options.pop("maze_sizes", ["hard"]))
    if file is None:
        mazes = suite(count or 1, maze_sizes=sizes, **options)
    else:
        mazes = read_mazes(file)[:count]
    if len(mazes) < (count or 0):
        click.echo(f"There are only {len(mazes):,} such mazes.", err=True)
    return [Entry(maze) for maze in mazes]


def write_mazes(mazes: Sequence[Entry], out: Path | None, form: str | None, moves: Moves) -> None:
    """Save the mazes, or print them. Text is written only if `read_mazes` would give it back."""
    form = form or _FORMS.get(out.suffix.lower() if out else "")
    if form is None:
        raise GridnavError("end --out in .txt, .jsonl or .png, or name a --format")
    if out is None:
        if form == "png":
            raise GridnavError("a PNG can't be printed; name a file with --out")
        click.echo(_text(mazes, form, moves), nl=False)
        return
    paths = [out]
    if form == "png":
        if len(mazes) > 1:
            digits = len(str(len(mazes) - 1))
            labels = (entry.label or f"{at:0{digits}}" for at, entry in enumerate(mazes))
            paths = [out.with_stem(f"{out.stem}-{label}") for label in labels]
        for (maze, _, _), path in zip(mazes, paths, strict=True):
            save_image(Image.fromarray(image(maze, dict(enumerate(maze.starts)))), path, "PNG")
    else:
        write_atomically(out, _text(mazes, form, moves))
    where = f"{paths[0]} to {paths[-1].name}" if len(paths) > 1 else out
    click.echo(printable(f"Saved {len(mazes):,} maze{'s' * (len(mazes) > 1)}: {where}"), err=True)


def _text(mazes: Sequence[Entry], form: str, moves: Moves) -> str:
    parts, size = [], 0
    for entry in mazes:
        parts.append(_picture(entry) if form == "ascii" else _json_line(entry, moves))
        size += len(parts[-1]) + 1
        if size > MAX_FILE_BYTES or len(parts[-1]) > MAX_LINE_CHARACTERS:
            raise GridnavError(
                f"gridnav reads up to {MAX_FILE_BYTES:,} bytes a file and {MAX_LINE_CHARACTERS:,} "
                "a line, and this would be more; ask for fewer mazes or agents"
            )
    return ("\n" if form == "ascii" else "").join(parts)


def _picture(entry: Entry) -> str:
    maze, facts, label = entry
    if len(maze.starts) > 1:
        raise GridnavError(
            "ASCII can't say which goal is whose; for several agents, use --format jsonl or png"
        )
    if not facts:
        return f"{maze}\n"
    moved = f"{facts['kind']} {facts.get('moved_wall', maze.goals[0])}"
    title = f"Twin {label}: depth {facts['depth']}, right move {facts['right_move']}, moved {moved}"
    return f"{title}\n{maze}\n"


def _json_line(entry: Entry, moves: Moves) -> str:
    maze, facts, _ = entry
    routes = [maze.route(moves, agent=agent) for agent in range(len(maze.starts))]
    solution = {
        "moves": moves,
        "optimal_steps": [len(route) for route in routes],
        "routes": [[ACTIONS[action] for action in route] for route in routes],
    }
    return json.dumps(describe_maze(maze) | solution | (facts or {}), separators=(",", ":")) + "\n"
