"""Inspect's tasks. gridnav's own runner plays and scores each sample, with Inspect's model."""

import functools
import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack

import anyio
import anyio.lowlevel
import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

import gridnav
import llm_adapter
from gridnav_inspect.backend import SampleBackend
from llm_adapter.backends.usage_watch import UsageWatch

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PLAYED = "gridnav:episodes"  # the key under which a sample's store holds its episodes' metrics


class _Shared(llm_adapter.StrategyKeywords, total=False):
    seed: int
    split: Literal["train", "val", "test", "all"]
    generator: str
    moves: Literal["tile", "cell"]


class MazeKeywords(_Shared, total=False):
    """What `maze` takes. `tier` gives the sizes, and no reward changes what the runner plays."""

    mazes: str | Path | gridnav.Maze | Sequence[str | Path | gridnav.Maze]
    placement: Literal["farthest", "corners", "corners-reversed", "random"]
    extra_passage_frac: float
    goal_distance: int | str | Sequence[int]
    max_turns: int
    view: Literal["full", "local"]
    view_radius: int
    num_agents: int
    collisions: Literal["block", "none"]


class TwinsKeywords(_Shared, total=False):
    """What `twins` takes."""

    kind: Literal["wall", "goal"]
    forks: int


def _sorted(options: Mapping[str, Any], keywords: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the suite, and the rest, which the strategy checks."""
    keys = keywords.__optional_keys__ - llm_adapter.StrategyKeywords.__optional_keys__
    rest = dict(options)
    return {key: rest.pop(key) for key in keys & rest.keys()}, rest


def _named_gridnav(function: _Function) -> _Function:
    """Inspect prefixes a name with its function's package, and users know this one as gridnav."""
    function.__module__ = "gridnav"
    return function


@task
@_named_gridnav
def maze(
    tier: str | int | None = None, episodes: int | None = None, **options: Unpack[MazeKeywords]
) -> Task:
    """Make the Inspect task `gridnav/maze`, in which each maze of `gridnav compare` is a sample.

    Args:
        tier: `easy`, `medium`, `hard` (the default), or a size.
        episodes: How many mazes. The default is 200.
        **options: The options of `gridnav.MazeTask`, such as `view`, and those of a strategy, such
            as `strategy`, `history` and `image`.

    Returns:
        The task, for `inspect_ai.eval`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        ```sh
        inspect eval gridnav/maze --model ollama/llama3.1 -T tier=easy -T strategy=react1
        ```
    """
    given, prompting = _sorted(options, MazeKeywords)
    suite = gridnav.MazeTask(tier, episodes=episodes, **given)
    samples = [Sample(input=str(one)) for one in suite.mazes]
    return _task(suite, samples, prompting, maze_scores())


@task
@_named_gridnav
def twins(
    tier: str | int = "hard", depth: int = 7, pairs: int = 50, **options: Unpack[TwinsKeywords]
) -> Task:
    """Make the Inspect task `gridnav/twins`, in which each pair of `gridnav probe` is a sample.

    Args:
        tier: `easy`, `medium`, `hard`, or a size.
        depth: How many tiles away the moved wall or goal is. Goal twins need an even depth.
        pairs: How many pairs.
        **options: `kind`, `forks`, `seed`, `split`, `generator` and `moves`, as in
            `gridnav.TwinsTask`, and the options of a strategy.

    Returns:
        The task, for `inspect_ai.eval`.

    Raises:
        GridnavError: If an option is unknown or wrong, or the size is too small for the depth.

    Examples:
        ```sh
        inspect eval gridnav/twins --model ollama/llama3.1 -T depth=3 -T image=true
        ```
    """
    given, prompting = _sorted(options, TwinsKeywords)
    suite = gridnav.TwinsTask(tier, depth=depth, pairs=pairs, **given)
    samples = [Sample(input="\n\n".join(map(str, pair.mazes))) for pair in suite.pairs]
    return _task(suite, samples, prompting, twins_scores())


def _task(suite: gridnav.Task, samples: list[Sample], options: dict[str, Any], by: Scorer) -> Task:
    """A sample's `input` is its picture, for the viewer. No model is sent that."""
    llm_adapter.from_function(str, **options).check(suite.setting)  # a mistake is told once, now
    if suite.notice:
        logging.getLogger(__name__).warning(suite.notice)
    size = len(suite) // len(samples)
    for number, sample in enumerate(samples):
        sample.id, sample.metadata = number + 1, {"first_episode": number * size}
    dataset = MemoryDataset(samples, name=suite.tier)
    return Task(dataset, solver=play(suite, size, options), scorer=by, metadata=suite.describe())


class _Part(gridnav.Task):
    """The episodes of a suite that make one sample."""

    def __init__(self, suite: gridnav.Task, indices: range) -> None:
        self.tier, self.seed, self.setting = suite.tier, suite.seed, suite.setting
        self._suite, self._indices = suite, indices

    def __len__(self) -> int:
        return len(self._indices)

    def describe(self) -> dict[str, Any]:
        return self._suite.describe()

    def seed_number(self, index: int) -> int:
        return self._suite.seed_number(self._indices[index])

    def start(self, index: int, policies: Sequence[gridnav.Policy]) -> gridnav.Episode:
        return self._suite.start(self._indices[index], policies)


@solver
@_named_gridnav
def play(suite: gridnav.Task, size: int, options: dict[str, Any]) -> Solver:
    """Play a sample's `size` episodes, in a thread of their own."""
    watches: dict[str, UsageWatch] = {}  # by model, since one task can be run on several

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model, first = str(state.model), state.metadata["first_episode"]
        backend = SampleBackend(state, watches.setdefault(model, UsageWatch(model)))
        state.messages = []
        policy = llm_adapter.from_backend(backend, **options)
        playing = functools.partial(
            gridnav.evaluate, policy, _Part(suite, range(first, first + size))
        )
        # With a limiter of its own, only Inspect's settings cap the samples in play.
        run = await anyio.to_thread.run_sync(playing, limiter=anyio.CapacityLimiter(1))
        if backend.raised:
            await anyio.lowlevel.checkpoint()  # a time limit or Ctrl-C goes on as a cancellation
            raise backend.raised
        if not run.complete:
            raise gridnav.ServiceError(next(one.error for one in run.records if one.error))
        state.store.set(_PLAYED, [_scores(metrics) for metrics in run.metrics])
        return state

    return solve


def _scores(metrics: dict[str, float]) -> dict[str, float]:
    """Without the tokens and the cost, which Inspect counts."""
    return {
        name: value for name, value in metrics.items() if "tokens" not in name and name != "cost"
    }


def _score(state: TaskState, **of_episodes: Callable[[list[dict[str, float]]], float]) -> Score:
    """A sample that one of Inspect's limits stopped has failed, and is counted apart too."""
    episodes = state.store.get(_PLAYED)
    values = {name: float(of(episodes)) if episodes else 0.0 for name, of in of_episodes.items()}
    return Score(value=values | {"stopped": float(not episodes)}, metadata={"episodes": episodes})


def _mean_of(name: str) -> Callable[[list[dict[str, float]]], float]:
    return lambda episodes: statistics.fmean(episode[name] for episode in episodes)


@scorer(metrics={"*": [mean(), stderr()]})
@_named_gridnav
def maze_scores() -> Scorer:
    """gridnav's scores of a maze."""

    async def score(state: TaskState, target: Target) -> Score:
        names = ("score", "reached_goal", "path_efficiency", "optimal")
        return _score(state, **{name: _mean_of(name) for name in names})

    return score


@scorer(metrics={"*": [mean(), stderr()]})
@_named_gridnav
def twins_scores() -> Scorer:
    """Whether both first moves of a pair were right, and the share that were."""

    async def score(state: TaskState, target: Target) -> Score:
        right = _mean_of("score")
        return _score(state, both_right=lambda pair: right(pair) == 1, score=right)

    return score
