"""What needs a running Ray. One is started for the whole file."""

import inspect
import re
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray
import torch
from click.testing import CliRunner
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import FlattenObservations
from ray.rllib.core.rl_module import MultiRLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

import gridnav
import gridnav.cli
import llm_adapter
from gridnav_baselines import TeamEnv, policy_module
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.rllib_command import main as rllib
from gridnav_baselines.training import train
from gridnav_baselines.weights_format import read_description, training_run
from scripted_server import ScriptedServer, perfect_player

pytestmark = pytest.mark.usefixtures("ray_running")

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_ray_runs_on_loopback_without_the_process_that_calls_out():
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
    assert any("gcs_server" in command for command in commands)
    assert not any(re.search(r"dashboard[/\\]dashboard\.py", command) for command in commands)
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]


def test_this_ray_calls_out_only_from_that_process():
    """If Ray moves its cloud probe, the guard must move with it."""
    root = Path(ray.__file__).parent
    probe = re.compile(r"get_cloud_from_metadata_requests\(|get_cluster_config_to_report\(")
    callers = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        if probe.search(path.read_text(errors="replace"))
    }
    assert callers == {
        "_common/usage/usage_lib.py",  # where they are defined
        "autoscaler/_private/_azure/node_provider.py",  # only in a cluster that Ray launches
        "dashboard/modules/usage_stats/usage_stats_head.py",
    }
    assert "self.start_api_server(" in inspect.getsource(
        ray._private.node.Node.start_head_processes
    )


def shortened(preset, **changes):
    values = gridnav.read_config(preset) | changes
    values["validation"] = {
        "every": values["steps"],
        "episodes": 20,
        "tiers": ["medium" if preset == "ppo-team" else "easy"],
    }
    return TrainingConfig.parse(values)


@pytest.mark.parametrize(
    ("preset", "steps", "at_least"), [("ppo-explorer", 32_000, 0.7), ("ppo-team", 4_000, 0.45)]
)
def test_a_preset_learns(tmp_path, preset, steps, at_least):
    best = train(shortened(preset, steps=steps), tmp_path)
    first, *_, last = (point.mean("reached_goal") for point in read_description(best).history)
    assert first < at_least <= last
    result = CliRunner().invoke(rllib, ["evaluate", str(tmp_path), "--episodes", "3"])
    assert result.stdout.count("Episode #") == 3, result.output


def test_a_run_that_learned_nothing_says_so(tmp_path):
    flags = ["--config", "ppo-sparse", "--steps", "2000", "--out", str(tmp_path)]
    result = CliRunner().invoke(gridnav.cli.main, ["train", "ppo", *flags])
    assert result.exit_code == 0, result.output
    assert (
        "little or nothing: the success rate of its best checkpoint on val is 0.00" in result.stderr
    )
    assert "another --seed" in result.stderr
    assert "Evaluate it" not in result.output


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
@pytest.mark.parametrize("kind", ["conv", "cnn"])
def test_each_network_learns_a_maze_that_the_config_names(tmp_path, algorithm, kind):
    (tmp_path / "maze.txt").write_text("#####\n#S#G#\n#...#\n#####\n")
    values = gridnav.read_config(f"{algorithm}-conv")
    values |= {
        "steps": 8000,
        "num_envs": 8,
        "envs_per_maze": 1,
        "network": {"kind": kind, "width": 16, "iterations": 4},
    }
    values["env"] = {
        "mazes": [str(tmp_path / "maze.txt")],
        "reward": values["env"]["reward"],
        "max_turns": 30,
    }
    values["validation"] = {"every": 8000}
    values["rllib"] |= {"lr": 0.005, "train_batch_size_per_learner": 128}
    if algorithm == "dqn":
        values |= {"rollout_steps": 8}
        values["rllib"] |= {
            "num_steps_sampled_before_learning_starts": 128,
            "target_network_update_freq": 128,
            "epsilon": 0.5,
        }
    train(TrainingConfig.parse(values), tmp_path / "run")
    first, last = read_description(training_run(tmp_path / "run").checkpoints()[-1]).history
    assert (first.mean("score"), last.mean("score")) == (0, 1.5)


