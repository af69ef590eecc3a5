"""What compare, probe and ladder share: the output folder, the caps, the bar and the report."""

import contextlib
import itertools
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gridnav.errors import GridnavError, ServiceError
from gridnav.evaluation.evaluate import Executor, evaluate, load, seat
from gridnav.evaluation.experiment_config import Comparison, Entrant, folder_name
from gridnav.evaluation.provenance import describe_policy
from gridnav.evaluation.run import Run
from gridnav.evaluation.store import check_resumable, find_runs
from gridnav.evaluation.task import Task
from gridnav.experiments.dry_run import Outlook
from gridnav.experiments.folders import agent_folder
from gridnav.experiments.progress import Progress
from gridnav.experiments.results import Kind, Results
from gridnav.files import lock_folder
from gridnav.plugins import load_plugin
from gridnav.report.formatting import counted


class Session(contextlib.ExitStack):
    """One command's play. Inside `with`, it is the only writer of `out`.

    In a dry run it plays and writes nothing, and gathers each agent's outlook instead.
    """

    def __init__(
        self,
        comparison: Comparison,
        entrants: Sequence[Entrant],
        *,
        out: str | Path | None = None,
        dry_run: bool = False,
        quiet: bool = False,
        ray_address: str | None = None,
        command: str | None = None,
    ) -> None:
        super().__init__()
        self.budget = comparison.budget()
        self.progress = Progress(self.budget, quiet=quiet)
        self.dry_run = dry_run
        self.runs: list[Run] = []
        self._out = None if out is None else Path(out)
        self._entrants, self._concurrency = entrants, comparison.concurrency
        self._ray_address, self._command = ray_address, command
        self._executor: Executor | None = None
        self._folders: dict[str, Path] = {}
        self._outlooks = {entrant.name: Outlook(entrant.name) for entrant in entrants}

    def open(self, tasks: Sequence[Task]) -> None:
        """Take the folder, and refuse tasks that differ from those stored there."""
        if out := self._out:
            if not self.dry_run:
                self.enter_context(lock_folder(out))
            for entrant, task in itertools.product(self._entrants, tasks):
                check_resumable(entrant.folder(out, task), {"task": task.describe()})
        if self._ray_address and not self.dry_run:
            self._executor = self.enter_context(load_plugin("executors", "ray")(self._ray_address))
        for task in tasks:
            self.callback(task.close)
            if task.notice:
                self.progress.say(task.notice)

    @contextlib.contextmanager
    def turn_of(self, entrant: Entrant) -> Iterator[None]:
        """Name the agent in any error, and release its model afterwards."""
        try:
            yield
        except GridnavError as error:
            raise GridnavError(f"{entrant.name}: {error}") from error
        except KeyboardInterrupt:
            if self._out and not self.dry_run:
                self.progress.say(
                    f"Every reply and episode so far is in {self._out}. "
                    "Run the same command to go on."
                )
            raise
        finally:
            for policy in entrant.policies:
                policy.close()

    def play(
        self,
        entrant: Entrant,
        tasks: Sequence[Task],
        *,
        what: str = "",
        labels: Mapping[str, Any] | None = None,
        certain: bool = True,
    ) -> list[Run]:
        """Play an agent on the tasks, once it is known that each of its runs can be resumed."""
        if self.dry_run and (outage := load(entrant.policies)):
            raise ServiceError(outage)
        folders = [self.folder(entrant, task) for task in tasks]
        counts = [task.first_episodes(entrant.episodes) for task in tasks]
        if self.dry_run:
            for task, count, folder in zip(tasks, counts, folders, strict=True):
                policies = seat(entrant.policies, task)
                self._outlooks[entrant.name].add(policies, task, count, folder, certain=certain)
            return []
        first = len(self.runs)
        with self.progress.bar(entrant, what, sum(counts)) as advance:
            for task, count, folder in zip(tasks, counts, folders, strict=True):
                run = evaluate(
                    entrant.policies,
                    task,
                    out=folder,
                    episodes=count,
                    name=entrant.name,
                    seat_names=entrant.seat_names,
                    group=entrant.group,
                    command=self._command,
                    labels={"named": entrant.is_named, **entrant.labels, **(labels or {})},
                    concurrency=self._concurrency,
                    budget=self.budget,
                    executor=self._executor,
                    on_episode=advance,
                )
                self.runs.append(run)
        return self.runs[first:]

    def folder(self, entrant: Entrant, task: Task) -> Path | None:
        """Where an agent's run on a task is stored. Raises if that run has other settings."""
        out = self._out
        if out is None:
            return None
        if load(entrant.policies):  # it can't say what it is, and evaluate will store nothing
            return entrant.folder(out, task)
        described = [describe_policy(policy, task) for policy in seat(entrant.policies, task)]
        if entrant.name not in self._folders:
            taken = {out / folder_name(one.identity) for one in self._entrants}
            taken |= set(self._folders.values())
            self._folders[entrant.name] = agent_folder(out, entrant, described, taken)
        folder = self._folders[entrant.name] / folder_name(task.storage_name())
        check_resumable(folder, {"task": task.describe(), "policies": described})
        return folder

    def results(self, kind: Kind, notes: Sequence[str] = ()) -> Results:
        """All that was played. With a folder, the report is written there too."""
        if self.dry_run:
            return Results([], kind=kind, notes=notes, dry_run=list(self._outlooks.values()))
        results = Results(self.runs, kind=kind, notes=notes)
        if spending := self.progress.spending():
            self.progress.say(f"This command spent: {spending}.")
        if out := self._out:
            self.progress.say(f"Wrote {results.write_report(out)}")
            if others := len(set(find_runs(out)) - {run.folder for run in self.runs}):
                command = shlex.join(["gridnav", "report", str(out)])
                self.progress.say(
                    f"It leaves out {counted(others, 'earlier run')} in {out}; "
                    f"`{command}` has them all."
                )
        return results
