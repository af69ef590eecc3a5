"""A user's network, from a module in the working folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.training import train
from gridnav_baselines.weights_format import read_description

PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text()
(NETWORK,) = re.findall(r"```python\n(# my_net\.py\n.*?)```", PAGE, re.S)
(CONFIG,) = re.findall(r"```toml\n(# mine\.toml\n.*?)```", PAGE, re.S)
MODULE = """
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
import torch

class Mine(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.layer = torch.nn.Linear(7 * 7 * 8, 5)
    def _forward(self, batch, **_):
        return {"action_dist_inputs": self.layer(batch["obs"].flatten(1).float())[:, :4]}
    def compute_values(self, batch, embeddings=None):
        return self.layer(batch["obs"].flatten(1).float())[:, 4]
"""


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one])
    Path("my_net.py").write_text(NETWORK)
    Path("mine.toml").write_text(CONFIG)
    yield
    sys.modules.pop("my_net", None)


def rllib_evaluate(folder):
    """The console script, which unlike `python` doesn't look for modules in the working folder."""
    command = [Path(sys.executable).with_name("rllib"), "evaluate", folder, "--episodes", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.count("Episode #") == 1, done.stderr


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_network_of_the_docs_learns_and_plays(ray_running, algorithm):
    Path("maze.txt").write_text("#######\n#S#..G#\n#...###\n#######\n")
    values = gridnav.read_config("mine.toml") | {"algorithm": algorithm, "steps": 4000}
    values |= {"num_envs": 8, "validation": {"every": 4000}}
    values["env"] = {"mazes": ["maze.txt"], "reward": "shaped", "max_turns": 30}
    values["rllib"] |= {"train_batch_size_per_learner": 128}
    if algorithm == "dqn":
        values["rollout_steps"] = 4
        values["rllib"] |= {"num_steps_sampled_before_learning_starts": 128, "epsilon": 0.5}
        values["rllib"] |= {"target_network_update_freq": 128}
    description = read_description(train(TrainingConfig.parse(values), Path("run")))
    assert [point.mean("score") for point in description.history] == [0, 1.5]
    assert description.config.network.model_dump() == values["network"]

    policy = gridnav.make_policy("rllib:run")
    assert gridnav.evaluate(policy, gridnav.MazeTask(mazes="maze.txt")).summary()["score"] == 1.5
    assert len(
        gridnav.evaluate(policy, gridnav.MazeTask("1x2,7", episodes=2, split="all")).finished
    )
    with pytest.raises(gridnav.GridnavError, match="is for recurrent networks"):
        gridnav.make_policy("rllib:run,iterations=3")
    if algorithm == "ppo":
        rllib_evaluate("run")
    Path("my_net.py").write_text(NETWORK + "edited = True\n")
    assert gridnav.make_policy("rllib:run").describe() != policy.describe()


def test_a_plain_checkpoint_finds_its_module_in_the_working_folder(ray_running):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import RLModuleSpec

    Path("my_net.py").write_text(MODULE)
    spec = RLModuleSpec(gridnav.import_object("my_net:Mine"))
    config = PPOConfig().environment("gridnav/Easy-v0").env_runners(num_env_runners=0)
    algorithm = config.rl_module(rl_module_spec=spec).build_algo()
    algorithm.save_to_path(Path("plain").resolve())
    algorithm.stop()
    rllib_evaluate("plain")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("kind = 'py:absent:Net'", "No module named 'absent'"),
        ("kind = 'py:my_net'", "py:module:Class"),
        ("kind = 'py:builtins:print'", "not a subclass of torch.nn.Module"),
        ("kind = 'py:my_net:Net'\ncolour = 3", "unexpected keyword argument 'colour'"),
        ("kind = 'py:torch.nn:Identity'", "must return (logits, values)"),
    ],
)
def test_an_unfit_network_is_refused_before_any_work(table, message):
    Path("bad.toml").write_text(f"steps = 10\n[network]\n{table}")
    result = CliRunner().invoke(main, ["train", "ppo", "--config", "bad.toml", "--out", "run"])
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not Path("run").exists()
