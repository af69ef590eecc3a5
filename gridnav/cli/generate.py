"""`gridnav generate`."""

from pathlib import Path
from typing import Any, get_args

import click

from gridnav.cli.flags import flags, num_agents, placement, seed, split
from gridnav.maze.keywords import TwinKind


@click.command()
@click.option(
    "--num-examples", type=int, help="How many mazes.  [default: 1, or all that --mazes has]"
)
@click.option(
    "--maze-sizes",
    "--tier",
    multiple=True,
    metavar="SIZES",
    help="The size of the mazes in cells: easy (3x3), medium (4x4), hard (6x6), N or ROWSxCOLS. "
    "Separate several with commas.  [default: hard]",
)
@click.option(
    "--generator",
    multiple=True,
    metavar="NAME",
    help="The algorithm that generates the mazes: backtracker, wilson, prim, rooms, scatter or "
    "py:module:function. With several, one is drawn for each maze.  [default: backtracker]",
)
@click.option(
    "--extra-passage-frac",
    type=float,
    help="The share of inner walls that are opened to make loops.  [default: 0.15]",
)
@click.option(
    "--goal-distance",
    metavar="N|LOW-HIGH",
    help="The length of the shortest route in tiles, or a range of lengths. Replaces --placement.",
)
@flags(seed, placement, split, num_agents)
@click.option(
    "--twins",
    is_flag=True,
    default=None,
    help="Write the pairs of mazes that `gridnav probe` plays. --num-examples then counts pairs.",
)
@click.option(
    "--depth",
    type=int,
    help="With --twins, how many tiles away the moved wall is (3, 5, 7 and so on), or each goal "
    "(4, 6, 8 and so on).",
)
@click.option(
    "--kind",
    type=click.Choice(get_args(TwinKind), case_sensitive=False),
    help="With --twins, whether a wall or the goal moves.  [default: wall]",
)
@click.option(
    "--forks",
    type=int,
    help="With --twins, the fewest forks on each corridor that must be read.  [default: 0]",
)
@click.option(
    "--mazes", metavar="FILE", help="Convert the mazes in this file instead of generating any."
)
@click.option(
    "--moves",
    type=click.Choice(["tile", "cell"], case_sensitive=False),
    default="tile",
    help="Whether the routes in JSON Lines move by tiles or by cells.  [default: tile]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["ascii", "jsonl", "png"], case_sensitive=False),
    help="The output format.  [default: from the extension of --out, or ascii]",
)
@click.option("--out", type=Path, metavar="FILE", help="Save to this file instead of printing.")
def generate(out: Path | None, form: str | None, moves: Any, **options: Any) -> None:
    """Print mazes, or save them to a file.

    The formats are ASCII, PNG, and JSON Lines, which also holds the shortest routes. By default you
    get the test mazes that `gridnav compare` plays. For mazes to train on, pass --split train.

    \b
    Examples:
      gridnav generate --tier easy
      gridnav generate --num-examples 1000 --split train --out train.jsonl
    """
    from gridnav.cli.maze_export import choose_mazes, choose_twins, write_mazes
    from gridnav.cli.output import prepare

    given = {name: value for name, value in options.items() if value not in (None, ())}
    target = out and prepare(out, inputs=[given.get("mazes")])
    choose = choose_twins if given.pop("twins", False) else choose_mazes
    write_mazes(choose(given), target, form, moves)
