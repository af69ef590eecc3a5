import random

import numpy as np
import pytest

import gridnav
from gridnav import MazeTask, evaluate
from gridnav.agents.spacetime import GONE, distance_maps, plan_in_order
from plain_mazes import STEPS, drawn, floor


def play(team, tier="hard", episodes=60, **options):
    task = MazeTask(tier, episodes=episodes, **{"split": "val", "num_agents": 4, **options})
    return evaluate(team, task).summary()


@pytest.mark.parametrize("tier", ["easy", "medium", "hard"])
def test_four_agents_arrive_with_little_delay(tier):
    row = play("cooperative", tier, 200, split="test")
    assert row["reached_goal"] >= 0.99
    assert row["path_efficiency"] >= 0.92


def test_32_agents_reach_the_same_plan_and_never_collide():
    row = play("cooperative", "16", 1, num_agents=32)
    assert (row["reached_goal"], row["collisions"]) == (1, 0)


def test_one_steps_aside_in_a_corridor():
    maze = drawn("..... #.###", [(0, 0), (0, 4)], [(0, 4), (0, 0)])
    task = MazeTask(mazes=[maze])
    assert evaluate("astar", task).summary()["reached_goal"] == 0
    assert evaluate("cooperative", task).summary()["reached_goal"] == 1


@pytest.mark.parametrize("team", [["cooperative", "astar"], ["astar", "cooperative"]])
def test_it_gives_way_to_an_agent_that_ignores_it(team):
    maze = drawn("........ .######. ........", [(0, 1), (0, 5)], [(0, 6), (0, 2)])
    assert evaluate(team, MazeTask(mazes=[maze])).summary()["reached_goal"] == 1


def test_it_walks_round_two_agents_in_deadlock():
    maze = drawn("........ .######. ........", [(0, 1), (0, 3), (0, 4)], [(0, 7), (0, 5), (0, 2)])
    row = evaluate(["cooperative", "astar", "astar"], MazeTask(mazes=[maze])).summary()
    assert [seat["reached_goal"] for seat in row["seats"]] == [1, 0, 0]


@pytest.mark.parametrize("radius", [0, 2])
def test_it_beats_ignoring_the_others_in_the_local_view(radius):
    ours, theirs = (play(one, view="local", view_radius=radius) for one in ("cooperative", "astar"))
    assert ours["reached_goal"] > 0.95 > 0.7 > theirs["reached_goal"]
    assert ours["path_efficiency"] > theirs["path_efficiency"] + 0.1


@pytest.mark.parametrize("options", [{"num_agents": 1}, {"collisions": "none"}])
def test_with_nobody_in_the_way_it_is_optimal(options):
    assert play("cooperative", episodes=10, **options)["score"] == 1.5


def soonest_arrival(tiles, start, goal, earlier):
    """By flooding space and time around the earlier paths; None if there is no way."""
    reached = {start}
    for turn in range(150):
        if goal in reached:
            return turn
        moves = [path[turn : turn + 2] for path in earlier if len(path) > turn + 1]
        reached = {
            there
            for here in reached
            for there in [here, *((here[0] + down, here[1] + right) for down, right in STEPS)]
            if there in tiles and all(to != there and [to, at] != [here, there] for at, to in moves)
        }
    return None


def test_each_path_is_the_quickest_that_keeps_clear_of_the_earlier_ones():
    stream, delayed, shut_out = random.Random(0), 0, 0
    for maze in gridnav.suite(80, maze_sizes="4", num_agents=7, split="val"):
        walls, order = maze.wall_channels().reshape(-1, 4), stream.sample(range(7), 7)
        starts, goals = (np.array(ends) @ [9, 1] for ends in (maze.starts, maze.goals))
        steps = distance_maps(walls, 9, goals)
        plan, earlier = plan_in_order(walls, 9, starts, steps, np.array(order)), []
        for agent in order:
            path = [divmod(place, 9) for place in plan[agent].tolist() if place != GONE]
            soonest = soonest_arrival(floor(maze), maze.starts[agent], maze.goals[agent], earlier)
            assert soonest == (len(path) - 1 if path else None)
            earlier.append(path)
            delayed += len(path) - 1 > steps[agent, starts[agent]]
            shut_out += not path
    assert min(delayed, shut_out) > 20
