"""A training run's folder."""

import contextlib
import itertools
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gridnav.config import Options
from gridnav.errors import GridnavError
from gridnav.files import lock_folder, read_versioned, write_atomically
from gridnav.training.validation import Validation

if TYPE_CHECKING:
    from gridnav import Trajectory
    from gridnav.agents.policy import Policy
    from gridnav.evaluation.task import Task

FORMAT = 1
_SETTINGS = "training.json"
_MAY_CHANGE = ("steps", "env_runners", "threads", "device")  # when a run is resumed


class _Curve(Options):
    history: tuple[Validation, ...]


class TrainingRun:
    """The folder of one training run, with its settings, logs and checkpoints, for any trainer.

    Inside `open`, a trainer reports its progress to `trained`. From time to time it calls
    `validate`, writes a checkpoint's files under `scratch`, and passes that folder to `keep`.

    Args:
        folder: The run's folder.
        description: The name of the JSON file in each checkpoint. That file holds `format`, and
            the `history` of validations up to the checkpoint.

    Attributes:
        scratch (Path): Where to write the next checkpoint.
        history (list[Validation]): The validations so far.

    Examples:
        >>> from pathlib import Path
        >>> class Config(gridnav.Options):
        ...     steps: int = 100
        >>> class Checkpoint(gridnav.Options):
        ...     format: int = 1
        ...     history: list[gridnav.Validation]
        >>> run = gridnav.TrainingRun(Path("runs/mine"), "checkpoint.json")
        >>> task = gridnav.MazeTask("easy", episodes=2, split="val")
        >>> with run.open(Config(), resume=False, command="", libraries=["gridnav"]):
        ...     run.trained(100, {"loss": 0.5})
        ...     run.validate(gridnav.make_policy("random"), [task], 100)
        ...     run.scratch.mkdir()  # and save the weights there
        ...     run.keep(run.scratch, Checkpoint(history=run.history))
        >>> run.best().name
        'step-000000000100'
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
        """Pick a run's folder from a training command's flags.

        Args:
            out: The folder. With None, it is the first free of `runs/NAME`, `runs/NAME-2` and so
                on.
            description: The name of the JSON file in each checkpoint.
            name: The `NAME` in the default folder.
            seed: If given, `-seedN` is added to the name.
            resume: Take the last of those folders that is in use.

        Returns:
            The run. Nothing is written yet.

        Raises:
            GridnavError: If `resume` is true, and the folder holds no run.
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
        """Return whether the folder holds a run."""
        return (self.folder / _SETTINGS).is_file()

    def config(self) -> dict[str, Any]:
        """Return the config that the run was trained with.

        Raises:
            GridnavError: If the run's settings are missing, damaged or of a newer format.
        """
        return dict(read_versioned(self.folder / _SETTINGS, FORMAT).get("config", {}))

    def checkpoints(self) -> list[Path]:
        """Return the folders of the finished checkpoints, oldest first."""
        return sorted((self.folder / "checkpoints").glob("step-*"))

    def read(self, checkpoint: Path) -> dict[str, Any]:
        """Read a checkpoint's JSON description.

        Args:
            checkpoint: The checkpoint's folder.

        Returns:
            The description's keys and values.

        Raises:
            GridnavError: If the file is damaged, or of a newer format.
        """
        return read_versioned(checkpoint / self._description, FORMAT)

    def best(self) -> Path:
        """Find the checkpoint with the highest mean validation score. A tie goes to the later one.

        Returns:
            The checkpoint's folder.

        Raises:
            GridnavError: If there is no checkpoint yet.
        """
        if not (found := self.checkpoints()):
            raise GridnavError(f"{self.folder} has no checkpoint yet; go on with --resume")
        return max(reversed(found), key=lambda one: round(self._curve(one)[-1].mean("score"), 9))

    def failure(self) -> str | None:
        """Say so if the run has learned little or nothing.

        That is the case when the best checkpoint's success rate and efficiency on `val` are less
        than 0.05 above those before training, unless it solves nearly every maze.

        Returns:
            A sentence with the success rates, or None if the run has learned.

        Raises:
            GridnavError: If there is no checkpoint yet.
        """
        curve = self._curve(self.best())
        before, after = (
            [point.mean(name) for name in ("reached_goal", "path_efficiency")]
            for point in (curve[0], curve[-1])
        )
        was = f", and was {before[0]:.2f} before training"
        if curve[0].steps:  # a model with random weights is not validated
            before, was = [0, 0], ""
        if after[0] >= 0.95 or any(
            new - old >= 0.05 for old, new in zip(before, after, strict=True)
        ):
            return None
        return (
            "this run learned little or nothing: the success rate of its best checkpoint on val is "
            f"{after[0]:.2f}{was}"
        )

    def _curve(self, checkpoint: Path) -> list[Validation]:
        history = self.read(checkpoint).get("history") or None
        return list(_Curve.parse({"history": history}, source=str(checkpoint)).history)

    def check(self, config: Options, *, resume: bool) -> None:
        """Make sure that training may write to the folder.

        Args:
            config: The config to train with.
            resume: Whether a run in the folder should be continued.

        Raises:
            GridnavError: Unless the folder is empty or, with `resume`, holds a run with this
                config. Only `steps`, `env_runners`, `threads` and `device` may differ.
        """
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
        """Lock the folder, store the settings and start the logs, for a `with` block.

        Args:
            config: The config to train with. It must have `steps`.
            resume: Whether to continue a run in the folder.
            command: The command that reproduces the run.
            libraries: The packages whose versions are stored.

        Yields:
            The steps that are already done, which is 0 for a new run.

        Raises:
            GridnavError: If `check` fails, or the folder is in use or cannot be written.
        """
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

    def cpu_seconds(self) -> float:
        """Return the CPU time of the run so far, inside `open`. A resumed run counts on."""
        return time.process_time() - self._cpu_began

    def trained(self, steps: int, scalars: Mapping[str, Any]) -> None:
        """Report progress to the progress bar and to TensorBoard.

        Args:
            steps: The training steps so far.
            scalars: Values to log by name. Those that are not finite numbers are skipped.
        """
        self._monitor.trained(steps, scalars)

    def validate(
        self,
        policy: "Policy",
        tasks: Sequence["Task"],
        steps: int,
        *,
        episode_return: float | None = None,
        measure: "Callable[[Trajectory], Mapping[str, float]] | None" = None,
    ) -> None:
        """Evaluate a policy, and add the result to `history` and the learning curve.

        Args:
            policy: The policy with the current weights.
            tasks: The validation tasks, one for each tier, and any twins. Twins have their own
                curve, and no say in which checkpoint is the best.
            steps: The training steps so far.
            episode_return: The mean return of recent training episodes.
            measure: Gives more figures for an episode of a tier. The mean of each is stored.

        Raises:
            GridnavError: If there is no task but twins.
        """
        from gridnav.training.scores import validation_scores

        val, twins = validation_scores(policy, tasks, measure)
        self.history.append(
            Validation(
                steps=steps,
                seconds=round(time.monotonic() - self._began, 1),
                cpu_seconds=round(self.cpu_seconds(), 1),
                episode_return=episode_return,
                val=val,
                twins=twins,
            )
        )
        self._monitor.validated(self.history)

    def keep(self, written: Path, description: Options) -> None:
        """Turn a folder into the latest checkpoint, and delete all others but the best.

        A crash never leaves a checkpoint half written.

        Args:
            written: The folder with the checkpoint's files, usually `scratch`. It is moved.
            description: What to store as the JSON description, with `format` and `history`.
        """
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
