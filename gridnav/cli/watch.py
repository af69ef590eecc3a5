"""`gridnav watch`."""

from pathlib import Path
from typing import Any

import click

from gridnav.cli.flags import live, num_agents


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="SPEC",
    help="Any agent that compare takes.  [default: bfs]",
)
@live
@num_agents
@click.option(
    "--delay",
    type=click.FloatRange(0, 60),
    default=0.125,
    show_default=True,
    help="Seconds for which each turn is shown.",
)
@click.option("--gif", type=Path, metavar="FILE", help="Also save what is played as a GIF.")
def watch(config: str | None, delay: float, gif: Path | None, **flags: Any) -> None:
    """Watch an agent play, with an LLM's replies beside the maze.

    Shows one hard maze unless told otherwise. CONFIG is a comparison's TOML file or preset, and
    flags replace what it sets. Several agents, tiers or files are shown one after another.
    """
    from gridnav.cli.episode_viewer import run_watch

    run_watch(config, flags, delay=delay, gif=gif)
