import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gridnav
from gridnav_baselines.agents import SHIPPED
from gridnav_baselines.rllib_command import main
from gridnav_baselines.weights_format import training_run

PPO = SHIPPED / "ppo"


def rllib(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def rewards(output):
    found = re.findall(r"^Episode #(\d+): reward: (\S+)$", output, re.M)
    assert [int(number) for number, _ in found] == list(range(len(found)))
    return [float(reward) for _, reward in found]


def test_the_console_script_takes_a_relative_path_and_the_standard_reward(ppo_run):
    run, _ = ppo_run
    script = Path(sys.executable).with_name("rllib")
    done = subprocess.run(
        [script, "evaluate", "run", "--episodes", "6"],
        cwd=run.parent,
        capture_output=True,
        text=True,
    )
    assert rewards(done.stdout) == [1.5] * 6, done.stderr
    assert "test split" in done.stdout
    assert done.stdout.splitlines()[-1].split() == ["score", *["1.500"] * 4]
    assert rewards(rllib("evaluate", training_run(run).best(), "--episodes", 2).stdout) == [1.5] * 2


def test_only_episodes_that_end_within_the_steps_are_scored():
    lengths = np.cumsum([len(maze.route()) for maze in gridnav.suite(100, maze_sizes="3,4,6")])
    for steps, episodes in [(lengths[0] - 1, 0), (lengths[4], 5), (lengths[80] - 1, 80)]:
        assert len(rewards(rllib("evaluate", PPO, "--steps", steps).stdout)) == episodes
    result = rllib("evaluate", PPO, "--steps", lengths[4], "--episodes", 9)
    assert "ran out after 5 of 9" in result.stderr


def test_out_holds_the_transitions_of_the_test_suite(tmp_path):
    out = tmp_path / "rollouts.pkl"
    common = ["evaluate", PPO, "-e", "gridnav/Hard-v0", "-a", "ppo", "--episodes", 3, "--out", out]
    for flags, length in [(["--track-progress"], 6), (["--save-info"], 7)]:
        assert rllib(*common, *flags).exit_code == 0
        episodes = pickle.loads(out.read_bytes())
        assert {len(step) for episode in episodes for step in episode} == {length}
    assert list(tmp_path.iterdir()) == [out]
    for episode, maze in zip(episodes, gridnav.suite(3, maze_sizes="hard"), strict=True):
        assert len(episode) == episode[0][6]["optimal_steps"] == len(maze.route())
        assert episode[0][0][maze.starts[0]][gridnav.Channel.AGENT] == 1
        np.testing.assert_array_equal(episode[0][2], episode[1][0])
        assert [step[3:6] for step in episode[-2:]] == [[0, False, False], [1.5, True, False]]


def test_config_replaces_the_standard_rules():
    config = {"env_config": {"maze_sizes": "1x4", "split": "all", "reward": "penalties"}}
    result = rllib(
        "evaluate", PPO, "-c", json.dumps(config), "--render", "--use-shelve", "--local-mode"
    )
    assert rewards(result.stdout) == [pytest.approx(0.94)] * 2
    assert "#S.@...G#" in result.stdout
    assert result.stderr.count("does nothing") == 2
    assert "only 2 distinct mazes" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--algo", "PPO"], "gridnav train ppo"),
        (["anything"], "only `evaluate`"),
        (["evaluate"], "name a CHECKPOINT"),
        (["evaluate", "nowhere"], "no checkpoint at nowhere"),
        (["evaluate", Path(__file__).parent], "is not a checkpoint"),
        (["evaluate", PPO, "--algo", "DQN"], "trained with PPO"),
        (["evaluate", PPO, "--env", "CartPole-v1"], "gridnav/Hard-v0"),
        (["evaluate", PPO, "--config", "[1"], "a JSON object"),
        (["evaluate", PPO, "--config", '{"env_config": {"view": "local"}}'], "the full view"),
        (["evaluate", PPO, "--config", '{"env_config": {"sizes": 3}}'], "unknown key"),
        (["evaluate", PPO, "--steps", 0], "both 0"),
        (["evaluate", PPO, "--out", "nowhere/out.pkl"], "a folder that exists"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = rllib(*arguments)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True), (
        result.stderr
    )


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda data: data[:-8], "truncated"),
        ("weights.safetensors", lambda _: None, "can't read"),
        ("weights.json", lambda data: data[:200], "damaged"),
        ("weights.json", lambda _: b'{"architectures": []}', "not gridnav's"),
        ("weights.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "has format 2"),
        ("weights.json", lambda data: data.replace(b'"planner"', b'"conv"'), "don't fit the conv"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, name, damage, message):
    path = shutil.copytree(PPO, tmp_path / "copy") / name
    content = damage(path.read_bytes())
    path.unlink() if content is None else path.write_bytes(content)
    result = rllib("evaluate", path.parent)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
