"""maze-lm-base and maze-lm-rl: the walks, the sampler, the rewards, RL, and a user's own parts."""

import collections
import json
import random
import re
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

import gridnav
import llm_adapter
from example_folder import working_in_examples
from gridnav.cli import main
from gridnav.config import PRESETS
from llm_adapter import checkpoints
from llm_adapter.finetune import rewards
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.rollouts import Episodes
from llm_adapter.maze_lm import batches, reinforcement, traces, walks
from llm_adapter.maze_lm.config import Network, RlConfig, ScratchConfig
from llm_adapter.maze_lm.habits import habits
from llm_adapter.maze_lm.model import Model
from llm_adapter.maze_lm.optimiser import Optimiser
from llm_adapter.maze_lm.outcomes import outcome
from llm_adapter.maze_lm.sampler import sample
from llm_adapter.maze_lm.training import train

BASE = checkpoints.SHIPPED / "maze-lm-base"
# A loop, with the start at the top left and the goal at the bottom right.
LOOP = gridnav.Maze(
    [[tile == "#" for tile in row] for row in ["#####", "#...#", "#.#.#", "#...#", "#####"]],
    [(1, 1)],
    [(3, 3)],
)
QUICK = {"every": 2, "episodes": 1, "tiers": ["easy"]}


def mazes(count, **options):
    return gridnav.suite(count, split="val", **{"maze_sizes": "3,4,6"} | options)


def rl(**changes):
    values = {"method": "rl", "model": "maze-lm-base", "steps": 4, "validation": QUICK}
    easy = [{"count": 6, "maze_sizes": "easy", "goal_distance": [2, 8]}]
    return RlConfig.parse(values | {"mazes": easy} | changes)


def command(*arguments):
    return CliRunner().invoke(main, ["train", "llm", *map(str, arguments)])


def last(run):
    return checkpoints.training_run(Path(run)).checkpoints()[-1]


@pytest.fixture(scope="module")
def base():
    return Model.load(BASE)


@pytest.fixture
def examples(tmp_path, monkeypatch):
    with working_in_examples(tmp_path, monkeypatch) as folder:
        yield folder


@pytest.mark.parametrize("short", [False, True])
def test_nothing_in_a_demonstration_but_the_goals_name_depends_on_the_goal(short):
    for seed, maze in enumerate(mazes(60)):
        cells = [cell for cell in traces.passages(maze) if cell not in maze.starts + maze.goals]
        moved = gridnav.Maze(maze.walls, maze.starts, [cells[seed % len(cells)]])
        first, second = (
            walks.reply(one, random.Random(seed), short=short) for one in (maze, moved)
        )
        names = [walks.goal_text(one.goals[0]) for one in (maze, moved)]
        assert second == first.replace(*names)


def test_the_demonstrated_walk_keeps_to_the_passages_and_has_no_aim():
    found, draws = collections.defaultdict(list), random.Random(0)
    for maze in mazes(1000, maze_sizes="hard"):
        for name, value in habits(maze, walks.reply(maze, draws)).items():
            found[name].append(value)
    means = {name: np.mean(values) for name, values in found.items()}
    assert means["legal_steps"] == 1
    assert means["begins_at_goal"] == pytest.approx(1 / 36, abs=0.015)
    assert means["prefers_new"] == pytest.approx(0.5, abs=0.06)
    assert means["stops_at_start"] < 0.06


@pytest.mark.parametrize("follows", [True, False])
def test_the_route_follows_the_notes_to_the_walks_first_cell(follows):
    skills, solved = [one for one in walks.SKILLS if follows or one != "notes"], []
    for seed, maze in enumerate(mazes(150, maze_sizes="medium") * 6):
        reply = walks.reply(maze, random.Random(seed), skills)
        found = habits(maze, reply)
        if found["begins_at_goal"] and found["meets_start"]:
            solved.append(outcome(maze, reply, finished=True)["direct"])
    assert len(solved) > 20
    assert all(solved) if follows else np.mean(solved) < 0.3


@pytest.mark.parametrize(
    ("skills", "absent"),
    [
        (["walk", "seen", "start", "notes"], "Goal"),
        (["goal", "walk", "start", "notes"], "seen"),
        (["goal", "walk", "seen", "notes"], "start"),
        (["goal"], r"\):"),
    ],
)
def test_a_skill_can_be_taken_away(skills, absent):
    def text(**changes):
        config = ScratchConfig.parse(gridnav.read_config("maze-lm-base") | changes)
        steps = 1, config.steps
        return "".join(text for step in steps for _, text in batches.demonstrations(config, step))

    assert re.search(absent, text())
    assert not re.search(absent, text(skills=skills))


