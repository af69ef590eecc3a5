"""All that the metrics, the statistics and the report ask about a task."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from gridnav.errors import GridnavError
from gridnav.maze.maze import Maze
from gridnav.storage.metric import Metric
from gridnav.storage.readers.failures import text_events, text_failure
from gridnav.storage.readers.maze_replay import Walk
from gridnav.storage.records import Record, SeatRecord

Metrics = dict[str, float]
# What the rows of results say of an agent and its episodes.
COLUMNS = frozenset(
    {"agent", "run", "runs", "seat", "seats", "tier", "column", "generator", "layout", "layouts"}
    | {"episode", "episodes", "repeat", "repeats", "complete", "error", "errors", "failure"}
    | {"caveats", "earlier", "score_low", "score_high"}
)
Shorten = Callable[[object], str]


class History(NamedTuple):
    """What came of a seat's decisions, its failure label, and its walk if it was on a grid."""

    events: list[str]
    failure: str | None
    walk: Walk | None = None


class Reader:
    """Reads the stored episodes of any task, from the `scores` and `observations` in each outcome.

    `task` is the stored description, and `reported` holds the metrics that the task declared.
    A subclass reads a task of gridnav's own, whose episodes store other facts.
    """

    standard_metrics: tuple[Metric, ...] = (Metric("score"),)
    legend = ""
    """What the standard metrics mean, for the report."""
    experiment: Literal["compare", "probe"] = "compare"
    """The kind of experiment that a run belongs to, if no plan says."""
    episode_noun = "games"
    on_grid = False
    """Whether each history has a walk, and each episode a size."""

    def __init__(
        self, task: Mapping[str, Any], reported: Sequence[Metric] = (), *, source: str = ""
    ) -> None:
        self.task, self.source = task, source
        self.reported = [replace(one, name=_free(one.name)) for one in reported]
        self.metrics = {one.name: one for one in (*self.standard_metrics, *self.reported)}

    def score_names(self) -> Sequence[str]:
        """The columns of a row that has no finished episode."""
        return ["turns", *self.metrics]

    def scores(self, record: Record, seat: int) -> Metrics:
        """A seat's scores and its number of turns."""
        played = record.seats[seat]
        turns = len(played.kinds) - played.kinds.count("give_up")
        scores = played.outcome["scores"]
        return {"turns": turns, **{_free(name): scores[name] for name in scores}}

    def check(self, record: Record) -> None:
        """Raise unless a finished episode has each declared metric, within its bounds."""
        for seat in range(len(record.seats) if self.reported else 0):
            scores = self.scores(record, seat)
            for metric in self.reported:
                if fault := _fault(metric, scores.get(metric.name)):
                    raise GridnavError(
                        f"the task {self.task['game']} reports the metric {metric.name}, but "
                        f"episode {record.index} {fault}"
                    )

    def counted(
        self, records: list[Record], metrics: list[Metrics]
    ) -> tuple[list[Record], list[Metrics]]:
        """The finished episodes that enter the statistics, with their metrics."""
        return records, metrics

    @property
    def has_layouts(self) -> bool:
        """Whether a unit is a wall layout."""
        return False

    def unit(self, record: Record) -> Hashable:
        """A label that episodes share if they are not independent samples."""
        return record.index

    def histories(self, records: Sequence[Record], seats: slice) -> Iterator[list[History]]:
        """The history of these seats, for each episode in turn."""
        for record in records:
            yield [History(text_events(one), text_failure(one)) for one in record.seats[seats]]

    def maze(self, record: Record) -> Maze | None:
        """The episode's maze, if it has one."""
        return None

    def replay_scene(self, record: Record, shorten: Shorten) -> dict[str, Any]:
        """What the report's viewer shows of an episode, whoever played it."""
        aim = record.seats[0].outcome.get("task")
        return {"task": shorten(aim)} if aim else {}

    def replay_seats(self, record: Record, shorten: Shorten) -> list[dict[str, Any]]:
        """What the report's viewer shows of each seat, turn by turn."""
        return [
            {
                "observations": [shorten(text) for text in _answers(seat)],
                "events": text_events(seat),
                "label": text_failure(seat),
            }
            for seat in record.seats
        ]


def _free(name: str) -> str:
    """The column of a task's own score, which never takes the place of one of gridnav's."""
    return f"task_{name}" if name in COLUMNS else name


def _answers(seat: SeatRecord) -> Iterator[str]:
    """The observations. One that a lost turn left as it was is no new answer, and is empty."""
    seen = seat.outcome.get("observations", [])
    yield from seen[:1]
    for choice, before, after in zip(seat.choices, seen, seen[1:], strict=False):
        yield "" if choice is None and after == before else after


def _fault(metric: Metric, value: float | None) -> str:
    if value is None:
        return 'has no value for it; add one to the "scores" that outcome() returns'
    if metric.binary and value not in (0, 1):
        return f"has the value {value!r}; a binary metric is 0 or 1"
    if metric.bounds and not metric.bounds[0] <= value <= metric.bounds[1]:
        return f"has the value {value!r}, outside the bounds {metric.bounds}"
    return ""
