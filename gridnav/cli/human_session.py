"""Leads a person through the mazes, and stores the episodes, for `gridnav play`."""

import shlex
import sys
from pathlib import Path
from typing import Any

import pydantic

from gridnav.cli.human_policy import HumanPolicy, Quit
from gridnav.cli.interactive import live_options, verdict
from gridnav.cli.keyboard import keyboard
from gridnav.cli.screen import Screen
from gridnav.errors import GridnavError
from gridnav.evaluation.evaluate import evaluate
from gridnav.evaluation.maze_task import MazeTask
from gridnav.evaluation.provenance import new_header
from gridnav.evaluation.rollout import Rollout
from gridnav.experiments.agents import folder_name
from gridnav.experiments.tasks import maze_tasks
from gridnav.files import write_atomically, writing
from gridnav.maze.moves import MOVES
from gridnav.storage.records import Record
from gridnav.storage.store import check_resumable

_EPISODES = 5
_PAUSED = "paused.json"


class _Paused(pydantic.BaseModel):
    """The moves so far in a maze that was left. Starting afresh would be a free second look."""

    index: int
    choices: list[str]

    @pydantic.field_validator("choices")
    @classmethod
    def _are_moves(cls, choices: list[str]) -> list[str]:
        if not MOVES.keys() >= set(choices):
            raise ValueError("a choice is not a move")
        return choices


def run_play(config: str | None, flags: dict[str, Any], *, name: str, out: Path | None) -> None:
    """Let the person play each task in turn, until the last ends or they quit."""
    if not name.strip():
        raise GridnavError("--name is your row in the table, and can't be empty")
    settings = live_options("play", config, flags)
    if settings.get("tiers") or not settings.get("mazes"):
        settings.setdefault("episodes", _EPISODES)
    tasks = maze_tasks(settings)
    folders = [out and out / folder_name(name) / folder_name(task.storage_name()) for task in tasks]
    for task, folder in zip(tasks, folders, strict=True):
        if (seats := task.setting.num_agents) > 1:
            raise GridnavError(f"a person plays alone, and {task.tier} seats {seats} agents")
        if folder:
            check_resumable(folder, new_header(task, agent=name, episodes=len(task)))

    with Screen() as screen, keyboard() as keys:
        person = HumanPolicy(screen, keys)
        if not out:
            screen.say("Nothing is stored: pass --out DIR for a row in the table.")
        session = _Session(name, person, screen)
        try:
            for task, folder in zip(tasks, folders, strict=True):
                session.play(task, folder)
        except Quit:
            screen.say("Run the same command to go on from here." if out else "")
        if out:
            screen.say(f"Your row in the table: {shlex.join(['gridnav', 'report', str(out)])}")


class _Session:
    """Leads a person from maze to maze."""

    def __init__(self, name: str, person: HumanPolicy, screen: Screen) -> None:
        self._name, self._person, self._screen = name, person, screen
        self._played = False

    def play(self, task: MazeTask, folder: Path | None) -> None:
        current: Rollout | None = None

        def on_turn(rollout: Rollout) -> None:
            nonlocal current
            if rollout is not current:
                self._begin(rollout, task, folder)
                current = rollout
            elif folder and rollout.episode.active:
                choices = [decision.choice for decision in rollout.seats[0].decisions]
                paused = _Paused.model_validate({"index": rollout.index, "choices": choices})
                if not self._person.owed:
                    write_atomically(folder / _PAUSED, paused.model_dump_json())

        def on_episode(record: Record) -> None:
            if current:  # and so not one from an earlier session
                if folder:
                    with writing(folder):
                        (folder / _PAUSED).unlink(missing_ok=True)
                self._screen.say(verdict(task, record))

        run = evaluate(
            self._person,
            task,
            out=folder,
            name=self._name,
            command=shlex.join(["gridnav", *sys.argv[1:]]),
            on_turn=on_turn,
            on_episode=on_episode,
        )
        row = run.summary()
        self._screen.say(
            f"{task.tier}: {self._name} reached {round(row['reached_goal'] * row['episodes'])} of "
            f"{row['episodes']} goals, with a mean score of {row['score']:.2f}. {task.notice}"
        )

    def _begin(self, rollout: Rollout, task: MazeTask, folder: Path | None) -> None:
        if self._played:  # an arrow that is still held down must not cost turns in the next maze
            self._screen.say("Press Enter for the next maze, or q to quit.\n")
            while self._person.key() not in ("\n", "\r", " "):
                pass
        self._played = True
        self._person.heading = f"{task.tier}, maze {rollout.index + 1} of {len(task)}"
        self._person.owed.clear()
        if folder and (path := folder / _PAUSED).exists():
            try:
                paused = _Paused.model_validate_json(path.read_bytes())
            except (OSError, ValueError):
                raise GridnavError(
                    f"{path} is damaged; delete it to begin that maze anew"
                ) from None
            if paused.index == rollout.index:
                self._person.owed.extend(paused.choices)
