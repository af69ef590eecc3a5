"""The `gridnav` command. Each subcommand imports what it needs only when it runs."""

from typing import Any

import click

from gridnav.cli.experiments import compare, ladder, probe
from gridnav.cli.generate import generate
from gridnav.cli.mcp import mcp
from gridnav.cli.play import play
from gridnav.cli.report import report
from gridnav.cli.train import train
from gridnav.cli.watch import watch
from gridnav.terminal import exit_on_error, write_any_text


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        write_any_text()
        with exit_on_error():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[compare, generate, ladder, mcp, play, probe, report, train, watch],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gridnav")
def main() -> None:
    """Compare search, reinforcement learning (RL) and language model agents on the same mazes.

    \b
    Examples:
      gridnav compare --agent astar --agent ppo --out runs/first
      gridnav watch --agent dfs
      gridnav compare --help
    """
