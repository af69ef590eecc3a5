"""A training run's folder. A checkpoint is a model or a PEFT adapter, with a description."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import safetensors
from pydantic import Field

import gridnav

DESCRIPTION = "tuning.json"
SHIPPED = Path(__file__).parent / "weights"  # a folder for each agent


class Description(gridnav.Options):
    """`tuning.json`. `agent` holds the options that the model was trained with."""

    format: Literal[1] = 1
    agent: dict[str, Any]
    config: dict[str, Any]
    command: str
    versions: dict[str, str]
    history: tuple[gridnav.Validation, ...] = Field(min_length=1)
    from_scratch: bool = False  # or from a model that was; its tokens are then made for mazes
    uses_test: bool = False  # in this run
    trained_on_test: bool = False  # in this run or an earlier one

    @classmethod
    def of(
        cls,
        run: gridnav.TrainingRun,
        config: gridnav.Options,
        agent: gridnav.Options,
        *,
        earlier: "Description | None" = None,
        uses_test: bool = False,
    ) -> "Description":
        """The description of the run's newest weights, which began as the `earlier` ones."""
        values = config.model_dump(mode="json")
        return cls(
            agent=agent.model_dump(exclude_defaults=True, exclude={"revision"}),
            config=values,
            command=run.command,
            versions=run.versions,
            history=tuple(run.history),
            from_scratch=earlier.is_from_scratch if earlier else values["method"] == "scratch",
            uses_test=uses_test,
            trained_on_test=uses_test or bool(earlier and earlier.has_seen_test),
        )

    @property
    def is_from_scratch(self) -> bool:
        """`from_scratch`, also for a description that is older than that field."""
        return self.from_scratch or self.config.get("method") == "scratch"

    @property
    def has_seen_test(self) -> bool:
        """`trained_on_test`, also for a description that is older than that field."""
        env = self.config.get("env", {})
        generated = str(env.get("split")).strip().lower() in ("test", "all") and not env.get(
            "mazes"
        )
        return self.trained_on_test or generated

    @classmethod
    def read(cls, checkpoint: Path) -> "Description":
        fields = training_run(checkpoint).read(checkpoint)
        return cls.parse(fields, source=str(checkpoint / DESCRIPTION))


def training_run(folder: Path) -> gridnav.TrainingRun:
    """The run of `gridnav train llm` in a folder."""
    return gridnav.TrainingRun(folder, DESCRIPTION)


@contextlib.contextmanager
def as_os_error() -> Iterator[None]:
    """Around the writing of weights, whose libraries have other errors for a full disk."""
    try:
        yield
    except (RuntimeError, safetensors.SafetensorError) as error:
        raise OSError(error) from error


def find_checkpoint(source: str) -> Path | None:
    """A run's best checkpoint, or the checkpoint itself. None for any other model."""
    folder = os.path.expanduser(source)  # noqa: PTH111  (unlike Path's, these never raise)
    if not os.path.isdir(folder):  # noqa: PTH112
        return None
    if (run := training_run(Path(folder))).exists():
        if "algorithm" in run.config():
            raise gridnav.GridnavError(f"{source} holds no adapter; play it as rllib:PATH")
        return run.best()
    return Path(folder) if Path(folder, DESCRIPTION).is_file() else None


def find_start(model: str) -> Path | None:
    """The checkpoint that a config's `model` names, which may be a shipped one."""
    if model in os.listdir(SHIPPED) and not Path(model).is_dir():  # noqa: PTH208
        return SHIPPED / model
    return find_checkpoint(model)


def with_trained_options(checkpoint: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """The agent's options in training, but for those given. Another strategy drops them all."""
    trained = Description.read(checkpoint).agent
    strategy = trained.get("strategy", "basic")
    if str(given.get("strategy", strategy)).strip().lower() != strategy:
        return dict(given)
    options = {**trained, **given}
    if isinstance(given.get("prompts"), dict):
        options["prompts"] = trained.get("prompts", {}) | given["prompts"]
    return options
