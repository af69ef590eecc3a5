"""Runs, arranged as agents by tiers. Runs with different task settings never share a column."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gridnav.evaluation.identity import same_players
from gridnav.evaluation.repeats import repeat_of
from gridnav.evaluation.run import Run
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.twins_task import is_twins


@dataclass(eq=False)
class Cell:
    """One agent on one tier: a run, or a run for each repeat and each training seed of a group."""

    agent: str
    tier: str
    runs: list[Run]

    @property
    def task(self) -> dict[str, Any]:
        return self.runs[0].header.task

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.runs)

    @property
    def layouts(self) -> int | None:
        """How many wall layouts it played, where those are the unit."""
        return self.sample.unit_count if self.sample.game.has_layouts else None

    @cached_property
    def seats(self) -> dict[str, Sample]:
        """Each seat's own scores, if it is a mixed team."""
        names = self.runs[0].header.seats
        if len(set(names)) < 2:
            return {}
        return {
            f"seat {seat + 1}: {name}": Sample.of(self.runs, seat=seat)
            for seat, name in enumerate(names)
        }

    @cached_property
    def unfinished(self) -> Counter[str]:
        """How many episodes have no result, by cause."""
        causes = Counter(
            record.error for run in self.runs for record in run.records if record.error is not None
        )
        unplayed = sum(max(0, run.header.episodes - len(run.records)) for run in self.runs)
        return causes + Counter({"not played yet": unplayed})

    @property
    def complete(self) -> bool:
        """Whether every episode has a result. If not, the mean of the others is no score."""
        return not self.unfinished


@dataclass
class Leaderboard:
    """The table's rows and columns in order, and its cells by (agent, tier)."""

    agents: list[str]
    tiers: list[str]
    cells: dict[tuple[str, str], Cell]

    @classmethod
    def of(cls, runs: Sequence[Run], *, grouped: bool = True) -> "Leaderboard":
        """Arrange runs in the order given. Unless `grouped`, each training seed has its own row."""
        tiers = _tier_labels(runs)
        agents = _agent_labels(runs, tiers, grouped)
        cells: dict[tuple[str, str], Cell] = {}
        for run, agent, tier in zip(runs, agents, tiers, strict=True):
            cells.setdefault((agent, tier), Cell(agent, tier, [])).runs.append(run)
        return cls(list(dict.fromkeys(agents)), list(dict.fromkeys(tiers)), cells)

    def row(self, agent: str) -> list[Cell]:
        return [self.cells[agent, tier] for tier in self.tiers if (agent, tier) in self.cells]

    def column(self, tier: str) -> list[Cell]:
        return [self.cells[agent, tier] for agent in self.agents if (agent, tier) in self.cells]

    def played(self) -> list[Cell]:
        """The cells with a finished episode, row by row."""
        return [cell for agent in self.agents for cell in self.row(agent) if cell.sample]

    def scored(self) -> list[Cell]:
        """The cells whose every episode is finished, row by row."""
        return [cell for cell in self.played() if cell.complete]

    def only(self, tiers: list[str]) -> "Leaderboard":
        """These tiers, and the agents that have a run on one."""
        cells = {key: cell for key, cell in self.cells.items() if cell.tier in tiers}
        agents = [agent for agent in self.agents if any((agent, tier) in cells for tier in tiers)]
        return Leaderboard(agents, tiers, cells)

    def is_ranked(self, agent: str) -> bool:
        """Whether an agent has a result in every episode that it was given."""
        return all(cell.complete for cell in self.row(agent))

    def shared_tiers(self) -> list[str]:
        """The tiers that every ranked agent played."""
        agents = list(filter(self.is_ranked, self.agents))
        return [tier for tier in self.tiers if all((one, tier) in self.cells for one in agents)]

    def without_twins(self) -> "Leaderboard":
        """The tiers whose episodes are played to their end."""
        return self.only([tier for tier in self.tiers if not is_twins(self.column(tier)[0].task)])

    def ranked(self) -> "Leaderboard":
        """The same, with the smallest mazes first, and the best agent first.

        Two agents are compared by their mean score on the tiers that both played, and the order is
        by wins less losses. An agent with episodes missing has no rank, and comes last.
        """
        tiers = set(self.without_twins().tiers or self.tiers)
        means = {
            agent: {
                cell.tier: cell.sample.values("score").mean()
                for cell in self.row(agent)
                if cell.tier in tiers
            }
            for agent in filter(self.is_ranked, self.agents)
        }

        def standing(agent: str) -> tuple[float, str]:
            if agent not in means:
                return math.inf, agent
            own = means[agent]
            leads = (
                round(math.fsum(own[tier] - other[tier] for tier in own if tier in other), 9)
                for other in means.values()
            )
            return sum(int(lead < 0) - int(lead > 0) for lead in leads), agent

        def size(tier: str) -> tuple[float, int, str]:
            sizes = self.column(tier)[0].task.get("maze_sizes")
            cells = math.prod(map(int, sizes.split(",")[0].split("x"))) if sizes else math.inf
            return cells, self.column(tier)[0].task.get("depth", 0), tier

        return Leaderboard(
            sorted(self.agents, key=standing), sorted(self.tiers, key=size), self.cells
        )


