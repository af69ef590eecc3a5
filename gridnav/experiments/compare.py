"""`gridnav.compare`: agents on the same mazes."""

from collections.abc import Sequence
from typing import Unpack

from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.experiment_config import Entrant
from gridnav.evaluation.task import Task
from gridnav.experiments.config_loading import check_fit, given, line_up, read_comparison
from gridnav.experiments.keywords import Agents, CompareKeywords, split_keywords
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session

# The default comparison plays twins too, unless one of these asks for another comparison.
_ANOTHER_QUESTION = {"agents", "tiers", "mazes", "view", "generator", "num_agents", "task"}


def compare(agents: Agents = None, **keywords: Unpack[CompareKeywords]) -> Results:
    """Play agents on the same unseen mazes. This is all that `gridnav compare` does.

    Args:
        agents: Specs such as `"astar"`, `Policy` objects, or dicts like a config's tables. With
            none, it plays the config's agents, or else the default comparison.
        keywords: The keys of a config, such as `tiers`, `episodes`, `seed` and `max_cost`. Also
            `config`, a TOML file or a preset; `out`, a folder in which the runs and the report are
            stored, and from which they resume; `dry_run`, to call no model and estimate the cost;
            `quiet`, to show no progress; and `ray_address`.

    Returns:
        The results. They are not `complete` if a cap or an outage left episodes unfinished.

    Raises:
        GridnavError: If a setting is wrong, an agent can't play, or `out` holds other settings.

    Example:
        results = gridnav.compare(["astar", "dfs"], tiers=["hard"], episodes=100)
        results.table()
    """
    config, settings, options = split_keywords("compare", agents, keywords, CompareKeywords)
    if not config and _ANOTHER_QUESTION & given(settings).keys():
        settings = {"probe": False} | given(settings)
    entrants, comparison = line_up(read_comparison(config or "compare", settings, defaults={}))
    if not comparison.probe and (comparison.depths or comparison.pairs):
        raise GridnavError("depths and pairs are for twins; add probe = true, or use gridnav probe")
    tasks = comparison.tasks()
    twins = comparison.twins_beside_tiers() if comparison.probe else []
    named = bool(config or given(settings).get("agents"))
    entrants, absences = _admit(entrants, [*tasks, *twins], comparison.budget(), named=named)
    with Session(comparison, entrants, **options) as session:
        session.open([*tasks, *twins])
        for entrant in entrants:
            with session.turn_of(entrant):
                session.play(entrant, [*tasks, *twins])
        return session.results("compare", absences)


def _admit(
    entrants: Sequence[Entrant], tasks: Sequence[Task], budget: Budget, *, named: bool
) -> tuple[list[Entrant], list[str]]:
    """Refuse an agent that can't play, or, if it was only a default, leave it out and say why."""
    admitted, absences = [], []
    for entrant in entrants:
        try:
            check_fit(entrant, tasks, budget)
            admitted.append(entrant)
        except GridnavError as error:
            if named:
                raise
            absences.append(f"Left out, since {error}.")
    if not admitted:
        raise GridnavError(f"no default agent can play this; name one with --agent. {absences[0]}")
    return admitted, absences
