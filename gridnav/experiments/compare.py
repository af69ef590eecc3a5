"""`gridnav.compare`: agents on the same mazes."""

from collections.abc import Sequence
from typing import Unpack

from gridnav.errors import GridnavError
from gridnav.evaluation.task import Task
from gridnav.evaluation.twins_task import DEFAULT_PAIRS
from gridnav.experiments.agents import Agent, line_up
from gridnav.experiments.options import (
    Agents,
    CompareKeywords,
    Settings,
    TwinsKeywords,
    read_options,
    split_keywords,
    unused_note,
)
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session, budget_of
from gridnav.experiments.tasks import Climb, compared_tasks, twins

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
    | `placement`, `extra_passage_frac`, `goal_distance` | The mazes, as in `SuiteKeywords` |
    | `probe` | Whether twins are played too |
    | `kind`, `depths`, `pairs`, `forks`, `climb`, `max_depth` | Which, as in `gridnav.probe` |
    | `brief` | Print only one table, with success and the half depths |
    | `task`, `task_options` | Another task, such as `twc` or `py:module:Class`, and its arguments |
    | `out` | A folder for the runs and the report. The same call then resumes |
    | `max_cost`, `max_tokens_total` | Caps on what this call may spend |
    | `allow_edits` | Resume although your code has changed, and say so in the results |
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
    call, flags = split_keywords("compare", CompareKeywords, {"agents": agents, **keywords})
    if not (config := call.get("config")) and _ANOTHER_QUESTION & flags.keys():
        flags = {"probe": False} | flags
    settings, unused = read_options(CompareKeywords, config or "compare", flags)
    players, notes = line_up(settings), unused_note("compare", unused)
    tasks, (pairs, climbs) = compared_tasks(settings), _twins_beside(settings, flags)
    if not config and "agents" not in flags:
        players = _those_who_can(players, [*tasks, *pairs], settings, notes)
    return Session("compare", settings, notes, **call).play(players, [*tasks, *pairs], climbs)


def _twins_beside(settings: Settings, flags: Settings) -> tuple[list[Task], list[Climb]]:
    """The twins that `probe = true` adds to a comparison: by default the standard ones, on hard."""
    if settings.get("probe"):
        pairs = min(DEFAULT_PAIRS, settings.get("episodes", DEFAULT_PAIRS))
        standard = {"tiers": (), "mazes": (), "generator": (), "repeats": 1}
        return twins({"pairs": pairs} | settings | standard)
    for key in TwinsKeywords.__annotations__.keys() & (flags if "probe" in flags else settings):
        raise GridnavError(f"{key} is for twins; add probe = true, or use gridnav probe")
    return [], []


def _those_who_can(
    agents: Sequence[Agent], tasks: Sequence[Task], settings: Settings, notes: list[str]
) -> list[Agent]:
    """The default agents that can play the tasks. `notes` gets why any other is left out."""
    admitted = []
    for agent in agents:
        try:
            agent.check_fit(tasks, budget_of(settings))
            admitted.append(agent)
        except GridnavError as error:
            notes.append(f"Left out, since {error}.")
    if not admitted:
        raise GridnavError(f"no default agent can play this; name one with --agent. {notes[0]}")
    return admitted
