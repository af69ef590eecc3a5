"""`gridnav generate`."""

from pathlib import Path
from typing import Any

import click

from gridnav.cli.flags import flags, num_agents, placement, seed, split


@click.command()
@click.option(
    "--num-examples", type=int, help="How many mazes.  [default: 1, or all that --mazes has]"
)
@click.option(
    "--maze-sizes",
    "--tier",
    multiple=True,
    metavar="SIZES",
    help="easy, medium, hard, N or RxC; several with commas.  [default: hard]",
)
@click.option(
    "--generator",
    multiple=True,
    metavar="NAME",
    help="backtracker, wilson, prim, rooms, scatter or py:module:function; "
    "several are drawn at random.  [default: backtracker]",
)
@click.option("--extra-passage-frac", type=float, help="Share of walls opened.  [default: 0.15]")
@flags(seed, placement, split, num_agents)
@click.option(
    "--twins",
    is_flag=True,
    default=None,
    help="Write the pairs that probe plays; --num-examples counts pairs.",
)
@click.option("--depth", type=int, help="The depth of the twins, in tiles: 3, 5, 7 and so on.")
@click.option("--mazes", metavar="FILE", help="Convert the mazes in a file instead.")
@click.option(
    "--moves",
    type=click.Choice(["tile", "cell"], case_sensitive=False),
    default="tile",
    help="The moves of the routes in JSON Lines.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["ascii", "jsonl", "png"], case_sensitive=False),
    help="[default: by the ending of --out, or ascii]",
)
@click.option("--out", type=Path, metavar="FILE", help="Save here instead of printing.")
def generate(out: Path | None, form: str | None, moves: Any, **options: Any) -> None:
    """Print or save mazes, as ASCII, as PNG, or as JSON Lines with the optimal routes.

    By default these are the mazes that compare plays. For mazes to train on, pass --split train.
    """
    from gridnav.cli.maze_export import choose_mazes, choose_twins, write_mazes
    from gridnav.cli.output import prepare

    given = {name: value for name, value in options.items() if value not in (None, ())}
    target = out and prepare(out, inputs=[given.get("mazes")])
    choose = choose_twins if given.pop("twins", False) else choose_mazes
    write_mazes(choose(given), target, form, moves)
