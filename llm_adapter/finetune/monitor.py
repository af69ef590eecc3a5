"""What a run shows: a progress bar, TensorBoard logs and a learning curve."""

import contextlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from rich import progress
from rich.console import Console
from tensorboardX import SummaryWriter

import gridnav
from llm_adapter.finetune.checkpoints import Point


class Monitor(contextlib.ExitStack):
    """Follows a run of `total` steps, of which `done` are behind it."""

    def __init__(self, out: Path, done: int, total: int) -> None:
        super().__init__()
        self._out = out
        self._console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        columns = progress.BarColumn(), progress.MofNCompleteColumn()
        bars = progress.Progress(
            *columns,
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._bars = self.enter_context(bars)
        self._bar = bars.add_task("", total=total, completed=done)
        board = SummaryWriter(str(out / "tensorboard"), purge_step=done + 1 if done else None)
        self._board = self.enter_context(board)

    def trained(self, steps: int, logs: Mapping[str, Any]) -> None:
        """Take in what TRL logs."""
        self._bars.update(self._bar, completed=steps)
        for name, value in logs.items():
            if isinstance(value, int | float):
                self._board.add_scalar(f"train/{name}", value, steps)

    def validated(self, history: Sequence[Point]) -> None:
        """Take in a validation, which is the last of `history`."""
        point, shown = history[-1], []
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        panels = dict(zip(("reached_goal", "path_efficiency"), figure.subplots(1, 2), strict=True))
        for tier, scores in point.val.items():
            shown.append(f"{tier} " + "/".join(f"{scores[name]:.3f}" for name in panels))
            for name, value in scores.items():
                self._board.add_scalar(f"val/{tier}/{name}", value, point.steps)
            for name, axes in panels.items():
                curve = {one.steps: one.val[tier][name] for one in history}
                axes.plot(curve.keys(), curve.values(), marker=".", label=tier)
                axes.set(xlabel="optimiser steps", ylabel=f"{name} on val", ylim=(-0.03, 1.03))
                axes.legend(frameon=False)
        self._board.flush()
        self._console.print(
            f"{point.steps:>6,} steps {point.seconds:>5.0f} s  val success/efficiency:", *shown
        )
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        gridnav.write_atomically(self._out / "curve.png", picture.getvalue())
