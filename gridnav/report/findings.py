"""All that a report says, worked out once for the page, the plots and the exports."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from gridnav.evaluation.behaviour import Behaviour, behaviour
from gridnav.evaluation.differences import Difference, differences
from gridnav.evaluation.half_size import Climb, climbs
from gridnav.evaluation.horizon import Profile, profiles
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.run import Run
from gridnav.evaluation.sample import Sample
from gridnav.report import formatting
from gridnav.report.short_names import short_names

_PALETTE = (
    *("#2f6fde", "#e8710a", "#12956f", "#b83ba8", "#0fa3c4"),
    *("#8a6a3b", "#7257d6", "#8c9a12", "#667085", "#d1343f"),
)


@dataclass(frozen=True)
class Entry:
    """A line of results: a cell as a whole, or one seat of a mixed team."""

    cell: Cell
    seat: str | None
    sample: Sample
    behaviour: Behaviour


@dataclass(frozen=True)
class Findings:
    """The ranked table, the differences within it, each entry's behaviour, twins and ladders.

    `leaderboard` leaves out the twins, and `everything` doesn't. `names` holds short names.
    """

    everything: Leaderboard
    leaderboard: Leaderboard
    differences: list[Difference]
    entries: list[Entry]
    profiles: list[Profile]
    climbs: list[Climb]
    colours: dict[str, str]
    names: dict[str, str]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Findings":
        everything = Leaderboard.of(runs).ranked()
        leaderboard = everything.without_twins()
        entries = []
        for agent in leaderboard.agents:
            for cell in leaderboard.row(agent):
                entries.append(Entry(cell, None, cell.sample, behaviour(cell.runs)))
                for number, (seat, sample) in enumerate(cell.seats.items()):
                    entries.append(Entry(cell, seat, sample, behaviour(cell.runs, seat=number)))
        names = short_names(everything.agents)
        for agent in names:
            names[agent] += formatting.agent_name(everything.row(agent)).removeprefix(
                formatting.line(agent)
            )
        return cls(
            everything=everything,
            leaderboard=leaderboard,
            differences=differences(leaderboard),
            entries=entries,
            profiles=profiles(everything),
            climbs=climbs(everything),
            colours={agent: colour(rank) for rank, agent in enumerate(everything.agents)},
            names=names,
        )

    def rows(self) -> dict[tuple[str, str | None], dict[str, Entry]]:
        """The entries by (agent, seat), then by tier."""
        rows: dict[tuple[str, str | None], dict[str, Entry]] = {}
        for entry in self.entries:
            rows.setdefault((entry.cell.agent, entry.seat), {})[entry.cell.tier] = entry
        return rows

    def on(self, tier: str) -> list[Entry]:
        """A tier's entries that have a finished episode."""
        return [entry for entry in self.entries if entry.cell.tier == tier and entry.sample]


def colour(rank: int) -> str:
    """A colour that stands out from those of the other ranks."""
    if rank < len(_PALETTE):
        return _PALETTE[rank]
    parts = colorsys.hls_to_rgb(0.382 * rank % 1, 0.3 + 0.1 * (rank % 3), 0.55)
    return "#" + bytes(round(255 * part) for part in parts).hex()
