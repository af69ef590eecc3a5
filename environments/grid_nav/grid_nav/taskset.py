"""The mazes as verifiers' tasks, and the scores as its rewards."""

import logging
from typing import Any, Self, TypeAlias

import pydantic
import verifiers.v1 as vf

import gridnav
import llm_adapter

Trace: TypeAlias = vf.Trace[Any, Any, Any]


class GridNavConfig(vf.TasksetConfig):
    """The options of the taskset: which mazes are played, and how the model is asked."""

    num_examples: int = pydantic.Field(default=500, ge=1, le=1_000_000)
    """How many mazes in all, dealt round the sizes."""
    maze_sizes: str | int | list[str | int] = "3,4,6"
    """Cells a side, or tiers, such as 3,4,6 or easy,4x7."""
    generator: str | list[str] = "backtracker"
    """backtracker, wilson, prim, rooms, scatter or py:module:function; several are mixed."""
    extra_passage_frac: float = 0.15
    """The share of the walls between cells that are opened to make loops."""
    seed: int = 42
    """The seed of the mazes."""
    max_turns: int = 100
    """The turn limit."""
    split: str = "test"
    """test, val, train or all. Training must not draw on test or all."""
    placement: str = "farthest"
    """Where the start and the goal are: farthest, corners, corners-reversed or random."""
    view: str = "full"
    """full shows the picture, and local only which moves are open."""
    strategy: str = "basic"
    """How the model is asked: basic, react1, react2, plan, look-move or tools."""
    strategy_options: dict[str, Any] = pydantic.Field(default_factory=dict)
    """The strategy's options, such as history."""

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        """Have gridnav refuse a mistake now, and not once in every rollout."""
        llm_adapter.TextEnv(self.maze_task(episodes=1), **self.policy_options())
        return self

    def maze_task(self, *, episodes: int) -> gridnav.MazeTask:
        """The task that `gridnav compare` would play with these options."""
        shared = {"extra_passage_frac", "seed", "max_turns", "split", "placement", "view"}
        return gridnav.MazeTask(
            episodes=episodes, **self.model_dump(include={"maze_sizes", "generator", *shared})
        )

    def policy_options(self) -> dict[str, Any]:
        """The options of an LLM agent's spec."""
        return {"strategy": self.strategy, **self.strategy_options}


class GridNavData(vf.TaskData):
    """All that a worker needs to play one maze. `prompt` is its picture, which no model is sent."""

    start: tuple[int, int]
    goal: tuple[int, int]
    split: str
    env_options: dict[str, Any]
    policy_options: dict[str, Any]


class GridNavTask(vf.Task[GridNavData]):
    """The harness leaves gridnav's scores on the trace, and these give them their weights."""

    @vf.reward(weight=1.0)
    async def reached_goal(self, trace: Trace) -> float:
        return _score(trace, "reached_goal")

    @vf.reward(weight=0.5)
    async def path_efficiency(self, trace: Trace) -> float:
        return _score(trace, "path_efficiency")

    @vf.reward(weight=0.0)
    async def progress_metric(self, trace: Trace) -> float:
        return _score(trace, "progress_metric")

    @vf.reward(weight=0.0)
    async def invalid_move_rate(self, trace: Trace) -> float:
        return _score(trace, "invalid_move_rate")

    @vf.metric
    async def optimal(self, trace: Trace) -> float:
        return _score(trace, "optimal")

    @vf.metric
    async def counts(self, trace: Trace) -> dict[str, float]:
        names = ("optimal_steps", "turns", "unusable_replies", "cut_off_replies", "gave_up")
        return {name: _score(trace, name) for name in names}


def _score(trace: Trace, name: str) -> float:
    if "gridnav" not in trace.info:
        raise gridnav.GridnavError("no maze was played; leave env.agent.harness unset")
    return float(trace.info["gridnav"][name])


class GridNavTaskset(vf.Taskset[GridNavTask, GridNavConfig]):
    """The verifiers taskset `grid-nav`, with one task for each maze.

    Examples:
        ```sh
        vf-eval grid-nav --help
        ```
    """

    def load(self) -> list[GridNavTask]:
        """Generate the mazes that the config describes, and return a task for each."""
        config = self.config
        suite = config.maze_task(episodes=config.num_examples)
        if suite.notice:
            logging.getLogger(vf.__name__).warning(suite.notice)
        shared: dict[str, Any] = {
            "split": suite.options.split,
            "env_options": config.model_dump(include={"max_turns", "view"}),
            "policy_options": config.policy_options(),
        }
        rows = (
            GridNavData(prompt=str(maze), start=maze.starts[0], goal=maze.goals[0], **shared)
            for maze in suite.mazes
        )
        return [GridNavTask(row, config.task) for row in rows]