def test_the_examples_of_the_training_page_run_and_their_checkpoints_play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S):
        exec(example, names)
    assert (len(names["results"]), names["results"].num_errors) == (2, 0)
    assert [len(episode) for episode in names["episodes"]] == [10, 10]
    learners = names["result"]["learners"]
    assert [module for module in learners if "total_loss" in learners[module]] == ["agent_0"]
    for folder in ("my-ppo", "my-team"):
        result = CliRunner().invoke(rllib, ["evaluate", folder, "--episodes", "2"])
        assert (result.exit_code, result.stdout.count("Episode #")) == (0, 2), result.output


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory, ray_running):
    """A user's own LSTM: its checkpoint, and the episodes that RLlib itself plays with it."""
    config = PPOConfig().environment("gridnav/Easy-v0", env_config={"max_turns": 12})
    config.env_runners(num_env_runners=0, env_to_module_connector=lambda *_: FlattenObservations())
    model = {"use_lstm": True, "fcnet_hiddens": [32], "lstm_cell_size": 16, "max_seq_len": 4}
    algorithm = config.rl_module(model_config=model).debugging(seed=1).build_algo()
    torch.manual_seed(0)
    weights = algorithm.learner_group.get_weights()
    for name, value in weights["default_policy"].items():
        if "weight" in name:  # large enough for the recurrent state to decide moves
            weights["default_policy"][name] = 1.5 * torch.randn(value.shape).numpy()
    algorithm.learner_group.set_weights(weights)
    algorithm.env_runner.module.set_state(weights["default_policy"])
    episodes = []
    for seed in range(5):
        algorithm.env_runner._seed = seed
        algorithm.env_runner._needs_initial_reset = True
        episodes += algorithm.env_runner.sample(num_episodes=1, explore=False)
    folder = tmp_path_factory.mktemp("lstm")
    algorithm.save_to_path(folder)
    algorithm.stop()
    return folder, episodes


def test_a_plain_checkpoint_makes_the_moves_that_rllib_makes(recurrent):
    folder, episodes = recurrent
    policy = gridnav.make_policy(f"rllib:{folder}")
    setting = gridnav.MazeTask("easy", episodes=1).setting
    for episode in episodes:
        player = gridnav.Player(policy, setting)
        seen = [np.reshape(flat, (7, 7, 8)).astype(np.uint8) for flat in episode.get_observations()]
        assert [player.act(one) for one in seen[:-1]] == list(episode.get_actions())
    assert len({tuple(episode.get_actions()) for episode in episodes}) > 2


def test_a_plain_checkpoint_that_is_broken_or_unfit_is_refused(recurrent, tmp_path):
    module = "learner_group/learner/rl_module/default_policy"
    for number, (name, damage, message) in enumerate(
        [
            ("module_state.pkl", lambda data: data[: len(data) // 2], "truncated or damaged"),
            ("module_state.pkl", lambda _: b"\x80\x04}\x94.", "has no weights for"),
            (
                "class_and_ctor_args.pkl",
                lambda data: data.replace(b"default_ppo_torch", b"missing_ppo_torch"),
                "needs code that is missing",
            ),
        ]
    ):
        copy = shutil.copytree(recurrent[0], tmp_path / str(number))
        (copy / module / name).write_bytes(damage((copy / module / name).read_bytes()))
        with pytest.raises(gridnav.GridnavError, match=message):
            gridnav.make_policy(f"rllib:{copy}")
    for options, message in [({"tier": "hard"}, "at most 7x7"), ({"view": "local"}, "full view")]:
        with pytest.raises(gridnav.GridnavError, match=message):
            gridnav.evaluate(
                f"rllib:{recurrent[0]}", gridnav.MazeTask(**{"tier": "easy"} | options)
            )


@pytest.mark.parametrize(("max_turns", "score"), [(100, 1.5), (5, 0)])
def test_an_llm_in_an_env_runner_wastes_no_call(max_turns, score):
    options = {"maze_sizes": "3,4", "max_turns": max_turns}
    with ScriptedServer(perfect_player) as server:
        config = PPOConfig().environment("gridnav/Maze-v0", env_config=options)
        config.rl_module(rl_module_spec=policy_module(server.spec(), options))
        runner = SingleAgentEnvRunner(config=config.env_runners(num_envs_per_env_runner=3))
        chunks = runner.sample(num_timesteps=150)
    returns = [chunk.get_return() for chunk in chunks if chunk.is_done]
    assert len(returns) > 3
    assert set(returns) == {score}
    assert len(server.requests) == sum(map(len, chunks))


def test_an_episode_ends_when_one_agent_arrives_as_the_others_time_out():
    walls = np.zeros((2, 6), bool)
    maze = gridnav.Maze(walls, starts=[(0, 0), (1, 0)], goals=[(0, 2), (1, 5)])
    options = {"mazes": [maze], "max_turns": 2}
    talker = llm_adapter.from_function(lambda messages: "RIGHT")
    modules = {"agent_0": policy_module("bfs", options), "agent_1": policy_module(talker, options)}
    config = PPOConfig().environment(TeamEnv, env_config=options)
    config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
    config.multi_agent(policies=set(modules), policy_mapping_fn=lambda agent, *_, **__: agent)
    episodes = MultiAgentEnvRunner(config=config).sample(num_timesteps=6)
    assert [(len(episode), episode.is_done) for episode in episodes] == [(2, True)] * 3
    first, second = (episodes[0].agent_episodes[agent] for agent in modules)
    assert (first.is_terminated, first.get_return()) == (True, 1.5)
    assert (second.is_truncated, second.get_return()) == (True, 0)
