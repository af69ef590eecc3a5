"""The sample of episodes that a report embeds, as the viewer reads them."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from gridnav.agents.policy import Message
from gridnav.report import formatting
from gridnav.report.findings import MOST_AGENTS_IN_PAIRS, Findings, varied
from gridnav.storage.metrics import episode_metrics
from gridnav.storage.readers import reader_of
from gridnav.storage.records import Record
from gridnav.storage.run import Run

GAMES_A_TIER = 24
AGENTS_OF_MANY = 12
MOST_BYTES = 10_000_000
LONGEST_MESSAGE = 8_000
_FEWEST_BYTES_A_TURN = 14

_Item = TypeVar("_Item")
_Play = tuple[str, Run, Record]  # with the agent's row
_REASONING = ("reasoning", "reasoning_content", "thinking")


def sample_replays(findings: Findings) -> list[dict[str, Any]]:
    """Up to GAMES_A_TIER games of each tier, with every agent that played them.

    Every kind of failure of every agent gets one game before any gets a second, even if that takes
    more games. Games that all agents won come last. A game that would take the sample past
    MOST_BYTES is left out.
    """
    tiers = findings.leaderboard.tiers
    games, room = [], MOST_BYTES
    for tier, plays in _in_turns(_choose(findings, tier) for tier in tiers):
        turns = sum(len(seat.kinds) for _, _, record in plays for seat in record.seats)
        if turns * _FEWEST_BYTES_A_TURN > room:
            continue
        game = _game(tier, plays, findings)
        if (size := len(json.dumps(game))) <= room:
            games.append(game)
            room -= size
    return sorted(games, key=lambda game: (-game["tier"], game["index"]))


def _in_turns(queues: Iterable[Iterable[_Item]]) -> Iterator[_Item]:
    rounds = itertools.zip_longest(*queues)
    return (item for dealt in rounds for item in dealt if item is not None)


def _choose(findings: Findings, tier: str) -> Iterator[tuple[str, list[_Play]]]:
    cells = findings.leaderboard.column(tier)
    if len(cells) > MOST_AGENTS_IN_PAIRS:
        cells = varied({cell: cell.values("score").sum() for cell in cells}, AGENTS_OF_MANY)
    failed: dict[tuple[str, str], list[Record]] = {}
    for cell in cells:
        for record, labels in zip(cell.records, cell.behaviour.labels, strict=True):
            for label in filter(None, dict.fromkeys(labels)):
                failed.setdefault((cell.agent, label), []).append(record)
    stored = [
        (cell.agent, run, {record.index: record for record in run.finished})
        for cell in cells
        for run in cell.runs
    ]
    chosen: list[tuple[int, dict[str, Any]]] = []
    rest = _in_turns(cell.records for cell in cells)
    for record in itertools.chain(_in_turns(failed.values()), rest):
        if (record.index, record.episode) not in chosen:
            chosen.append((record.index, record.episode))
            plays = [
                (agent, run, own[record.index])
                for agent, run, own in stored
                if record.index in own and own[record.index].episode == record.episode
            ]
            yield tier, plays
            if len(chosen) == max(GAMES_A_TIER, len(failed)):
                return


def _game(tier: str, plays: Sequence[_Play], findings: Findings) -> dict[str, Any]:
    _, run, record = plays[0]
    game = {
        "tier": findings.leaderboard.tiers.index(tier),
        "index": record.index,
        "plays": [_play(findings, *play) for play in plays],
    }
    return game | reader_of(run.header).replay_scene(record, _clip)


def _play(findings: Findings, agent: str, run: Run, record: Record) -> dict[str, Any]:
    reader = reader_of(run.header, run.folder)
    seats = reader.replay_seats(record, _clip)
    for seat, played, name in zip(seats, record.seats, run.header.seats, strict=True):
        seat |= {
            "name": findings.short[name],
            "choices": played.choices,
            "note": _clip(played.note),
        }
    for seat, turns in zip(seats, run.transcript(record.index) or (), strict=False):
        if any(turns):
            seat["chat"] = [[part for one in turn for part in _parts(one)] for turn in turns]
    name = findings.short[run.header.agent] if run.header.group else findings.names[agent]
    return {
        "agent": findings.leaderboard.agents.index(agent),
        "name": name + f", repeat {run.header.repeat}" * (run.header.repeat > 1),
        "maxTurns": record.episode.get("max_turns"),
        "score": formatting.figure(episode_metrics(reader, record)["score"]),
        "seats": seats,
    }


def _parts(message: Message) -> Iterator[tuple[str, str]]:
    """A chat message as (role, text): its reasoning, its content and each tool call."""
    if not isinstance(message, dict):
        message = {"content": message}
    content, calls = message.get("content"), message.get("tool_calls")
    for reasoning in [message[key] for key in _REASONING if message.get(key)][:1]:
        yield "reasoning", _clip(reasoning)
    if isinstance(content, list):
        content = "\n".join(
            str(part.get("text", part) if isinstance(part, dict) else part) for part in content
        )
    if content or not calls:
        yield str(message.get("role", "message")), _clip(content or "")
    for call in calls if isinstance(calls, list) else ():
        match call:
            case {"function": {"name": name, "arguments": arguments}}:
                yield "tool call", _clip(f"{name}({arguments})")
            case _:
                yield "tool call", _clip(call)


def _clip(value: object) -> str:
    text, half = str(value), LONGEST_MESSAGE // 2
    if len(text) <= LONGEST_MESSAGE:
        return text
    return f"{text[:half]}\n[{len(text) - LONGEST_MESSAGE:,} characters left out]\n{text[-half:]}"
