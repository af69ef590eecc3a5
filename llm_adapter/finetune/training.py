"""A fine-tuning run, from top to bottom."""

import contextlib
import importlib.metadata
import json
import platform
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers

import gridnav
from llm_adapter.finetune import checkpoints
from llm_adapter.finetune.checkpoints import Description, Point
from llm_adapter.finetune.config import RESOURCES, TuningConfig
from llm_adapter.finetune.grpo import grpo_trainer
from llm_adapter.finetune.monitor import Monitor
from llm_adapter.finetune.sft import sft_trainer
from llm_adapter.finetune.student import Student
from llm_adapter.policy import LanguagePolicy

_VAL_SCORES = ("reached_goal", "path_efficiency", "score")
_LIBRARIES = ("gridnav", "trl", "peft", "transformers", "torch")


def train(config: TuningConfig, out: Path, *, resume: bool = False, command: str = "") -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    _check_folder(config, out, resume)
    tasks = config.validation_tasks()
    if config.threads:
        torch.set_num_threads(config.threads)
    student = Student(config)
    with gridnav.lock_folder(out), _scratch(out):
        _check_folder(config, out, resume)  # another run may have begun while the model loaded
        saved = checkpoints.checkpoints(out)
        history = list(Description.read(saved[-1]).history) if saved else []
        done = history[-1].steps if history else 0
        if done >= config.steps:
            return checkpoints.best_checkpoint(out)
        trainer = (sft_trainer if config.method == "sft" else grpo_trainer)(config, student, out)
        command = _record(config, out, command)
        with Monitor(out, done, config.steps) as monitor:
            keeper = _Keeper(config, out, command, student, tasks, monitor, history)
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.add_callback(keeper)
            if not saved:
                keeper.validate(0)
            trainer.train(resume_from_checkpoint=str(saved[-1]) if saved else None)
    return checkpoints.best_checkpoint(out)


class _Keeper(transformers.TrainerCallback):
    """Has the trainer save when a validation is due, and makes a checkpoint of what it saves."""

    def __init__(
        self,
        config: TuningConfig,
        out: Path,
        command: str,
        student: Student,
        tasks: list[gridnav.MazeTask],
        monitor: Monitor,
        history: list[Point],
    ) -> None:
        self._config, self._out, self._command, self._student = config, out, command, student
        self._tasks, self._monitor, self._history = tasks, monitor, history
        self._began = time.monotonic() - (history[-1].seconds if history else 0)
        self._cpu_began = time.process_time() - (history[-1].cpu_seconds if history else 0)

    def validate(self, steps: int) -> None:
        with self._student.playing() as backend:
            policy = LanguagePolicy(backend, self._student.options)
            rows = [gridnav.evaluate(policy, task).summary() for task in self._tasks]
        self._history.append(
            Point(
                steps=steps,
                seconds=round(time.monotonic() - self._began, 1),
                cpu_seconds=round(time.process_time() - self._cpu_began, 1),
                val={row["tier"]: {name: row[name] for name in _VAL_SCORES} for row in rows},
            )
        )
        self._monitor.validated(self._history)

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._monitor.trained(state.global_step, given["logs"])

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        steps, config = state.global_step, self._config
        control.should_save = steps % config.validation.every == 0 or steps >= config.steps

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.validate(state.global_step)
        description = Description(
            agent=self._student.options.model_dump(exclude_defaults=True, exclude={"revision"}),
            config=self._config.model_dump(mode="json"),
            command=self._command,
            versions=_versions(),
            history=tuple(self._history),
        )
        written = Path(args.output_dir, f"checkpoint-{state.global_step}")
        checkpoints.keep_checkpoint(self._out, written, description)


def _versions() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), **versions}


def _check_folder(config: TuningConfig, out: Path, resume: bool) -> None:
    """Raise unless the folder is new, or with `resume` this same run's."""
    path = out / checkpoints.RUN
    if not path.exists():
        if any(out.glob("[!.]*")):
            raise gridnav.GridnavError(f"{out} holds other files; give --out a new folder")
        return
    if not resume:
        raise gridnav.GridnavError(
            f"{out} already holds a run; go on with --resume, or give --out a new folder"
        )
    stored = TuningConfig.parse(checkpoints.read_json(path).get("config", {}), source=str(path))
    for key, value in stored:
        if key not in ("steps", *RESOURCES) and value != getattr(config, key):
            raise gridnav.GridnavError(
                f"{out} was trained with {key} = {value}, not {getattr(config, key)}; resume it "
                "with its own config, or give --out a new folder"
            )


def _record(config: TuningConfig, out: Path, command: str) -> str:
    """Write `training.json`, and return the command that began the run."""
    path = out / checkpoints.RUN
    run: dict[str, Any] = {"format": 1, "command": command, "versions": _versions()}
    run |= checkpoints.read_json(path) if path.exists() else {}
    run["config"] = config.model_dump(mode="json")
    gridnav.write_atomically(path, json.dumps(run, indent=2) + "\n")
    return str(run["command"])


@contextlib.contextmanager
def _scratch(out: Path) -> Iterator[None]:
    """Clear away any half-written checkpoint, and explain a failure to write one."""
    shutil.rmtree(checkpoints.scratch_folder(out), ignore_errors=True)
    try:
        yield
    except OSError as error:
        raise gridnav.GridnavError(
            f"can't write in {out}: {error}. Its checkpoints are kept, and --resume goes on from "
            "the last."
        ) from error
    finally:
        shutil.rmtree(checkpoints.scratch_folder(out), ignore_errors=True)
