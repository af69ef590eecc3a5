"""The flags that several commands share, each spelled and explained once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from gridnav.maze.keywords import Placement, Split

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def flags(*decorators: Decorator) -> Decorator:
    """Several flags as one decorator, in the order given."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


config = click.argument("config", required=False)
agent = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="SPEC",
    help="An agent, as KIND[:TARGET][,key=value]... Repeat it for several.",
)
tier = click.option(
    "--tier",
    "tiers",
    multiple=True,
    metavar="TIER",
    help="A size of maze: easy, medium, hard, N or ROWSxCOLS. Repeat it for several.",
)
mazes = click.option("--mazes", multiple=True, metavar="FILE", help="Play the mazes in this file.")
generator = click.option(
    "--generator",
    multiple=True,
    metavar="NAME",
    help="The kind of maze: backtracker, wilson, prim, rooms, scatter or py:module:function.",
)
seed = click.option("--seed", type=int, help="The seed that picks the mazes.  [default: 42]")
split = click.option(
    "--split",
    type=_choice(*get_args(Split)),
    help="Which mazes to play. Develop on val.  [default: test]",
)
placement = click.option(
    "--placement",
    type=_choice(*get_args(Placement)),
    help="Where the start and the goal go.  [default: farthest]",
)
view = click.option(
    "--view",
    type=_choice("full", "local"),
    help="See the whole maze, or only the walls nearby.  [default: full]",
)
moves = click.option(
    "--moves",
    type=_choice("tile", "cell"),
    help="Move one character of the picture, or one cell.  [default: tile]",
)
max_turns = click.option("--max-turns", type=int, help="The turn limit.  [default: 100 up to 6x6]")
num_agents = click.option(
    "--agents", "num_agents", type=int, help="Agents in each maze.  [default: 1]"
)
repeats = click.option(
    "--repeats", type=int, help="Play each maze this many times, for pass@k.  [default: 1]"
)

live = flags(
    *(config, tier, mazes, generator),
    click.option("--episodes", type=int, help="Episodes for each tier or file."),
    *(seed, split, placement, view, moves, max_turns),
)
spending_and_output = flags(
    click.option("--concurrency", type=int, help="How many episodes are in play at once."),
    click.option(
        "--max-tokens-total", type=int, help="Stop once this command has used this many tokens."
    ),
    click.option("--max-cost", type=float, help="Stop once this command has cost this much."),
    click.option(
        "--dry-run", is_flag=True, help="Call no model. Print the first prompt and the likely cost."
    ),
    click.option(
        "--ray-address", envvar="RAY_ADDRESS", help="Play the episodes on this Ray cluster."
    ),
    click.option(
        "--out",
        type=Path,
        metavar="DIR",
        help="Store the runs and a report here. The same command then resumes.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print JSON rows instead of tables."),
)
