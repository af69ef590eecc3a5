import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gridnav import Run
from gridnav.cli import main

QUICK = ("--tier", "easy", "--episodes", "5")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def compare(*arguments):
    return CliRunner().invoke(main, ["compare", *arguments], catch_exceptions=False)


def rows(*arguments, status=0):
    result = compare(*arguments, "--json")
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout)


def test_json_has_a_row_for_each_agent_and_tier():
    found = rows("--agent", "BFS", "--agent", "random,name=dice", "--episodes", "8")
    assert [(row["agent"], row["tier"]) for row in found] == [
        (agent, tier) for agent in ("BFS", "dice") for tier in ("easy", "medium", "hard")
    ]
    expected = {"episodes": 8, "errors": 0, "reached_goal": 1, "path_efficiency": 1, "score": 1.5}
    assert found[2].items() >= expected.items()
    assert found[2]["turns"] == found[2]["optimal_steps"] == found[5]["optimal_steps"]


def test_the_table_shows_intervals():
    result = compare("--agent", "bfs", *QUICK)
    assert result.exit_code == 0
    assert "1.50 [" in result.stdout


def test_what_a_policy_prints_stays_out_of_the_json():
    assert rows("--agent", "py:toy_policies:chatty", *QUICK)[0]["score"] == 0


def test_a_policy_in_the_working_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = "import gridnav\npolicy = gridnav.Policy.from_function(lambda observation: 0)\n"
    (tmp_path / "my_own_agent.py").write_text(source)
    assert rows("--agent", "py:my_own_agent.py:policy", *QUICK)[0]["turns"] == 100


def test_flags_replace_a_configs_settings(tmp_path):
    config = 'agents = ["dfs"]\ntiers = ["hard"]\nview = "LOCAL"\nepisodes = 3\nseed = 7\n'
    (tmp_path / "mine.toml").write_text(config, encoding="utf-8-sig")
    (row,) = rows("mine.toml", "--tier", "2x5", "--moves", "cell", "--seed", "0", "--out", "out")
    assert (row["agent"], row["tier"], row["episodes"]) == ("dfs", "2x5", 3)
    task = Run.load(tmp_path / "out/dfs/2x5").header.task
    assert (task["view"], task["moves"], task["seed"], task["split"]) == (
        "local",
        "cell",
        0,
        "test",
    )


def test_agents_gives_each_agent_every_seat():
    (row,) = rows("--agent", "cooperative", "--agents", "3", *QUICK)
    assert [seat["agent"] for seat in row["seats"]] == ["cooperative"] * 3


def test_a_config_seats_a_mixed_team(tmp_path):
    team = '[[agents]]\nname = "mixed"\nseats = ["cooperative", {spec = "random", name = "dice"}]'
    (tmp_path / "team.toml").write_text(team)
    (row,) = rows("team.toml", "--tier", "hard", "--episodes", "10")
    first, second = row["seats"]
    assert (row["agent"], first["agent"], second["agent"]) == ("mixed", "cooperative", "dice")
    assert first["score"] > second["score"]
    assert row["score"] == pytest.approx((first["score"] + second["score"]) / 2)


def test_the_same_command_resumes_and_another_is_refused():
    command = ("--agent", "random", *QUICK, "--out", "out")
    assert rows(*command) == rows(*command, "--concurrency", "2")
    result = compare(*command, "--view", "local")
    assert result.exit_code == 2
    assert "task.view was 'full' and is now 'local'" in result.stderr


def test_an_outage_shows_the_other_rows_and_fails():
    offline, bfs = rows("--agent", "py:toy_policies:offline", "--agent", "bfs", *QUICK, status=1)
    assert (offline["errors"], offline["score"], offline["error"]) == (
        5,
        None,
        "the server is down",
    )
    assert bfs["score"] == 1.5


def test_a_cap_on_tokens_spares_the_search_rows():
    agents = ("--agent", "py:toy_policies:Paying", "--agent", "bfs")
    paid, bfs = rows(*agents, *QUICK, "--max-tokens-total", "50", status=1)
    assert (paid["episodes"], bfs["episodes"]) == (0, 5)


def test_a_policy_that_raises_keeps_the_finished_episodes(tmp_path):
    result = compare("--agent", "py:toy_policies:Failing,name=mine", *QUICK, "--out", "out")
    assert result.exit_code == 2
    assert "mine: the policy raised KeyError: 'typo'" in result.stderr
    assert len(Run.load(tmp_path / "out/mine/easy").finished) == 3


def check_refused(tmp_path, arguments, message):
    result = compare(*arguments, "--out", "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count("Error:") == 1
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent bsf", "choose from random, bfs"),
        ("--agent bfs", "bfs is listed twice"),
        ("--tier eazy", "use easy, medium, hard"),
        ("--tier 1", "at least two cells"),
        ("--tier 100000", "at most 512 cells a side"),
        ("--episodes 0", "greater than or equal to 1"),
        ("--episodes 1000001", "less than or equal to 1000000"),
        ("--episodes 1000000 --tier 512", "at most 2,044 mazes"),
        ("--agents 5 --tier easy", "room for 4 agents"),
        ("--agents 1025 --tier 100", "less than or equal to 1024"),
        ("--agents 255 --tier 512", "observations would pass"),
        ("--max-turns 10000001", "less than or equal to 10000000"),
        ("--concurrency 1025", "less than or equal to 1024"),
        ("--max-cost nan", "finite"),
        ("--task chess", "unknown task 'chess'"),
        ("--mazes missing.txt", "missing.txt"),
        ("missing.toml", "no config file missing.toml"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(tmp_path, arguments, message):
    check_refused(tmp_path, ["--agent", "bfs", *arguments.split()], message)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (b'agents = "bfs"\nepisode = 3', "did you mean 'episodes'"),
        (b'agents = "bfs"\nextra_passage_frac = 15', "less than or equal to 1"),
        (b'agents = "bfs"\nplacement = "middle"', "'farthest'"),
        (b"agents = [bfs]", "can't be read as TOML"),
        ('agents = "bfs"'.encode("utf-16"), "in UTF-8"),
        pytest.param(b"agents = " + b"[" * 5000, "can't be read as TOML", id="deep"),
        pytest.param(b"#" * (2**20 + 1), "too large for a config", id="large"),
        (b"episodes = 3", "names no agent"),
        (b'agents = [{name = "x"}]', "a table with spec"),
        (b'agents = [{seats = ["bfs", "dfs"]}]\nnum_agents = 3', "the task seats 3"),
        (b'agents = [{seats = ["bfs,episodes=2", "dfs"]}]', "belong to a team"),
    ],
)
def test_a_bad_config_gets_one_message_before_any_work(tmp_path, config, message):
    (tmp_path / "bad.toml").write_bytes(config)
    check_refused(tmp_path, ["bad.toml"], message)


def test_help_loads_nothing_heavy():
    script = (
        "import sys, gridnav.cli\n"
        "gridnav.cli.main(['compare', '--help'], standalone_mode=False)\n"
        "print({'numba', 'torch', 'ray', 'matplotlib', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
