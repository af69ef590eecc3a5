"""The configs of runs that train maze-lm. docs/maze-lm.md describes their keys."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

import gridnav
from llm_adapter.checkpoints import Description, find_start
from llm_adapter.finetune.rewards import AdvantageName, Curriculum, RewardName, one_of_or_own
from llm_adapter.maze_lm.traces import has_one_route_of_cells
from llm_adapter.maze_lm.walks import SKILLS, Skill
from llm_adapter.trained import CONTEXT, check_readable

SIDES = range(3, 7)  # the widths and heights, in cells, that the vocabulary has tokens for
AGENT_OPTIONS = {
    "strategy": "plan",
    "history": 0,
    "max_calls": 1,  # so that a sample is one reply, and a bad reply gets no second try
    "batch_size": 100,
}
_LONGEST_PROMPT = 16  # tokens
_PLAIN_TRACES = ("search", "none", "other-maze", "random")  # these need no tokens for walks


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
    placement: str | None = None
    goal_distance: Any = None
    extra_passage_frac: float = 0.15

    @model_validator(mode="before")
    @classmethod
    def _spell_out_the_placement(cls, given: Any) -> Any:
        """As stored runs have it, which must equal their configs when they are resumed."""
        is_unplaced = isinstance(given, dict) and given.get("goal_distance") is None
        return {"placement": "farthest"} | given if is_unplaced else given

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
        options = self.model_dump(exclude={"count"}, exclude_none=True)
        return gridnav.suite(count or self.count, seed=seed, split="train", **options)


class _Stage(gridnav.Options):
    """What both ways of training maze-lm have."""

    steps: int = Field(ge=1)
    cpu_minutes: float | None = Field(default=None, gt=0)
    decay: float = Field(default=0.4, gt=0, le=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    mazes: tuple[Mazes, ...] = Field(min_length=1)
    curriculum: Curriculum | None = None
    validation: gridnav.ValidationConfig = gridnav.ValidationConfig()
    threads: int | None = Field(default=None, ge=1, le=1024)

    @model_validator(mode="after")
    def _check_curriculum(self) -> Self:
        if self.curriculum:
            self.curriculum.check([one.goal_distance for one in self.mazes if one.goal_distance])
        return self

    def mazes_at(self, step: int) -> list[Mazes]:
        """The kinds of maze in the batch of a step, which is counted from 1."""
        return [
            kind.model_copy(
                update={
                    "goal_distance": self.curriculum.goal_distance(kind.goal_distance, step - 1)
                }
            )
            if self.curriculum and kind.goal_distance
            else kind
            for kind in self.mazes
        ]

    def validation_tasks(self) -> list[gridnav.Task]:
        """One task on `val` for each tier, or one of the given mazes, and any twins."""

        def tasks(options: dict[str, Any]) -> list[gridnav.MazeTask]:
            episodes, tiers = self.validation.episodes, options.pop("maze_sizes", None)
            if options["mazes"]:
                return [gridnav.MazeTask(episodes=episodes, **options)]
            tiers = tiers or ("easy", "medium", "hard")
            return [gridnav.MazeTask(tier, episodes=episodes, **options) for tier in tiers]

        found = self.validation.divide({}, tasks).val_tasks
        for task in found:
            try:
                check_readable(task.setting)
            except gridnav.GridnavError as error:
                raise gridnav.GridnavError(f"validation: {error}") from None
        return found


class ScratchConfig(_Stage):
    """Supervised training of a new model."""

    method: Literal["scratch"]
    trace: Annotated[str, one_of_or_own([*_PLAIN_TRACES, "walk"])] = "search"
    skills: tuple[Skill, ...] = SKILLS
    short_steps: int = Field(default=0, ge=0)
    # A breadth-first search of a 6x6 maze and its route have 109 tokens at most.
    max_tokens: int = Field(default=128, ge=4, le=CONTEXT - _LONGEST_PROMPT)
    learning_rate: float = Field(default=0.004, gt=0)
    adamw_factor: float = Field(default=2, gt=0)
    network: Network = Network()

    @model_validator(mode="after")
    def _check_skills(self) -> Self:
        if (self.skills != SKILLS or self.short_steps) and self.trace != "walk":
            raise ValueError('skills and short_steps are for trace = "walk" only')
        if "walk" not in self.skills and set(self.skills) - {"goal"}:
            raise ValueError("skills: seen, start and notes need walk")
        return self

    @property
    def with_walks(self) -> bool:
        """Whether the vocabulary has the tokens of walks."""
        return self.trace not in _PLAIN_TRACES


class RlConfig(_Stage):
    """RL on the outcomes of a model that was trained from scratch."""

    method: Literal["rl"]
    model: str = Field(min_length=1)
    learning_rate: float = Field(default=0.0009, gt=0)
    adamw_factor: float = Field(default=10, gt=0)
    samples: int = Field(default=8, ge=2, le=256)
    trained_samples: int = Field(default=128, ge=1)
    reward: RewardName = "strict"
    token_price: float = Field(default=0, ge=0, lt=0.5)
    early_token_price: float = Field(default=0, ge=0, le=0.5)
    advantage: AdvantageName = "maxrl"
    kl: float = Field(default=0, ge=0)

    def start(self) -> Path:
        """The checkpoint of `model`."""
        found = find_start(self.model)
        if not found or Description.read(found).config.get("method") not in ("scratch", "rl"):
            raise gridnav.GridnavError(
                f"model: {self.model} is no run of the method scratch or rl, nor a shipped one "
                'such as maze-lm-base; train any other model with method = "grpo"'
            )
        return found
