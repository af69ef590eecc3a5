"""The flags that several commands share, each spelled and explained once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from gridnav.maze.keywords import Placement, Split, TwinKind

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
    help="An agent to evaluate, written KIND[:TARGET][,key=value]... Repeat the flag for several.",
)
tier = click.option(
    "--tier",
    "tiers",
    multiple=True,
    metavar="TIER",
    help="The size of the mazes in cells: easy (3x3), medium (4x4), hard (6x6), N or ROWSxCOLS. "
    "Repeat the flag for several.",
)
mazes = click.option(
    "--mazes",
    multiple=True,
    metavar="FILE",
    help="Play the mazes in this file instead of generated ones.",
)
generator = click.option(
    "--generator",
    multiple=True,
    metavar="NAME",
    help="The algorithm that generates the mazes: backtracker, wilson, prim, rooms, scatter or "
    "py:module:function. Repeat the flag for several.",
)
seed = click.option("--seed", type=int, help="The random seed of the mazes.  [default: 42]")
split = click.option(
    "--split",
    type=_choice(*get_args(Split)),
    help="The data split that the mazes come from. Use val while you develop, and test for final "
    "results.  [default: test]",
)
placement = click.option(
    "--placement",
    type=_choice(*get_args(Placement)),
    help="Where the start and the goal are placed.  [default: farthest]",
)
view = click.option(
    "--view",
    type=_choice("full", "local"),
    help="Whether the agent sees the whole maze, or only the walls next to it.  [default: full]",
)
moves = click.option(
    "--moves",
    type=_choice("tile", "cell"),
    help="How far a move goes: one tile (a character of the maze's picture), or one cell (two "
    "tiles).  [default: tile]",
)
max_turns = click.option(
    "--max-turns",
    type=int,
    help="The most turns in an episode.  [default: 100, and more for mazes larger than 6x6]",
)
num_agents = click.option(
    "--num-agents",
    "--agents",
    "num_agents",
    type=int,
    help="How many agents share each maze.  [default: 1]",
)
repeats = click.option(
    "--repeats", type=int, help="Play each maze this many times, and report pass@k.  [default: 1]"
)

twins = flags(
    click.option(
        "--kind",
        type=_choice(*get_args(TwinKind)),
        multiple=True,
        help="What differs between twins: a wall, or the goal. Repeat the flag for both.  "
        "[default: wall]",
    ),
    click.option(
        "--depth",
        "depths",
        type=int,
        multiple=True,
        help="How many tiles away the difference is: an odd number for a wall, and an even one for "
        "a goal. Repeat the flag for several.  [default: the standard depths that fit the size]",
    ),
    click.option(
        "--climb/--no-climb",
        default=None,
        help="Double the depth, on growing mazes, until the agent fails twice in a row.",
    ),
    click.option("--max-depth", type=int, help="Where a climb ends at the latest.  [default: 256]"),
    click.option(
        "--pairs", type=int, help="How many pairs of twins for each depth.  [default: 50]"
    ),
    click.option(
        "--forks", type=int, help="Keep only twins whose corridors have this many forks or more."
    ),
)
live = flags(
    *(config, tier, mazes, generator),
    click.option("--episodes", type=int, help="How many episodes for each tier or file."),
    *(seed, split, placement, view, moves, max_turns),
)
spending_and_output = flags(
    click.option("--concurrency", type=int, help="How many episodes are played at once."),
    click.option(
        "--max-tokens-total",
        type=int,
        help="Stop calling models after this many input and output tokens.",
    ),
    click.option(
        "--max-cost",
        type=float,
        help="Stop calling models at this cost. Each model needs input_price and output_price "
        "in its spec.",
    ),
    click.option(
        "--dry-run",
        is_flag=True,
        help="Print the first prompt and an estimate of the cost, and call no model.",
    ),
    click.option(
        "--ray-address",
        envvar="RAY_ADDRESS",
        help="Play the episodes on the Ray cluster at this address.",
    ),
    click.option(
        "--out",
        type=Path,
        metavar="DIR",
        help="Store the episodes and a report in this folder. Run the command again to resume.",
    ),
    click.option(
        "--allow-edits",
        is_flag=True,
        help="Resume although your code has changed. The results then say so.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print JSON rows instead of tables."),
)
