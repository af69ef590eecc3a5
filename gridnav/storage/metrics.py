"""Metrics, derived from the stored facts. One that is unknown is NaN, and its mean is None."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from gridnav.agents.usage import Usage
from gridnav.storage.readers.base import Metrics, Reader
from gridnav.storage.records import Record

# What a team spends adds up, where its scores are averaged.
TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
_SPENT = ("seconds", "calls", *TOKENS, "latency", "cost", "truncated_prompts")
Policies = Sequence[Mapping[str, Any]]  # each seat's description, which holds its prices


def seat_metrics(reader: Reader, record: Record, seat: int, policies: Policies = ()) -> Metrics:
    """One seat's scores, counts and spending in a finished episode."""
    played = record.seats[seat]
    metrics, kinds = reader.scores(record, seat), played.kinds
    metrics["unusable_replies"] = kinds.count("unusable")
    metrics["cut_off_replies"] = kinds.count("cut_off")
    metrics["gave_up"] = kinds.count("give_up")
    metrics["seconds"] = played.seconds
    if played.usage:
        metrics |= usage_metrics(played.usage.priced(policies[seat] if policies else {}))
    return metrics


def usage_metrics(usage: Usage) -> Metrics:
    """What some calls took. Tokens and cost that the server didn't report are unknown."""
    unknown = () if usage.is_metered else (*TOKENS, "cost")
    return {
        name: math.nan if value is None or name in unknown else value
        for name, value in vars(usage).items()
        if name in _SPENT
    }


def is_solved(metrics: Metrics) -> bool:
    """Whether an episode was won: by reaching every goal, by `success`, or by a score of 1."""
    return metrics.get("reached_goal", metrics.get("success", metrics["score"])) >= 1


def known(value: float) -> float | None:
    """A metric as JSON and CSV hold it."""
    return None if math.isnan(value) else value


def episode_metrics(reader: Reader, record: Record, policies: Policies = ()) -> Metrics:
    """An episode's scores are its seats' means, and its spending their sum."""
    seats = [seat_metrics(reader, record, seat, policies) for seat in range(len(record.seats))]
    if len(seats) == 1:
        return seats[0]
    return {
        name: total if name in _SPENT else total / len(seats)
        for name, total in totals(seats).items()
    }


def means(reader: Reader, episodes: Sequence[Metrics]) -> dict[str, float | None]:
    """The mean of each metric. With no episode, the scores are None and not 0."""
    if not episodes:
        return dict.fromkeys(reader.score_names())
    return {name: known(total / len(episodes)) for name, total in totals(episodes).items()}


def totals(rows: Sequence[Metrics]) -> Metrics:
    """The sum of each metric. A row that lacks one adds nothing to it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: math.fsum(row.get(name, 0) for row in rows) for name in names}
