"""The `notes` and `compact` options: a line for each move, made from the observations alone."""

from collections import Counter

import gridnav

_VISITS = ("new", "once", "twice", "often")


class MoveNotes:
    """One episode's memory of where the agent has stood."""

    def __init__(self, *, notes: bool, compact: bool) -> None:
        self._notes, self._compact = notes, compact
        self._visits: Counter[tuple[int, int]] = Counter()
        self._last: tuple[int, int] | None = None

    def observe(self, places: gridnav.Places) -> str:
        """Take in a turn's observation, and give the text that the model is shown."""
        if places.position != self._last:
            self._visits[places.position] += 1
            self._last = places.position
        if self._compact:
            return "\n".join(self.way(places, move) for move in places.open)
        notes = [f"{move} {self._note(there)}" for move, there in places.destinations.items()]
        return "\n".join([places.text, *notes])

    def way(self, places: gridnav.Places, move: str) -> str:
        """A move in a few words: where it leads, and whether that is nearer the goal."""
        if move not in places.open:
            return f"{move} wall"
        there = places.destinations[move]
        nearer = _gap(there, places.goal) < _gap(places.position, places.goal)
        return f"{move} {self._note(there)} {'nearer' if nearer else 'farther'}"

    def _note(self, there: tuple[int, int]) -> str:
        return _VISITS[min(self._visits[there], len(_VISITS) - 1)] if self._notes else "open"


def _gap(first: tuple[int, int], second: tuple[int, int]) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])
