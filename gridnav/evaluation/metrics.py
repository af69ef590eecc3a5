"""Metrics, derived from the stored facts."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from gridnav.envs.scores import SCORES, scores
from gridnav.evaluation.records import Record
from gridnav.maze.maze import to_position
from gridnav.maze.moves import manhattan

Metrics = dict[str, float]

_MAZE = ("optimal_steps", "turns", *SCORES, "collisions")
# What a team spends adds up, where its scores are averaged.
_SPENT = ("seconds", "calls", "input_tokens", "output_tokens", "latency", "cost")


def seat_metrics(task: Mapping[str, Any], record: Record, seat: int) -> Metrics:
    """One seat's scores, counts and spending in a finished episode."""
    played = record.seats[seat]
    outcome, kinds = played.outcome, played.kinds
    if task["game"] == "maze":
        start, goal = (
            to_position(record.episode[ends][seat], task["moves"]) for ends in ("starts", "goals")
        )
        optimal, turns = outcome["optimal_steps"], outcome["turns"]
        gaps = manhattan(start, goal), manhattan(outcome["position"], goal)
        values = scores(*map(operator.index, (optimal, turns, outcome["wall_hits"], *gaps)))
        metrics = dict(zip(_MAZE, (optimal, turns, *values, outcome["collisions"]), strict=True))
    else:
        metrics = {"turns": len(kinds) - kinds.count("give_up"), **outcome["scores"]}
    metrics["unusable_replies"] = kinds.count("unusable")
    metrics["cut_off_replies"] = kinds.count("cut_off")
    metrics["gave_up"] = kinds.count("give_up")
    metrics["seconds"] = played.seconds
    if played.usage:
        metrics |= {name: value for name, value in vars(played.usage).items() if value is not None}
    return metrics


def episode_metrics(task: Mapping[str, Any], record: Record) -> Metrics:
    """An episode's scores are its seats' means, and its spending their sum."""
    seats = [seat_metrics(task, record, seat) for seat in range(len(record.seats))]
    if len(seats) == 1:
        return seats[0]
    return {
        name: total if name in _SPENT else total / len(seats)
        for name, total in _totals(seats).items()
    }


def means(task: Mapping[str, Any], episodes: Sequence[Metrics]) -> dict[str, float | None]:
    """The mean of each metric. With no episode, the scores are None and not 0."""
    if not episodes:
        return dict.fromkeys(_MAZE if task["game"] == "maze" else ("turns", "score"))
    return {name: total / len(episodes) for name, total in _totals(episodes).items()}


def _totals(rows: Sequence[Metrics]) -> Metrics:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: math.fsum(row.get(name, 0) for row in rows) for name in names}
