"""The config of a fine-tuning run. docs/finetuning.md describes its keys."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

import gridnav
from llm_adapter.agents import LocalAgentOptions
from llm_adapter.checkpoints import find_start, with_trained_options
from llm_adapter.finetune.rewards import Curriculum, RewardName
from llm_adapter.strategies import STRATEGIES

# Arguments of TRL that gridnav sets, or that would take training off this machine or this path.
_NOT_FOR_TRL = (
    *("output_dir", "max_steps", "num_train_epochs", "seed", "use_cpu", "report_to", "push_to_hub"),
    *("save_strategy", "eval_strategy", "save_only_model", "use_vllm", "pad_to_multiple_of"),
    *("packing", "padding_free", "max_length", "dataset_kwargs", "max_completion_length"),
    *("top_k", "min_p", "repetition_penalty", "generation_kwargs", "chat_template_kwargs"),
    *("deepspeed", "fsdp"),
)
_NOT_FOR_AGENT = ("adapter", "device", "rank", "temperature", "top_p", "seed")


class Data(gridnav.Options):
    """The mazes to learn from, and the teacher's episodes in them."""

    episodes: int = Field(default=200, ge=1, le=1_000_000)
    teacher: str | None = None
    distinct: bool = False
    read_picture: bool = False


class Lora(gridnav.Options):
    """A new adapter's shape."""

    rank: int = Field(default=16, ge=1, le=1024)
    alpha: int = Field(default=32, ge=1)
    modules: tuple[str, ...] = ()


class TuningConfig(gridnav.Options):
    """One stage of fine-tuning."""

    method: Literal["sft", "grpo", "grpo-turn"]
    model: str = Field(min_length=1)
    steps: int = Field(ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    env: dict[str, Any] = Field(default_factory=dict)
    agent: dict[str, Any] = Field(default_factory=dict)
    data: Data = Data()
    weights: Literal["lora", "all"] = "lora"
    lora: Lora | None = None
    reward: RewardName = "score"
    token_price: float = Field(default=0, ge=0, lt=1)
    curriculum: Curriculum | None = None
    validation: gridnav.ValidationConfig = gridnav.ValidationConfig()
    trl: dict[str, Any] = Field(default_factory=dict)
    threads: int | None = Field(default=None, ge=1, le=1024)
    device: Literal["auto", "cpu"] = "auto"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.data.teacher is None) != (self.method == "grpo"):
            need = "takes no" if self.data.teacher else "needs a"
            raise ValueError(f"the method {self.method} {need} data.teacher")
        for key in ("distinct", "read_picture"):
            if getattr(self.data, key) and self.method != "sft":
                raise ValueError(f"data.{key} is for sft only")
        if self.weights == "all" and self.lora:
            raise ValueError('[lora] does nothing with weights = "all"; drop one of them')
        if "reward" in self.env and self.method != "grpo-turn":
            raise ValueError("env.reward is for grpo-turn only; for grpo, set reward at the top")
        if self.method != "grpo" and (
            self.reward != "score" or self.token_price or self.curriculum
        ):
            raise ValueError("reward, token_price and [curriculum] are for the method grpo only")
        if self.curriculum:
            self.curriculum.check([self.env.get("goal_distance")])
        if self.env.get("num_agents", 1) != 1:
            raise ValueError("env.num_agents: a language model is trained alone")
        own_loss = ("loss_type", "label_smoothing_factor") if self.method == "sft" else ()
        for table, refused in (("trl", _NOT_FOR_TRL + own_loss), ("agent", _NOT_FOR_AGENT)):
            for key in getattr(self, table).keys() & refused:
                raise ValueError(f"{table}.{key} can't be set here; see docs/finetuning.md")
        return self

    def source(self) -> str:
        """The model to load. A folder is absolute, so that the adapter plays from anywhere."""
        folder = find_start(self.model) or Path(self.model).expanduser()
        return str(folder.resolve()) if folder.is_dir() else self.model

    def agent_options(self) -> LocalAgentOptions:
        """How the model is prompted: as in the run that it comes from, but for `[agent]`."""
        earlier = find_start(self.model)
        given = with_trained_options(earlier, self.agent) if earlier else self.agent
        options = LocalAgentOptions.parse(given, source="agent")
        if self.method != "grpo" and options.strategy not in ("basic", "react1"):
            raise gridnav.GridnavError(
                f"agent: {self.method} needs one call a turn, as in basic and react1; "
                f"train {options.strategy} with grpo"
            )
        if self.data.read_picture and (
            options.strategy != "react1"
            or options.compact
            or options.neighbours
            or self.env.get("view", "full") != "full"
        ):
            raise gridnav.GridnavError(
                "data.read_picture needs the strategy react1 and the full view's picture, "
                "without compact or neighbours"
            )
        # The wording is spelled out, so that the adapter outlives a change of the defaults.
        return STRATEGIES[options.strategy].settle(options)  # type: ignore[return-value]

    def training_task(self, **changes: Any) -> gridnav.MazeTask:
        """The mazes to learn from."""
        return self._task({"split": "train"} | self.env | changes, self.data.episodes, self.seed)

    def training_data(self, *, allow_test: bool = False) -> Any:
        """The `env` to train with, and `val_tasks`: one for each size, or one of given mazes."""

        def tasks(overrides: dict[str, Any]) -> list[gridnav.MazeTask]:
            options, episodes = self.env | overrides, self.validation.episodes
            if options["mazes"]:
                options.pop("goal_distance", None)
                return [self._task(options, episodes)]
            tiers = dict.fromkeys(self._task(options, 1).tier.split(","))
            return [self._task(options | {"maze_sizes": tier}, episodes) for tier in tiers]

        return self.validation.divide(self.env, tasks, allow_test=allow_test)

    @staticmethod
    def _task(options: dict[str, Any], episodes: int, seed: int = 42) -> gridnav.MazeTask:
        for key in options.keys() & {"tier", "episodes", "seed"}:
            raise gridnav.GridnavError(f"env: {key} is not an option of the env")
        return gridnav.MazeTask("easy", episodes=episodes, seed=seed, **options)
