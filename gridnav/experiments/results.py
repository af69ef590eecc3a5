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
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Console

from gridnav.analysis.differences import curve_differences, differences
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.analysis.trajectory import Trajectory
from gridnav.config import unknown
from gridnav.errors import GridnavError, describe_crash
from gridnav.experiments.dry_run import DryRun
from gridnav.experiments.sweeps import spelled
from gridnav.report import paper, rows, tables
from gridnav.report.caveats import all_caveats
from gridnav.report.short_names import ShortNames
from gridnav.report.terminal import print_tables
from gridnav.storage import plans
from gridnav.storage.plans import Kind
from gridnav.storage.readers.twins import BOTH_RIGHT
from gridnav.storage.run import Run

if TYPE_CHECKING:
    import pandas

    from gridnav.report.drawing import Plot

_ROWS = {"compare": rows.result_rows, "probe": rows.twins_rows, "ladder": rows.ladder_rows}
_HALVES = {"half_depth": "depth", "half_size": "size"}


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
        runs (list[Run]): One run for each agent, tier and repeat. A run that is given twice, as
            from a folder and its copy, is there once.
        experiments (list[Results]): After `load`, each experiment as its own command gave it.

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
        dry_run: Sequence[DryRun] | None = None,
    ) -> None:
        self.runs = plans.once_each(runs)
        self.notes = list(notes)
        self.kind = kind or plans.likely_kind(self.runs)
        self.experiments = [self]
        self._dry_run = dry_run
        self._is_brief = False
        self._plans: list[plans.Plan] = []

    @classmethod
    def load(cls, *folders: str | Path | Iterable[str | Path]) -> "Results":
        """Read every experiment in the folders and their subfolders.

        What an experiment planned and never played counts as missing.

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
        runs, experiments = plans.load([Path(folder) for group in groups for folder in group])
        results = cls(
            runs, notes=list(dict.fromkeys(note for plan, _ in experiments for note in plan.notes))
        )
        results.experiments = [
            cls(own, kind=plan.kind, notes=plan.notes) for plan, own in experiments
        ]
        results._plans = [plan for plan, _ in experiments]
        for own, plan in zip(results.experiments, results._plans, strict=True):
            own._plans = [plan]
        return results

    @cached_property
    def _leaderboard(self) -> Leaderboard:
        return Leaderboard.of(self.runs, notes=self.notes)

    @cached_property
    def _seeds_apart(self) -> Leaderboard:
        if any(role.group for run in self.runs for role in plans.roles_of(run)):
            return Leaderboard.of(self.runs, grouped=False, notes=self.notes)
        return self._leaderboard

    @property
    def complete(self) -> bool:
        """Whether all that was planned has a result. A cap or an outage leaves episodes without."""
        boards = self._leaderboard, self._seeds_apart
        return all(run.complete for run in self.runs) and not any(
            one.unfinished_agents() for one in boards
        )

    def caveats(self) -> list[str]:
        """Return the warnings that belong under the tables, such as that episodes are missing."""
        return all_caveats(self._leaderboard)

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
            return [estimate.row() for estimate in self._dry_run]
        if (kind := kind or self.kind) not in _ROWS:
            raise GridnavError(unknown("kind", str(kind), list(_ROWS)))
        return _ROWS[kind](self._leaderboard if grouped else self._seeds_apart)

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
        return _frame(rows.episode_rows(self._leaderboard.every_cell()))

    def differences(self, metric: str | None = None) -> "pandas.DataFrame":
        """Test every two agents on each tier for a difference. Incomplete results are left out.

        Args:
            metric: Any metric of `episodes`, or `half_depth` or `half_size`. The default is
                `score`, or `both_right` for a probe.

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
        if metric in _HALVES and (curves := leaderboard.along(_HALVES[metric])):
            found = curve_differences(curves, metric)
        else:
            self._check_metric(metric)
            scores = [cell for tier in leaderboard.tiers for cell in leaderboard.column(tier)]
            on_twins = self.kind == "probe" or metric == BOTH_RIGHT
            found = differences(leaderboard.twins() if on_twins else scores, metric)
        return _frame(rows.difference_rows(found, leaderboard), rows.DIFFERENCE_COLUMNS)

    def _check_metric(self, metric: str) -> None:
        cells = self._leaderboard.every_cell()
        known = {name for cell in cells for one in cell.metrics for name in one}
        if known and metric not in known:
            raise GridnavError(
                f"no episode has the metric {metric!r}; use {', '.join(sorted(known))}"
            )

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
        cells = self._leaderboard.every_cell()
        for what, name, names in (
            ("agent", agent, self._leaderboard.agents),
            ("tier", tier, list(dict.fromkeys(cell.tier for cell in cells))),
        ):
            if name is not None and name not in names:
                raise GridnavError(unknown(what, str(name), names))
        return (
            Trajectory(cell.agent, cell.tier, seat, run, record)
            for cell in cells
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
        if name not in own and self._columns() & {name, f"{name}_low", f"{name}_high"}:
            raise GridnavError(f"{name} is one of gridnav's own columns; give another name")
        cells = self._leaderboard.every_cell()
        places = {run: (cell.agent, cell.tier) for cell in cells for run in cell.runs}

        def measured(run: Run) -> Run:
            agent, tier = places.get(run, (run.header.agent, run.header.tier))
            seats = range(len(run.header.seats))
            teams = ([Trajectory(agent, tier, n, run, one) for n in seats] for one in run.finished)
            values = [statistics.fmean(_measure(function, name, one) for one in t) for t in teams]
            return dataclasses.replace(run, own_metrics=run.own_metrics | {name: values})

        results = Results(map(measured, self.runs), kind=self.kind, notes=self.notes)
        results._plans = self._plans
        return results

    def _columns(self) -> set[str]:
        """The names that a row of any table or CSV file has."""
        found = [row for build in _ROWS.values() for row in build(self._leaderboard)]
        episodes = (next(rows.episode_rows([cell]), {}) for cell in self._leaderboard.every_cell())
        return {key for row in (*found, *episodes) for key in row} | set(rows.OTHER_COLUMNS)

    def to_latex(self, metric: str | None = None) -> str:
        """Write the tables as LaTeX, for the booktabs package.

        Args:
            metric: Only this metric's table.

        Returns:
            One `table` environment for each table, with its caveats in the caption.

        Raises:
            GridnavError: If no table can show the metric.
        """
        return "\n\n".join(map(paper.as_latex, self._for_a_paper(metric)))

    def to_markdown(self, metric: str | None = None) -> str:
        """Write the tables as Markdown.

        Args:
            metric: Only this metric's table.

        Returns:
            Each table under its title, and above its caveats.

        Raises:
            GridnavError: If no table can show the metric.
        """
        return "\n\n".join(map(paper.titled_markdown, self._for_a_paper(metric)))

    def _for_a_paper(self, metric: str | None) -> Iterator[tables.Table]:
        return map(ShortNames(self._leaderboard).for_a_paper, self._tables(metric))

    def _tables(self, metric: str | None) -> list[tables.Table]:
        if metric is None:
            return [table for table in tables.all_tables(self._leaderboard) if table.metric]
        if not (found := tables.metric_tables(self._leaderboard, metric)):
            self._check_metric(metric)
            raise GridnavError(
                f"no table can show {metric}, since no agent has it in every episode"
            )
        return found

    def method(self) -> str:
        """Return a methods paragraph for a paper: the tasks, agents, statistics and versions."""
        return paper.method(self._leaderboard)

    def plots(self, metric: str | None = None) -> dict[str, "Plot"]:
        """Draw the report's plots.

        Args:
            metric: What every plot shows, such as `optimal`, `half_depth` or a metric of your own.
                By default each plot shows its usual metric.

        Returns:
            The plots by name. Each displays itself in a notebook, and has `save(path)`.

        Raises:
            GridnavError: If no plot can show the metric.

        Examples:
            >>> results = gridnav.compare("dfs", tiers=["easy", "hard"], episodes=5, quiet=True)
            >>> results.plots()["success-by-size"].save("figure.pdf")
        """
        from gridnav.report.findings import Findings
        from gridnav.report.plots import plots

        drawn = plots(Findings.of(self._leaderboard), metric)
        if metric and not drawn:
            self._tables(metric)  # refuses an unknown metric
            raise GridnavError(
                f"no plot can show {metric}. A plot needs complete results, and one of half_depth "
                "needs a sweep or a model's tokens"
            )
        return {plot.name: plot for plot in drawn}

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

        return write_report(self._leaderboard, self._plans, Path(out))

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
            leaderboard = self._leaderboard.ranked() if ranked else self._leaderboard
            print_tables(leaderboard, console, brief=self._is_brief)

    def _repr_html_(self) -> str | None:
        """For a notebook. A dry run is shown as text."""
        if self._dry_run is not None:
            return None
        shown = [*self._tables(None), tables.spending_table(self._leaderboard)]
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.caveats())
        return "".join(paper.as_html(table) for table in shown if table.rows) + notes

    def __repr__(self) -> str:
        text = io.StringIO()
        self.show(Console(file=text, width=100, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()


def _frame(
    found: Iterable[dict[str, Any]], columns: Sequence[str] | None = None
) -> "pandas.DataFrame":
    import pandas

    listed = list(found)
    frame = pandas.DataFrame(listed, columns=columns)
    for name in frame.columns.drop(["rungs", "seats"], errors="ignore"):
        # As after a sweep over [0, "all"]. pandas can neither sort nor save such a column.
        if pandas.api.types.infer_dtype(frame[name]).startswith("mixed"):
            frame[name] = [None if row.get(name) is None else spelled(row[name]) for row in listed]
    return frame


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
