"""What calls to a model take, what they cost, and how a policy avoids paying twice."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

PRICES = ("input_price", "cached_input_price", "output_price")


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What calls to a model took. `cost` is in the prices' currency, or None without prices.

    `cached_tokens` are part of `input_tokens`, and `reasoning_tokens` part of `output_tokens`.
    Each is None if no call reported it. `unmetered_calls` counts the calls that reported no tokens
    at all, and `truncated_prompts` those whose prompt the server cut short.
    """

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latency: float = 0.0
    cost: float | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    unmetered_calls: int = 0
    truncated_prompts: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        theirs = vars(other)
        sums: dict[str, Any] = {
            name: theirs[name] if ours is None else ours + (theirs[name] or 0)
            for name, ours in vars(self).items()
        }
        return Usage(**sums)

    @property
    def is_metered(self) -> bool:
        """Whether every call reported its tokens. If not, the tokens and the cost are unknown."""
        silent = self.calls and not (self.input_tokens or self.output_tokens or self.cost)
        return not (self.unmetered_calls or silent)

    def priced(self, prices: Mapping[str, Any]) -> "Usage":
        """The same usage, with its cost at these prices. Without prices, the cost is left as it is.

        Args:
            prices: `input_price`, `output_price` and, if cached input is cheaper,
                `cached_input_price`, each for a million tokens. Other keys are ignored.
        """
        read, cached_read, written = (prices.get(name) for name in PRICES)
        if not (isinstance(read, int | float) and isinstance(written, int | float)):
            return self
        cost = self.input_tokens * read + self.output_tokens * written
        if isinstance(cached_read, int | float):
            cost -= min(self.cached_tokens or 0, self.input_tokens) * (read - cached_read)
        return dataclasses.replace(self, cost=cost / 1e6)


class Journal:
    """The replies that one seat has already paid for in one episode.

    A policy finds its journal in `Briefing.journal`. Before each call to a model it asks `replay`,
    and after each real call it tells `record`. A run that is resumed then repeats no call. This
    base class, which a `Player` uses, keeps nothing.

    Example:
        if (found := journal.replay(messages)) is None:
            found = call_my_model(messages)  # the reply's text, and a Usage
            journal.record(*found)
        text, usage = found
    """

    def replay(self, request: Any) -> tuple[Any, Usage] | None:
        """The stored reply to the episode's next call, if that call was made with this request.

        Args:
            request: All that the model would be sent, as JSON values.

        Raises:
            ServiceError: If the call would have to be paid for, and a cap is reached.
        """
        return None

    def record(self, reply: Any, usage: Usage, *, estimate: Usage | None = None) -> None:
        """Store the reply to the request that `replay` last failed to find, and charge the caps.

        Args:
            reply: The model's answer, as JSON values.
            usage: What the call took.
            estimate: What to charge the caps instead, if the server reported no tokens.
        """


class Forecast(NamedTuple):
    """The least and the most that an episode could still spend, for a dry run.

    `request` is the episode's first call as it would be sent, and `note` states any assumption.
    """

    request: dict[str, Any]
    least: Usage
    most: Usage
    note: str = ""
