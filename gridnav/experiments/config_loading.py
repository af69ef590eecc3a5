"""From a config and flags to the agents and tasks, for every command that plays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gridnav.config import read_config
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.evaluate import seat
from gridnav.evaluation.experiment_config import Comparison, Entrant
from gridnav.evaluation.sweeps import entrants_of
from gridnav.evaluation.task import Task


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were not left out."""
    return {name: value for name, value in flags.items() if value not in (None, ())}


def read_comparison(
    config: str | Path | None, flags: Mapping[str, Any], *, defaults: Mapping[str, Any]
) -> Comparison:
    """Flags over the config over the defaults. Flags that were left out are None or empty."""
    values = dict(defaults)
    for layer, source in (
        (read_config(config) if config else {}, str(config or "")),
        (given(flags), ""),
    ):
        if "tiers" in layer or "mazes" in layer:
            values |= {"tiers": (), "mazes": ()}
        values |= layer
        comparison = Comparison.parse(values, source=source)
    return comparison


def line_up(comparison: Comparison) -> tuple[list[Entrant], Comparison]:
    """The entrants, and the comparison with a seat for each member of their teams."""
    if not comparison.agents:
        raise GridnavError(
            'this names no agent; pass --agent, or put agents = ["bfs"] in the config'
        )
    entrants = [entrant for entry in comparison.agents for entrant in entrants_of(entry)]
    _check_names(entrants)
    seats = max(len(entrant.policies) for entrant in entrants)
    if comparison.num_agents is None and seats > 1:
        comparison = comparison.model_copy(update={"num_agents": seats})
    return entrants, comparison


def _check_names(entrants: Sequence[Entrant]) -> None:
    """Raise if two agents would share a row or a folder."""
    for label in ("name", "identity"):
        ((value, count),) = Counter(getattr(one, label) for one in entrants).most_common(1)
        if count > 1:
            raise GridnavError(f"{value} is listed twice; tell the two apart with name=")


def check_fit(entrant: Entrant, tasks: Sequence[Task], budget: Budget) -> None:
    """Raise unless the entrant can play every task, within the budget's caps."""
    for task in tasks:
        try:
            for policy in seat(entrant.policies, task):
                budget.check(policy)
        except GridnavError as error:
            raise GridnavError(f"{entrant.name} can't play {task.tier}: {error}") from None
