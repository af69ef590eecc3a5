"""What a training run shows: a progress bar, TensorBoard logs and a learning curve."""

import contextlib
import io
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from rich import progress
from rich.console import Console
from tensorboardX import SummaryWriter

from gridnav.files import write_atomically
from gridnav.training.validation import Validation

_SHOWN, _BOTH_RIGHT = ("reached_goal", "path_efficiency"), "both_right"


class Monitor(contextlib.ExitStack):
    """Follows a run of `total` steps, of which `done` are behind it."""

    def __init__(self, out: Path, done: int, total: int) -> None:
        super().__init__()
        self._out = out
        # A resumed run's log replaces whatever was logged after its checkpoint.
        board = SummaryWriter(str(out / "tensorboard"), purge_step=done + 1 if done else None)
        self._board = self.enter_context(board)
        self._console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        bars = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} of {task.total:,} steps"),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
        )
        self._bars = self.enter_context(bars)
        self._bar = bars.add_task("", total=total, completed=done)

    def trained(self, steps: int, scalars: Mapping[str, Any]) -> None:
        """Take in a trainer's figures."""
        self._bars.update(self._bar, completed=steps)
        for name, value in scalars.items():
            if isinstance(value, Real) and math.isfinite(value):
                self._board.add_scalar(name, value, steps)

    def validated(self, history: Sequence[Validation]) -> None:
        """Take in a validation, which is the last of `history`."""
        point, shown = history[-1], []
        for tier, scores in point.val.items():
            shown.append(f"{tier} " + "/".join(f"{scores[name]:.3f}" for name in _SHOWN))
            for name, value in scores.items():
                self._board.add_scalar(f"val/{tier}/{name}", value, point.steps)
        for name, value in point.twins.items():
            shown.append(f"{name} {value:.2f}")
            self._board.add_scalar(f"val/{name}/both_right", value, point.steps)
        self._board.flush()
        self._console.print(
            f"{point.steps:>10,} steps {point.seconds:>5.0f} s  val success/efficiency:",
            "  ".join(shown),
        )
        panels = (*_SHOWN, _BOTH_RIGHT) if point.twins else _SHOWN
        figure = Figure(figsize=(4.5 * len(panels), 3.4), layout="constrained")
        for axes, name in zip(figure.subplots(1, len(panels)), panels, strict=True):
            draw_curve(axes, history, name)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        write_atomically(self._out / "curve.png", picture.getvalue())


def draw_curve(axes: Any, history: Sequence[Validation], score: str) -> None:
    """One score on `val` against steps, with a line for each tier, or for each task of twins."""
    of_twins = score == _BOTH_RIGHT
    for tier in history[0].twins if of_twins else history[0].val:
        values = [point.twins[tier] if of_twins else point.val[tier][score] for point in history]
        axes.plot([point.steps for point in history], values, marker=".", label=tier)
    axes.set(xlabel="steps", ylabel=f"{score} on val", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
