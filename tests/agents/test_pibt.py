import json

import numpy as np
import pytest
from click.testing import CliRunner

import gridnav
from gridnav import GridnavError, MazeTask, evaluate
from gridnav.agents import cooperative
from gridnav.cli import main
from plain_mazes import drawn


def play(tier, episodes, agent="pibt", **options):
    return evaluate(agent, MazeTask(tier, episodes=episodes, split="val", **options)).summary()


@pytest.mark.parametrize(
    "options", [{"num_agents": 4}, {"num_agents": 12, "generator": "prim", "moves": "cell"}]
)
def test_a_team_arrives_and_never_collides(options):
    row = play("hard", 60, **options)
    assert row["reached_goal"] >= 0.99
    assert row["collisions"] == row["invalid_move_rate"] == 0


def test_an_agent_that_is_cornered_pushes_its_way_out():
    maze = drawn("...... ####.#", [(0, 2), (0, 1)], [(0, 0), (0, 5)])
    assert evaluate("pibt", MazeTask(mazes=[maze])).summary()["reached_goal"] == 1


@pytest.mark.parametrize("options", [{}, {"num_agents": 4, "collisions": "none"}])
def test_with_nobody_in_the_way_it_is_optimal(options):
    assert play("hard", 10, **options)["score"] == 1.5


def write_scenario(folder, side, count):
    (folder / "yard.map").write_text(
        f"type octile\nheight {side}\nwidth {side}\nmap\n" + f"{'.' * side}\n" * side
    )
    starts = np.random.default_rng(0).permutation(side * side)[:count]
    tasks = np.column_stack([*np.divmod(starts, side), *np.divmod(np.roll(starts, 1), side)])
    lines = (f"0 yard.map {side} {side} {' '.join(map(str, task))} 1\n" for task in tasks)
    (folder / "yard.scen").write_text("version 1\n" + "".join(lines))
    return folder / "yard.scen"


def test_a_scenarios_tasks_are_seated_in_order(tmp_path):
    tasks = gridnav.read_mazes(scenario := write_scenario(tmp_path, 5, 7))
    teams = MazeTask(mazes=scenario, num_agents=3).mazes
    assert [start for team in teams for start in team.starts] == [t.starts[0] for t in tasks[:6]]
    assert [goal for team in teams for goal in team.goals] == [t.goals[0] for t in tasks[:6]]
    with pytest.raises(GridnavError, match="it seats 1, not 8 agents"):
        MazeTask(mazes=scenario, num_agents=8)
    with pytest.raises(GridnavError, match=r"tasks 1 to 2 can't .* the same start"):
        MazeTask(mazes=[tasks[0]] * 2, num_agents=2)


def test_more_agents_than_a_byte_counts_are_played_stored_and_reported(tmp_path):
    command = ["compare", "--agent=pibt", "--agents=300", "--json", f"--out={tmp_path / 'runs'}"]
    result = CliRunner().invoke(main, [*command, f"--mazes={write_scenario(tmp_path, 28, 300)}"])
    assert result.exit_code == 0, result.output
    (row,) = json.loads(result.stdout)
    assert (row["reached_goal"], row["collisions"]) == (1, 0)


def test_a_lone_agents_tensor_is_bytes_in_any_crowd():
    seen = set()
    policy = gridnav.Policy.from_function(lambda tensor: seen.add(tensor.dtype.name) or 0)
    play("23", 1, policy, num_agents=256, moves="cell", max_turns=1)
    assert seen == {"uint8"}


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("pibt", {"view": "local"}, "needs the full view"),
        ("cooperative", {"num_agents": 256}, "at most 255 agents; use pibt"),
    ],
)
def test_what_they_cant_play_is_refused(agent, options, message):
    with pytest.raises(GridnavError, match=message):
        play("23", 1, agent, **options)


def test_a_large_cooperative_team_plans_once_and_tells_its_progress(monkeypatch):
    policy, notes, plan = gridnav.make_policy("cooperative"), [], cooperative.plan_in_order
    monkeypatch.setattr(
        cooperative,
        "plan_in_order",
        lambda *given: notes.append(policy.waiting_note()) or plan(*given),
    )
    play("12", 1, policy, num_agents=32, max_turns=1)
    assert notes == [f"turn 1: planning, order {order} of 24" for order in range(1, 25)]
