"""The range of calls, tokens and cost of an episode, worked out with no call to the model."""

import dataclasses
import json
import math
from typing import Any

import gridnav
from llm_adapter.backends.content import image_urls
from llm_adapter.images import IMAGE_TOKENS
from llm_adapter.options import AgentOptions
from llm_adapter.strategies.strategy import Calls

# Prose takes the fewest tokens, and a maze's picture with spaces between its tiles the most.
_FEWEST_TOKENS_A_CHARACTER, _MOST_TOKENS_A_CHARACTER = 1 / 5, 1 / 2
_ASSUMED_REPLY_TOKENS = 1_000
_FEEDBACK_TOKENS = 40


def forecast(
    request: dict[str, Any],
    options: AgentOptions,
    *,
    calls_in_all: Calls,
    stored_calls: int,
    reply_limit: int | None,
    assumption: str = "",
) -> gridnav.Forecast:
    """From an episode's first request, and the range of its calls."""
    fewest, most, remembered = calls_in_all
    images = image_urls(request["messages"])
    whole = _characters([request["messages"], request.get("tools", [])]) - sum(map(len, images))
    last = _characters(request["messages"][-1]) - sum(
        map(len, image_urls(request["messages"][-1:]))
    )
    cheapest, dearest = (len(images) * tokens for tokens in IMAGE_TOKENS)
    reply = reply_limit or _ASSUMED_REPLY_TOKENS
    exchange = last * _MOST_TOKENS_A_CHARACTER + dearest + _FEEDBACK_TOKENS

    calls = max(0, fewest - stored_calls)
    read = calls * whole * _FEWEST_TOKENS_A_CHARACTER + calls * cheapest
    least = gridnav.Usage(calls=calls, input_tokens=int(read), output_tokens=calls)

    calls = max(0, most - stored_calls)
    history = _exchanges_sent(most, remembered) - _exchanges_sent(most - calls, remembered)
    read = calls * (whole * _MOST_TOKENS_A_CHARACTER + dearest) + history * (exchange + reply)
    worst = gridnav.Usage(calls=calls, input_tokens=math.ceil(read), output_tokens=calls * reply)
    if (options.cache_write_price or 0) > (options.input_price or 0):
        worst = dataclasses.replace(worst, cache_write_tokens=worst.input_tokens)

    note = "Tokens are estimated at 2 to 5 characters each." + assumption
    if images:
        note += " An image is taken to have {:,} to {:,} tokens.".format(*IMAGE_TOKENS)
    if not reply_limit:
        note += (
            f" max_tokens is not set, so a reply is taken to have at most {reply:,} tokens; "
            "a reasoning model can write many more."
        )
    prices = options.model_dump()
    return gridnav.Forecast(request, least.priced(prices), worst.priced(prices), note)


def _exchanges_sent(calls: int, remembered: int) -> int:
    """How many earlier exchanges the prompts of an episode's first `calls` hold in all."""
    growing = min(calls, remembered + 1)
    return growing * (growing - 1) // 2 + (calls - growing) * remembered


def _characters(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))
