"""The tasks and the climbs that an experiment's options name."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gridnav.config import unknown
from gridnav.errors import GridnavError, TooLargeError
from gridnav.evaluation.maze_task import MazeTask
from gridnav.evaluation.repeats import repeated
from gridnav.evaluation.task import Task
from gridnav.evaluation.twins_task import DEFAULT_PAIRS, TwinsTask
from gridnav.experiments.options import Settings
from gridnav.maze.keywords import TwinKind
from gridnav.maze.suites import TIERS, Recipe, parse_size, tier_name
from gridnav.maze.twins import default_depths, holds
from gridnav.plugins import load_plugin, plugin_names
from gridnav.storage.readers.twins import BOTH_RIGHT
from gridnav.user_code import import_object

SIZES = (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_MAX_DEPTH = 256
_FIRST_DEPTH = {"wall": 3, "goal": 8}
_OF_ANY_TASK = ("episodes", "seed", "max_turns")
_OF_MAZES = (
    *("view", "view_radius", "moves", "placement", "extra_passage_frac", "goal_distance"),
    *("split", "num_agents", "collisions"),
)


class Climb(NamedTuple):
    """Tasks that grow harder. `rung` gives the task at one of the `places`, with its repeats."""

    kind: Literal["probe", "ladder"]
    axis: str
    metric: str
    series: str
    places: Sequence[int]
    rung: Callable[[int], list[Task]]


def _only(settings: Settings, keys: Sequence[str]) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def _with_repeats(tasks: Sequence[Task], settings: Settings) -> list[Task]:
    return [one for task in tasks for one in repeated(task, settings.get("repeats", 1))]


def _tiers(settings: Settings) -> list[str]:
    named = [part for tier in settings.get("tiers", ()) for part in str(tier).split(",")]
    return list(dict.fromkeys(tier_name(parse_size(tier)) for tier in named))


def _generators(settings: Settings, default: str = "backtracker") -> list[str]:
    names = (name for given in settings.get("generator") or [default] for name in given.split(","))
    return list(dict.fromkeys(Recipe.parse({"generator": name}).generator for name in names))


def maze_tasks(settings: Settings) -> list[MazeTask]:
    """One task for each tier, generator and file."""
    if settings.get("task_options"):
        raise GridnavError("task_options is for other tasks; a maze's options go at the top")
    options = _only(settings, (*_OF_ANY_TASK, *_OF_MAZES))
    files = list(dict.fromkeys(settings.get("mazes", ())))
    tiers = _tiers(settings) or ([] if files else list(TIERS))
    if settings.get("generator") and not tiers:
        raise GridnavError("generator is for generated mazes; add a tier, or leave it out")
    tasks = [
        MazeTask(tier, generator=generator, **options)
        for generator in _generators(settings)
        for tier in tiers
    ]
    names = [Path(file).name for file in files]
    return tasks + [
        MazeTask(name if names.count(name) == 1 else file, mazes=file, **options)
        for name, file in zip(names, files, strict=True)
    ]


def game_of(settings: Settings) -> str:
    """The `task` option: `maze`, a plugin's name, or `py:module:Class`."""
    name: str = settings.get("task", "maze").strip()
    return f"py:{name[3:]}" if name[:3].lower() == "py:" else name.lower()


def compared_tasks(settings: Settings) -> list[Task]:
    """The tasks of a comparison, each followed by its repeats."""
    if (name := game_of(settings)) == "maze":
        return _with_repeats(maze_tasks(settings), settings)
    if not name.startswith("py:") and name not in plugin_names("tasks"):
        raise GridnavError(
            unknown("task", name, ["maze", *plugin_names("tasks"), "py:module:Class"])
        )
    for key in _only(settings, (*_OF_MAZES, "tiers", "mazes", "generator")):
        raise GridnavError(f"{key} is for mazes, and the task is {name}")
    options = {"seed": 42, **settings.get("task_options", {}), **_only(settings, _OF_ANY_TASK)}
    task = (
        _own_task(name, options)
        if name.startswith("py:")
        else load_plugin("tasks", name)(**options)
    )
    return _with_repeats([task], settings)


def _own_task(name: str, options: Mapping[str, Any]) -> Task:
    """The task that the class or function `py:module:name` makes from the options."""
    factory = import_object(name.removeprefix("py:"))
    try:
        task = factory(**options)
    except Exception as error:
        raise GridnavError(f"{name} failed: {type(error).__name__}: {error}") from error
    if not isinstance(task, Task):
        raise GridnavError(f"{name} gave {task!r:.80}, not a gridnav.Task")
    return task