def test_the_first_demonstrations_are_short_and_all_name_the_goal():
    config = ScratchConfig.parse(gridnav.read_config("maze-lm-base"))
    for step, is_short in ((config.short_steps, True), (config.short_steps + 1, False)):
        shown = batches.demonstrations(config, step)
        assert all(walks.goal_text(maze.goals[0]) in reply for maze, reply in shown) == is_short
        assert all(habits(*one)["walk_steps"] <= 3 for one in shown) == is_short


def test_the_habits_of_a_walk():
    walk = "(3,3): (1,3) DOWN (3,3) seen (3,1) RIGHT (1,1) DOWN"
    assert habits(LOOP, f"<think>\nGoal: (3,3)\n{walk}\n</think>\nRoute: (1,1) DOWN, DOWN,") == {
        **{"begins_at_goal": 1, "walk_steps": 4, "repeated_steps": 1, "legal_steps": 1},
        **{"meets_start": 1, "stops_at_start": 1},
    }
    walk = "(1,3): (3,3) UP (1,1) DOWN start (1,3) seen"
    assert habits(LOOP, f"<think>\n{walk}") == {
        **{"begins_at_goal": 0, "walk_steps": 3, "repeated_steps": 1, "legal_steps": 2 / 3},
        **{"meets_start": 1, "stops_at_start": 0, "prefers_new": 0},
    }
    assert habits(LOOP, "Route: DOWN") == {}


