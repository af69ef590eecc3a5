"""Shows an agent's episodes in the terminal, turn by turn, for `gridnav watch`."""

import contextlib
import json
import math
import sys
import time
from pathlib import Path
from typing import Any, cast

import numpy as np

from gridnav.agents.policy import Decision, Message
from gridnav.cli.gif import GifRecorder
from gridnav.cli.interactive import live_options, verdict
from gridnav.cli.output import prepare
from gridnav.cli.screen import FOOTPRINT, UNSEEN, Frame, Glyph, Screen
from gridnav.envs.text import tile_codes
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.evaluate import evaluate
from gridnav.evaluation.maze_task import MazeEpisode, MazeTask
from gridnav.evaluation.rollout import Rollout
from gridnav.experiments.agents import Agent, line_up
from gridnav.experiments.session import budget_of
from gridnav.experiments.tasks import maze_tasks
from gridnav.maze.kernel import Array
from gridnav.maze.maze import to_tile
from gridnav.maze.moves import Position

_COLOURS = ("bright_blue", "bright_red", "bright_green", "bright_magenta", "yellow", "cyan")
_FAILURES = {
    "unusable": "no usable move",
    "cut_off": "the reply was cut off",
    "illegal": "an illegal move",
    "give_up": "gave up",
}
_LONGEST_REPLY = 20_000  # characters shown


def run_watch(config: str | None, flags: dict[str, Any], *, delay: float, gif: Path | None) -> None:
    """Show each agent on each task. Exits with 1 if an outage left an episode unfinished."""
    if math.isnan(delay):
        raise GridnavError("--delay is a number of seconds")
    # A config's episodes are meant for a table, and are too many to sit through.
    episodes = 1 if flags["episodes"] is None else flags["episodes"]
    settings = live_options(
        "watch", config, flags | {"episodes": episodes}, agents="bfs", tiers="hard"
    )
    agents, budget = line_up(settings), budget_of(settings)
    tasks = maze_tasks(settings)
    target = gif and prepare(gif, inputs=[config, *settings.get("mazes", ())])
    for agent in agents:
        agent.check_fit(tasks, budget)

    recorder, unfinished = GifRecorder() if gif else None, 0
    with Screen() as screen:
        try:
            for agent in agents:
                with contextlib.ExitStack() as stack:
                    for policy in agent.policies:
                        stack.callback(policy.close)
                    for task in tasks:
                        viewer = _Viewer(agent.name, task, screen, delay, recorder)
                        unfinished += _watch(agent, task, viewer, screen, budget)
        finally:
            if target and recorder and recorder.episodes:
                screen.keep()
                stride = recorder.save(target)
                screen.say(f"Saved {gif}" + (f", one turn in {stride}." if stride > 1 else "."))
    if unfinished:
        sys.exit(1)


def _watch(agent: Agent, task: MazeTask, viewer: "_Viewer", screen: Screen, budget: Budget) -> int:
    """Play one task, and return how many of its episodes are unfinished."""
    if task.notice:
        screen.say(task.notice)
    run = evaluate(
        agent.policies,
        task,
        episodes=agent.episodes,
        concurrency=1,
        budget=budget,
        on_turn=viewer.see,
        on_episode=lambda record: screen.say("" if record.error else verdict(task, record) + "\n"),
    )
    errors = [record.error for record in run.records if record.error]
    if errors:
        screen.say(f"Unfinished: {errors[0]}")
    return len(errors)


