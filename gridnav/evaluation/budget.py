"""Caps on what one command may spend."""

import threading
from collections.abc import Collection, Iterable

from gridnav.agents.policy import Policy
from gridnav.agents.usage import Usage
from gridnav.errors import GridnavError, ServiceError


class Budget:
    """A cap on tokens, on cost, or on both, which any number of evaluations can share.

    Once a cap is reached, no policy starts another call to a model, so only the calls in progress
    can go over the cap. Policies that use no tokens play on. Replies from the journal are not
    charged.

    Args:
        max_tokens: The cap on input and output tokens together, or None.
        max_cost: The cap on cost, in the currency of the agents' prices, or None.

    Attributes:
        spent (Usage): All that was charged so far.

    Examples:
        >>> budget = gridnav.Budget(max_tokens=100_000)
        >>> run = gridnav.evaluate("astar", gridnav.MazeTask("easy", episodes=2), budget=budget)
        >>> budget.spent.calls, budget.reached()
        (0, None)
    """

    def __init__(self, *, max_tokens: int | None = None, max_cost: float | None = None) -> None:
        self.max_tokens, self.max_cost = max_tokens, max_cost
        self.spent = Usage()
        self._lock = threading.Lock()
        self._spenders: dict[int, Policy] = {}  # by id: those seen to spend, declared or not

    @property
    def has_cap(self) -> bool:
        """Whether the budget limits anything. Without a cap, it only counts what is spent."""
        return self.max_tokens is not None or self.max_cost is not None

    def check(self, policy: Policy) -> None:
        """Refuse a policy whose spending cannot be capped.

        Args:
            policy: The policy that is about to play.

        Raises:
            GridnavError: If there is a cap on cost, and the policy has no prices.
        """
        if self.max_cost is not None and policy.lacks_price:
            raise GridnavError(
                "a cap on cost needs the model's prices: give the agent input_price and "
                "output_price, each for a million tokens"
            )

    def spend(self, policy: Policy, usage: Usage) -> None:
        """Charge a policy's usage to the budget.

        Args:
            policy: The policy that spent it.
            usage: What the policy used.
        """
        with self._lock:
            self.spent += usage
            if usage.input_tokens or usage.output_tokens or usage.cost:
                self._spenders[id(policy)] = policy

    def admit(self, policies: Iterable[Policy]) -> None:
        """Refuse to let policies spend more once a cap is reached.

        Args:
            policies: The policies that are about to play.

        Raises:
            ServiceError: If a cap is reached, and any of the policies uses tokens.
        """
        reason = self.reached()
        if reason and any(one.spends_tokens or id(one) in self._spenders for one in policies):
            raise ServiceError(reason)

    def reached(self) -> str | None:
        """Return a message that says which cap is reached, or None if no cap is."""
        spent = self.spent
        if self.max_tokens is not None:
            tokens = spent.input_tokens + spent.output_tokens
            if tokens >= self.max_tokens:
                return f"stopped at the cap of {self.max_tokens:,} tokens"
        if self.max_cost is not None and (spent.cost or 0) >= self.max_cost:
            return f"stopped at the cost cap of {self.max_cost:g}"
        return None


class Pacer:
    """Holds new episodes back while those under way may need all that is left of a cap."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._before = budget.spent
        self._paid_turns = 0
        self._longest = 0  # the most turns of any episode that has finished

    def count_turn(self, turn: int, *, last: bool) -> None:
        """Take note that an episode has played its turn number `turn`."""
        self._paid_turns += self._budget.spent is not self._before
        if last:
            self._longest = max(self._longest, turn)

    def has_room(self, under_way: Collection[tuple[int, int]]) -> bool:
        """Whether another episode may start, given each live one's turns and turn limit."""
        if not under_way or self._budget.reached():
            return True
        if not self._paid_turns:  # nothing tells yet what a turn costs
            return False
        turns = sum(max(1, (self._longest or limit) - turn) for turn, limit in under_way)
        turns += self._longest or max(limit for _, limit in under_way)  # the new one's
        budget, before = self._budget, self._before
        now, then = (
            (u.input_tokens + u.output_tokens, u.cost or 0) for u in (budget.spent, before)
        )
        return all(
            cap is None or spent + (spent - earlier) / self._paid_turns * turns < cap
            for cap, spent, earlier in zip(
                (budget.max_tokens, budget.max_cost), now, then, strict=True
            )
        )
