"""`gridnav.ladder`: the size of maze at which each agent fails."""

import functools
import statistics
from collections.abc import Callable, Sequence
from typing import Unpack

from gridnav.errors import GridnavError, TooLargeError
from gridnav.evaluation.evaluate import seat
from gridnav.evaluation.experiment_config import Comparison, Entrant
from gridnav.evaluation.half_size import SIZES, has_failed
from gridnav.evaluation.run import Run
from gridnav.evaluation.store import HEADER, discard_if_empty
from gridnav.evaluation.task import Task
from gridnav.experiments.config_loading import check_fit, line_up, read_comparison
from gridnav.experiments.keywords import Agents, LadderKeywords, split_keywords
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session

_DEFAULTS = {"generator": "wilson", "episodes": 20}


def ladder(agents: Agents = None, **keywords: Unpack[LadderKeywords]) -> Results:
    """Find the size of maze at which each agent fails, as the command `gridnav ladder` does.

    Each agent plays mazes of 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96 and 128 cells a side. It stops
    after two sizes in a row with a mean below 0.5, or at a size that it cannot play.

    Args:
        agents: As for `gridnav.compare`.
        **keywords: `generator` (by default `wilson`), `episodes` for each size (20), `max_size`
            (128) and `metric` (`optimal`, or `reached_goal` in the local view). The others are as
            for `gridnav.compare`.

    Returns:
        Results whose table has a row for each agent. `rungs` holds the result at each size, and
            `half_size` is the size at which the metric falls below 0.5.

    Raises:
        GridnavError: If an option is wrong, or an agent cannot play even the smallest size.

    Examples:
        >>> row = gridnav.ladder("astar", episodes=5, max_size=6, quiet=True).rows()[0]
        >>> [(rung["size"], rung["optimal"]) for rung in row["rungs"]]
        [(3, 1.0), (4, 1.0), (6, 1.0)]
    """
    config, settings, options = split_keywords("ladder", agents, keywords, LadderKeywords)
    entrants, comparison = line_up(read_comparison(config, settings, defaults=_DEFAULTS))
    if comparison.task != "maze" or comparison.mazes:
        raise GridnavError("the ladder is made of generated mazes; leave out task and mazes")
    metric = comparison.metric or ("reached_goal" if comparison.view == "local" else "optimal")
    sizes = [size for size in SIZES if size <= comparison.max_size]
    ladders = [
        functools.cache(functools.partial(_rung, comparison, generator))
        for generator in dict.fromkeys(comparison.generator)
    ]
    notes = []
    with Session(comparison, entrants, **options) as session:
        lowest = [rung(sizes[0]) for rung in ladders]
        for entrant in entrants:
            check_fit(entrant, lowest, session.budget)
        session.open(lowest)
        for entrant in entrants:
            with session.turn_of(entrant):
                notes += [_climb(session, entrant, rung, sizes, metric) for rung in ladders]
        return session.results("ladder", [note for note in notes if note])


def _rung(comparison: Comparison, generator: str, size: int) -> Task:
    update = {"tiers": (size,), "generator": (generator,), "repeats": 1}
    return comparison.model_copy(update=update).tasks()[0]


def _climb(
    session: Session,
    entrant: Entrant,
    rung: Callable[[int], Task],
    sizes: Sequence[int],
    metric: str,
) -> str:
    """Play one agent up one ladder. If it meets a size that it can't play, say why."""
    rates: list[float] = []
    for number, size in enumerate(sizes):
        task = rung(size)
        try:
            seat(entrant.policies, task)
        except GridnavError as error:
            return f"{entrant.name} can't play size {size}: {error}"
        folder = session.folder(entrant, task)
        # A dry run knows that a rung will be played only if the stored rungs below it say so.
        certain = len(rates) == number or not has_failed([*rates, *[0] * (number - len(rates))])
        try:
            runs = session.play(
                entrant, [task], what=f" at size {size}", labels={"ladder": metric}, certain=certain
            )
        except TooLargeError as error:
            if not number:
                raise
            if folder:
                discard_if_empty(folder)
            return f"{entrant.name} can't play size {size}: {error}"
        if session.dry_run and folder and (folder / HEADER).exists():
            runs = [Run.load(folder)]
        count = task.first_episodes(entrant.episodes)
        found = [
            metrics[metric]
            for run in runs
            for record, metrics in zip(run.finished, run.metrics, strict=True)
            if record.index < count
        ]
        if len(found) == count and len(rates) == number:
            rates.append(statistics.fmean(found))
        elif not session.dry_run:
            break
        if has_failed(rates):
            break
    return ""
