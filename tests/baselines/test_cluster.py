"""A real two-node Ray cluster, on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from gridnav_baselines.ray_start import guard_ray, stay_on_loopback
from rl_runs import run_script

GRIDNAV = Path(sys.executable).with_name("gridnav")

FRAGILE = '''
import os, signal
from pathlib import Path
import gridnav

def make(marks):
    class Fragile(gridnav.Policy):
        """Plays as `dfs` does, and kills the first worker that gets well into its work."""
        batch_size = 4
        inner = gridnav.make_policy("dfs")
        calls = 0

        def start(self, briefing):
            return self.inner.start(briefing)

        def act(self, turns):
            import ray
            if ray.is_initialized():
                (Path(marks) / ray.get_runtime_context().get_node_id()).touch()
                self.calls += 1
                if self.calls == 25 and not (Path(marks) / "killed").exists():
                    (Path(marks) / "killed").touch()
                    os.kill(os.getpid(), signal.SIGKILL)
            return self.inner.act(turns)

    return Fragile()
'''


@pytest.fixture(scope="module")
def address():
    guard_ray()
    stay_on_loopback()
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 10**8}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node, num_gpus=1)  # declared only: Ray doesn't look for the device
        assert cluster.address.startswith("127.0.0.1:")
        assert "dashboard" not in cluster.head_node.all_processes
        yield cluster.address
    finally:
        cluster.shutdown()


def decisions(folder):
    runs = [gridnav.Run.load(path.parent) for path in sorted(folder.rglob("run.json"))]
    return [
        [
            (one.index, one.episode, one.seats[0].choices, one.seats[0].outcome)
            for one in run.records
        ]
        for run in runs
    ]


def test_a_cluster_gives_the_local_results_though_a_worker_dies(address, tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (marks := tmp_path / "marks").mkdir()
    command = [GRIDNAV, "compare", "--tier", "hard", "--episodes", "200", "--json"]
    for agent in (f"py:fragile:make,marks={marks}", "random", "ppo"):
        command += ["--agent", agent]
    rows = {}
    for out, variables in [("local", {}), ("cluster", {"RAY_ADDRESS": address})]:
        done = subprocess.run(
            [*command, "--out", out],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        rows[out] = [row | {"seconds": None} for row in json.loads(done.stdout)]
    assert (marks / "killed").exists()
    assert len(list(marks.iterdir())) == 3  # and both nodes played
    assert rows["cluster"] == rows["local"]
    assert decisions(tmp_path / "cluster") == decisions(tmp_path / "local")
    assert [len(run) for run in decisions(tmp_path / "cluster")] == [200] * 3


def test_training_samples_on_the_cluster(address, tmp_path):
    arguments = ["--ray-address", address, "--steps", "12000", "--out", "run"]
    done = run_script("train_ppo.py", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "run/training.json").read_text())["config"]["env_runners"] == 2
    task = gridnav.MazeTask("hard", episodes=20, split="val")
    assert gridnav.evaluate(f"rllib:{tmp_path / 'run'}", task).summary()["reached_goal"] >= 0.9


ASKING = """
import gridnav, gridnav_baselines, ray

class Asking(gridnav.Policy):
    def act(self, turns):
        given = ray.get_runtime_context().get_assigned_resources().get("GPU", 0)
        return [gridnav.Decision(kind="give_up", note=str(int(given)))]

with gridnav_baselines.ray_executor("auto") as executor:
    print(len(ray.nodes()))
    for needed in (False, True):
        policy = Asking()
        policy.needs_gpu = needed
        run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1), executor=executor)
        print(run.records[0].seats[0].note)
"""


def test_auto_means_ray_address_and_an_agent_that_needs_a_gpu_is_given_one(address):
    variables = os.environ | {"RAY_ADDRESS": address}
    done = subprocess.run([sys.executable, "-c", ASKING], env=variables, capture_output=True)
    assert done.stdout.split() == [b"2", b"0", b"1"], done.stderr


def test_an_address_with_no_cluster_is_refused(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        ours = f"127.0.0.1:{unused.getsockname()[1]}"
        for wrong in (ours, f"ray://{ours}", f"http://{ours}", "127.0.0.1"):
            arguments = ["compare", "--agent=bfs", "--episodes=1", f"--ray-address={wrong}"]
            result = CliRunner().invoke(main, arguments)
            assert (result.exit_code, f"can't reach Ray at {wrong}" in result.stderr) == (2, True)
