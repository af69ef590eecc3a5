"""What a release promises: its public surface stays, and what users stored with it opens whole.

Files under stored/ are never made again. A new format gets a new folder beside the old.
"""

import json
import pickle
import re
import runpy
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from gridnav_baselines.config import TrainingConfig
from llm_adapter.finetune.config import TuningConfig
from scripted_server import ScriptedServer

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "stored" / "format-1", tmp_path / "stored"))


def gridnav_command(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_public_surface_is_the_listed_one():
    """So that no name becomes public unnoticed. public_surface.py prints the list."""
    surface = runpy.run_path(str(HERE / "public_surface.py"))["surface"]()
    assert surface == (HERE / "public.txt").read_text().splitlines()


def parameters(line):
    """A listed function's name, its positional parameters in order, and its other ones."""
    name, _, listed = line.removesuffix(")").partition("(")
    parts = re.split(r", (?![^(\[]*[)\]])", listed) if listed else []
    star = next((at for at, part in enumerate(parts) if part.startswith("*")), len(parts))
    return name, parts[:star], set(parts[star:])


def listed(path):
    """A surface's lines, with a line for each spelling of a flag."""
    lines = []
    for line in path.read_text().splitlines():
        command, *spellings = line.split(" -") if "(" not in line else [line]
        lines += [f"{command} -{spelling}" for spelling in spellings] or [line]
    return lines


@pytest.mark.parametrize("release", sorted(HERE.glob("stored/*/public.txt")))
def test_all_that_a_release_made_public_is_still_there(release):
    """A signature may gain parameters that have a default, and may change in no other way."""
    lines = listed(HERE / "public.txt")
    today = {name: rest for name, *rest in map(parameters, lines)}
    for line in set(listed(release)) - set(lines):
        name, positional, named = parameters(line)
        now_positional, now_named = today[name]
        assert now_positional[: len(positional)] == positional, line
        assert named <= now_named, line
        added = [*now_positional[len(positional) :], *(now_named - named)]
        assert all("=" in part or part.startswith("*") for part in added), line


def test_what_an_rllib_checkpoint_pickled_opens_and_makes_the_same_moves():
    """It pickles our classes by name, and any policy that `policy_module` was given."""
    pickled = pickle.loads((HERE / "stored" / "format-2" / "policies.pkl").read_bytes())
    assert all(map(callable, pickled["code"]))
    task = gridnav.MazeTask("medium", episodes=2, max_turns=20, split="val")
    assert len(pickled["policies"]) == 11
    for spec, (policy, moves) in pickled["policies"].items():
        records = gridnav.evaluate(policy, task).records
        assert [list(one.seats[0].choices) for one in records] == moves, spec


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan", "look-move", "tools"])
def test_a_served_model_that_an_rllib_checkpoint_pickled_plays(stored, strategy):
    policy = pickle.loads(Path("language-policies.pkl").read_bytes())[f"openai {strategy}"]
    task = gridnav.MazeTask("easy", episodes=1, max_turns=2)
    with ScriptedServer(lambda body: "DOWN") as server:
        fresh = gridnav.make_policy(server.spec(strategy=strategy))
        vars(policy.backend._options)["base_url"] = fresh.backend._options.base_url
        then, now = (gridnav.evaluate(one, task).transcript(0) for one in (policy, fresh))
    assert then == now
    assert server.requests


@pytest.mark.parametrize("kind", ["function", "hf"])
def test_other_language_models_that_an_rllib_checkpoint_pickled_play(stored, kind):
    policy = pickle.loads(Path("language-policies.pkl").read_bytes())[kind]
    run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, max_turns=2))
    assert run.summary()["calls"] == 2


def test_stored_runs_give_the_rows_that_they_gave(stored):
    rows = json.loads(Path("rows.json").read_text())
    assert set(rows) == {path.parent.as_posix() for path in Path("runs").rglob("run.json")}
    for folder, row in rows.items():
        summary = gridnav.Run.load(folder).summary()
        if row.get("calls") and not row["input_tokens"]:  # it gave unknown tokens as 0
            row |= {"input_tokens": None, "output_tokens": None}
        if "seats" in row:  # keys may be added there too
            seats = zip(summary["seats"], row["seats"], strict=True)
            summary["seats"] = [{key: now[key] for key in then} for now, then in seats]
        assert {key: summary[key] for key in row} == row


