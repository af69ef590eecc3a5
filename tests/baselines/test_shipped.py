"""The shipped weights play as the docs say, on a small part of the test split."""

import numpy as np
import pytest

import gridnav
from gridnav_baselines.agents import SHIPPED
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.weights_format import read_description


@pytest.mark.parametrize(
    ("agent", "tier", "options", "success", "efficiency"),
    [
        ("ppo", "hard", {}, 1, 1),
        ("ppo", "16", {"moves": "cell"}, 1, 1),
        ("dqn", "hard", {}, 1, 1),
        ("dqn", "16", {}, 1, 1),
        ("ppo-conv", "hard", {}, 0.9, 0.9),
        ("ppo-conv", "medium", {"moves": "cell"}, 0.95, 0.95),
        ("dqn-conv", "hard", {}, 0.9, 0.9),
        ("dqn-conv", "hard", {"extra_passage_frac": 0}, 0.95, 0.95),
        ("ppo-sparse", "hard", {"generator": "backtracker,wilson,prim,rooms,scatter"}, 1, 1),
        ("ppo-sparse", "16", {"generator": "backtracker,scatter"}, 1, 0.99),
        ("ppo-sparse", "hard", {"moves": "cell"}, 1, 1),
        ("ppo-explorer", "hard", {"view": "local"}, 0.95, 0.8),
        ("ppo-explorer", "hard", {"view": "local", "moves": "cell"}, 1, 0.8),
        ("ppo-explorer", "hard", {}, 1, 1),
        ("ppo-team", "hard", {"num_agents": 4}, 0.98, 0.85),
        ("ppo-team", "hard", {"num_agents": 10}, 0.9, 0.6),
        ("ppo-team", "hard", {}, 1, 0.97),
    ],
)
def test_shipped_weights_solve_unseen_mazes(agent, tier, options, success, efficiency):
    row = gridnav.evaluate(agent, gridnav.MazeTask(tier, episodes=40, **options)).summary()
    assert row["reached_goal"] >= success
    assert row["path_efficiency"] >= efficiency


@pytest.mark.parametrize("agent", ["ppo-sparse", "ppo-conv", "dqn-conv"])
def test_a_recurrent_network_needs_its_iterations(agent):
    task = gridnav.MazeTask("hard", episodes=10, split="val")
    few, many = (gridnav.make_policy(f"{agent},iterations={count}") for count in (4, 100))
    assert gridnav.evaluate(few, task).summary()["reached_goal"] <= 0.2
    assert gridnav.evaluate(many, task).summary()["reached_goal"] >= 0.9
    assert few.describe() == gridnav.make_policy(agent).describe() | {"iterations": 4}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ppo,iterations=5", "for recurrent networks"),
        ("ppo-sparse,iterations=0", "greater than or equal to 1"),
        ("ppo-sparse,iteration=5", "did you mean 'iterations'"),
        ("ppo-sparse:runs/mine", "use rllib:PATH"),
    ],
)
def test_bad_options_of_shipped_weights_are_refused(spec, message):
    with pytest.raises(gridnav.GridnavError, match=message):
        gridnav.make_policy(spec)


@pytest.mark.parametrize("folder", sorted(SHIPPED.iterdir()), ids=lambda folder: folder.name)
def test_shipped_weights_came_from_their_preset_and_the_train_split(folder):
    config = read_description(folder).config
    assert config == TrainingConfig.parse(gridnav.read_config(folder.name))
    assert config.env.get("split", "train") == "train"


@pytest.mark.parametrize("agent", ["ppo", "ppo-sparse", "ppo-explorer", "ppo-team,temperature=0"])
def test_mazes_of_any_shape_are_played(agent):
    mazes = [
        gridnav.Maze([[False] * width] * height, [(0, 0)], [(height - 1, width - 1)])
        for height, width in [(1, 2), (2, 3), (4, 1), (6, 8)]
    ]
    run = gridnav.evaluate(agent, gridnav.MazeTask(mazes=mazes))
    assert len(run.finished) == 4
    assert run.summary()["score"] == 1.5


@pytest.mark.parametrize("more", [(1, 0), (0, 1), (1, 3)])
def test_the_conv_net_solves_mazes_whose_sides_are_even(more):
    """It needs a grid of cells, which more wall below and on the right leaves in place."""
    mazes = [
        gridnav.Maze(np.pad(one.walls, [(0, more[0]), (0, more[1])], "edge"), one.starts, one.goals)
        for one in gridnav.suite(10, maze_sizes="easy", split="val")
    ]
    assert gridnav.evaluate("ppo-conv", gridnav.MazeTask(mazes=mazes)).summary()["score"] == 1.5


def test_a_policy_with_a_temperature_draws_its_moves_by_the_episodes_seed():
    def moves(agent, **options):
        task = gridnav.MazeTask("hard", episodes=4, num_agents=6, split="val")
        run = gridnav.evaluate(agent, task, **options)
        return [seat.choices for record in run.records for seat in record.seats]

    assert moves("ppo-team") == moves("ppo-team", concurrency=1) != moves("ppo-team,temperature=0")
    assert gridnav.make_policy("ppo-team").describe()["temperature"] == 1
    assert "temperature" not in gridnav.make_policy("ppo-team,temperature=0").describe()
    hot = gridnav.make_policy("ppo,temperature=1000")
    run = gridnav.evaluate(hot, gridnav.MazeTask("hard", episodes=10, split="val"))
    made = [move for record in run.records for move in record.seats[0].choices]
    assert [made.count(move) / len(made) for move in gridnav.MOVES] == pytest.approx(
        [0.25] * 4, abs=0.06
    )


def test_the_folder_of_a_shipped_agent():
    assert gridnav.shipped_folder("PPO-Sparse") == SHIPPED / "ppo-sparse"
    assert (gridnav.shipped_folder("maze-lm-rl") / "model.safetensors").is_file()
    with pytest.raises(gridnav.GridnavError, match="unknown trained agent 'astar'"):
        gridnav.shipped_folder("astar")


@pytest.mark.parametrize("agent", ["ppo", "dqn-conv", "ppo-team"])
def test_weights_for_the_full_view_refuse_the_local_one(agent):
    with pytest.raises(gridnav.GridnavError, match="for the full view, not local"):
        gridnav.evaluate(agent, gridnav.MazeTask("easy", view="local"))


@pytest.mark.parametrize(("name", "version"), [("ppo-conv", "2"), ("ppo-sparse", None)])
def test_a_conv_nets_run_records_the_rule_for_its_iterations(name, version):
    run = gridnav.evaluate(name, gridnav.MazeTask("easy", episodes=1, split="val"))
    assert run.header.versions[0].get("iteration_rules") == version
