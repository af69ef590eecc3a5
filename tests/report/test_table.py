import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from gridnav import MazeTask, Results, evaluate
from gridnav.report.formatting import figure
from scripted_runs import Lamp, Outage, Script

TIERS = ("easy", "medium", "hard")
LONG_NAME = "hf:HuggingFaceTB/SmolLM2-135M-Instruct,history=0"


def table(runs, width=80, ranked=False, notes=()):
    console = Console(file=io.StringIO(), width=width)
    Results(runs, notes=notes).show(console, ranked=ranked)
    return console.file.getvalue()


def row(text, section, name):
    """The cells of a row, which follow its name on the same line or the next."""
    block = text[text.index(section) :].split("\n\n")[0]
    return re.split(r"\s{2,}", re.search(rf"^{re.escape(name)}\s+(.*)", block, re.M)[1])


@pytest.fixture(scope="module")
def runs():
    tasks = [MazeTask(tier, episodes=20) for tier in TIERS]
    return [
        *(evaluate(Script("U"), task, episodes=5, name=LONG_NAME) for task in tasks),
        *(evaluate(agent, task) for agent in ("bfs", "wall-follower") for task in tasks),
    ]


def test_three_tiers_fit_80_columns_with_whole_names(runs):
    text = table(runs)
    assert max(map(len, text.splitlines())) <= 80
    assert text.isascii()
    assert row(text, "Success", "Success") == list(TIERS)
    assert row(text, "Success", "bfs")[2] == "1.00 [0.84, 1.00]"
    assert row(text, "Success", LONG_NAME)[2] == "0.00 [0.00, 0.43]"
    assert [cell[:4] for cell in row(text, "Score", "bfs")] == ["1.50"] * 3
    assert row(text, "Episodes", LONG_NAME) == ["5 (4 layouts)", "5 (5 layouts)", "5 (5 layouts)"]
    assert row(text, "Episodes", "all others")[2] == "20 (20 layouts)"


@pytest.mark.parametrize("width", [40, 60, 200])
def test_no_width_loses_a_figure(runs, width):
    def figures(text):
        return sorted(re.findall(r"\d\.\d+ \[\d\.\d\d, \d\.\d\d\]", text))

    text = table(runs, width)
    assert figures(text) == figures(table(runs))
    assert len(figures(text)) == 36
    assert all(len(line) <= width for line in text.splitlines() if "[" in line)


def test_the_order_is_the_users_unless_ranked(runs):
    assert table(runs).index(LONG_NAME) < table(runs).index("bfs")
    ranked = table(runs[::-1], ranked=True)
    assert ranked.index("bfs") < ranked.index("wall-follower") < ranked.index(LONG_NAME)
    assert row(ranked, "Success", "Success") == list(TIERS)


def test_errors_are_counted_and_explained():
    flaky = Outage(2)
    runs = [evaluate(flaky, MazeTask(tier, episodes=5)) for tier in ("medium", "hard")]
    text = table(runs, notes=["Leaving out ppo: it is for tile moves."])
    assert row(text, "Success", "Outage") == ["incomplete [0.00, 0.88]", "no result"]
    assert row(text, "Unfinished", "Outage") == ["3", "5"]
    assert "Outage has no result for 8 episodes on medium, hard: the server is down" in text
    assert "Leaving out ppo" in text


def test_a_mixed_team_shows_each_seat():
    task = MazeTask("hard", episodes=4, num_agents=2, collisions="none")
    text = table([evaluate(["bfs", Script("Q")], task, name="pair"), evaluate("bfs", task)])
    means = [
        row(text, "Score", name)[0][:4] for name in ("pair", "  seat 1: bfs", "  seat 2: script")
    ]
    assert means == ["0.75", "1.50", "0.00"]
    assert text.count("seat 1") == 4  # none under the team of one kind


def test_another_game_has_only_a_score():
    text = table([evaluate(Script("U"), Lamp())])
    assert row(text, "Score", "script")[0].startswith("1.00 [")
    assert "Success" not in text
    assert "layout" not in text


def test_names_stay_text_and_wide_ones_line_up():
    task = MazeTask("easy", episodes=2)
    names = ["[red]x[/]:smile:", "a\x1b[2J\nb", "迷路"]
    text = table([evaluate("bfs", task, name=name) for name in names])
    assert "[red]x[/]:smile:" in text
    assert "a\\x1b[2J\\nb" in text
    assert len({cell_len(line) for line in text.splitlines()[:4]}) == 1


@pytest.mark.parametrize(
    ("mean", "shown"),
    [(1, "1.00"), (0.998, "0.998"), (0.9999, "0.9999"), (0.002, "0.002"), (1.002, "1.00")],
)
def test_a_near_miss_is_not_rounded_to_perfect(mean, shown):
    assert figure(mean) == shown


def test_two_agents_are_ranked_on_the_tiers_that_both_played():
    easy, hard = MazeTask("easy", episodes=20), MazeTask("hard", episodes=20)
    runs = [evaluate("wall-follower", easy), evaluate("bfs", easy)]
    runs += [evaluate(Script("Q"), hard, name="bfs")]
    runs[2].header.policies = runs[1].header.policies
    assert runs[0].summary()["score"] > runs[1].summary()["score"] / 2
    text = table(runs, ranked=True)
    assert text.index("bfs") < text.index("wall-follower")
