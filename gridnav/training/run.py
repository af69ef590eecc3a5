"""A training run's folder."""

import contextlib
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gridnav.config import Options
from gridnav.errors import GridnavError
from gridnav.files import lock_folder, read_versioned, write_atomically
from gridnav.training.validation import Validation

if TYPE_CHECKING:
    from gridnav.agents.policy import Policy
    from gridnav.evaluation.task import Task

FORMAT = 1
_SETTINGS = "training.json"
_MAY_CHANGE = ("steps", "env_runners", "threads", "device")  # when a run is resumed
_SCORES = ("reached_goal", "path_efficiency", "score")


class _Curve(Options):
    history: tuple[Validation, ...]


class TrainingRun:
    """The settings, logs and checkpoints of one training, for any trainer.

    Each checkpoint is a folder with a JSON file named `description`, which holds `format` and the
    `history` of validations up to its own. Inside `open`, a trainer reports to `trained`, and at
    intervals calls `validate`, writes its files under `scratch`, and hands them to `keep`.
    """

    def __init__(self, folder: Path, description: str) -> None:
        self.folder = folder
        self.scratch = folder / ".partial"
        self.history: list[Validation] = []
        self.command = ""
        self.versions: dict[str, str] = {}
        self._description = description

    @classmethod
    def choose(
        cls, out: Path | None, description: str, *, name: str, seed: int | None, resume: bool
    ) -> Self:
        """The run in `out`, or else in the first free of `runs/NAME`, `runs/NAME-2` and so on.

        With `resume` it is the last of those in use, and must exist.
        """
        if out is None:
            name += "" if seed is None else f"-seed{seed}"
            folders = [Path("runs", name)]
            for number in itertools.count(2):
                if not folders[-1].exists():
                    break
                folders.append(Path("runs", f"{name}-{number}"))
            out = folders[-2:][0] if resume else folders[-1]
        run = cls(out, description)
        if resume and not run.exists():
            raise GridnavError(f"{out} holds no run to resume; start one without --resume")
        return run

    def exists(self) -> bool:
        """Whether the folder holds a run."""
        return (self.folder / _SETTINGS).is_file()

    def config(self) -> dict[str, Any]:
        """The config that the run was trained with."""
        return dict(read_versioned(self.folder / _SETTINGS, FORMAT).get("config", {}))

    def checkpoints(self) -> list[Path]:
        """The whole checkpoints, oldest first."""
        return sorted((self.folder / "checkpoints").glob("step-*"))

    def read(self, checkpoint: Path) -> dict[str, Any]:
        """A checkpoint's description. Raises if it is damaged, or of a newer format."""
        return read_versioned(checkpoint / self._description, FORMAT)

    def best(self) -> Path:
        """The checkpoint with the highest mean score on `val`; of equals, the later."""
        if not (found := self.checkpoints()):
            raise GridnavError(f"{self.folder} has no checkpoint yet; go on with --resume")
        return max(reversed(found), key=lambda one: round(self._curve(one)[-1].mean("score"), 9))

    def _curve(self, checkpoint: Path) -> list[Validation]:
        history = self.read(checkpoint).get("history") or None
        return list(_Curve.parse({"history": history}, source=str(checkpoint)).history)

    def check(self, config: Options, *, resume: bool) -> None:
        """Raise unless the folder is new or, with `resume`, this same run's."""
        folder = self.folder
        if not self.exists():
            if any(folder.glob("[!.]*")):
                raise GridnavError(f"{folder} holds other files; give --out a new folder")
        elif not resume:
            raise GridnavError(
                f"{folder} already holds a run; go on with --resume, or give --out a new folder"
            )
        else:
            for key, value in config.parse(self.config(), source=str(folder / _SETTINGS)):
                if key not in _MAY_CHANGE and value != getattr(config, key):
                    raise GridnavError(
                        f"{folder} was trained with {key} = {value}, not {getattr(config, key)}; "
                        "resume it with its own config, or give --out a new folder"
                    )

    @contextlib.contextmanager
    def open(
        self, config: Options, *, resume: bool, command: str, libraries: Sequence[str]
    ) -> Iterator[int]:
        """Be the run's only writer, and give the steps that are done. `config` has `steps`."""
        from gridnav.evaluation.provenance import versions
        from gridnav.training.monitor import Monitor

        self.check(config, resume=resume)
        with lock_folder(self.folder):
            self.check(config, resume=resume)  # another run may have begun in between
            saved = self.checkpoints()
            self.history = self._curve(saved[-1]) if saved else []
            self.versions = versions(tuple(libraries))
            settings = {"format": FORMAT, "command": command, "versions": self.versions}
            settings |= read_versioned(self.folder / _SETTINGS, FORMAT) if self.exists() else {}
            values = settings["config"] = config.model_dump(mode="json")
            self.command = str(settings["command"])
            write_atomically(self.folder / _SETTINGS, json.dumps(settings, indent=2) + "\n")
            last = self.history[-1] if self.history else None
            self._began = time.monotonic() - (last.seconds if last else 0)
            self._cpu_began = time.process_time() - (last.cpu_seconds if last else 0)
            done = last.steps if last else 0
            with self._writing(), Monitor(self.folder, done, values["steps"]) as self._monitor:
                yield done

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        shutil.rmtree(self.scratch, ignore_errors=True)  # what a kill left
        try:
            yield
        except OSError as error:
            raise GridnavError(
                f"can't write in {self.folder}: {error}. Its checkpoints are kept, and --resume "
                "goes on from the last."
            ) from error
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def trained(self, steps: int, scalars: Mapping[str, Any]) -> None:
        """Move the progress bar, and log those of `scalars` that are numbers."""
        self._monitor.trained(steps, scalars)

    def validate(
        self,
        policy: "Policy",
        tasks: Sequence["Task"],
        steps: int,
        *,
        episode_return: float | None = None,
    ) -> None:
        """Play the tasks, and add the result to `history` and the curve."""
        from gridnav.evaluation.evaluate import evaluate

        rows = [evaluate(policy, task).summary() for task in tasks]
        self.history.append(
            Validation(
                steps=steps,
                seconds=round(time.monotonic() - self._began, 1),
                cpu_seconds=round(time.process_time() - self._cpu_began, 1),
                episode_return=episode_return,
                val={row["tier"]: {name: row[name] for name in _SCORES} for row in rows},
            )
        )
        self._monitor.validated(self.history)

    def keep(self, written: Path, description: Options) -> None:
        """Make a folder a checkpoint, whole or not at all, and then keep only it and the best."""
        text = description.model_dump_json(indent=1) + "\n"
        (written / self._description).write_text(text, encoding="utf-8")
        for path in filter(Path.is_file, written.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        folder = self.folder / "checkpoints" / f"step-{self._curve(written)[-1].steps:012d}"
        folder.parent.mkdir(exist_ok=True)
        written.rename(folder)
        for old in set(self.checkpoints()) - {folder, self.best()}:
            shutil.rmtree(old.rename(written))  # renamed first, so that none is seen half deleted