@pytest.mark.parametrize("trained", [True, False])
def test_the_sampler_draws_from_the_distribution_that_transformers_computes(base, trained):
    """By the probability integral transform, a draw's place in its distribution is uniform."""
    torch.manual_seed(0)
    model = base if trained else Model.new(Network(layers=2, width=24, heads=2), with_walks=True)
    prompts = model.tokenised([batches.prompt(maze) for maze in mazes(6)])
    replies = sample(model, prompts, samples=20, max_tokens=60, seed=1)
    assert (len(replies), max(map(len, replies))) == (120, 60)
    assert all(reply[-1] == model.end or len(reply) == 60 for reply in replies)
    llama, places, draws = model.standalone(), [], np.random.default_rng(0)
    for number, reply in enumerate(replies):
        prompt = prompts[number // 20]
        with torch.no_grad():
            chances = (
                llama(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1].softmax(1)
            )
        own = chances[range(len(reply)), reply][:, None]
        assert own.min() > 1e-8
        likelier, alike = (
            (chances * mask).sum(1).numpy() for mask in (chances > own, chances == own)
        )
        places += list(likelier + alike * draws.random(len(reply)))
    assert scipy.stats.kstest(places, "uniform").pvalue > 0.001


def test_the_sampler_computes_the_logits_that_transformers_does(base, monkeypatch):
    from llm_adapter.maze_lm import sampler

    seen, draw = [], sampler._draw
    monkeypatch.setattr(sampler, "_draw", lambda *given: seen.append(given[1]) or draw(*given))
    prompts = base.tokenised([batches.prompt(maze) for maze in mazes(3)])
    replies = sample(base, prompts, samples=2, max_tokens=90, seed=2)
    assert len(set(map(len, replies))) > 2
    for number, reply in enumerate(replies):
        prompt = prompts[number // 2]
        rows = [sum(len(one) > place for one in replies[:number]) for place in range(len(reply))]
        ours = torch.stack([logits[row] for logits, row in zip(seen, rows, strict=False)])
        theirs = base.standalone()(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1]
        torch.testing.assert_close(ours, theirs[:, : ours.shape[1]], atol=2e-3, rtol=0)


def test_rl_is_rewarded_as_the_runner_scores_the_same_replies():
    suite, draws = mazes(300, maze_sizes="easy", placement="random"), random.Random(0)
    replies = [walks.reply(maze, draws) for maze in suite]
    replies[::3] = [traces.reply_text(*traces.random_reply(maze, draws)) for maze in suite[::3]]
    replies[::7] = [reply[: draws.randrange(len(reply))] for reply in replies[::7]]
    waiting = iter(replies)
    policy = llm_adapter.from_function(lambda _: next(waiting), strategy="plan", max_calls=1)
    run, kinds = gridnav.evaluate(policy, gridnav.MazeTask(mazes=suite)), set()
    for one, reply in zip(gridnav.Results([run]).trajectories(), replies, strict=True):
        found = outcome(one.maze, reply, finished=True)
        direct = found.pop("direct")
        assert found == {name: one.metrics[name] for name in found}
        whole = (
            len(re.findall("UP|DOWN|LEFT|RIGHT", reply.partition("Route:")[2])) == found["turns"]
        )
        simple = len(set(one.positions)) == len(one.positions)
        assert direct == (found["reached_goal"] and simple and whole)
        kinds.add((found["reached_goal"], direct))
    assert kinds == {(0, 0), (1, 0), (1, 1)}
    assert outcome(LOOP, "Route: DOWN, DOWN, RIGHT, RIGHT,", finished=False)["direct"] == 0


@pytest.mark.parametrize(("more", "direct"), [("", 1), ("UP, UP,", 0)])
def test_a_route_that_goes_on_past_the_goal_is_not_direct_for_either_trainer(more, direct):
    reply = f"Route: DOWN, DOWN, RIGHT, RIGHT, {more}"
    found = outcome(LOOP, reply, finished=True)
    assert (found["reached_goal"], found["direct"]) == (1, direct)

    class Planner(llm_adapter.Backend):
        def complete(self, requests):
            return [llm_adapter.Reply(text=reply) for _ in requests]

    values = {"method": "grpo", "model": "maze-lm", "steps": 1, "reward": "strict"}
    episodes = Episodes(
        TuningConfig.parse(values), llm_adapter.from_function(str, strategy="plan").options
    )
    episodes._suite = lambda: [LOOP]
    assert [one.reward for one in episodes.play(Planner(), [0], 0)] == [direct]


def test_the_kl_term_brings_back_what_the_model_has_given_up(base):
    model = Model.load(checkpoints.SHIPPED / "maze-lm-rl")
    prompts = model.tokenised([batches.prompt(maze) for maze in mazes(4)])
    chats = list(
        zip(prompts, sample(model, prompts, samples=1, max_tokens=30, seed=0), strict=True)
    )
    before = base.log_probabilities(base.forward_pass(), chats).detach()

    def divergence():
        now = model.log_probabilities(model.forward_pass(), chats)
        return torch.nn.functional.kl_div(now, before, reduction="sum", log_target=True)

    def gradient(loss):
        return torch.autograd.grad(loss, model.outputs.sums.weight)[0]

    advantages = torch.tensor([2.0, -2, 2, -2])
    plain, held = (reinforcement._loss(model, base, chats, advantages, kl) for kl in (0, 0.25))
    assert divergence() > 10
    torch.testing.assert_close(
        gradient(held) - gradient(plain), gradient(divergence()) / 2, atol=1e-3, rtol=1e-3
    )


def test_rewards_and_advantages():
    won = {"direct": 0.0, "score": 1.25, "output_tokens": 2}
    assert rewards.reward_function("strict")(LOOP, "", won, 0) == 0
    assert rewards.reward_function("score")(LOOP, "", won, 0.5) == 1.25 / 4
    maxrl, grpo = map(rewards.advantage_function, ("maxrl", "grpo"))
    assert maxrl([1, 0, 0, 0]).tolist() == [3, -1, -1, -1]
    assert grpo([1, 0, 0, 0]) == pytest.approx([1.5, -0.5, -0.5, -0.5], abs=1e-3)
    assert not maxrl([0, 0]).any()
    with pytest.raises(gridnav.GridnavError, match="rewards of 0 or more"):
        maxrl([-1, 0])


def test_thinning_keeps_the_mean_gradient():
    advantages, draws = np.array([7, -1, 0.3, 0, -0.05, 1]), random.Random(0)
    totals, count = np.zeros(6), 0
    for _ in range(20_000):
        for number, weight in reinforcement._thinned(advantages, 3, draws):
            totals[number] += weight
            count += 1
    assert totals / 20_000 == pytest.approx(advantages, abs=0.03)
    assert count / 20_000 <= 3


def test_our_muon_is_torchs():
    torch.manual_seed(0)
    ours = Model.new(Network(layers=1, width=16, heads=2, mlp=32), with_walks=False)
    muon = Optimiser(ours, 0.01, 1, 0.4).parts[0]
    mine = muon.param_groups[0]["params"]
    copies = [one.detach().clone() for one in mine]
    theirs = torch.optim.Muon(copies, 0.01, 0, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for one, other in zip(mine, copies, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        muon.step()
        theirs.step()
    torch.testing.assert_close(mine, copies, atol=1e-3, rtol=0)


@pytest.mark.parametrize("sign", [1, -1])
def test_rl_moves_the_model_the_way_of_the_reward(examples, sign):
    Path("own_rl.py").write_text(f"def length(m, r, o): return {sign} * o['output_tokens']")
    changes = {"reward": "py:own_rl:length", "advantage": "grpo"}
    config = rl(steps=10, learning_rate=0.01, validation=QUICK | {"every": 10}, **changes)
    train(config, Path("run"))

    def length(model):
        prompts = model.tokenised([batches.prompt(maze) for maze in mazes(8, maze_sizes="easy")])
        return np.mean(list(map(len, sample(model, prompts, samples=16, max_tokens=128, seed=0))))

    assert sign * (length(Model.load(last("run"))) - length(Model.load(BASE))) > 5


def test_a_stopped_run_resumes_to_the_same_weights_unless_its_base_has_changed(
    tmp_path, monkeypatch
):
    own = shutil.copytree(BASE, tmp_path / "base")
    config = rl(model=str(own), token_price=0.001, curriculum={"first": 2, "steps": 3})
    train(config, tmp_path / "whole")
    step = Optimiser.step

    def interrupted(optimiser, number, left):
        if number == 4:
            raise KeyboardInterrupt
        step(optimiser, number, left)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Optimiser, "step", interrupted)
        train(config, tmp_path / "parts")
    assert command("--resume", "--out", tmp_path / "parts").exit_code == 0
    whole, parts = (
        load_file(last(tmp_path / one) / "model.safetensors") for one in ("whole", "parts")
    )
    torch.testing.assert_close(whole, parts)
    before = load_file(BASE / "model.safetensors")
    assert not any(torch.equal(before[name], parts[name]) for name in parts)
    history = checkpoints.Description.read(last(tmp_path / "parts")).history
    assert [point.steps for point in history] == [0, 2, 4]
    assert history[0].val["easy"]["walk_steps"] > 0

    shutil.copy(last(tmp_path / "whole") / "model.safetensors", own)
    result = command("--resume", "--out", tmp_path / "parts", "--steps", 5)
    assert (result.exit_code, "has changed since" in result.stderr) == (2, True)


def test_a_run_ends_when_its_cpu_time_is_spent(tmp_path, monkeypatch):
    rates, step = [], Optimiser.step

    def spy(optimiser, number, left):
        rates.append(left)
        step(optimiser, number, left)

    monkeypatch.setattr(Optimiser, "step", spy)
    monkeypatch.setattr(gridnav.TrainingRun, "cpu_seconds", lambda _: 15.0 * len(rates))
    config = rl(steps=1000, cpu_minutes=0.75)
    train(config, tmp_path)
    train(config, tmp_path, resume=True)
    assert rates == pytest.approx([1, 2 / 3, 1 / 3])
    assert last(tmp_path).name.endswith("03")


def test_the_curriculum_raises_the_goals_distance():
    kinds = [{"count": 60, "goal_distance": [2, 20]}, {"count": 1}]
    config = rl(mazes=kinds, curriculum={"first": 4, "steps": 10})
    for step, farthest in [(1, 4), (6, 12), (11, 20), (500, 20)]:
        rising, fixed = config.mazes_at(step)
        assert max(len(maze.route()) for maze in rising.draw(seed=0)) == farthest
        assert fixed == config.mazes[1]


def test_the_example_of_an_own_reward_advantage_and_curriculum(examples):
    result = command("--config", "own_rl.toml", "--steps", 2, "--out", "run")
    assert result.exit_code == 0, result.output
    (share,) = checkpoints.Description.read(last("run")).history[-1].twins.values()
    assert share > 0.7
    with pytest.raises(gridnav.GridnavError, match="the full view"):
        gridnav.evaluate("hf:run", gridnav.MazeTask(episodes=1, split="val", view="local"))


def test_the_example_of_own_demonstrations_and_their_export(examples):
    assert command("--config", "own_trace.toml", "--steps", 2, "--export", "a.jsonl").exit_code == 0
    config = ScratchConfig.parse(gridnav.read_config("own_trace.toml"))
    shown = batches.demonstrations(config, 1) + batches.demonstrations(config, 2)
    for line, (maze, reply) in zip(Path("a.jsonl").read_text().splitlines(), shown, strict=True):
        *asked, answer = json.loads(line)["messages"]
        assert (asked, answer["content"]) == (llm_adapter.prompt(maze, strategy="plan"), reply)
        assert llm_adapter.score(maze, reply)["optimal"] == 1
    train(config.model_copy(update={"steps": 1, "validation": rl().validation}), Path("run"))
    with pytest.raises(gridnav.GridnavError, match="23x23 tiles is too large"):
        gridnav.evaluate("hf:run", gridnav.MazeTask(11, episodes=1, split="val"))


RL = "method = 'rl'\nmodel = 'maze-lm-base'\n"
OWN = "method = 'scratch'\ntrace = 'py:own_rl:own'"


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (OWN, "'<think> Hmm.\\n</think>\\nRoute:'", "wrote ' Hmm.' after '<think>'"),
        (OWN, "'<think> (1,1) UP'", "wrote ' (1,1) UP'"),
        (OWN, "'<think><|end|>'", "wrote '<|end|>'"),
        (OWN, "' start' * 128", "129 tokens"),
        (OWN, "None", "not the text of a reply"),
        (OWN, "1 / 0", "own_rl:own raised ZeroDivisionError"),
        ("method = 'scratch'\nskills = ['goal']", "0", 'for trace = "walk" only'),
        ("method = 'scratch'\nshort_steps = 5", "0", 'for trace = "walk" only'),
        ("method = 'scratch'\ntrace = 'walk'\nskills = ['notes']", "0", "need walk"),
        (f"{RL}reward = 'py:own_rl:own'", "float('nan')", "not a finite number"),
        (f"{RL}reward = 'py:own_rl:other'", "0", "has no attribute 'other'"),
        (f"{RL}advantage = 'py:own_rl:own'", "[1]", "a finite number for each"),
        (f"{RL}reward = 'kind'", "0", "use strict, score or py:"),
        (f"{RL}curriculum = {{ first = 2, steps = 5 }}", "0", "needs mazes with goal_distance"),
        (f"{RL}validation = {{ tiers = [11] }}", "0", "too large"),
        ("method = 'rl'\nmodel = 'llm-tuned'", "0", 'with method = "grpo"'),
        ("method = 'rl'\nmodel = 'nowhere'", "0", "is no run of the method"),
    ],
)
def test_a_faulty_idea_gets_one_message_and_leaves_no_run(examples, text, code, message):
    Path("own_rl.py").write_text(f"def own(*given): return {code}")
    Path("bad.toml").write_text(f"steps = 1\nmazes = [{{ count = 1 }}]\n{text}")
    result = command("--config", "bad.toml", "--out", "run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("name", "kind"), [("maze-lm-base", ScratchConfig), ("maze-lm-rl", RlConfig)]
)
def test_a_shipped_model_is_its_presets(name, kind):
    stored = checkpoints.Description.read(checkpoints.SHIPPED / name).config
    preset = gridnav.read_config(name)
    assert kind.parse(
        stored | {key: preset[key] for key in preset.keys() & {"model"}}
    ) == kind.parse(preset)


@pytest.mark.parametrize(("preset", "warns"), [("maze-lm", True), ("maze-lm-base", False)])
def test_a_run_that_learned_nothing_says_so_unless_it_was_shown_no_search(tmp_path, preset, warns):
    text = re.sub(r"(?s)\[validation\].*?\n\n", "", (PRESETS / f"{preset}.toml").read_text())
    text += '\n[validation]\nepisodes = 2\ntiers = ["hard"]\n'
    (tmp_path / "short.toml").write_text(text)
    result = command("--config", tmp_path / "short.toml", "--steps", 1, "--out", tmp_path / "run")
    assert result.exit_code == 0, result.output
    assert ("little or nothing" in result.stderr, "Evaluate it" in result.stdout) == (
        warns,
        not warns,
    )


def test_the_shipped_base_does_not_search_and_after_rl_it_does():
    hard = gridnav.MazeTask("hard", episodes=40, split="val")
    twins = gridnav.TwinsTask(kind="goal", depth=24, pairs=20, split="val")
    for task, metric in ((hard, "reached_goal"), (twins, "both_right")):
        before, after = (
            gridnav.Results([gridnav.evaluate(one, task)]).rows()[0][metric]
            for one in ("maze-lm-base", "maze-lm-rl")
        )
        assert before < 0.35
        assert after >= 0.85


def test_the_manuals_tables_are_those_of_the_stored_results(tmp_path, monkeypatch, capsys):
    root = Path(__file__).parents[2]
    monkeypatch.syspath_prepend(root)
    monkeypatch.setattr(sys, "argv", ["", "--figure", str(tmp_path / "curves.png")])
    runpy.run_module("benchmarks.studies.maze_lm_rl", run_name="__main__")
    rows = {line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")}
    assert len(rows) >= 20
    assert rows <= set((root / "docs" / "maze-lm-results.md").read_text().splitlines())
