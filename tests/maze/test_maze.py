from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest

import gridnav
from gridnav import GridnavError, Maze
from plain_mazes import DOWN, HOOK, LEFT, RIGHT, STEPS, distances, drawn, floor


def test_a_maze_prints_as_its_picture():
    assert str(drawn(HOOK)) == HOOK.strip()


def test_routes_in_tiles_and_in_cells():
    assert drawn(HOOK).route() == [RIGHT, RIGHT, DOWN, DOWN, LEFT, LEFT]
    assert drawn(HOOK).route("cell") == [RIGHT, DOWN, LEFT]


def test_routes_are_shortest():
    for maze in gridnav.suite(60, placement="random"):
        steps = distances(floor(maze), maze.starts[0])[maze.goals[0]]
        assert len(maze.route()) == 2 * len(maze.route("cell")) == steps


def test_wall_channels_follow_the_tiles_and_outside_is_wall():
    walls = np.random.default_rng(0).random((6, 9)) < 0.3
    walls[0, :2] = False
    maze = Maze(walls, [(0, 0)], [(0, 1)])
    tiles, channels = floor(maze), maze.wall_channels()
    for y, x in np.ndindex(walls.shape):
        blocked = [not {(y, x), (y + down, x + right)} <= tiles for down, right in STEPS]
        assert channels[y, x].tolist() == blocked


def test_the_turn_limit_grows_with_the_cells():
    found = gridnav.suite(4, maze_sizes="3,6,7,10", split="all")
    assert [maze.max_turns for maze in found] == [100, 100, 137, 278]
    assert Maze(np.zeros((24, 24)), [(0, 0)], [(1, 1)]).max_turns == 400


def test_a_maze_keeps_its_own_walls():
    walls = np.zeros((2, 2), bool)
    maze = Maze(walls, [(0, 0)], [(1, 1)])
    walls[:] = True
    assert maze == drawn("S. .G")
    assert not maze.walls.flags.writeable


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: drawn("S#G").route(), "can't be reached"),
        (lambda: drawn("S.. ..G").route("cell"), "play it with tile moves"),
        (lambda: drawn(HOOK, starts=[(1, 2)]).route("cell"), "play it with tile moves"),
        (lambda: drawn(HOOK, starts=[(0, 0)]), r"start \(0, 0\) is not a floor tile"),
        (lambda: drawn(HOOK, goals=[(-2, 1)]), "is not a floor tile"),
        (lambda: drawn(HOOK, goals=[(1, 1)]), "must be different tiles"),
        (lambda: drawn("SSG"), "one start and one goal for each agent"),
        (lambda: drawn("GG.", starts=[(0, 2), (0, 2)]), "the same start"),
        (lambda: Maze(np.zeros(5), [(0, 0)], [(0, 1)]), "2-D grid"),
        (lambda: Maze(np.zeros((1, 1026)), [(0, 0)], [(0, 1)]), "at most 1025 tiles"),
    ],
)
def test_bad_mazes_are_refused(make, message):
    with pytest.raises(GridnavError, match=message):
        make()


def test_a_maze_draws_itself_in_a_notebook():
    maze = Maze([[False, True, True], [False, False, False]], [(0, 0)], [(1, 2)])
    _, walls, start, goal = ElementTree.fromstring(maze._repr_svg_())
    assert walls.get("d") == "M1 0h2v1h-2z"
    assert [(one.get("cy"), one.get("cx")) for one in (start, goal)] == [
        ("0.5", "0.5"),
        ("1.5", "2.5"),
    ]


def test_the_public_moves_are_those_that_the_env_plays():
    maze = gridnav.Maze(np.zeros((5, 5)), [(2, 2)], [(0, 0)])
    env = gymnasium.make("gridnav/Maze-v0", mazes=[maze])
    assert list(gridnav.MOVES) == ["UP", "DOWN", "LEFT", "RIGHT"]
    for action, (name, (down, right)) in enumerate(gridnav.MOVES.items()):
        env.reset()
        assert env.step(action)[0][2 + down, 2 + right, gridnav.Channel.AGENT] == 1
        assert gridnav.Channel[name] == action
    with pytest.raises(TypeError):
        gridnav.MOVES["UP"] = (0, 0)
