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
    help="An agent to watch, as in `gridnav compare`.  [default: bfs]",
)
@live
@num_agents
@click.option(
    "--delay",
    type=click.FloatRange(0, 60),
    default=0.125,
    show_default=True,
    help="How many seconds each turn is shown.",
)
@click.option("--gif", type=Path, metavar="FILE", help="Also save the episodes as an animated GIF.")
def watch(config: str | None, delay: float, gif: Path | None, **flags: Any) -> None:
    """Watch an agent play in the terminal.

    By default you see one hard maze. A language model's replies appear beside the maze. Several
    agents, tiers or files are shown one after another. CONFIG is a TOML file or the name of a
    preset, and flags replace what it sets.

    \b
    Example:
      gridnav watch --agent dfs --view local --gif dfs.gif
    """
    from gridnav.cli.episode_viewer import run_watch

    run_watch(config, flags, delay=delay, gif=gif)
