import contextlib
import json
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gridnav
from gridnav.cli import main
from gridnav_baselines.weights_format import read_description, training_run
from rl_runs import finish, run_script, start_script, survivors


def history(run):
    return read_description(training_run(run).checkpoints()[-1]).history


def success(run, tier="hard"):
    task = gridnav.MazeTask(tier, episodes=20, split="val")
    return gridnav.evaluate(f"rllib:{run}", task).summary()["reached_goal"]


def test_ppo_improves_on_its_untrained_self(ppo_run):
    run, done = ppo_run
    assert history(run)[0].steps == 0
    assert history(run)[0].mean("reached_goal") < 0.2
    assert success(run) >= 0.9
    assert done.stdout.splitlines()[-1].strip() == "rllib evaluate run"


def test_a_run_keeps_its_config_curve_and_logs(ppo_run):
    run, _ = ppo_run
    saved = json.loads((run / "training.json").read_text())
    assert (saved["config"]["steps"], saved["config"]["rllib"]["lr"]) == (12000, 0.03)
    assert {"ray", "torch", "gridnav"} <= saved["versions"].keys()
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(run / "tensorboard")).Reload()
    curve = [(event.step, event.value) for event in logged.Scalars("val/hard/reached_goal")]
    expected = [(point.steps, point.val["hard"]["reached_goal"]) for point in history(run)]
    assert curve == [pytest.approx(point) for point in expected]
    assert logged.Scalars("learner/entropy")


def test_no_process_outlives_a_run(ppo_run):
    _, done = ppo_run
    assert done.family
    assert not survivors(done.family)


KILLED_IN_MID_CHECKPOINT = """
import os, signal, sys
from pathlib import Path
from gridnav_baselines.train_command import dqn

write = Path.write_text
def write_half(path, text, **options):
    if path.name == "weights.json" and text.count('"seconds"') == 2:
        write(path, text[: len(text) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, text, **options)

Path.write_text = write_half
dqn(["--out", "run", "--steps", "1000000"])
"""


def test_dqn_resumes_after_a_kill_in_mid_checkpoint_and_stops_cleanly_on_ctrl_c(tmp_path):
    run = tmp_path / "run"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path, "text": True}
    killed = finish(subprocess.Popen([sys.executable, "-c", KILLED_IN_MID_CHECKPOINT], **pipes))
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert (run / ".partial/weights.json").exists()
    assert [point.steps for point in history(run)] == [0]
    assert success(run) < 0.2
    for orphan in killed.family:  # after a kill, Ray's agents take a minute to notice
        with contextlib.suppress(psutil.NoSuchProcess):
            orphan.kill()

    process = start_script("train_dqn.py", "--resume", "--out", "run", cwd=tmp_path)
    while process.poll() is None and training_run(run).checkpoints()[-1].name < "step-000000016000":
        time.sleep(0.2)
    interrupted = finish(process, then=signal.SIGINT)
    assert interrupted.returncode == 130, interrupted.stderr
    assert "--resume --out run" in interrupted.stderr
    assert "Traceback" not in interrupted.stderr
    assert interrupted.family
    assert not survivors(interrupted.family)
    assert success(run) >= 0.9


def test_resuming_goes_on_from_the_learned_weights(ppo_run, tmp_path):
    run = shutil.copytree(ppo_run[0], tmp_path / "run")
    before = history(run)
    steps = before[-1].steps + 1
    done = run_script(
        "train_ppo.py", "--resume", "--out", "run", "--steps", str(steps), cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    *kept, new = history(run)
    assert tuple(kept) == before
    assert steps <= new.steps < steps + 6000
    weights = [gridnav.make_policy(f"rllib:{one}").network.chooser for one in (ppo_run[0], run)]
    # It starts at 0 and grows, so a fresh start would leave it below the stored one.
    assert weights[1].log_sharpness > weights[0].log_sharpness > 0.2


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


def test_another_run_is_never_overwritten(ppo_run, tmp_path):
    run, _ = ppo_run
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    (tmp_path / "notes.txt").write_text("mine")
    for arguments, message in [
        (["ppo", "--out", run], "already holds a run"),
        (["ppo", "--out", run, "--resume", "--seed", 5], "seed = 0, not 5"),
        (["dqn", "--out", run, "--resume"], "is for ppo"),
        (["ppo", "--out", tmp_path], "holds other files"),
        (["ppo", "--out", tmp_path / "none", "--resume"], "no run to resume"),
    ]:
        result = train(*arguments)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stepz = 5", "did you mean 'steps'"),
        ("[network]\nkind = 'mlp'", "kind is one of planner"),
        ("[network]\nkind = 'latch'\nlatchin = false", "did you mean 'latching'"),
        ("[network]\nlatching = false", "unknown key 'latching'"),
        ("[env]\nextra_passage_frac = 2", "extra_passage_frac"),
        ("[env]\nnum_agents = 3", 'kind = "team"'),
        ("[rllib]\nlearning_rate = 1", "learning_rate"),
        ("[network]\nkind = 'cnn'\n[validation]\ntiers = [10]", "at most 13x13"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(f"steps = 10\n{text}")
    result = train("ppo", "--config", tmp_path / "bad.toml", "--out", tmp_path / "run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "run").exists()