def ladders(settings: Settings) -> list[Climb]:
    """A climb through the sizes for each generator."""

    def rung(generator: str, size: int) -> list[Task]:
        return compared_tasks(settings | {"tiers": [size], "generator": [generator]})

    sizes = [size for size in SIZES if size <= settings.get("max_size", SIZES[-1])]
    metric = settings.get(
        "metric", "reached_goal" if settings.get("view") == "local" else "optimal"
    )
    series = _series(settings["episodes"], "episodes", settings)
    return [
        Climb(
            "ladder", "size", metric, series, sizes, functools.cache(functools.partial(rung, one))
        )
        for one in _generators(settings, "wilson")
    ]


def check_twins(settings: Settings) -> None:
    """Raise if the options ask for what twins can't be."""
    if settings.get("view") == "local":
        raise GridnavError("twins need the full view, since what differs must be in sight")
    if settings.get("num_agents", 1) > 1:
        raise GridnavError(f"twins are played by one agent, not by {settings['num_agents']}")
    if game_of(settings) != "maze" or settings.get("mazes"):
        raise GridnavError("twins are generated mazes; leave out task and mazes")


def twins(settings: Settings) -> tuple[list[Task], list[Climb]]:
    """A task for each kind, generator, tier and depth, or a climb for each kind and generator."""
    check_twins(settings)
    kinds: list[TwinKind] = list(dict.fromkeys(settings.get("kind") or ["wall"]))
    forms = [(kind, generator) for kind in kinds for generator in _generators(settings)]
    if settings.get("climb"):
        for key in ("tiers", "depths"):
            if settings.get(key):
                raise GridnavError(f"climb chooses the sizes and the depths; leave out {key}")
        return [], [_climb_of_twins(kind, generator, settings) for kind, generator in forms]
    if "max_depth" in settings:
        raise GridnavError("max_depth is for a climb; add --climb, or list the depths")
    options = _only(settings, ("pairs", "seed", "split", "moves", "forks"))
    tasks = [
        TwinsTask(tier, depth=depth, kind=kind, generator=generator, **options)
        for kind, generator in forms
        for tier in _tiers(settings) or ["hard"]
        # A size that holds none of the standard depths is told so, with a size that does.
        for depth in sorted(set(settings.get("depths", ())))
        or default_depths(tier, generator, kind=kind, forks=settings.get("forks", 0))
        or [_FIRST_DEPTH[kind]]
    ]
    return _with_repeats(tasks, settings), []


def _climb_of_twins(kind: TwinKind, generator: str, settings: Settings) -> Climb:
    forks = settings.get("forks", 0)

    @functools.cache
    def size_for(depth: int) -> int | None:
        return next(
            (
                one
                for one in SIZES
                if holds(one, depth, kind=kind, forks=forks, generator=generator)
            ),
            None,
        )

    def rung(depth: int) -> list[Task]:
        if (size := size_for(depth)) is None:
            raise TooLargeError(
                f"no size up to {SIZES[-1]} holds {generator}'s {kind} twins that deep"
            )
        one = {
            "climb": False,
            "kind": [kind],
            "generator": [generator],
            "tiers": [size],
            "depths": [depth],
        }
        return twins({key: settings[key] for key in settings if key != "max_depth"} | one)[0]

    depths = [_FIRST_DEPTH[kind]]
    while depths[-1] <= settings.get("max_depth", _MAX_DEPTH):
        depths.append(2 * depths[-1] + depths[0] % 2)  # the depth of a wall is odd
    # A short corridor can't have many forks.
    first = next((depth for depth in depths[:-1] if size_for(depth)), None)
    if first is None:
        raise GridnavError(f"no {kind} twins fit these options; raise max_depth, or lower forks")
    series = _series(settings.get("pairs", DEFAULT_PAIRS), "pairs", settings)
    return Climb(
        "probe",
        "depth",
        BOTH_RIGHT,
        series,
        depths[depths.index(first) : -1],
        functools.cache(rung),
    )


def _series(count: int, noun: str, settings: Settings) -> str:
    repeats: int = settings.get("repeats", 1)
    return f"{noun}={count}" + f", repeats={repeats}" * (repeats > 1)
