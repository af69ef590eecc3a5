"""The range of calls, tokens and cost of an episode, worked out with no call to the model."""

import json
import math
from typing import Any

import gridnav
from llm_adapter.options import AgentOptions

# Prose takes the fewest tokens, and a maze's picture with spaces between its tiles the most.
_FEWEST_TOKENS_A_CHARACTER, _MOST_TOKENS_A_CHARACTER = 1 / 5, 1 / 2
_ASSUMED_REPLY_TOKENS = 1_000
_FEEDBACK_TOKENS = 40


def forecast(
    request: dict[str, Any],
    options: AgentOptions,
    *,
    turns: tuple[int, int],
    turn_limit: int,
    stored_calls: int,
    reply_limit: int | None,
) -> gridnav.Forecast:
    """From an episode's first request, and the fewest and most turns that it can take."""
    fewest, most, remembered = _calls(options, turns, turn_limit)
    whole = _characters([request["messages"], request.get("tools", [])])
    reply = reply_limit or _ASSUMED_REPLY_TOKENS
    exchange = _characters(request["messages"][-1]) * _MOST_TOKENS_A_CHARACTER + _FEEDBACK_TOKENS

    calls = max(0, fewest - stored_calls)
    read = calls * whole * _FEWEST_TOKENS_A_CHARACTER
    least = gridnav.Usage(calls=calls, input_tokens=int(read), output_tokens=calls)

    calls = max(0, most - stored_calls)
    history = _exchanges_sent(most, remembered) - _exchanges_sent(most - calls, remembered)
    read = calls * whole * _MOST_TOKENS_A_CHARACTER + history * (exchange + reply)
    worst = gridnav.Usage(calls=calls, input_tokens=math.ceil(read), output_tokens=calls * reply)

    note = "Tokens are estimated at 2 to 5 characters each."
    if not reply_limit:
        note += (
            f" max_tokens is not set, so a reply is taken to have at most {reply:,} tokens; "
            "a reasoning model can write many more."
        )
    prices = options.model_dump()
    return gridnav.Forecast(request, least.priced(prices), worst.priced(prices), note)


def _calls(options: AgentOptions, turns: tuple[int, int], turn_limit: int) -> tuple[int, int, int]:
    """The fewest and the most calls, and the most earlier calls that a prompt holds."""
    fewest, most = turns
    if options.strategy in ("look-move", "tools"):  # one turn can use up every call
        return 1, options.max_calls or turn_limit, options.max_calls or turn_limit
    each = 2 if options.strategy == "react2" else 1
    kept = options.history if isinstance(options.history, int) else most
    return 1 if options.strategy == "plan" else each * fewest, each * most, each * (kept + 1) - 1


def _exchanges_sent(calls: int, remembered: int) -> int:
    """How many earlier exchanges the prompts of an episode's first `calls` hold in all."""
    growing = min(calls, remembered + 1)
    return growing * (growing - 1) // 2 + (calls - growing) * remembered


def _characters(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))
