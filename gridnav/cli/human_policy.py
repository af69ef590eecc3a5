"""A person at the keyboard, as a policy."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridnav.agents.player import feedback
from gridnav.agents.policy import Briefing, Decision, Policy, Turn
from gridnav.cli.screen import Frame, Screen
from gridnav.envs.tensor import AGENT, GOAL, locate
from gridnav.envs.text import draw
from gridnav.maze.kernel import Array
from gridnav.maze.maze import to_tile
from gridnav.maze.moves import MOVE_NAMES

_KEYS = {move.lower(): move for move in MOVE_NAMES} | dict(zip("wsad", MOVE_NAMES, strict=True))
_QUIT = ("q", "\x04")  # and Ctrl-D
_HELP = "Arrows or WASD move, g gives up this maze, q quits."


class Quit(BaseException):
    """The person stops for now. As with Ctrl-C, the maze in play gets no record."""


@dataclass
class _Memory:
    briefing: Briefing
    turns: int = 0
    last: tuple[Array, int] | None = None


class HumanPolicy(Policy):
    """Draws each observation, and nothing else of the maze, and asks for a key.

    The choices in `owed` are played before any key is read.
    """

    def __init__(self, screen: Screen, keys: Iterator[str]) -> None:
        self.heading = ""
        self.owed: deque[str] = deque()
        self._screen, self._keys = screen, keys

    def describe(self) -> dict[str, Any]:
        return {"policy": "human"}

    def start(self, briefing: Briefing) -> _Memory:
        return _Memory(briefing)

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        (turn,) = turns
        choice = self.owed.popleft() if self.owed else self._ask(turn)
        if choice is None:
            return [Decision(kind="give_up")]
        turn.memory.turns += 1
        turn.memory.last = turn.observation, MOVE_NAMES.index(choice)
        return [Decision(choice)]

    def finish(self, turn: Turn) -> None:
        self._show(turn, "")

    def key(self) -> str:
        """The next key. Raises Quit if it says so, or if the terminal is gone."""
        key = next(self._keys, _QUIT[0])
        if key in _QUIT:
            raise Quit
        return key

    def _ask(self, turn: Turn) -> str | None:
        """A move, or None to give up. Other keys cost nothing."""
        while True:
            self._show(turn, _HELP)
            key = self.key()
            if key in _KEYS:
                return _KEYS[key]
            if key == "g":
                self._show(turn, "Give up? It counts as a failure. y means yes, any other key no.")
                if self.key() == "y":
                    return None

    def _show(self, turn: Turn, prompt: str) -> None:
        memory, tensor = turn.memory, turn.observation
        moves = memory.briefing.setting.moves
        rows = draw(tensor, moves, self.text_style).encode().split()
        here, goal = locate(tensor, AGENT), locate(tensor, GOAL)
        told = feedback(memory.last[0], memory.last[1], tensor) if memory.last else ""
        where = f"You (@) are at {here}, and the goal (G) is at {goal}."
        status = f"Turn {memory.turns:,} of {memory.briefing.max_turns:,}. {where}"
        frame = Frame(
            heading=self.heading,
            tiles=np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1),
            focus=to_tile(here, moves),
            status=f"{status}\n{told}\n{prompt}" if prompt else status,
        )
        self._screen.show(frame)
