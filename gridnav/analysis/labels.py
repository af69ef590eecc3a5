"""Which runs share a row or a column of a table, and what each row and column is called."""

import itertools
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gridnav.agents.identity import Identity, same_players
from gridnav.storage.run import Run

_WITHIN_A_COLUMN = ("seed", "repeat")  # another seed only picks other episodes of the same kind


def settings(task: Mapping[str, Any], *, without: Collection[str] = ()) -> str:
    """The settings that a column's runs share, some left out, as a key."""
    kept = {key: task[key] for key in task if key not in (*_WITHIN_A_COLUMN, *without)}
    return json.dumps(kept, sort_keys=True)


def distinction(task: Mapping[str, Any], others: Iterable[Mapping[str, Any]]) -> str:
    """The settings, other than seed and size, in which a task differs from any of the others."""
    rivals = list(others)
    shown_elsewhere = ("depth", "kind", "forks") if task["game"] == "twins" else ()
    return ", ".join(
        f"{key}={'default' if value is None else value}"
        for key, value in task.items()
        if key not in (*_WITHIN_A_COLUMN, "maze_sizes", *shown_elsewhere)
        and any(other.get(key, value) != value for other in rivals)
    )


def with_detail(label: str, *details: str) -> str:
    """A label with the details that are not empty, in brackets."""
    return f"{label} ({listed})" if (listed := ", ".join(filter(None, details))) else label


def column_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's tier, with the settings that tell it from another of that name."""
    keys = [(run.header.tier, settings(run.header.task)) for run in runs]
    tasks = {key: run.header.task for key, run in zip(keys, runs, strict=True)}
    labels: dict[tuple[str, str], str] = {}
    for key, task in tasks.items():
        # Other tiers count too, or a row would join `easy` in one view to `hard` in another.
        rivals = [
            other if name == key[0] else {**other, "mazes": task.get("mazes")}
            for (name, _), other in tasks.items()
            if name == key[0] or other["game"] == task["game"]
        ]
        labels[key] = unused(with_detail(key[0], distinction(task, rivals)), labels.values())
    return [labels[key] for key in keys]


@dataclass
class _Row:
    label: str
    agents: list[Identity] = field(default_factory=list)  # unknown until one of its runs has played
    seeds: dict[str, object] = field(default_factory=dict)  # of each column's suite
    places: set[tuple[str, int]] = field(default_factory=set)  # each run's column and repeat

    def takes(self, run: Run, column: str) -> bool:
        seed = run.header.task.get("seed")
        if (column, run.header.repeat) in self.places or self.seeds.get(column, seed) != seed:
            return False
        return not (self.agents and run.finished) or same_players(
            self.agents, run.header.identities()
        )


def row_labels(runs: Sequence[Run], columns: Sequence[str]) -> list[str]:
    """Each run's agent, numbered where one name stands for different things."""
    rows: dict[str, list[_Row]] = {run.header.agent: [] for run in runs}
    labels = []
    for run, column in zip(runs, columns, strict=True):
        namesakes = rows[name := run.header.agent]
        row = next((one for one in namesakes if one.takes(run, column)), None)
        if row is None:
            taken = [*rows, *(one.label for one in namesakes)] if namesakes else ()
            namesakes.append(row := _Row(unused(name, taken)))
        if run.finished and not row.agents:
            row.agents = run.header.identities()
        row.seeds[column] = run.header.task.get("seed")
        row.places.add((column, run.header.repeat))
        labels.append(row.label)
    return labels


def unused(label: str, taken: Collection[str]) -> str:
    """The label, with a number if it is taken."""
    numbered = (f"{label} #{number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([label], numbered) if one not in taken)
