"""What one validation measures."""

import collections
import statistics
from collections.abc import Callable, Mapping, Sequence

import gridnav

_SCORES = ("reached_goal", "path_efficiency", "score")


def validation_scores(
    policy: gridnav.Policy,
    tasks: Sequence[gridnav.Task],
    measure: Callable[[gridnav.Trajectory], Mapping[str, float]] | None,
) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """The mean scores of each tier, and `both_right` of each task of twins."""
    val, twins = {}, {}
    for task in tasks:
        run = gridnav.evaluate(policy, task)
        row = run.summary()
        if isinstance(task, gridnav.TwinsTask):
            right = [scores["score"] for scores in run.metrics]
            twins[task.tier] = statistics.fmean(map(min, right[::2], right[1::2]))
            continue
        found = collections.defaultdict(list)
        episodes = (gridnav.Trajectory("", row["tier"], 0, run, record) for record in run.records)
        for figures in map(measure, episodes) if measure else ():
            for name, value in figures.items():
                found[name].append(value)
        means = {name: statistics.fmean(values) for name, values in found.items()}
        val[row["tier"]] = means | {name: row[name] for name in _SCORES}
    if not val:
        raise gridnav.GridnavError(
            "validation needs a task that is not twins, to choose the best by"
        )
    return val, twins
