"""The results of experiments, as tables, tests and trajectories."""

import dataclasses
import html
import io
import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from rich.console import Console

from gridnav.config import unknown
from gridnav.errors import GridnavError, describe_crash
from gridnav.evaluation.differences import differences
from gridnav.evaluation.leaderboard import Leaderboard
from gridnav.evaluation.run import Run, load_runs
from gridnav.evaluation.trajectory import Trajectory
from gridnav.evaluation.twins_task import BOTH_RIGHT
from gridnav.experiments.dry_run import Outlook
from gridnav.report import paper, rows
from gridnav.report.formatting import caveats
from gridnav.report.table import print_table

if TYPE_CHECKING:
    import pandas

    from gridnav.report.drawing import Plot

Kind = Literal["compare", "probe", "ladder"]
_ROWS = {"compare": rows.result_rows, "probe": rows.twins_rows, "ladder": rows.ladder_rows}


class Results:
    """The runs of an experiment, with their tables, significance tests, plots and report.

    `gridnav.compare`, `gridnav.probe` and `gridnav.ladder` return one, and `Results.load` reads one
    from disk. Printing it shows the same tables as the command.

    Args:
        runs: The runs, such as those that `gridnav.evaluate` returned.
        kind: Which rows `table` gives: `compare`, `probe` or `ladder`. By default the runs decide.
        notes: More caveats to show under the tables.
        dry_run: The estimates of a dry run, which take the place of runs.

    Attributes:
        runs (list[Run]): One run for each agent and tier.

    Examples:
        >>> task = gridnav.MazeTask("easy", episodes=5)
        >>> results = gridnav.Results(gridnav.evaluate(agent, task) for agent in ["astar", "dfs"])
        >>> results.table()["reached_goal"].tolist()
        [1.0, 1.0]
    """

    def __init__(
        self,
        runs: Iterable[Run],
        *,
        kind: Kind | None = None,
        notes: Sequence[str] = (),
        dry_run: Sequence[Outlook] | None = None,
    ) -> None:
        self.runs = list(runs)
        self.notes = list(notes)
        self.kind = kind or self._likely_kind()
        self._dry_run = dry_run

    def _likely_kind(self) -> Kind:
        cells = self._leaderboard.without_twins().cells.values()
        if not cells:
            return "probe" if self.runs else "compare"
        rungs = all("ladder" in cell.runs[0].header.labels for cell in cells)
        return "ladder" if rungs else "compare"

    @classmethod
    def load(cls, *folders: str | Path | Iterable[str | Path]) -> "Results":
        """Read every run in the folders and their subfolders.

        Args:
            *folders: One folder, several, or a list of them.

        Returns:
            The results of all those runs.

        Raises:
            GridnavError: If a folder holds no run, or a run is damaged.

        Examples:
            >>> _ = gridnav.evaluate("dfs", gridnav.MazeTask("easy", episodes=3), out="runs/dfs")
            >>> gridnav.Results.load("runs").complete
            True
        """
        groups = ([one] if isinstance(one, str | Path) else one for one in folders)
        return cls(load_runs([Path(folder) for group in groups for folder in group]))

    @cached_property
    def _leaderboard(self) -> Leaderboard:
        return Leaderboard.of(self.runs)

    @property
    def complete(self) -> bool:
        """Whether every episode has a result. A cap or an outage leaves some without."""
        return all(run.complete for run in self.runs)

    def caveats(self) -> list[str]:
        """Return the warnings that belong under the tables, such as that episodes are missing."""
        return [*caveats(self._leaderboard), *self.notes]

    def rows(self, kind: Kind | None = None, *, grouped: bool = False) -> list[dict[str, Any]]:
        """Give the results as the plain rows that `--json` prints.

        Args:
            kind: As for `table`.
            grouped: As for `table`.

        Returns:
            One dict for each row of `table`.

        Raises:
            GridnavError: If the kind is unknown.
        """
        if self._dry_run is not None:
            return [outlook.row() for outlook in self._dry_run]
        if (kind := kind or self.kind) not in _ROWS:
            raise GridnavError(unknown("kind", str(kind), list(_ROWS)))
        has_groups = any(run.header.group for run in self.runs)
        apart = has_groups and not grouped
        return _ROWS[kind](Leaderboard.of(self.runs, grouped=False) if apart else self._leaderboard)

    def table(self, kind: Kind | None = None, *, grouped: bool = False) -> "pandas.DataFrame":
        """Give the results as a pandas data frame, with the columns of `--json`.

        Each metric has its mean, and its 95% confidence interval as `NAME_low` and `NAME_high`.

        Args:
            kind: `compare` gives a row for each agent and tier, `probe` a row for each agent and
                depth of twins, and `ladder` a row for each agent's ladder.
            grouped: Pool the training seeds of a `group` in one row, whose intervals cover the
                seeds.

        Returns:
            A data frame. In a row whose `complete` is false, the means leave episodes out.

        Raises:
            GridnavError: If the kind is unknown.
        """
        return _frame(self.rows(kind, grouped=grouped))

    def episodes(self) -> "pandas.DataFrame":
        """Return a data frame with a row for each finished episode and a column for each metric."""
        return _frame(rows.episode_rows(self._leaderboard))

    def differences(self, metric: str | None = None) -> "pandas.DataFrame":
        """Test every two agents on each tier for a difference. Incomplete results are left out.

        Args:
            metric: Any metric of `episodes`. The default is `score`, or `both_right` for a probe.

        Returns:
            A data frame with a row for each pair and tier. `difference` is the `first` agent's mean
                minus the `second` agent's. It comes with its 95% confidence interval, `p`, and
                `corrected_p`, which has Holm's correction.

        Raises:
            GridnavError: If no episode has the metric.

        Examples:
            >>> results = gridnav.compare(["astar", "random"], tiers="hard", quiet=True)
            >>> bool(results.differences("reached_goal")["corrected_p"][0] < 0.05)
            True
        """
        metric = metric or (BOTH_RIGHT if self.kind == "probe" else "score")
        leaderboard = self._leaderboard
        if metric != BOTH_RIGHT and self.kind != "probe":
            leaderboard = leaderboard.without_twins()
        try:
            found = differences(leaderboard, metric)
        except ValueError as error:
            raise GridnavError(str(error)) from None
        return _frame(rows.difference_rows(found), rows.DIFFERENCE_COLUMNS)

    def trajectories(
        self, agent: str | None = None, tier: str | None = None
    ) -> Iterator[Trajectory]:
        """Go through the finished episodes, with their moves, observations and transcripts.

        Args:
            agent: Only this agent's episodes.
            tier: Only this tier's episodes.

        Returns:
            An iterator with a `Trajectory` for each agent in each episode.

        Raises:
            GridnavError: If there is no such agent or tier.
        """
        leaderboard = self._leaderboard
        for what, name, names in (
            ("agent", agent, leaderboard.agents),
            ("tier", tier, leaderboard.tiers),
        ):
            if name is not None and name not in names:
                raise GridnavError(unknown(what, str(name), names))
        return (
            Trajectory(cell.agent, cell.tier, seat, run, record)
            for cell in leaderboard.cells.values()
            if agent in (None, cell.agent) and tier in (None, cell.tier)
            for run in cell.runs
            for record in run.finished
            for seat in range(len(record.seats))
        )

    def with_metric(
        self, function: Callable[[Trajectory], float], name: str | None = None
    ) -> "Results":
        """Add a metric of your own, which gets confidence intervals and significance tests.

        Args:
            function: Takes a `Trajectory`, and returns a number or a bool. A team's value is the
                mean over its agents.
            name: The metric's name. By default it is the function's name.

        Returns:
            New results. These results and the stored runs are not changed.

        Raises:
            GridnavError: If the function raises or returns no finite number, or the name is taken.

        Examples:
            >>> def tiles_seen(trajectory):
            ...     return len(set(trajectory.positions))
            >>> results = gridnav.compare("dfs", tiers="easy", episodes=5, quiet=True)
            >>> "tiles_seen_high" in results.with_metric(tiles_seen).table()
            True
        """
        name = name or getattr(function, "__name__", "")
        if not name.isidentifier():
            raise GridnavError("give the metric a name of letters, digits and underscores")
        own = {name for run in self.runs for name in run.own_metrics}
        if name not in own and any(name in run.summary() for run in self.runs):
            raise GridnavError(f"{name} is one of gridnav's own columns; give another name")
        values: dict[Run, dict[int, list[float]]] = {run: {} for run in self.runs}
        for one in self.trajectories():
            values[one.run].setdefault(one.index, []).append(_measure(function, name, one))
        runs = [
            dataclasses.replace(
                run, own_metrics=run.own_metrics | {name: list(map(statistics.fmean, own.values()))}
            )
            for run, own in values.items()
        ]
        return Results(runs, kind=self.kind, notes=self.notes)

    def to_latex(self, metric: str | None = None) -> str:
        """Write the tables as LaTeX, for the booktabs package.

        Args:
            metric: Only this metric's table.

        Returns:
            One `table` environment for each table.

        Raises:
            GridnavError: If no episode has the metric.
        """
        return "\n\n".join(map(paper.as_latex, self._tables(metric)))

    def to_markdown(self, metric: str | None = None) -> str:
        """Write the tables as Markdown.

        Args:
            metric: Only this metric's table.

        Returns:
            Each table under its title.

        Raises:
            GridnavError: If no episode has the metric.
        """
        return "\n\n".join(
            f"{paper.escape_markdown(title)}\n\n{paper.as_markdown(table)}"
            for title, table in self._tables(metric)
        )

    def _tables(self, metric: str | None) -> list[paper.Table]:
        leaderboard = self._leaderboard
        if metric is None and self.kind == "ladder":
            return list(paper.ladder_tables(leaderboard))
        if metric is None:
            return paper.all_tables(leaderboard)
        if metric == BOTH_RIGHT:
            return list(paper.twins_tables(leaderboard))
        measured = [name for cell in leaderboard.played() for name in cell.sample.metrics[0]]
        if metric not in measured:
            raise GridnavError(unknown("metric", metric, list(dict.fromkeys(measured))))
        return [paper.score_table(leaderboard, metric)]

    def method(self) -> str:
        """Return a methods paragraph for a paper: the tasks, agents, statistics and versions."""
        return paper.method(self._leaderboard)

    def plots(self, metric: str | None = None) -> dict[str, "Plot"]:
        """Draw the report's plots.

        Args:
            metric: What to plot against the maze size and against a swept option. By default these
                plots show the success rate and the score.

        Returns:
            The plots by name. Each displays itself in a notebook, and has `save(path)`.

        Raises:
            GridnavError: If no episode has the metric.

        Examples:
            >>> results = gridnav.compare("dfs", tiers=["easy", "hard"], episodes=5, quiet=True)
            >>> results.plots()["success-by-size"].save("figure.pdf")
        """
        from gridnav.report.findings import Findings
        from gridnav.report.plots import plots

        self._tables(metric)  # refuses an unknown metric
        return {plot.name: plot for plot in plots(Findings.of(self.runs), metric=metric)}

    def write_report(self, out: str | Path) -> Path:
        """Write `report.html`, with its CSV files and plots.

        Args:
            out: The folder to write to. It is created if needed.

        Returns:
            The path of `report.html`.

        Raises:
            GridnavError: If the folder cannot be written, or a stored episode is damaged.
        """
        from gridnav.report.write import write_report  # Matplotlib is slow to load

        return write_report(self.runs, Path(out), notes=self.notes)

    def show(self, console: Console | None = None, *, ranked: bool = False) -> None:
        """Print the tables, as the command does.

        Args:
            console: A console of the rich library. The default prints to standard output.
            ranked: Put the best agent first.
        """
        console = console or Console()
        if self._dry_run is not None:
            text = "\n\n".join(["A dry run: nothing was played.", *map(str, self._dry_run)])
            console.out(text, highlight=False)
        else:
            tiers = self.kind != "ladder"
            print_table(self.runs, console, ranked=ranked, notes=self.notes, rungs_as_tiers=tiers)

    def _repr_html_(self) -> str | None:
        """For a notebook. A dry run is shown as text."""
        if self._dry_run is not None:
            return None
        tables = [*self._tables(None), paper.spending_table(self._leaderboard)]
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.caveats())
        return "".join(paper.as_html(table) for table in tables if table.rows[1:]) + notes

    def __repr__(self) -> str:
        text = io.StringIO()
        self.show(Console(file=text, width=100, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()


def _frame(
    found: Iterable[dict[str, Any]], columns: Sequence[str] | None = None
) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(found, columns=columns)


def _measure(function: Callable[[Trajectory], float], name: str, trajectory: Trajectory) -> float:
    where = f"episode {trajectory.index} of {trajectory.agent} on {trajectory.tier}"
    try:
        value = function(trajectory)
    except Exception as error:
        raise GridnavError(
            f"the metric {name} raised {describe_crash(error)}, in {where}"
        ) from error
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise GridnavError(f"the metric {name} gave {value!r:.80}, not a finite number, in {where}")
    return float(value)