def settings(task: Mapping[str, Any], *, without: Collection[str] = ()) -> str:
    """Settings as a key, some left out."""
    return json.dumps({key: task[key] for key in task if key not in without}, sort_keys=True)


def distinction(task: Mapping[str, Any], others: Sequence[Mapping[str, Any]]) -> str:
    """The settings, other than seed and size, in which a task differs from any of the others."""
    return ", ".join(
        f"{key}={'default' if value is None else value}"
        for key, value in task.items()
        if key not in ("seed", "maze_sizes", "depth", "repeat")
        and any(other.get(key, value) != value for other in others)
    )


def _tier_labels(runs: Sequence[Run]) -> list[str]:
    """Each run's tier, with the settings that tell it from another of that name."""
    # Another seed only picks other episodes of the same kind.
    keys = [
        (run.header.tier, settings(run.header.task, without=["seed", "repeat"])) for run in runs
    ]
    tasks = {key: run.header.task for key, run in zip(keys, runs, strict=True)}
    labels: dict[tuple[str, str], str] = {}
    for key, task in tasks.items():
        # Other tiers count too, or a row would join `easy` in one view to `hard` in another.
        rivals = [
            other if name == key[0] else {**other, "mazes": task.get("mazes")}
            for (name, _), other in tasks.items()
            if name == key[0] or other["game"] == task["game"]
        ]
        differs = distinction(task, rivals)
        labels[key] = _unused(f"{key[0]} ({differs})" if differs else key[0], labels.values())
    return [labels[key] for key in keys]


@dataclass
class _Row:
    name: str
    is_group: bool
    policies: list[dict[str, Any]] | None = None  # unknown until one of its runs has played
    places: set[tuple[str, int]] = field(default_factory=set)  # each run's tier and repeat

    def takes(self, run: Run, place: tuple[str, int], group: str | None) -> bool:
        if group or self.is_group:
            return self.is_group and self.name == group
        if self.name != run.header.agent or place in self.places:
            return False
        # A policy that an outage kept from playing can't say what it is.
        return not (self.policies and run.finished) or same_players(
            self.policies, run.header.policies
        )


def _agent_labels(runs: Sequence[Run], tiers: Sequence[str], grouped: bool) -> list[str]:
    """Each run's group or agent, numbered where one name stands for different things."""
    rows: dict[str, _Row] = {}
    labels = []
    for run, tier in zip(runs, tiers, strict=True):
        group, place = run.header.group if grouped else None, (tier, repeat_of(run.header.task))
        name = group or run.header.agent
        label = next((one for one in rows if rows[one].takes(run, place, group)), None)
        label = label or _unused(name, rows)
        row = rows.setdefault(label, _Row(name, bool(group)))
        if run.finished and not row.policies:
            row.policies = run.header.policies
        row.places.add(place)
        labels.append(label)
    return labels


def _unused(label: str, taken: Collection[str]) -> str:
    numbered = (f"{label} #{number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([label], numbered) if one not in taken)
