"""What a training run shows: a progress bar, TensorBoard logs and a learning curve."""

import io
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Self

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from rich import progress
from rich.console import Console
from tensorboardX import SummaryWriter

import gridnav
from gridnav_baselines.weights_format import Point


class Monitor:
    """Follows a run of `total` steps. `history` is the run's own list, which it adds to."""

    def __init__(self, out: Path, total: int, history: Sequence[Point]) -> None:
        self._out, self._history = out, history
        done = history[-1].steps if history else 0
        console = Console(stderr=True, highlight=False, markup=False)
        self._bars = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} of {task.total:,} steps"),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._bar = self._bars.add_task("", total=total, completed=done)
        # A resumed run's log replaces whatever was logged after its checkpoint.
        self._board = SummaryWriter(str(out / "tensorboard"), purge_step=done + 1 if done else None)

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()
        self._board.close()

    def trained(self, steps: int, result: Mapping[str, Any]) -> None:
        """Take in one of RLlib's results."""
        self._bars.update(self._bar, completed=steps)
        scalars = {
            f"learner/{name}": value
            for module, metrics in result.get("learners", {}).items()
            for name, value in metrics.items()
            if module != "__all_modules__" and not name.startswith("num_")
        }
        scalars["train/episode_return"] = result["env_runners"].get("episode_return_mean")
        for name, value in scalars.items():
            if isinstance(value, Real) and math.isfinite(value):
                self._board.add_scalar(name, value, steps)

    def validated(self, point: Point) -> None:
        """Take in a validation."""
        for tier, scores in point.val.items():
            for name, value in scores.items():
                self._board.add_scalar(f"val/{tier}/{name}", value, point.steps)
        self._board.flush()
        tiers = "  ".join(
            f"{tier} {scores['reached_goal']:.3f}/{scores['path_efficiency']:.3f}"
            for tier, scores in point.val.items()
        )
        self._bars.console.print(
            f"{point.steps:>10,} steps {point.seconds:>5.0f} s  val success/efficiency: {tiers}",
            soft_wrap=True,
        )
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        for axes, name in zip(
            figure.subplots(1, 2), ("reached_goal", "path_efficiency"), strict=True
        ):
            draw_curve(axes, self._history, name)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        gridnav.write_atomically(self._out / "curve.png", picture.getvalue())


def draw_curve(axes: Any, history: Sequence[Point], score: str) -> None:
    """One score on `val` against env steps, with a line for each tier."""
    for tier in history[0].val:
        values = [point.val[tier][score] for point in history]
        axes.plot([point.steps for point in history], values, marker=".", label=tier)
    axes.set(xlabel="env steps", ylabel=f"{score} on val", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
