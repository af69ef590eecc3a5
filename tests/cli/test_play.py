"""`gridnav play`, through a real pseudo-terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios

import pytest
from click.testing import CliRunner

from gridnav import Run
from gridnav.cli import main
from maze_samples import PICTURE

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
PLAY = "--mazes mine.txt --out runs"


class Terminal:
    def __init__(self, arguments):
        self.keys, self.inner = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", "from gridnav.cli import main; main()", "play", *arguments],
            stdin=self.inner,
            stdout=self.inner,
            stderr=self.inner,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30", "PYTHONUTF8": "1"},
            start_new_session=True,
        )
        self.unread = b""

    def expect(self, text, press=""):
        """Press keys, and return what is drawn up to `text`, without the escape sequences."""
        os.write(self.keys, press.encode())
        while text.encode() not in self.unread:
            assert select.select([self.keys], [], [], 120)[0], self.unread.decode()
            self.unread += os.read(self.keys, 65536)
        drawn, _, self.unread = self.unread.partition(text.encode())
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", drawn.decode())

    def status(self):
        status = self.process.wait(60)
        assert termios.tcgetattr(self.inner)[3] & termios.ECHO
        return status


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").write_text(f"{PICTURE}\nS.G\n")
    terminals = []

    def play(arguments):
        terminals.append(Terminal(arguments.split()))
        return terminals[-1]

    yield play
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.keys)
        os.close(terminal.inner)


def test_a_person_plays_stops_goes_on_and_gets_a_row(play, tmp_path):
    terminal = play(PLAY)
    terminal.expect("Turn 0 of 100")
    terminal.expect("blocked by a wall", press=UP)
    # Escape, Delete, F1, an accent and a withdrawn surrender cost no turn.
    terminal.expect("Turn 3 of 100", press=f"\x1b\x1b[3~\x1bOPégn{RIGHT}\x1bOC")
    terminal.expect("Run the same command", press="q")
    assert terminal.status() == 0
    (folder,) = (tmp_path / "runs" / "human").iterdir()
    assert Run.load(folder).records == []

    terminal = play(PLAY)
    assert "Turn 0" not in terminal.expect("Turn 3 of 100")
    terminal.expect("on turn 9; the shortest route takes 8", press=f"{DOWN}SDd{UP * 5}")
    terminal.expect("maze 2 of 2", press="\n")
    terminal.expect("Turn 1 of 100", press=LEFT)
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.status() == 130
    assert len(Run.load(folder).records) == 1

    terminal = play(PLAY)
    assert "maze 2 of 2" in terminal.expect("Turn 1 of 100")
    terminal.expect("reached 1 of 2 goals", press="gy")
    assert terminal.status() == 0
    first, second = (record.seats[0] for record in Run.load(folder).records)
    assert " ".join(first.choices) == "UP RIGHT RIGHT DOWN DOWN RIGHT RIGHT UP UP"
    assert (second.choices, second.kinds) == (["LEFT", None], ["choice", "give_up"])
    assert not (folder / "paused.json").exists()

    refused = play(f"{PLAY} --view local")
    refused.expect("holds a run with other settings")
    assert refused.status() == 2

    compared = CliRunner().invoke(main, ["compare", "--agent", "bfs", *PLAY.split()])
    assert compared.exit_code == 0, compared.output
    assert (tmp_path / "runs" / "bfs" / folder.name).is_dir()
    report = CliRunner().invoke(main, ["report", "runs"])
    assert report.exit_code == 0, report.output
    assert re.search(r"human.*(0\.50|50%)", report.stdout)


def test_the_local_view_keeps_no_map_for_the_person(play):
    terminal = play("--mazes mine.txt --view local --max-turns 2")
    assert "Nothing is stored" in terminal.expect("Turn 0 of 2")
    drawn = terminal.expect("Turn 2 of 2", press=RIGHT * 2)
    assert drawn.splitlines()[-5:] == [
        "░░░░░░██░░░░░░",
        "░░S   @ ██G ░░",
        "░░░░░░  ░░░░░░",
        "░░░░░░░░░░░░░░",
        "░░░░░░░░░░░░░░",
    ]
    terminal.expect("Ran out of turns")
    os.write(terminal.keys, b"\x04")
    assert terminal.status() == 0


def test_it_needs_a_terminal():
    result = CliRunner().invoke(main, ["play"], input="wasd")
    assert result.exit_code == 2
    assert "needs a Unix terminal" in result.stderr
