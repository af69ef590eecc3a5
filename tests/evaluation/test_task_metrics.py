"""The metrics that a task declares: how they are checked, stored and estimated."""

import json
import math

import pytest
from scipy.stats import binomtest

import gridnav
from gridnav import GridnavError, Metric
from scripted_runs import Lamp, Script


def lamp(*metrics):
    task = Lamp()
    task.reported_metrics = metrics
    return task


def row(letters, *metrics):
    return gridnav.Results([gridnav.evaluate(Script(letters), lamp(*metrics))]).rows()[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "two words"}, "letters, digits and underscores"),
        ({"name": "score", "higher_is_better": False}, "higher must be better"),
        ({"name": "cost", "bounds": (1, 0)}, "the lower first"),
        ({"name": "cost", "bounds": (0, math.inf)}, "two finite numbers"),
        ({"name": "cost", "bounds": 3}, "two finite numbers"),
    ],
)
def test_a_bad_metric_is_refused(arguments, message):
    with pytest.raises(GridnavError, match=message):
        Metric(**arguments)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (Metric("brightness"), "episode 0 has no value for it"),
        (Metric("turns", bounds=(0, 1)), "the value 2, outside the bounds"),
        (Metric("turns", binary=True), "a binary metric is 0 or 1"),
        ("turns", "a list of gridnav.Metric objects"),
    ],
)
def test_an_episode_that_breaks_a_declaration_is_not_stored(tmp_path, metric, message):
    with pytest.raises(GridnavError, match=message):
        gridnav.evaluate(Script("U"), lamp(metric), out=tmp_path)
    assert not any(path.read_text() for path in tmp_path.glob("episodes.jsonl"))


def test_a_declaration_shapes_the_interval():
    wilson = binomtest(3, 3).proportion_ci(method="wilson")
    assert row("U", Metric("score", binary=True))["score_low"] == pytest.approx(wilson.low)
    assert row("U")["turns_high"] == 2  # the most that was seen
    assert 2 < row("U", Metric("turns", bounds=(1, 4)))["turns_high"] < 4


def test_a_run_resumes_under_a_changed_declaration_and_shows_the_latest(tmp_path):
    gridnav.evaluate(Script("U"), lamp(Metric("turns", "Flicks")), out=tmp_path, episodes=1)
    assert "Flicks" in str(gridnav.Results.load(tmp_path))
    assert gridnav.evaluate(Script("U"), lamp(), out=tmp_path).complete
    assert "Flicks" not in str(gridnav.Results.load(tmp_path))


def test_a_damaged_declaration_gets_a_message(tmp_path):
    gridnav.evaluate(Script("U"), lamp(Metric("turns")), out=tmp_path)
    header = json.loads((tmp_path / "run.json").read_text())
    header["labels"]["task_metrics"] = [{"title": "No name"}]
    (tmp_path / "run.json").write_text(json.dumps(header))
    with pytest.raises(GridnavError, match=r"run\.json is damaged"):
        gridnav.Run.load(tmp_path)


def test_a_maze_task_can_report_more_of_its_metrics():
    task = gridnav.MazeTask("easy", episodes=2)
    task.reported_metrics = [Metric("invalid_move_rate", "Wall hits", higher_is_better=False)]
    shown = str(gridnav.Results([gridnav.evaluate("random", task)]))
    assert shown.index("Success") < shown.index("Wall hits (lower is better)")


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("py:scripted_runs:Lamp", "Lamp failed: TypeError"),
        ("py:builtins:dict", "not a gridnav.Task"),
        ("py:scripted_runs", "py:module:name"),
    ],
)
def test_a_users_task_that_cannot_be_made_gets_a_message(task, message):
    with pytest.raises(GridnavError, match=message):
        gridnav.compare("random", task=task)
