"""The scripts in examples/, run as a user runs them, and the code in docs/extending.md."""

import ast
import importlib
import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import gridnav
from commands import command, json_rows
from example_folder import EXAMPLES, working_in_examples
from scripted_server import MOVES, ScriptedServer, perfect_player

DOCS = EXAMPLES.parent / "docs"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    with working_in_examples(tmp_path, monkeypatch) as found:
        yield found


@pytest.fixture
def run(monkeypatch):
    """Runs a script, and gives the rows of the comparison that it made."""
    compare, made = gridnav.compare, []

    def keeping(*arguments, **keywords):
        made.append(compare(*arguments, **keywords))
        return made[-1]

    def run_script(*argv):
        monkeypatch.setattr(sys, "argv", list(argv))
        runpy.run_path(argv[0], run_name="__main__")
        assert made[-1].complete
        return made[-1].rows()

    monkeypatch.setattr(gridnav, "compare", keeping)
    return run_script


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_uses_only_public_names(path):
    used = r"\b(gridnav|gridnav_baselines|llm_adapter)(?:\.| import )(\w+)"
    for package, name in re.findall(used, path.read_text()):
        assert name in importlib.import_module(package).__all__


@pytest.mark.parametrize("page", ["extending", "integrations", "own-rl"])
def test_a_pages_code_is_that_of_an_example(page):
    blocks = re.findall(
        r"```python\n# (\w+\.py)\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.S
    )
    assert blocks
    for name, source in blocks:
        theirs = set(map(ast.dump, ast.parse(Path(name).read_text()).body))
        assert set(map(ast.dump, ast.parse(source).body)) <= theirs


def test_voting(run):
    with ScriptedServer(perfect_player) as server:
        one, five = run("voting.py", server.spec())
    assert (one["score"], five["score"]) == (1.5, 1.5)
    assert (one["calls"], five["calls"]) == pytest.approx((one["turns"], 5 * one["turns"]))


def json_player(body):
    """Finds the way from the JSON alone."""
    if not (found := re.search(r"^\{.*\}$", body["messages"][-1]["content"], re.M)):
        return perfect_player(body)
    maze = json.loads(found[0])
    queue = [(*maze["you"], None)]
    for row, col, first in queue:
        if [row, col] == maze["goal"]:
            return first
        for move in maze["open"].pop(f"{row},{col}", ()):
            queue.append((row + MOVES[move][0], col + MOVES[move][1], first or move))


def test_the_text_form(run):
    with ScriptedServer(json_player) as server:
        rows = run("text_form.py", server.spec())
    assert {row["agent"]: row["score"] for row in rows} == {"picture": 1.5, "json": 1.5}
    with_json = [body for body in server.requests if '"goal"' in body["messages"][-1]["content"]]
    assert len(with_json) == len(server.requests) // 2
    assert not any("#" in json.dumps(body["messages"]) for body in with_json)


def test_the_back_end_on_a_real_model(run):
    (row,) = run("own_backend.py", "1")
    assert row["calls"] == 2
    assert 300 < row["input_tokens"] < 800
    assert 2 <= row["output_tokens"] <= 16


def test_the_generator(run):
    rows = run("own_generator.py")
    assert [row["score"] for row in rows if row["agent"] == "astar"] == [1.5, 1.5]
    for maze in gridnav.suite(5, generator="py:own_generator:binary_tree"):
        assert not maze.walls[1, 1:-1].any()  # a binary tree's first row is one corridor


def test_the_task_and_its_metric_reach_the_table_the_json_and_the_report(run, capsys):
    search, chance = run("own_task.py")
    assert (search["score"], search["wasted_guesses"]) == (1, 0)
    assert 0 < chance["wasted_guesses_low"] < chance["wasted_guesses"]
    heading = "Wasted guesses (lower is better)"
    table = capsys.readouterr().out.partition(heading)[2]
    assert re.search(rf"random +{chance['wasted_guesses']:.2f} \[", table)
    assert json_rows("compare", "--task=py:own_task:Guessing", "--agent=random") == [
        chance | {"seconds": pytest.approx(0, abs=1)}
    ]

    Path("own_task.py").unlink()  # a stored run needs none of the task's code
    del sys.modules["own_task"]
    Path("runs/guessing/report.html").unlink()
    command("report", "runs/guessing")
    assert heading in str(gridnav.Results.load("runs/guessing"))
    page = Path("runs/guessing/report.html").read_text()
    assert f"<th>{heading}</th>" in page
    assert "A guess is wasted if" in page
    assert "Possible: 5 6 7" in page  # a replay
    assert "wasted_guesses_high" in Path("runs/guessing/results.csv").read_text()


def test_the_network():
    command("train", "ppo", "--config", "own_network.toml", "--steps", 2048, "--out", "run")
    (about,) = map(json.loads, map(Path.read_text, sorted(Path("run").rglob("weights.json"))[-1:]))
    assert about["config"]["network"] == {"kind": "py:own_network:Compass", "hidden": 64}
    rows = json_rows("compare", "--agent", "rllib:run", "--tier", "easy,hard", "--episodes", 3)
    assert [(row["episodes"], row["complete"]) for row in rows] == [(3, True)] * 2


def test_stable_baselines3(run):
    pytest.importorskip("stable_baselines3")
    rows = run("sb3.py", "512")
    assert [(row["agent"], row["episodes"]) for row in rows] == [
        (agent, 50) for agent in ("sb3-ppo", "greedy", "astar")
    ]


def test_the_reasoning_study_finds_the_true_depths(monkeypatch, without_plots):
    monkeypatch.setattr(sys, "argv", ["reasoning_study.py"])
    true_depths = runpy.run_path("reasoning_study.py", run_name="__main__")["TRUE_DEPTHS"]
    results = gridnav.Results.load("runs/reasoning")
    for row in results.rows():
        assert (
            row["half_depth_low"] <= true_depths[row["reasoning_effort"]] <= row["half_depth_high"]
        )
        assert row["reasoning_tokens"] > 0
    assert (results.differences("half_depth")["corrected_p"] < 0.05).all()
    assert Path("runs/reasoning/by-tokens.pdf").read_bytes().startswith(b"%PDF")


def test_patching_finds_where_the_decision_is_carried():
    example = runpy.run_path("patch_twins.py")
    on_tiles, on_tokens, tokens = example["main"]("picture.png")
    source, tile = example["SOURCE"], example["SOURCE"].starts[0]
    route = [
        tile := tuple(np.add(tile, list(gridnav.MOVES.values())[move])) for move in source.route()
    ]
    assert np.unravel_index(np.nanargmax(on_tiles), on_tiles.shape) in [*route, *source.starts]
    assert np.nanmax(on_tiles) > 0.4 > 0.05 > np.nanmedian(abs(on_tiles))
    assert tokens[on_tokens[0].argmax()].startswith("({},{}) ".format(*source.starts[0]))
    assert on_tokens[0].max() > 0.8
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
