"""The flags with which `watch` and `play` choose their mazes. They mean what `compare`'s do."""

from collections.abc import Callable
from typing import Any

import click

_FLAGS = (
    click.argument("config", required=False),
    click.option(
        "--tier", "tiers", multiple=True, metavar="TIER", help="easy, medium, hard, N or RxC."
    ),
    click.option("--mazes", multiple=True, metavar="FILE", help="The mazes in a file."),
    click.option("--episodes", type=int, help="Episodes for each tier or file."),
    click.option("--seed", type=int, help="Seed of the suites.  [default: 42]"),
    click.option("--view", type=click.Choice(["full", "local"], case_sensitive=False)),
    click.option("--moves", type=click.Choice(["tile", "cell"], case_sensitive=False)),
    click.option("--max-turns", type=int, help="The turn limit.  [default: 100 up to 6x6]"),
)


def maze_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the flags."""
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command