@pytest.fixture(params=["format-2", "format-3"])
def later_format(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "stored" / request.param, tmp_path / "stored"))


def test_stored_experiments_give_the_rows_that_they_gave(later_format):
    for folder, kinds in json.loads(Path("rows.json").read_text()).items():
        for kind, rows in kinds.items():
            today = json.loads(json.dumps(gridnav.Results.load(folder).rows(kind)))
            for now, then in zip(today, rows, strict=True):
                assert {key: now[key] for key in then} == then


def test_a_stored_study_has_nothing_left_to_play(later_format):
    def episodes():
        return {path: path.read_bytes() for path in Path("runs").rglob("episodes.jsonl")}

    before = episodes()
    gridnav_command("compare", "study.toml", "--out=runs/study")
    assert episodes() == before


def test_a_stored_journal_spares_the_calls_that_it_holds(later_format):
    with ScriptedServer(lambda body: "DOWN") as server:
        task = {"tiers": "easy", "episodes": 1, "max_turns": 4, "out": "paid"}
        (row,) = gridnav.compare(server.spec(name="paid"), **task).rows()
    assert (row["calls"], len(server.requests)) == (4, 2)


def test_a_stored_tiny_language_model_plays_and_resumes(later_format):
    run = gridnav.evaluate("hf:maze-lm", gridnav.MazeTask("easy", episodes=1, split="val"))
    assert run.summary()["calls"] == 1
    gridnav_command(
        "train", "llm", "--config=maze-lm.toml", "--out=maze-lm", "--resume", "--steps=2"
    )
    assert Path("maze-lm/checkpoints/step-000000000002/model.safetensors").is_file()


def test_stored_transcripts_reach_the_report(stored):
    reply = gridnav.Run.load("runs/llm").transcript(0)[0][0][-1]
    assert reply == {"role": "assistant", "content": "The way down looks open. #DOWN#"}
    gridnav_command("report", "runs")
    assert "The way down looks open." in Path("runs/report.html").read_text()


def test_a_stored_run_resumes_from_its_stored_config(stored):
    before = {path: path.read_bytes() for path in Path("runs/solo").rglob("episodes.jsonl")}
    rows = json.loads(
        gridnav_command("compare", "solo.toml", "--episodes=3", "--out=runs/solo", "--json")
    )
    assert [row["episodes"] for row in rows] == [3] * len(before)
    for path, lines in before.items():
        assert path.read_bytes().startswith(lines)
        assert path.read_bytes().count(b"\n") == 3


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan", "look-move", "tools"])
def test_a_stored_paid_run_resumes_on_another_port_and_with_other_prices(
    stored, strategy, without_plots
):
    with ScriptedServer(lambda body: "DOWN") as server:
        agent = server.spec(strategy=strategy, input_price=10, output_price=20)
        task = {"tiers": "easy", "max_turns": 2, "out": "paid"}
        (row,) = gridnav.compare(agent, episodes=1, **task).rows()
        assert not server.requests
        assert row["cost"] == pytest.approx(row["calls"] * 1200 / 1e6)
        assert (
            gridnav.compare(agent, episodes=2, **task).rows()[0]["total_calls"] == 2 * row["calls"]
        )
    assert len(server.requests) == row["calls"]


@pytest.mark.parametrize(
    "weights", sorted(HERE.glob("stored/*/weights/*")), ids=lambda path: "/".join(path.parts[-3:])
)
def test_stored_weights_make_the_moves_that_they_made(weights):
    played = json.loads((weights.parents[1] / "moves.json").read_text())[weights.name]
    run = gridnav.evaluate(f"rllib:{weights}", gridnav.MazeTask(**played["task"]))
    assert [[seat.choices for seat in record.seats] for record in run.records] == played["moves"]


def test_stored_training_configs_are_taken(stored):
    for name, model in [
        ("ppo-conv", TrainingConfig),
        ("dqn", TrainingConfig),
        ("llm-sft", TuningConfig),
    ]:
        values = gridnav.read_config(f"{name}.toml")
        assert model.parse(values).steps == values["steps"]
