import gymnasium
import numpy as np
import pytest
import torch

import gridnav
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks import build_network
from gridnav_baselines.networks.maps import TileMap
from gridnav_baselines.networks.paths import move_totals
from gridnav_baselines.networks.traffic import OWN, PAIR, Traffic
from gridnav_baselines.read_vector import ReadVector

STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def relaxed_totals(costs, goal):
    """The same quantity by plain repeated relaxation."""
    height, width, _ = costs.shape
    best = np.full((height, width), np.inf)
    best[goal] = 0
    totals = np.empty_like(costs)
    for _ in range(height * width + 1):
        for row, col, action in np.ndindex(costs.shape):
            aim = row + STEPS[action][0], col + STEPS[action][1]
            aim = aim if 0 <= aim[0] < height and 0 <= aim[1] < width else (row, col)
            totals[row, col, action] = costs[row, col, action] + best[aim]
        best = np.minimum(best, totals.min(axis=2))
    return totals


@pytest.mark.parametrize("shape", [(1, 5), (5, 1), (2, 2), (4, 7), (7, 3)])
def test_the_search_finds_the_cheapest_paths(shape):
    random = np.random.default_rng(shape)
    costs = np.exp(random.normal(0, 2, (4, *shape, 4)))
    goals = [tuple(random.integers(shape)) for _ in costs]
    planes = torch.zeros(4, *shape)
    for plane, goal in zip(planes, goals, strict=True):
        plane[goal] = 1
    expected = [relaxed_totals(*pair) for pair in zip(costs, goals, strict=True)]
    np.testing.assert_allclose(move_totals(torch.tensor(costs), planes), expected)


def test_the_search_has_the_true_gradient():
    costs = torch.tensor(np.random.default_rng(0).uniform(1, 5, (2, 3, 4, 4)), requires_grad=True)
    planes = torch.zeros(2, 3, 4)
    planes[0, 0, 1] = planes[1, 2, 3] = 1
    assert torch.autograd.gradcheck(lambda costs: move_totals(costs, planes), costs)


def observations():
    """Several positions in each of several mazes."""
    envs = gymnasium.make_vec("gridnav/Maze-v0", num_envs=4)
    seen = [envs.reset(seed=0)[0]]
    seen += [envs.step(np.full(4, action))[0] for action in range(4)]
    return torch.from_numpy(np.concatenate(seen))


@pytest.mark.parametrize("kind", ["planner", "conv"])
def test_sharing_and_keeping_a_field_changes_no_output(kind):
    torch.manual_seed(0)
    network, batch = build_network(NetworkConfig(kind=kind), (13, 13)), observations()
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    earlier = None
    for _ in range(2):
        alone = torch.cat([network(one[None])[0] for one in batch])
        with torch.no_grad():
            kept = network(batch)[0]
        torch.testing.assert_close(kept, alone, atol=1e-3, rtol=1e-3)
        torch.testing.assert_close(network(batch)[0], alone, atol=1e-3, rtol=1e-3)
        assert earlier is None or not torch.allclose(kept, earlier, atol=1e-2)
        earlier = kept
        alone.sum().backward()
        optimizer.step()


def test_a_map_of_cells_is_drawn_as_the_tiles_are():
    for maze in gridnav.suite(12, maze_sizes="2x5,4,6", split="all"):
        tiles, cells = (
            gymnasium.make("gridnav/Maze-v0", mazes=[maze], moves=moves)
            for moves in ("tile", "cell")
        )
        drawn = TileMap(cells.unwrapped.setting)(cells.reset()[0])
        np.testing.assert_array_equal(drawn[..., :7], tiles.reset()[0][..., :7])


def test_the_explorer_knows_the_same_after_a_cell_move_as_after_its_two_tile_moves():
    (maze,) = gridnav.suite(1, maze_sizes="hard", split="val")
    tiles, cells = (
        gymnasium.make("gridnav/Maze-v0", mazes=[maze], moves=moves, view="local")
        for moves in ("tile", "cell")
    )
    on_tiles, on_cells = TileMap(tiles.unwrapped.setting), TileMap(cells.unwrapped.setting)
    np.testing.assert_array_equal(on_tiles(tiles.reset()[0]), on_cells(cells.reset()[0]))
    for action in maze.route("cell"):
        on_tiles(tiles.step(action)[0])
        known = on_tiles(tiles.step(action)[0])
        np.testing.assert_array_equal(known, on_cells(cells.step(action)[0]))
    assert known[..., gridnav.Channel.VISIBLE].sum() == len(maze.route()) + 1


def test_traffic_shows_a_head_on_meeting_and_the_way_out_of_it():
    walls = np.array([[tile == "#" for tile in row] for row in [".....", "#.###"]])
    maze = gridnav.Maze(walls, starts=[(0, 1), (0, 3)], goals=[(0, 4), (0, 0)])
    seen, _ = gridnav.parallel_env(mazes=[maze]).reset()
    features = Traffic()(seen["agent_0"])
    own, pair = features[:, :OWN], features[:, OWN : OWN + PAIR]
    # By action: UP, DOWN, LEFT, RIGHT, STAY.
    assert own[:, 0].tolist() == [1, 0, 0, 0, 0]  # a wall
    assert own[:, 2].tolist() == [0, -1, -1, 1, 0]  # nearer the goal
    assert pair[0, [0, 1, 5, 6]].tolist() == [1, 1, 1, 1]  # there, junior, and each in the way
    assert pair[:, 7].tolist() == [1, 0, 1, 1, 1]  # only DOWN leaves its route
    assert pair[:, 13].tolist() == [0, 1, -1, -1, 0]  # nearer a refuge
    assert not features[:, OWN + PAIR :].any()


def test_shared_mazes_differ_in_their_starts_alone():
    envs = ReadVector("latch", 8, 4, {"maze_sizes": "hard", "max_turns": 2})
    first, _ = envs.reset(seed=0)
    for _ in range(3):  # the third step is the autoreset
        again, rewards, terminated, truncated, _ = envs.step(np.zeros(8, int))
    assert not (rewards.any() or terminated.any() or truncated.any())
    scenery = [*range(4), gridnav.Channel.GOAL]
    np.testing.assert_array_equal(again[..., scenery], first[..., scenery])
    assert [len({one[..., scenery].tobytes() for one in part}) for part in (first[:4], first)] == [
        1,
        2,
    ]
    assert len({one.tobytes() for one in [*first, *again]}) > 12
    assert (envs.reset(seed=0)[0][..., scenery] != first[..., scenery]).any()
    twin = ReadVector("latch", 8, 4, {"maze_sizes": "hard", "max_turns": 2})
    np.testing.assert_array_equal(twin.reset(seed=0)[0], first)
