"""What users expect of any command and any package: files, pipes, locales and limits."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main

GRIDNAV = Path(sys.executable).with_name("gridnav")


def test_mazes_are_found_beside_the_config_unless_the_working_folder_has_them(
    tmp_path, monkeypatch
):
    def optimum():
        result = CliRunner().invoke(main, ["compare", "study/own.toml", "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)[0]["optimal_steps"]

    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    Path("study/own.toml").write_text('agents = ["bfs"]\nmazes = ["own.txt"]')
    Path("study/train.toml").write_text('[env]\nmazes = "own.txt"')
    Path("study/own.txt").write_text("S.G")
    assert optimum() == 2
    assert Path(gridnav.read_config("study/train.toml")["env"]["mazes"]).read_text() == "S.G"
    Path("own.txt").write_text("S..G")
    assert optimum() == 3


@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        ("a.toml", 'agents = ["bfs,name=été"]', ["a.toml"]),
        ("a.txt", "#####\n#SéG#\n#####", ["--agent=bfs", "--mazes=a.txt"]),
        ("a.jsonl", '{"walls": [".é."]}', ["--agent=bfs", "--mazes=a.jsonl"]),
        ("latin.py", "NAME = 'été'", ["--agent=py:latin:make"]),
    ],
)
def test_a_latin_1_file_gets_a_message(tmp_path, monkeypatch, name, text, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path(name).write_text(text, "latin-1")
    result = CliRunner().invoke(main, ["compare", *arguments])
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: ")
    assert name.removesuffix(".py") in result.stderr


def test_text_is_written_as_utf_8_in_any_locale(tmp_path):
    (tmp_path / "a.toml").write_text('agents = ["bfs,name=迷宫"]\nepisodes = 2', "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [GRIDNAV, "compare", "a.toml", "--tier=easy", "--out=runs"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | ascii_only, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "迷宫" in done.stdout.decode()
    tables = [*tmp_path.glob("runs/*.csv"), tmp_path / "runs/report.html"]
    assert sum("迷宫" in path.read_text("utf-8") for path in tables) >= 2


@pytest.mark.parametrize("command", ["generate", "compare --agent=bfs --episodes=1 --tier=easy"])
def test_a_command_ends_quietly_when_nothing_reads_its_output(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([GRIDNAV, *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode in (1, 141)  # 1 is from rich, which draws the table
    assert [line for line in done.stderr.splitlines() if not line.startswith(b"Playing")] == []


def test_kernels_run_with_nowhere_to_cache_them():
    # Numba may only use NUMBA_CACHE_DIR, and that can't be made. Permissions wouldn't stop root.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    nowhere["NUMBA_CACHE_DIR"] = f"{os.devnull}/cache"
    code = (
        "import gridnav.envs.vector, gridnav.agents.specs; from gridnav.maze.moves import offset;"
        "print(offset(7, 1), offset.stats.cache_path)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | nowhere)
    assert output.split() == [b"7", b"None"]


class Scoring(gridnav.Task, gridnav.Episode):
    tier, seed, max_turns = "first", 0, 1
    setting = gridnav.Setting(game="darts", encodings=("text",))

    def __init__(self, scores):
        self.scores, self.description, self.active = scores, {}, [0]

    def __len__(self):
        return len(self.scores)

    def describe(self):
        return {"game": "darts"}

    def start(self, index, policies):
        return Scoring(self.scores[index])

    def instructions(self, seat):
        return ""

    def observe(self, seat):
        return "", ("throw",), ""

    def step(self, decisions):
        self.active = []

    def outcome(self, seat):
        return {"scores": {"score": 1, "aim": self.scores}}


@pytest.mark.parametrize("score", [math.nan, math.inf, -math.inf, None, "1"])
def test_a_score_that_is_no_finite_number_is_refused_and_not_stored(tmp_path, score):
    with pytest.raises(gridnav.GridnavError, match=r"task darts \(first\) gave episode 1 the aim"):
        gridnav.evaluate("random", Scoring([0.5, score]), out=tmp_path)
    assert [one["aim"] for one in gridnav.Run.load(tmp_path).metrics] == [0.5]


@pytest.mark.parametrize(
    ("tier", "agents", "most"), [("6", 1, 20), ("128", 1, 15), ("128", 20, 15)]
)
def test_a_batch_is_sized_by_the_mazes_area(tier, agents, most):
    class Batched(gridnav.Policy):
        batch_size, largest = 128, 0

        def act(self, turns):
            self.largest = max(self.largest, len(turns))
            return [gridnav.Decision("UP")] * len(turns)

    task = gridnav.MazeTask(tier, episodes=20 // agents, num_agents=agents, max_turns=1)
    gridnav.evaluate(policy := Batched(), task)
    assert policy.largest == most
