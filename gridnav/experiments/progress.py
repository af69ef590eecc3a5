"""What an experiment shows on standard error while it plays."""

import contextlib
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console
from rich.text import Text

from gridnav.evaluation.budget import Budget
from gridnav.experiments.agents import Agent
from gridnav.report.formatting import counted, money
from gridnav.terminal import printable


class Progress:
    """A bar for the agent in play, with what the command has spent. `quiet` shows nothing."""

    def __init__(self, budget: Budget, *, quiet: bool) -> None:
        self._budget = budget
        self._console = Console(stderr=True, quiet=quiet, force_jupyter=False)

    def say(self, message: str) -> None:
        """Print a line of plain text."""
        self._console.print(Text(printable(message)), soft_wrap=True)

    @contextlib.contextmanager
    def bar(self, agent: Agent, what: str, total: int) -> Iterator[Callable[[object], None]]:
        """Show a bar of `total` episodes, and give the function that moves it on by one."""
        bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            _Note(lambda: self.note(agent)),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        if bars.disable:
            self.say(f"Playing {agent.name}{what}: {counted(total, 'episode')}")
        bar = bars.add_task(printable(agent.name)[:24] + what, total=total)
        with bars:
            yield lambda _: bars.advance(bar)

    def note(self, agent: Agent) -> str:
        """Why play is held up, if it is, and what has been spent."""
        waits = dict.fromkeys(policy.waiting_note() for policy in agent.policies)
        return "; ".join(filter(None, [*waits, self.spending()]))

    def spending(self) -> str:
        """What this command has spent so far, or nothing if it has called no model."""
        spent = self._budget.spent
        if not spent.calls:
            return ""
        if not spent.is_metered:
            return f"{counted(spent.calls, 'call')}, tokens unknown"
        tokens = counted(spent.input_tokens + spent.output_tokens, "token")
        cost = "" if spent.cost is None else f", cost {money(spent.cost)}"
        return f"{counted(spent.calls, 'call')}, {tokens}{cost}"


class _Note(progress.ProgressColumn):
    def __init__(self, text: Callable[[], str]) -> None:
        super().__init__()
        self._text = text

    def render(self, task: progress.Task) -> Text:
        return Text(printable(self._text()))
