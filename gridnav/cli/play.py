"""`gridnav play`."""

import sys
from pathlib import Path
from typing import Any

import click

from gridnav.cli.flags import live
from gridnav.errors import GridnavError


@click.command()
@live
@click.option(
    "--name", default="human", show_default=True, help="Your name in the table of results."
)
@click.option(
    "--out",
    type=Path,
    metavar="DIR",
    help="Store your episodes in this folder. Run the command again to resume.",
)
def play(config: str | None, name: str, out: Path | None, **flags: Any) -> None:
    """Play the mazes yourself, with the arrow keys.

    You get the first 5 mazes of each tier, or a whole file, with the same rules and view as the
    agents. With --out, `gridnav report DIR` shows your results beside theirs. CONFIG is a TOML file
    or the name of a preset, and flags replace what it sets.

    \b
    Example:
      gridnav play --tier hard --view local --out runs/first
    """
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GridnavError("play needs a Unix terminal, with no pipe or redirection")
    from gridnav.cli.human_session import run_play

    run_play(config, flags, name=name, out=out)
