"""`gridnav compare --out` and `gridnav report`, and the files that they write."""

import csv
import html
import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from PIL import Image

from gridnav import MazeTask, Usage, evaluate
from gridnav import compare as compare_agents
from gridnav.cli import main
from scripted_runs import Script


def gridnav(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_compare_writes_the_report_and_its_figures_are_the_jsons(tmp_path):
    agents, tiers = ["--agent", "dfs", "--agent", "random"], ["--tier", "easy", "--tier", "5"]
    result = gridnav("compare", *agents, *tiers, "--episodes", 12, "--json", "--out", tmp_path)
    assert result.exit_code == 0
    results, episodes = rows(tmp_path / "results.csv"), rows(tmp_path / "episodes.csv")
    for expected, found in zip(json.loads(result.stdout), results, strict=True):
        key = expected["agent"], expected["tier"]
        own = [one for one in episodes if (one["agent"], one["tier"]) == key]
        assert (found["agent"], found["tier"]) == key
        assert float(found["score"]) == pytest.approx(expected["score"])
        assert float(found["score_low"]) <= expected["score"] <= float(found["score_high"])
        assert sum(float(one["score"]) for one in own) / 12 == pytest.approx(expected["score"])
        assert len({one["layout"] for one in own}) == int(found["layouts"])
        assert all(bool(one["failure"]) == (one["reached_goal"] == "0.0") for one in own)
    gap = float(results[0]["score"]) - float(results[2]["score"])
    assert float(rows(tmp_path / "differences.csv")[0]["difference"]) == pytest.approx(gap)
    assert "| dfs | 1.00 [" in (tmp_path / "report.md").read_text()
    assert Image.open(tmp_path / "plots/success-by-size.png").width > 900

    again = tmp_path / "again"
    assert gridnav("report", tmp_path, tmp_path / "dfs", "--out", again).exit_code == 0
    for name in ("report.html", "results.csv", "differences.csv", "plots/score-by-time.svg"):
        assert (again / name).read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("lasts", [0, 2])
def test_an_outage_still_leaves_a_report(tmp_path, lasts):
    spec = f"py:scripted_runs:Outage,lasts={lasts}"
    result = gridnav(
        "compare", "--agent", spec, "--tier", "easy", "--episodes", 4, "--out", tmp_path
    )
    (found,) = rows(tmp_path / "results.csv")
    assert result.exit_code == 1
    assert (found["episodes"], found["errors"]) == (str(lasts), str(4 - lasts))
    assert "the server is down" in (tmp_path / "report.html").read_text()


def test_a_run_that_was_left_early_says_so(tmp_path):
    evaluate("bfs", MazeTask("easy", episodes=3), out=tmp_path)
    (tmp_path / "episodes.jsonl").write_text("")
    result = gridnav("report", tmp_path)
    assert result.exit_code == 0
    assert "bfs has no result for 3 episodes on easy: not played yet" in result.stdout


def test_compare_reports_on_earlier_runs_too_and_leaves_no_plot_of_a_deleted_one(tmp_path):
    evaluate(Script("Q", usage=Usage(cost=1)), MazeTask("easy", episodes=2), out=tmp_path / "paid")
    arguments = "compare", "--agent", "bfs", "--tier", "easy", "--episodes", 2, "--out", tmp_path
    assert "script" not in gridnav(*arguments).stdout
    assert (tmp_path / "plots/score-by-cost.png").exists()
    shutil.rmtree(tmp_path / "paid")
    gridnav(*arguments)
    assert not (tmp_path / "plots/score-by-cost.png").exists()
    assert not (tmp_path / "differences.csv").exists()


def test_names_stay_text_in_every_export(tmp_path):
    names = ["=1+1", " @SUM(A1);-2", "a|b\n<img src=x>[c](d)", "_$\\frac{$ \x07迷路"]
    task = MazeTask("easy", episodes=2)
    for number, name in enumerate(names):
        evaluate("bfs", task, name=name, out=tmp_path / str(number))
    assert gridnav("report", tmp_path).exit_code == 0
    expected = {"'=1+1", "' @SUM(A1);'-2", "a|b\\n<img src=x>[c](d)", "_$\\frac{$ \\x07迷路"}
    assert {one["agent"] for one in rows(tmp_path / "results.csv")} == expected
    assert {one["run"] for one in rows(tmp_path / "episodes.csv")} == expected
    assert {one["first"] for one in rows(tmp_path / "differences.csv")} < expected
    assert r"| a\|b\\n\<img src=x>[c]\(d) |" in (tmp_path / "report.md").read_text("utf-8")
    legend = "".join(ElementTree.parse(tmp_path / "plots/success-by-size.svg").getroot().itertext())
    assert "_$\\frac{$ \\x07迷路" in legend


@pytest.mark.parametrize(("name", "cause"), [("missing", "is not a folder"), (".", "holds no run")])
def test_a_folder_without_runs_is_a_mistake(tmp_path, name, cause):
    result = gridnav("report", tmp_path / name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_table_loads_neither_matplotlib_nor_scipys_statistics():
    code = (
        "import sys, gridnav.cli;"
        "gridnav.cli.main('compare --agent bfs --episodes 3'.split(), standalone_mode=False);"
        "print({'matplotlib', 'scipy.stats', 'jinja2'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "1.50" in output
    assert output.endswith("set()\n")


def test_sizes_are_plotted_on_a_numeric_axis(tmp_path):
    tiers = [f"--tier={size}" for size in (3, 4, 6, 16, 32)]
    gridnav("compare", "--agent", "bfs", *tiers, "--episodes", 1, "--out", tmp_path)
    texts = ElementTree.parse(tmp_path / "plots/success-by-size.svg").iterfind(".//{*}text")
    ticks = {int(text.text): float(text.get("x")) for text in texts if text.text.isdecimal()}
    assert ticks[6] - ticks[3] == pytest.approx(ticks[32] - ticks[16])
    assert ticks[16] - ticks[4] == pytest.approx(2 * (ticks[6] - ticks[3]))


def test_an_agent_that_fails_a_few_episodes_is_not_called_a_tie(tmp_path):
    agents = ["astar", "bfs", "dfs", "random", {"spec": "greedy", "episodes": 6}]
    compare_agents(agents, tiers="hard", episodes=30, split="val", out=tmp_path, quiet=True)
    page = html.unescape((tmp_path / "report.html").read_text())
    assert "can't be told apart from bfs." in page
    assert "Its lead over greedy,episodes=6 is significant only before correcting" in page
