"""Which mazes a run trains on and validates on."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import gridnav
from gridnav.cli import main
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.envs import make_training_env
from gridnav_baselines.rllib_command import main as rllib
from gridnav_baselines.training_data import training_data
from gridnav_baselines.weights_format import training_run

SHORT = "steps = 64\n[validation]\nepisodes = 2\n[rllib]\ntrain_batch_size_per_learner = 64\n"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hard(count, split):
    return gridnav.suite(count, maze_sizes="hard", split=split)


def write(name, mazes):
    Path(name).write_text("\n\n".join(map(str, mazes)) + "\n")
    return name


def data(allow_test=False, **values):
    config = TrainingConfig.parse({"algorithm": "ppo", "steps": 1, **values})
    return training_data(config, allow_test=allow_test)


def train(*flags):
    return CliRunner().invoke(main, ["train", "ppo", "--out", "run", *flags])


@pytest.mark.parametrize("env", ["split = 'test'", "split = 'ALL'", "mazes = ['test.txt']"])
def test_the_test_split_needs_the_flag_and_marks_the_weights(ray_running, env):
    write("test.txt", hard(3, "test"))
    Path("leak.toml").write_text(f"{SHORT}[env]\n{env}")
    refused = train("--config", "leak.toml")
    assert (refused.exit_code, "--allow-test-split" in refused.stderr) == (2, True)
    assert not Path("run").exists()
    assert train("--config", "leak.toml", "--allow-test-split").exit_code == 0
    assert train("--resume", "--steps", "200").exit_code == 0
    assert gridnav.make_policy("rllib:run").describe()["trained_on_test"] is True
    shown = CliRunner().invoke(rllib, ["evaluate", "run", "--episodes", "1"]).stdout
    assert "(trained on test)" in shown


def test_a_run_from_before_the_guard_is_marked_and_resumes(ray_running):
    Path("leak.toml").write_text(f"{SHORT}[env]\nsplit = 'test'")
    assert train("--config", "leak.toml", "--allow-test-split").exit_code == 0
    for checkpoint in training_run(Path("run")).checkpoints():
        fields = json.loads((checkpoint / "weights.json").read_text())
        del fields["trained_on_test"]
        (checkpoint / "weights.json").write_text(json.dumps(fields))
    assert gridnav.make_policy("rllib:run").describe()["trained_on_test"] is True
    assert train("--resume", "--steps", "200").exit_code == 0


def test_given_mazes_are_validated_on_other_layouts_and_those_of_test_are_left_out():
    own = hard(20, "train")
    own += [gridnav.Maze(maze.walls, maze.goals, maze.starts) for maze in own]
    env = {"mazes": [write("own.txt", own + hard(5, "test"))]}
    found = data(env=env)
    trained, (task,) = found.env["mazes"], found.val_tasks
    assert (len(trained), len(task.mazes), {*trained, *task.mazes}) == (36, 4, set(own))
    assert not {one.walls.tobytes() for one in trained} & {
        one.walls.tobytes() for one in task.mazes
    }
    assert (found.uses_test, found.notices[0][:11]) == (False, "5 of the 45")
    assert data(allow_test=True, env=env).uses_test


def test_the_validation_mazes_that_a_config_names_are_not_trained_on():
    own = hard(6, "train")
    env = {"mazes": [write("own.txt", own)]}
    assert data(env=env, validation={"mazes": [write("val.txt", own[:2])]}).env["mazes"] == own[2:]
    assert data(env=env, validation={"tiers": ["easy"]}).env["mazes"] == own
    with pytest.raises(gridnav.GridnavError, match="include all the training mazes"):
        data(env=env, validation={"mazes": ["own.txt"]})


def test_on_one_map_other_starts_are_held_out_and_a_single_maze_says_that_none_is():
    mazes = [gridnav.Maze([[False] * 11], [(0, start)], [(0, 10)]) for start in range(10)]
    parts = gridnav.hold_out(mazes)
    assert (len(parts.val), {*parts.train, *parts.val}, parts.notices) == (1, set(mazes), ())
    assert parts.val[0] not in parts.train
    assert "none can be held out" in gridnav.hold_out(mazes[:1]).notices[0]


@pytest.mark.parametrize("envs_per_maze", [1, 2])
def test_generators_reach_training_and_validation(envs_per_maze):
    def lattices(**env):
        found = data(env={"maze_sizes": "hard", **env})
        config = {"network": "latch", "options": found.env, "envs_per_maze": envs_per_maze}
        seen, _ = make_training_env(config | {"num_envs": 40}).reset(seed=0)
        trained = {bool(one[::2, ::2, :4].all()) for one in seen}
        return trained, {maze.has_cells for maze in found.val_tasks[0].mazes}

    assert lattices() == ({True}, {True})
    assert lattices(generator="scatter") == ({False}, {False})
    assert lattices(generator=["wilson", "scatter"]) == ({True, False}, {True, False})
    plain, named = (data(env=env).val_tasks[0] for env in ({}, {"generator": "backtracker"}))
    assert plain.mazes == named.mazes


def test_twins_in_validation_have_a_curve(ray_running):
    twins = "twins = [{ depth = 3, pairs = 4 }, { kind = 'goal', depth = 8, pairs = 4 }]\n[rllib]"
    Path("twins.toml").write_text(SHORT.replace("[rllib]", twins))
    result = train("--config", "twins.toml")
    assert result.exit_code == 0, result.output
    assert train("--resume", "--steps", "200").exit_code == 0
    run = training_run(Path("run"))
    history = run.read(run.checkpoints()[-1])["history"]
    assert {(len(point["val"]), len(point["twins"])) for point in history} == {(3, 2)}
    assert all(
        f"{name} {share:.2f}" in result.stderr for name, share in history[0]["twins"].items()
    )
    assert Image.open("run/curve.png").width == 1350
    tasks = data(validation={"twins": [{"depth": 3}]}).val_tasks
    assert {task.describe()["split"] for task in tasks} == {"val"}
