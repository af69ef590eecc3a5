"""Caps on what one command may spend."""

import threading
from collections.abc import Iterable

from gridnav.agents.policy import Policy, Usage
from gridnav.errors import GridnavError, ServiceError


class Budget:
    """A cap on tokens, on cost, or on both, shared by any number of evaluations.

    Once a cap is reached, no policy that spends tokens begins another turn, so only the turns
    under way can pass it. Other policies play on.
    """

    def __init__(self, *, max_tokens: int | None = None, max_cost: float | None = None) -> None:
        self.max_tokens, self.max_cost = max_tokens, max_cost
        self.spent = Usage()
        self._lock = threading.Lock()
        self._spenders: dict[int, Policy] = {}  # by id: those seen to spend, declared or not

    def check(self, policy: Policy) -> None:
        """Raise if the cap can't be kept for this policy."""
        if self.max_cost is not None and policy.lacks_price:
            raise GridnavError(
                "a cap on cost needs the model's prices: give the agent input_price and "
                "output_price, each for a million tokens"
            )

    def spend(self, policy: Policy, usage: Usage) -> None:
        """Count what a policy's turn took."""
        with self._lock:
            self.spent += usage
            if usage.input_tokens or usage.output_tokens or usage.cost:
                self._spenders[id(policy)] = policy

    def admit(self, policies: Iterable[Policy]) -> None:
        """Raise ServiceError if a cap is reached and any of these policies would spend more."""
        reason = self.reached()
        if reason and any(one.spends_tokens or id(one) in self._spenders for one in policies):
            raise ServiceError(reason)

    def reached(self) -> str | None:
        """Which cap is reached, in words, if one is."""
        spent = self.spent
        if self.max_tokens is not None:
            tokens = spent.input_tokens + spent.output_tokens
            if tokens >= self.max_tokens:
                return f"stopped at the cap of {self.max_tokens:,} tokens"
        if self.max_cost is not None and (spent.cost or 0) >= self.max_cost:
            return f"stopped at the cost cap of {self.max_cost:g}"
        return None
