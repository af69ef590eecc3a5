"""`gridnav play`."""

import sys
from pathlib import Path
from typing import Any

import click

from gridnav.cli.flags import live
from gridnav.errors import GridnavError


@click.command()
@live
@click.option("--name", default="human", show_default=True, help="Your row in the table.")
@click.option("--out", type=Path, metavar="DIR", help="Store your episodes here; resumes.")
def play(config: str | None, name: str, out: Path | None, **flags: Any) -> None:
    """Play the agents' mazes yourself, with the arrow keys.

    You get the first 5 mazes of each tier, or a whole file, under the agents' rules and in
    their view. With --out, `gridnav report DIR` gives you a row. CONFIG is a comparison's TOML
    file or preset, and flags replace what it sets.
    """
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GridnavError("play needs a Unix terminal, with no pipe or redirection")
    from gridnav.cli.human_session import run_play

    run_play(config, flags, name=name, out=out)