class _Viewer:
    """Turns each turn of a task's rollouts into a frame."""

    def __init__(
        self, name: str, task: MazeTask, screen: Screen, delay: float, recorder: GifRecorder | None
    ) -> None:
        self._name, self._task, self._screen, self._recorder = name, task, screen, recorder
        self._delay = delay if screen.animates else 0
        self._match: Rollout | None = None
        self._tiles: Array = np.empty((0, 0), np.uint8)
        self._seen: Array = np.empty((0, 0), bool)

    def see(self, rollout: Rollout) -> None:
        episode, moves = cast(MazeEpisode, rollout.episode), self._task.setting.moves
        maze, world, count = episode.maze, episode.world, len(rollout.seats)
        if rollout is not self._match:
            self._match, self._tiles = rollout, maze.characters()
            self._seen = np.full(maze.walls.shape, self._task.setting.view == "full")
            if self._recorder:
                self._recorder.episodes.append((maze, []))
        places = [to_tile(world.position(0, number), moves) for number in range(count)]
        agents = {
            number: tile
            for number, tile in enumerate(places)
            if count == 1 or not world.terminated[0, number]
        }
        if self._recorder:
            self._recorder.episodes[-1][1].append(agents)
        for tile in places:
            self._tiles[tile] = ord(FOOTPRINT)
        if self._task.setting.view == "local":
            for tensor in world.observe()[0][0]:
                self._seen |= tile_codes(tensor, moves) != ord(UNSEEN)
        tiles = np.where(self._seen, self._tiles, ord(UNSEEN))
        if count == 1:
            for mark, (tile,) in (("S", maze.starts), ("G", maze.goals), ("@", places)):
                tiles[tile] = ord(mark)
        turn = int(world.state.games["turn"][0])
        frame = Frame(
            heading=f"{self._name:.200} on {self._task.tier}, "
            f"maze {rollout.index + 1} of {len(self._task)}",
            tiles=tiles,
            focus=next(iter(agents.values()), places[0]),
            marks=_team_marks(agents, maze.goals) if count > 1 else {},
            status=f"Turn {turn:,} of {episode.max_turns:,}{_moves(rollout, episode, agents)}",
            aside=_replies(rollout),
        )
        self._screen.show(frame)
        time.sleep(self._delay)


def _team_marks(agents: dict[int, Position], goals: tuple[Position, ...]) -> dict[Position, Glyph]:
    """Each agent's number on its own colour, and its goal in that colour."""
    colours = {number: _COLOURS[number % len(_COLOURS)] for number in agents}
    marks = {
        goals[number]: (f"G{number + 1 if number < 9 else ' '}", f"bold {colours[number]}")
        for number in agents
    }
    return marks | {
        tile: (f"{number + 1:<2}"[-2:], f"bold reverse {colours[number]}")
        for number, tile in agents.items()
    }


def _moves(rollout: Rollout, episode: MazeEpisode, agents: dict[int, Position]) -> str:
    """What the first few agents in the maze last did."""
    told = []
    for number in list(agents)[:8]:
        if decisions := rollout.seats[number].decisions:
            state, last = episode.world.state.seats[0, number], decisions[-1]
            move = last.choice or _FAILURES[last.kind]
            if last.choice and (state["hit_wall"] or state["collided"]):
                move += " (into a wall)" if state["hit_wall"] else " (collided)"
            if last.note:
                move += f" ({last.note:.200})"
            told.append(f"{number + 1} {move}" if len(rollout.seats) > 1 else move)
    return f": {', '.join(told)}" if told else ""


def _replies(rollout: Rollout) -> str:
    """What each seat's model last said. A plan stays up while its moves are played."""
    parts = []
    for number, player in enumerate(rollout.seats):
        spoken = next((one for one in reversed(player.decisions[-1000:]) if _said(one)), None)
        if spoken:
            who = f"Agent {number + 1}" if len(rollout.seats) > 1 else "The model"
            parts.append(f"{who} says:\n{_said(spoken)[-_LONGEST_REPLY:]}")
    return "\n\n".join(parts)


def _said(decision: Decision) -> str:
    replies = (one for one in decision.transcript if one.get("role") == "assistant")
    return "\n".join(filter(None, map(_words, replies)))


def _words(message: Message) -> str:
    parts = [
        message.get(key)
        for key in ("reasoning_content", "reasoning", "thinking", "content", "refusal")
    ]
    for call in message.get("tool_calls") or ():
        match call:
            case {"function": {"name": name, "arguments": arguments}}:
                parts.append(f"{name}({arguments})")
            case _:
                parts.append(call)
    texts = (
        part if isinstance(part, str) else json.dumps(part, default=str) for part in parts if part
    )
    return "\n".join(texts).replace("\r\n", "\n").expandtabs(4).strip()
