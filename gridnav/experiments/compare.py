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
    """Play several agents on the same unseen mazes, as the command `gridnav compare` does.

    The keywords replace what the config sets. All are optional:

    | Keyword | Meaning |
    |---|---|
    | `config` | A TOML file, or the name of a preset |
    | `tiers` | The sizes of maze, each a column. The default is `easy`, `medium` and `hard` |
    | `mazes` | Files of mazes, each a column |
    | `generator` | The kinds of maze, each a column |
    | `episodes` | Episodes for each column. The default is 200, or a whole file |
    | `repeats` | How many times each episode is played, for pass@k |
    | `seed`, `split` | Which mazes are played. The defaults are 42 and `test` |
    | `view`, `view_radius`, `moves`, `max_turns` | The rules, as in `EnvKeywords` |
    | `num_agents`, `collisions` | The team, as in `EnvKeywords` |
    | `placement`, `extra_passage_frac` | The mazes, as in `SuiteKeywords` |
    | `probe`, `depths`, `pairs` | Whether twins are played too, and which, as in `gridnav.probe` |
    | `task`, `task_options` | Another task, such as `twc` or `py:module:Class`, and its arguments |
    | `out` | A folder for the runs and the report. The same call then resumes |
    | `max_cost`, `max_tokens_total` | Caps on what this call may spend |
    | `dry_run` | Call no model, and estimate the cost |
    | `concurrency` | How many episodes are played at once |
    | `ray_address` | A Ray cluster to play on |
    | `quiet` | Show no progress |
    | `command` | The command that reproduces the runs, for the report |

    Args:
        agents: Specs such as `"astar"`, `Policy` objects, or dicts like a config's tables. Without
            them, the config's agents play, or else those of the default comparison.
        **keywords: The options in the table above.

    Returns:
        The results. They are not `complete` if a cap or an outage left episodes unfinished.

    Raises:
        GridnavError: If an option is wrong, an agent cannot play, or `out` holds other settings.

    Examples:
        >>> results = gridnav.compare(["astar", "dfs"], tiers="hard", episodes=10, quiet=True)
        >>> results.table()["agent"].tolist()
        ['astar', 'dfs']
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
