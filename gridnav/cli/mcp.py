"""`gridnav mcp`."""

import importlib.util
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import gridnav
from gridnav.cli import flags


@click.command()
@click.option("--name", required=True, help="The agent's name in the table.")
@click.option(
    "--out",
    type=Path,
    required=True,
    metavar="DIR",
    help="Store the episodes and a report in this folder. Start the server again to resume.",
)
@flags.live
@click.option("--twins", is_flag=True, help="Play twins, as `gridnav probe` does.")
@flags.twins
def mcp(*, name: str, twins: bool, **given: Any) -> None:
    """Let a coding agent play, through the Model Context Protocol (MCP).

    The agent's harness starts this command, and talks to it on standard input and output. The
    agent gets the tools observe, move and give_up, and one try at each episode. The options choose
    the mazes, as for `gridnav compare`. Read the results with `gridnav report DIR`.

    \b
    Example:
      gridnav mcp --name my-agent --out runs/mcp --tier hard --episodes 20 --seed 7130
    """
    if not importlib.util.find_spec("mcp"):
        raise gridnav.GridnavError(
            "gridnav mcp needs the MCP SDK; in gridnav's folder, run: pip install '.[mcp]'"
        )
    if given["config"] and gridnav.read_config(given["config"]).get("repeats", 1) != 1:
        raise gridnav.GridnavError("mcp gives one try at each episode, so it takes no repeats")
    from gridnav.cli.mcp_game import Game
    from gridnav.cli.mcp_server import serve

    options = {key: value for key, value in given.items() if value not in (None, ())}
    options |= {"quiet": True, "command": shlex.join(["gridnav", *sys.argv[1:]])}
    experiment = gridnav.probe if twins else gridnav.compare
    with Game(lambda policy: experiment([{"spec": policy, "name": name}], **options)) as game:
        serve(game)
