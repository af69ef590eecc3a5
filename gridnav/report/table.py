"""The table of agents by tiers, for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gridnav.evaluation.run import Run
from gridnav.evaluation.statistics import estimate
from gridnav.terminal import printable


def print_table(runs: Sequence[Run], console: Console) -> None:
    """Each agent's success and score on each tier, with 95% intervals."""
    tiers = list(dict.fromkeys(run.header.tier for run in runs))
    table = Table(
        "agent", "", *(Column(Text(printable(tier))) for tier in tiers), box=box.SIMPLE_HEAD
    )
    for agent in dict.fromkeys(run.header.agent for run in runs):
        own = {run.header.tier: run for run in runs if run.header.agent == agent}
        names = ["reached_goal", "score"] if runs[0].header.task["game"] == "maze" else ["score"]
        cells = [
            "\n".join(
                [
                    *(
                        "{:.2f} [{:.2f}, {:.2f}]".format(*estimate(own[tier], name))
                        for name in names
                    ),
                    str(len(own[tier].finished)),
                ]
            )
            if own[tier].finished
            else printable(own[tier].summary()["error"])
            for tier in tiers
        ]
        table.add_row(Text(printable(agent)), "\n".join([*names, "episodes"]), *map(Text, cells))
    console.print(table)
