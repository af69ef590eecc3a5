"""Why an episode failed: one label, from the stored decisions alone."""

from collections import Counter
from collections.abc import Hashable, Sequence

from gridnav.storage.readers.maze_replay import Walk
from gridnav.storage.records import SeatRecord

FAILURES = {
    "stuck at a wall": "It ended by walking into a wall again and again.",
    "in a loop": "Its last moves repeat, step for step, moves that it had made before.",
    "wandering": "It kept moving, with no fixed cycle, until the turns ran out.",
    "unusable replies": "Its replies held no usable move.",
    "cut off": "Its replies were cut off at the token limit.",
    "wrong route": "It wrote a whole route, and had not won when that ended.",
    "out of calls": "It used up the calls to the model that it was allowed.",
    "out of context": "Its prompt outgrew the model's context.",
    "gave up": "It ended the episode itself.",
    "blocked": "In a team, it ended held up by another agent, or waiting.",
}
_STANDSTILLS = {
    "wall": "stuck at a wall",
    "unusable": "unusable replies",
    "cut_off": "cut off",
    "blocked": "blocked",
    "waited": "blocked",
}
# How the stored note begins when a language agent is stopped, which is stored as giving up.
_STOPS = {
    "its route ended": "wrong route",
    "it used up its": "out of calls",
    "the prompt outgrew": "out of context",
}
_SHORTEST_ENDING = 12


def maze_failure(walk: Walk, note: str) -> str | None:
    """A seat's label, or None if it arrived."""
    if walk.arrived:
        return None
    steps = zip(walk.positions[1:], walk.events, strict=True)
    return _label(walk.events, [position for position, event in steps if event == "moved"], note)


def text_events(seat: SeatRecord) -> list[str]:
    """What came of each decision in a game other than the maze, in a Walk's terms."""
    return [{"choice": "moved", "illegal": "unusable"}.get(kind, kind) for kind in seat.kinds]


def text_failure(seat: SeatRecord) -> str | None:
    """A seat's label in another game, or None if it won: by `success`, or a score of 1."""
    scores = seat.outcome["scores"]
    if scores.get("success", scores["score"]) >= 1:
        return None
    return _label(text_events(seat), list(filter(None, seat.choices)), seat.note)


def _label(events: Sequence[str], moves: Sequence[Hashable], note: str) -> str:
    unusable, cut_off = events.count("unusable"), events.count("cut_off")
    if "give_up" in events[-1:]:
        label = next((_STOPS[start] for start in _STOPS if note.startswith(start)), "gave up")
        if label != "out of calls" or 2 * (unusable + cut_off) < max(1, len(events) - 1):
            return label
        events = events[:-1]  # the replies that used up its calls are the cause
    if events and 2 * (unusable + cut_off) >= len(events):
        return "cut off" if cut_off > unusable else "unusable replies"
    ending = events[-max(_SHORTEST_ENDING, len(events) // 4) :]
    causes = Counter(_STANDSTILLS[event] for event in ending if event != "moved")
    # A random walker meets a wall every other turn, so only a near standstill counts.
    if causes and causes.total() >= 0.9 * len(ending):
        return causes.most_common(1)[0][0]
    return "in a loop" if _ends_in_a_repeat(moves) else "wandering"


def _ends_in_a_repeat(moves: Sequence[Hashable]) -> bool:
    length = min(max(_SHORTEST_ENDING, len(moves) // 4), 2 * len(moves) // 3)
    numbers: dict[Hashable, int] = {}
    words = [f"<{numbers.setdefault(move, len(numbers))}>" for move in moves]
    return length >= 4 and "".join(words[-length:]) in "".join(words[:-1])
