"""All that a report says, worked out once for the page, the plots and the exports."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from gridnav.evaluation.behaviour import Behaviour, behaviour
from gridnav.evaluation.differences import Difference, differences
from gridnav.evaluation.run import Run
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.standings import Cell, Standings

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
    """The ranked table, the differences within it, and each entry's behaviour."""

    standings: Standings
    differences: list[Difference]
    entries: list[Entry]
    colours: dict[str, str]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Findings":
        standings = Standings.of(runs).ranked()
        entries = []
        for agent in standings.agents:
            for cell in standings.row(agent):
                entries.append(Entry(cell, None, cell.sample, behaviour(cell.runs)))
                for number, (seat, sample) in enumerate(cell.seats.items()):
                    entries.append(Entry(cell, seat, sample, behaviour(cell.runs, seat=number)))
        colours = {agent: _colour(rank) for rank, agent in enumerate(standings.agents)}
        return cls(standings, differences(standings), entries, colours)

    def rows(self) -> dict[tuple[str, str | None], dict[str, Entry]]:
        """The entries by (agent, seat), then by tier."""
        rows: dict[tuple[str, str | None], dict[str, Entry]] = {}
        for entry in self.entries:
            rows.setdefault((entry.cell.agent, entry.seat), {})[entry.cell.tier] = entry
        return rows

    def on(self, tier: str) -> list[Entry]:
        """A tier's entries that have a finished episode."""
        return [entry for entry in self.entries if entry.cell.tier == tier and entry.sample]


def _colour(rank: int) -> str:
    if rank < len(_PALETTE):
        return _PALETTE[rank]
    parts = colorsys.hls_to_rgb(0.382 * rank % 1, 0.3 + 0.1 * (rank % 3), 0.55)
    return "#" + bytes(round(255 * part) for part in parts).hex()
