"""What calls to a model take, what they cost, and how a policy avoids paying twice."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

PRICES = ("input_price", "cached_input_price", "cache_write_price", "output_price")


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The calls, tokens, time and cost that a model used. Two usages can be added with `+`.

    Attributes:
        calls: How many calls were made.
        input_tokens: The tokens that the model read.
        output_tokens: The tokens that the model wrote.
        latency: The seconds that the calls took.
        cost: The cost in the currency of the prices, or None without prices.
        cached_tokens: How many of the input tokens were cached, or None if no call said.
        cache_write_tokens: How many of the input tokens were written to the cache, or None.
        reasoning_tokens: How many of the output tokens were reasoning, or None if no call said.
        unmetered_calls: How many calls reported no token counts.
        truncated_prompts: How many prompts the server cut short.
        answered_by: What the server said of itself in its replies, such as `model=NAME`,
            `provider=NAME` or `fingerprint=TEXT`. Each different statement is there once.

    Examples:
        >>> usage = gridnav.Usage(calls=1, input_tokens=500_000)
        >>> (usage + usage).priced({"input_price": 2, "output_price": 8}).cost
        2.0
    """

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latency: float = 0.0
    cost: float | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    unmetered_calls: int = 0
    truncated_prompts: int = 0
    answered_by: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.number):
                object.__setattr__(self, name, value.item())

    def __add__(self, other: "Usage") -> "Usage":
        sums: dict[str, Any] = {
            name: getattr(other, name) if ours is None else ours + (getattr(other, name) or 0)
            for name, ours in vars(self).items()
            if name != "answered_by"
        }
        sums["answered_by"] = tuple(dict.fromkeys((*self.answered_by, *other.answered_by)))
        return Usage(**sums)

    @property
    def is_metered(self) -> bool:
        """Whether every call reported its tokens. If not, the tokens and the cost are unknown."""
        silent = self.calls and not (self.input_tokens or self.output_tokens or self.cost)
        return not (self.unmetered_calls or silent)

    def priced(self, prices: Mapping[str, Any]) -> "Usage":
        """Work out the cost at given prices.

        Args:
            prices: `input_price` and `output_price`, each for a million tokens. If reading or
                writing the cache has another price, also `cached_input_price` or
                `cache_write_price`. Other keys are ignored.

        Returns:
            A copy with its `cost` set. Without prices, the cost is left as it is.
        """
        read, cache_read, cache_write, written = (prices.get(name) for name in PRICES)
        if not (isinstance(read, int | float) and isinstance(written, int | float)):
            return self
        cost = self.input_tokens * read + self.output_tokens * written
        hits = min(self.cached_tokens or 0, self.input_tokens)
        writes = min(self.cache_write_tokens or 0, self.input_tokens - hits)
        for tokens, price in ((hits, cache_read), (writes, cache_write)):
            if isinstance(price, int | float):
                cost += tokens * (price - read)
        return dataclasses.replace(self, cost=cost / 1e6)


class Journal:
    """The replies that one agent has already paid for in one episode.

    A policy finds its journal in `Briefing.journal`. It calls `replay` before each call to a model,
    and `record` after each real call. A resumed run then repeats no call. This base class, which a
    `Player` uses, stores nothing.

    Examples:
        >>> def ask(journal, messages):
        ...     if (found := journal.replay(messages)) is None:
        ...         found = "UP", gridnav.Usage(calls=1)  # call your model here
        ...         journal.record(*found)
        ...     return found[0]
        >>> ask(gridnav.Journal(), [{"role": "user", "content": "Which way?"}])
        'UP'
    """

    def replay(self, request: Any) -> tuple[Any, Usage] | None:
        """Look up the stored reply to the episode's next call.

        Args:
            request: All that the model would be sent, as JSON values.

        Returns:
            The reply and its usage, or None if that call was not yet made with this request.

        Raises:
            ServiceError: If the call would have to be paid for, and a spending cap is reached.
        """
        return None

    def record(self, reply: Any, usage: Usage, *, estimate: Usage | None = None) -> None:
        """Store the reply to the request that `replay` did not find, and charge it to the budget.

        Args:
            reply: The model's answer, as JSON values.
            usage: What the call used.
            estimate: What to charge instead, if the server reported no tokens.
        """


class Forecast(NamedTuple):
    """The least and the most that an episode could still spend. `Policy.forecast` returns it.

    Attributes:
        request: The episode's first call, as it would be sent.
        least: The lowest possible usage.
        most: The highest possible usage.
        note: Any assumption behind the estimate.

    Examples:
        >>> least, most = gridnav.Usage(calls=8), gridnav.Usage(calls=100)
        >>> gridnav.Forecast({"messages": []}, least, most).most.calls
        100
    """

    request: dict[str, Any]
    least: Usage
    most: Usage
    note: str = ""
