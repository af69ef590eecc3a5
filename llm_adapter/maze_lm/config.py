"""The config of a run that trains maze-lm from scratch. docs/maze-lm.md describes its keys."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

import gridnav
from llm_adapter.finetune.config import Validation
from llm_adapter.maze_lm.traces import has_one_route_of_cells

SIDES = range(3, 7)  # the widths and heights, in cells, that the vocabulary has tokens for
CONTEXT = 512  # tokens
AGENT_OPTIONS = {
    "strategy": "plan",
    "history": 0,
    "max_calls": 1,  # so that a sample is one reply, and a bad reply gets no second try
    "max_tokens": 128,  # a right reply in a 6x6 maze has 109 at most
    "batch_size": 100,
}

Trace = Literal["search", "none", "other-maze", "random"]


class Network(gridnav.Options):
    """The shape of the transformer."""

    layers: int = Field(default=4, ge=1, le=64)
    width: int = Field(default=64, ge=2, le=4096)
    heads: int = Field(default=4, ge=1)
    mlp: int = Field(default=192, ge=1, le=16384)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(f"width must be a multiple of twice the heads, {2 * self.heads}")
        return self


class Mazes(gridnav.Options):
    """One kind of training maze, and how many of that kind a batch holds."""

    count: int = Field(ge=1, le=4096)
    maze_sizes: Any = "hard"
    generator: Any = "backtracker"
    placement: str = "farthest"
    extra_passage_frac: float = 0.15

    @model_validator(mode="after")
    def _check(self) -> Self:
        for maze in self.draw(seed=0, count=max(self.count, 20)):
            if not has_one_route_of_cells(maze):
                raise ValueError("maze-lm searches cells; use backtracker, wilson or prim")
            if any(side not in SIDES for side in maze.shape("cell")):
                raise ValueError(f"maze-lm has tokens for {SIDES[0]} to {SIDES[-1]} cells a side")
        return self

    def draw(self, *, seed: int, count: int = 0) -> list[gridnav.Maze]:
        """Mazes of the `train` split."""
        options = self.model_dump(exclude={"count"})
        return gridnav.suite(count or self.count, seed=seed, split="train", **options)


class ScratchConfig(gridnav.Options):
    """Supervised training of a new model."""

    method: Literal["scratch"]
    steps: int = Field(ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    trace: Trace = "search"
    learning_rate: float = Field(default=0.004, gt=0)
    network: Network = Network()
    mazes: tuple[Mazes, ...] = Field(min_length=1)
    validation: Validation = Validation()
    threads: int | None = Field(default=None, ge=1, le=1024)

    def validation_tasks(self) -> list[gridnav.MazeTask]:
        """One task on `val` for each tier."""
        return [
            gridnav.MazeTask(tier, episodes=self.validation.episodes, split="val")
            for tier in self.validation.tiers or ("easy", "medium", "hard")
        ]
