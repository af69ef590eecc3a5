"""Shipped weights were trained on `train` as these digests pin it. They must never change."""

import hashlib

import gymnasium
import numpy as np
import pytest

import gridnav
from gridnav.maze.rng import mix


def digest(parts):
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def suite_digest(count, **options):
    mazes = gridnav.suite(count, **options)
    return digest((str(maze), maze.starts, maze.goals) for maze in mazes)


def play_digest(env_id, **options):
    env = gymnasium.make(env_id, **options)
    seen = [env.reset(seed=7)[0].tolist()]
    for byte in hashlib.shake_128(b"actions").digest(400):
        observation, reward, terminated, truncated, _ = env.step(byte % 4)
        seen.append((observation.tolist(), round(reward, 9), terminated, truncated))
        if terminated or truncated:
            seen.append(env.reset()[0].tolist())
    return digest(seen)


def team_digest(**options):
    env = gridnav.parallel_env(**options)
    env.reset(seed=7)
    actions, seen = iter(hashlib.shake_128(b"actions").digest(400)), []
    while env.agents:
        observations, rewards, *_ = env.step({agent: next(actions) % 5 for agent in env.agents})
        seen += [(observations[agent].tolist(), round(rewards[agent], 9)) for agent in rewards]
    return digest(seen)


def test_the_mixer_is_splitmix64():
    # The first output of the reference implementation from state 0.
    assert mix(np.uint64(0x9E3779B97F4A7C15)) == 0xE220A8397B1DCDAF


@pytest.mark.parametrize(
    ("tier", "split", "expected"),
    [
        ("easy", "train", "946f29b1b7b94c52"),
        ("easy", "val", "7c5c27e1418fa5df"),
        ("easy", "test", "dd04b35bbaa3e5d5"),
        ("medium", "train", "24bd68bf5430d686"),
        ("medium", "val", "c2b594523a368419"),
        ("medium", "test", "3ef9845e41aa5583"),
        ("hard", "train", "a4cda463198d0927"),
        ("hard", "val", "e5a9f0b16c5dee67"),
        ("hard", "test", "c075809b71a2e9e9"),
    ],
)
def test_the_tiers_are_frozen(tier, split, expected):
    assert suite_digest(200, maze_sizes=tier, split=split) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "ef57b504bbfda9de"),
        ({"seed": 43}, "0946fa4a6332ecd0"),
        ({"seed": -1}, "ecd04a8bdd86fbc1"),
        ({"placement": "corners"}, "1ece326ce16467b9"),
        ({"placement": "corners-reversed"}, "b71c710349307c10"),
        ({"placement": "random"}, "11cf403c9860af8d"),
        ({"num_agents": 4}, "c8fb51e57fabe333"),
        ({"maze_sizes": "4x9,16,32"}, "91fefdb865e38506"),
        ({"maze_sizes": "1x7", "split": "all"}, "fe44a9606486b049"),
        ({"maze_sizes": "6", "extra_passage_frac": 0}, "ad6960f65a2b8ceb"),
        ({"maze_sizes": "6", "extra_passage_frac": 0.5}, "cd836145b97ad5eb"),
    ],
)
def test_other_suites_are_frozen(options, expected):
    assert suite_digest(20, **options) == expected


@pytest.mark.parametrize(
    ("generator", "solo", "team"),
    [
        ("wilson", "a60df6e39170494d", "84f1858517ca7638"),
        ("prim", "38bf427406ea86be", "5132c41ac3ba6b60"),
        ("rooms", "44e4176c2b5b9e85", "aa045a8bb6f37008"),
        ("scatter", "ebff007e8bc64647", "2c4555432745f999"),
        ("backtracker,wilson,prim,rooms,scatter", "fda73d75bef2763d", "bdefa61184d8a615"),
    ],
)
def test_the_other_generators_are_frozen(generator, solo, team):
    assert suite_digest(200, generator=generator, maze_sizes="3,4,6,4x9,16") == solo
    assert suite_digest(20, generator=generator, split="train", num_agents=4) == team


@pytest.mark.parametrize(
    ("env_id", "options", "expected"),
    [
        ("gridnav/Easy-v0", {}, "2e4c3b96d1be7508"),
        ("gridnav/Hard-v0", {"reward": "penalties"}, "c98dd526a9927c6f"),
        ("gridnav/Maze-v0", {"moves": "cell", "reward": "shaped"}, "2ebdfdda10e33e6f"),
        ("gridnav/Maze-v0", {"view": "local"}, "80c2d0838cf9cf9d"),
        ("gridnav/Maze-v0", {"view": "local", "view_radius": 2}, "a04499c997dea2db"),
    ],
)
def test_observations_and_rewards_are_frozen(env_id, options, expected):
    assert play_digest(env_id, **options) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "71ca34326bafaab4"),
        ({"maze_sizes": "3", "moves": "cell", "reward": "shaped"}, "a501058a0c9ab7d4"),
        ({"view": "local", "view_radius": 2}, "5c0b28807920f93a"),
    ],
)
def test_a_teams_observations_and_rewards_are_frozen(options, expected):
    assert team_digest(**options) == expected
