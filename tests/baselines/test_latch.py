"""The latch network has the priors that the docs state, and no others."""

import itertools

import gymnasium
import numpy as np
import pytest
import safetensors.torch
import torch

import gridnav
from gridnav import Channel
from gridnav_baselines import run_with_hook
from gridnav_baselines.config import TrainingConfig, network_config
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import build_network
from gridnav_baselines.weights_format import Accepts, read_description

CONTROLS = [{}, {"latching": False}, {"quiet": False}, {"gated": False}, {"diagonals": True}]
CONTROLS.append({"shared": True})


def latch(**changes):
    """Random weights, away from the zeros with which some begin."""
    torch.manual_seed(0)
    network = build_network(network_config({"kind": "latch", "iterations": 12} | changes), (9, 9))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.05)
    logits, values = network(observations(gridnav.suite(8, maze_sizes="4", split="val")))
    ((logits * torch.randn_like(logits)).sum() + values.sum()).backward()
    optimizer.step()
    return network


def observations(mazes):
    seen = [gymnasium.make("gridnav/Maze-v0", mazes=[maze]).reset()[0] for maze in mazes]
    return torch.from_numpy(np.stack(seen))


def states_of(agent, maze):
    if not isinstance(agent, str):
        agent = NetworkPolicy(agent, (9, 9), Accepts(views=("full",), moves=("tile",)), {})
    states = []
    run_with_hook(agent, maze, lambda _, state: states.append(torch.from_numpy(state)))
    return states


@pytest.mark.parametrize("changes", CONTROLS, ids=str)
@torch.no_grad()
def test_play_computes_what_training_does(changes):
    batch = observations(gridnav.suite(4, maze_sizes="4", split="val", generator="prim,scatter"))
    with torch.enable_grad():
        network = latch(**changes)
    dense = network.actor.field(batch)
    network.play(12)
    torch.testing.assert_close(network.actor.field(batch), dense, atol=1e-4, rtol=1e-3)
    network.play(2)
    assert not torch.allclose(network.actor.field(batch), dense, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "changes", [*CONTROLS, {"recurrent": False}, {"symmetric": False}], ids=str
)
def test_a_turned_or_mirrored_maze_gives_the_turned_or_mirrored_policy(changes):
    network = latch(**changes)
    (maze,) = gridnav.suite(1, maze_sizes="3x4", split="val", generator="scatter")
    ends, width = (maze.starts[0], maze.goals[0]), maze.walls.shape[1]
    transposed = gridnav.Maze(maze.walls.T, *([(col, row)] for row, col in ends))
    mirrored = gridnav.Maze(maze.walls[:, ::-1], *([(row, width - 1 - col)] for row, col in ends))
    plain, one, other = (
        network.actor.field(observations([each]))[..., :4].view(*each.walls.shape, 4)
        for each in (maze, transposed, mirrored)
    )
    alike = [
        torch.allclose(one.transpose(0, 1)[..., [2, 3, 0, 1]], plain, atol=1e-5),
        torch.allclose(other.flip(1)[..., [0, 1, 3, 2]], plain, atol=1e-5),
    ]
    assert alike == [changes.get("symmetric", True)] * 2


def test_the_state_never_falls_and_spreads_a_tile_an_iteration_at_most():
    (maze,) = gridnav.suite(1, maze_sizes="4", split="val")
    rows, cols = np.indices(maze.walls.shape)
    apart = torch.tensor(abs(rows - maze.goals[0][0]) + abs(cols - maze.goals[0][1]))
    states = states_of(latch(), maze)
    assert len(states) > 5
    for number, (before, after) in enumerate(itertools.pairwise(states)):
        assert (after >= before).all()
        assert not before[apart > number].any()


def test_walls_stop_the_signal_only_after_training():
    (maze,) = gridnav.suite(1, maze_sizes="hard", split="val")
    walls = torch.tensor(maze.walls)
    torch.manual_seed(0)
    untrained = build_network(network_config({"kind": "latch"}), (13, 13))
    assert states_of(untrained, maze)[-1][walls].any()
    *_, state = states_of("ppo-sparse", maze)
    assert not state[walls].any()
    assert state[~walls].any(dim=1).all()


def test_the_preset_keeps_to_the_rules_of_a_sparse_reward():
    config = TrainingConfig.parse(gridnav.read_config("ppo-sparse"))
    env = gymnasium.make("gridnav/Maze-v0", **config.env)
    assert (config.env["placement"], env.observation_space.shape) == ("random", (13, 13, 8))
    env.reset(seed=0)
    env.action_space.seed(0)
    paid = set()
    for _ in range(3000):
        seen, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        paid.add((reward, bool((seen[..., Channel.AGENT] & seen[..., Channel.GOAL]).any())))
        if terminated or truncated:
            env.reset()
    assert paid == {(0, False), (1, True)}


@pytest.mark.parametrize("agent", ["ppo-sparse", "dqn-conv"])
def test_a_hook_reads_and_replaces_the_state(agent):
    (pair,) = gridnav.twins(1, depth=7, split="val")
    policy, states = gridnav.make_policy(agent, iterations=80), {}
    source, target = pair.mazes

    def first_move(maze, hook=None):
        return run_with_hook(policy, maze, hook)[maze.starts[0]].argmax()

    assert (first_move(source, states.__setitem__), first_move(target)) == pair.moves
    assert list(states) == list(range(1, 81))
    assert first_move(target, lambda iteration, _: states[iteration]) == pair.moves[0]
    assert first_move(target, lambda _, state: state.fill(0)) == pair.moves[1]  # it gets a copy
    with torch.no_grad():
        played = policy.network.logits(observations([target]))[0]
    found = run_with_hook(policy, target)[target.starts[0]]
    np.testing.assert_allclose(found, played, atol=0.01)
    with pytest.raises(gridnav.GridnavError, match="a state of shape"):
        run_with_hook(policy, target, lambda _, state: state[1:])


@pytest.mark.parametrize("agent", ["astar", "ppo", "ppo-team"])
def test_only_a_recurrent_network_takes_a_hook(agent):
    with pytest.raises(gridnav.GridnavError, match="only recurrent networks"):
        run_with_hook(agent, gridnav.suite(1, split="val")[0])


def test_a_network_from_before_shared_is_described_as_it_was():
    keys = {"kind": "latch", "width": 8, "iterations": 20, "recurrent": True, "latching": True}
    keys |= {"quiet": True, "gated": True, "symmetric": True, "diagonals": False}
    shipped = read_description(gridnav.shipped_folder("ppo-sparse"))
    config = shipped.config.model_copy(update={"network": network_config(keys)})
    tensors = safetensors.torch.save(build_network(config.network, (13, 13)).state_dict())
    policy = NetworkPolicy.from_weights(shipped.model_copy(update={"config": config}), tensors)
    assert policy.describe()["network"] == keys
    assert gridnav.make_policy("ppo-sparse").describe()["network"]["shared"]
