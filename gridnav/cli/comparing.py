"""The work behind `gridnav compare`, kept apart so that `--help` imports none of it."""

import contextlib
import json
import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console
from rich.text import Text

from gridnav.cli.choosing import check_fit, line_up, read_comparison
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.comparison import Entrant
from gridnav.evaluation.evaluate import evaluate
from gridnav.evaluation.run import Run
from gridnav.evaluation.standings import Standings
from gridnav.evaluation.store import check_resumable, find_runs
from gridnav.evaluation.task import Task
from gridnav.files import lock_folder
from gridnav.plugins import load_plugin
from gridnav.report.table import print_table
from gridnav.report.wording import caveats, counted
from gridnav.terminal import printable

_stderr = Console(stderr=True)


def _say(message: str) -> None:
    _stderr.print(Text(printable(message)), soft_wrap=True)


def run_comparison(
    config: str | None,
    flags: dict[str, Any],
    *,
    out: Path | None,
    as_json: bool,
    ray_address: str | None,
) -> None:
    """Check everything, play, and print. Exits with 1 if any episode is left unfinished."""
    entrants, comparison = line_up(read_comparison(config or "compare", flags, defaults={}))
    tasks = comparison.tasks()
    capped = comparison.max_tokens_total or comparison.max_cost
    budget = Budget(max_tokens=comparison.max_tokens_total, max_cost=comparison.max_cost)
    entrants, absences = _admit(entrants, tasks, budget, named=bool(config or flags["agents"]))

    with contextlib.ExitStack() as stack:
        if out:
            stack.enter_context(lock_folder(out))
            for entrant in entrants:
                for task in tasks:
                    check_resumable(entrant.folder(out, task), {"task": task.describe()})
        options: dict[str, Any] = {
            "budget": budget if capped else None,
            "concurrency": comparison.concurrency,
            "command": shlex.join(["gridnav", *sys.argv[1:]]),
        }
        if ray_address:
            options["executor"] = stack.enter_context(load_plugin("executors", "ray")(ray_address))
        for task in tasks:
            if task.notice:
                _say(task.notice)
        # A user's policy, or a library, may print; standard output is for the results.
        with contextlib.redirect_stdout(sys.stderr):
            runs = _play(entrants, tasks, out, options)
        if as_json:
            print(json.dumps([run.summary() for run in runs], indent=2))
            for note in (*caveats(Standings.of(runs)), *absences):
                _say(note)
        else:
            print_table(runs, Console(), notes=absences)
        if out:
            _report(runs, out, absences)

    if unfinished := sum(len(run.records) - len(run.finished) for run in runs):
        then = "Run the same command to play them." if out else "With --out, a run can be resumed."
        _say(f"Unfinished, and left out of the means: {counted(unfinished, 'episode')}. {then}")
        sys.exit(1)


def _report(runs: Sequence[Run], out: Path, notes: Sequence[str]) -> None:
    from gridnav.report.write import write_report  # Matplotlib is slow to load

    _say(f"Wrote {write_report(runs, out, notes=notes)}")
    if others := len(set(find_runs(out)) - {run.folder for run in runs}):
        command = shlex.join(["gridnav", "report", str(out)])
        _say(f"It leaves out {counted(others, 'earlier run')} in {out}; `{command}` has them all.")


def _admit(
    entrants: Sequence[Entrant], tasks: Sequence[Task], budget: Budget, *, named: bool
) -> tuple[list[Entrant], list[str]]:
    """Refuse an agent that can't play, or, if it was only a default, leave it out and say why."""
    for label in ("name", "identity"):
        ((value, count),) = Counter(getattr(one, label) for one in entrants).most_common(1)
        if count > 1:
            raise GridnavError(f"{value} is listed twice; tell the two apart with name=")
    admitted, absences = [], []
    for entrant in entrants:
        try:
            check_fit(entrant, tasks, budget)
            admitted.append(entrant)
        except GridnavError as error:
            if named:
                raise
            absences.append(f"Left out, since {error}.")
    if not admitted:
        raise GridnavError(f"no default agent can play this; name one with --agent. {absences[0]}")
    return admitted, absences


def _play(
    entrants: Sequence[Entrant], tasks: Sequence[Task], out: Path | None, options: dict[str, Any]
) -> list[Run]:
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=_stderr,
        transient=True,
        refresh_per_second=4,
        disable=not _stderr.is_terminal,
    )
    runs = []
    with bars:
        for entrant in entrants:
            total = sum(min(len(task), entrant.episodes or len(task)) for task in tasks)
            bar = bars.add_task(printable(entrant.name)[:40], total=total)
            if bars.disable:
                _say(f"Playing {entrant.name}: {total:,} episodes")
            try:
                for task in tasks:
                    run = evaluate(
                        entrant.policies,
                        task,
                        out=out and entrant.folder(out, task),
                        episodes=entrant.episodes,
                        name=entrant.name,
                        seat_names=entrant.seat_names,
                        group=entrant.group,
                        on_episode=lambda _, bar=bar: bars.advance(bar),  # type: ignore[misc]
                        **options,
                    )
                    runs.append(run)
            except GridnavError as error:
                raise GridnavError(f"{entrant.name}: {error}") from error
            except KeyboardInterrupt:
                if out:
                    _say(f"Finished episodes are in {out}. Run the same command to go on.")
                raise
            finally:
                for policy in entrant.policies:
                    policy.close()
    return runs
