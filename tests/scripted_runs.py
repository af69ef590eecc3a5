"""Runs with known answers: drawn mazes, scripted decisions and a small text game."""

import itertools
from unittest import mock

import numpy as np

import gridnav
from gridnav import Decision

_LETTERS = {
    **{name[0]: Decision(name) for name in ("UP", "DOWN", "LEFT", "RIGHT", "STAY")},
    "?": Decision(kind="unusable"),
    "/": Decision(kind="cut_off"),
    "!": Decision(kind="illegal"),
    "Q": Decision(kind="give_up", note="no idea"),
}


def drawn(picture):
    """A maze from rows of `#`, `.`, `S` and `G`."""
    tiles = np.array([list(row) for row in picture.split()])
    return gridnav.Maze(tiles == "#", np.argwhere(tiles == "S"), np.argwhere(tiles == "G"))


class Script(gridnav.Policy):
    """Plays its letters over and over. `say` gives a turn's messages from its number and text."""

    encoding = "text"

    def __init__(self, letters, say=None, usage=None):
        self.letters, self.say, self.usage = letters, say, usage
        self.team_aware = "S" in letters

    def describe(self):
        return {"policy": "script", "letters": self.letters}

    def start(self, briefing):
        return itertools.count()

    def act(self, turns):
        (turn,) = turns
        number = next(turn.memory)
        plain = _LETTERS[self.letters[number % len(self.letters)]]
        said = self.say(number, turn.observation) if self.say else ()
        return [Decision(plain.choice, plain.kind, self.usage, said, plain.note)]


class Outage(gridnav.Policy):
    """Gives up in its first `lasts` episodes, and then its service is down."""

    def __init__(self, lasts=0):
        self.left = int(lasts)

    def act(self, turns):
        self.left -= 1
        if self.left < 0:
            raise gridnav.ServiceError("the server is down")
        return [_LETTERS["Q"]]


def play(picture, letters, **options):
    """The run of a script on one drawn maze."""
    return gridnav.evaluate(Script(letters), gridnav.MazeTask(mazes=[drawn(picture)], **options))


def report_without_plots(runs, out):
    """Write the runs' report, but for its plots, which take seconds."""
    with mock.patch("gridnav.report.write.plots", return_value=[]):
        return gridnav.Results(runs).write_report(out)


class Lamp(gridnav.Task):
    """A text game that is won by saying UP twice in four turns."""

    tier, seed = "lamp", 0
    setting = gridnav.Setting(game="lamp", encodings=("text",))

    def __len__(self):
        return 3

    def describe(self):
        return {"game": "lamp", "seed": self.seed}

    def start(self, index, policies):
        return _LampEpisode(index)


class _LampEpisode(gridnav.Episode):
    max_turns = 4

    def __init__(self, index):
        self.description, self.active = {"room": index}, [0]
        self.level, self.seen = 0, ["The lamp is <off>."]

    def instructions(self, seat):
        return "Turn the lamp up."

    def observe(self, seat):
        return self.seen[-1], ("UP", "DOWN"), ""

    def step(self, decisions):
        self.level += decisions[0].choice == "UP"
        self.seen.append(f"The lamp is at {self.level}.")
        if self.level == 2 or len(self.seen) > self.max_turns:
            self.active = []

    def outcome(self, seat):
        return {
            "scores": {"score": self.level / 2},
            "task": "Turn it <up>.",
            "observations": self.seen,
        }
