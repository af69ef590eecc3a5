"""What a task supplies: its episodes, and the metrics that it reports."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from gridnav.agents.policy import Decision, Policy
from gridnav.envs.options import Setting
from gridnav.storage.metric import Metric


class Episode(ABC):
    """One game in progress. `Task.start` returns it, and `Task` has an example.

    A seat is one agent's place in the game, counted from 0. A game for one agent has only seat 0.
    A subclass sets `description`, `max_turns` and `active`, and defines `instructions`, `observe`,
    `step` and `outcome`.
    """

    description: dict[str, Any]
    """Which game this is, as JSON. It is stored, and never shown to a policy."""
    max_turns: int
    """The turn limit. The episode must enforce it in `step`."""
    active: Sequence[int]
    """The seats that still play. The episode is over when there are none."""

    @abstractmethod
    def instructions(self, seat: int) -> str:
        """Give the rules and the aim of the game.

        Args:
            seat: The seat that reads them.

        Returns:
            The text for `Briefing.instructions`.
        """

    @abstractmethod
    def observe(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        """Give what a seat sees now. It is also called once after the seat's last turn.

        Args:
            seat: The seat that sees it.

        Returns:
            observation: The observation, in the encoding of the seat's policy.
            choices: The actions that the seat may choose.
            feedback: Why the seat's last move failed, or an empty string.
        """

    def _observe_in_play(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        """`observe`, for the seat's own policy alone, which may take a cheaper form of the same."""
        return self.observe(seat)

    @abstractmethod
    def step(self, decisions: Mapping[int, Decision]) -> None:
        """Play one turn, and remove from `active` each seat that has finished or is out of turns.

        Args:
            decisions: A decision for each active seat. Its `choice` is None if the policy gave up
                or its reply was unusable.
        """

    @abstractmethod
    def outcome(self, seat: int) -> dict[str, Any]:
        """Give a seat's results once the episode is over.

        The key `scores` holds finite numbers by name: `score`, and any other metrics. An episode
        counts as solved if its `success`, or else its `score`, is 1 or more. Two optional keys make
        the report's replay: `observations` is the text before each decision and after the last, and
        `task` is the aim.

        Args:
            seat: The seat.

        Returns:
            A dict of JSON values, which is stored.
        """

    def turn_range(self, seat: int) -> tuple[int, int]:
        """Estimate the episode's length, for a dry run.

        Args:
            seat: The seat.

        Returns:
            fewest: The fewest turns that the seat can take without giving up.
            most: The most turns that it can take.
        """
        return 1, self.max_turns

    def close(self) -> None:  # noqa: B027
        """Release any resources that the episode took."""


class Task(ABC):
    """The base class of a task: a numbered list of episodes that every agent plays.

    A subclass sets `tier`, `seed` and `setting`, and defines `__len__`, `describe` and `start`.
    An episode must be the same each time that it is started.

    Examples:
        >>> class Question(gridnav.Episode):
        ...     max_turns = 1
        ...     def __init__(self, number):
        ...         self.number, self.description, self.active = number, {"number": number}, [0]
        ...     def instructions(self, seat):
        ...         return "Say whether the number is even or odd."
        ...     def observe(self, seat):
        ...         return str(self.number), ("even", "odd"), ""
        ...     def step(self, decisions):
        ...         self.right = decisions[0].choice == ("even", "odd")[self.number % 2]
        ...         self.active = []
        ...     def outcome(self, seat):
        ...         return {"scores": {"score": float(self.right)}}
        >>> class Parity(gridnav.Task):
        ...     tier, seed = "digits", 0
        ...     setting = gridnav.Setting(game="parity", encodings=("text",))
        ...     def __len__(self):
        ...         return 10
        ...     def describe(self):
        ...         return {"game": "parity"}
        ...     def start(self, index, policies):
        ...         return Question(index)
        >>> policy = gridnav.Policy.from_function(lambda text: "even", encoding="text")
        >>> gridnav.evaluate(policy, Parity()).summary()["score"]
        0.5
    """

    tier: str
    """The name of the task's column in a table."""
    seed: int
    """The seed from which each policy's seed in each episode is derived."""
    setting: Setting
    """What a policy may know before it plays, such as the encodings on offer."""
    notice = ""
    """Anything that the user should be told, such as that the suite ran out."""
    reported_metrics: Sequence[Metric] = ()
    """The metrics that get a table beside `score`. Any other score is in JSON and CSV only."""

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of episodes."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Describe every setting that affects the results.

        A run resumes only if these are unchanged. Leave out the number of episodes, so that a run
        can be made longer.

        Returns:
            A dict of JSON values, with the game's name under `game`. The names `maze` and `twins`
                belong to gridnav's own tasks.
        """

    def wording(self, policy: Policy) -> str:
        """Give the fixed text that a policy would be shown. A run resumes only if it is unchanged.

        Args:
            policy: A policy that reads text.

        Returns:
            The text. Only its hash is stored.
        """
        return ""

    def storage_name(self) -> str:
        """Return the name of the run's folder, by default `tier`. It must differ between tasks."""
        return self.tier

    def first_episodes(self, limit: int | None) -> int:
        """Count the episodes that an agent plays.

        Args:
            limit: The agent's own `episodes` option, or None.

        Returns:
            How many of the task's first episodes it plays.
        """
        return min(len(self), limit or len(self))

    def seed_number(self, index: int) -> int:
        """Choose which episodes give a policy the same seed. By default no two do.

        Args:
            index: The episode's number.

        Returns:
            A number. Episodes with the same number get the same seed.
        """
        return index

    @abstractmethod
    def start(self, index: int, policies: Sequence[Policy]) -> Episode:
        """Start an episode. Several threads may call this at once.

        Args:
            index: The episode's number, from 0.
            policies: One policy for each seat.

        Returns:
            The episode, before its first turn.
        """

    def _own_code(self) -> dict[str, object]:
        """The user's code that makes the episodes, by name. A run notices an edit to it."""
        return {type(self).__name__: type(self)}

    def close(self) -> None:  # noqa: B027
        """End any process that the task started. The task may still be played again afterwards."""
