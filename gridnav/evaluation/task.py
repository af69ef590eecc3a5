"""What a task supplies: its episodes, and the metrics that it reports."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from gridnav.agents.policy import Decision, Policy
from gridnav.envs.options import Setting
from gridnav.errors import GridnavError


@dataclass(frozen=True)
class Metric:
    """A metric of a task, which gets a table of its own in the results and the report.

    List it in `Task.reported_metrics`, and give its value in `Episode.outcome`. It is stored with
    the run, so a report can be made later without the task's code.

    Args:
        name: The key in the outcome's `scores`, and the column in JSON and CSV.
        title: The heading in tables. By default it is made from the name.
        higher_is_better: If false, the heading says "lower is better". Agents are always ranked by
            `score`, for which higher is better.
        bounds: The lowest and the highest possible value. They limit the confidence interval.
        binary: Whether every value is 0 or 1. The mean then gets Wilson's confidence interval.
        description: A sentence that explains the metric in the report.

    Raises:
        GridnavError: If the name is not an identifier, the bounds are not a range, or `score` is
            declared as lower is better.

    Examples:
        >>> gridnav.Metric("wasted_guesses", higher_is_better=False).heading
        'Wasted guesses (lower is better)'
    """

    name: str
    title: str = ""
    _: KW_ONLY
    higher_is_better: bool = True
    bounds: tuple[float, float] | None = None
    binary: bool = False
    description: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise GridnavError(
                f"a metric's name has letters, digits and underscores, not {self.name!r:.80}"
            )
        if self.name == "score" and not self.higher_is_better:
            raise GridnavError(
                "agents are ranked by score, so higher must be better; report a cost as a metric "
                "with another name"
            )
        if self.binary:
            object.__setattr__(self, "bounds", (0, 1))
        match self.bounds:
            case None:
                pass
            case (int() | float() as low, int() | float() as high) if 0 < high - low < math.inf:
                object.__setattr__(self, "bounds", (low, high))
            case _:
                raise GridnavError(
                    f"the bounds of {self.name} are two finite numbers, the lower first, "
                    f"not {self.bounds!r:.80}"
                )

    @property
    def heading(self) -> str:
        """The title as tables show it, with a note if lower is better."""
        title = self.title or self.name.replace("_", " ").capitalize()
        return title if self.higher_is_better else f"{title} (lower is better)"


class Episode(ABC):
    """One game in play, with a policy in each seat."""

    description: dict[str, Any]
    """Which game this is, as JSON. It is stored, and never shown to a policy."""
    max_turns: int
    active: Sequence[int]
    """The seats that still play. The episode is over when there are none."""

    @abstractmethod
    def instructions(self, seat: int) -> str:
        """The rules and the aim, in words."""

    @abstractmethod
    def observe(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        """The seat's observation, its choices, and why its last move failed, if it did."""

    def _observe_in_play(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        """`observe`, for the seat's own policy alone, which may take a cheaper form of the same."""
        return self.observe(seat)

    @abstractmethod
    def step(self, decisions: Mapping[int, Decision]) -> None:
        """Play one decision for each active seat, and keep the turn limit."""

    @abstractmethod
    def outcome(self, seat: int) -> dict[str, Any]:
        """The facts of how the seat ended, as JSON.

        A game other than the maze gives `scores`, a table of numbers with `score` among them,
        and `observations`, the text before each decision and after the last. It may give `task`,
        the aim in words, which a replay shows.
        """

    def turn_range(self, seat: int) -> tuple[int, int]:
        """The fewest and the most turns that a seat can take, unless it gives up. For a dry run."""
        return 1, self.max_turns

    def close(self) -> None:  # noqa: B027
        """Release what the episode took."""


class Task(ABC):
    """A numbered suite of episodes. Episode `index` is the same whenever it is started."""

    tier: str
    """The task's column in a table."""
    seed: int
    """With an episode's index and a seat, this gives the policy's seed."""
    setting: Setting
    notice = ""
    """Anything that the user should be told, such as that the suite ran out."""
    reported_metrics: Sequence[Metric] = ()
    """The metrics that get a table beside `score`. Any other score is in JSON and CSV only."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """All that affects results, as JSON, with the game's name under `game`.

        The number of episodes is left out, so that a run can be made longer.
        """

    def wording(self, policy: Policy) -> str:
        """The fixed text that this policy would be shown. A run stores its digest."""
        return ""

    def storage_name(self) -> str:
        """What names its run's folder. Two tasks of one comparison never share it."""
        return self.tier

    def first_episodes(self, limit: int | None) -> int:
        """How many episodes an agent plays, if its own `episodes` is `limit`."""
        return min(len(self), limit or len(self))

    def seed_number(self, index: int) -> int:
        """Episodes with the same number give a policy the same seed. By default no two do."""
        return index

    @abstractmethod
    def start(self, index: int, policies: Sequence[Policy]) -> Episode:
        """Begin an episode, with one policy for each seat. Threads may call this at once."""

    def close(self) -> None:  # noqa: B027
        """End any process that the task started. It may still be played again."""
