"""maze-lm: its traces and tokens, its training from scratch, and the weights that ship."""

import json
import random
from itertools import pairwise

import pytest
import torch
import transformers
from click.testing import CliRunner
from safetensors.torch import load_file

import gridnav
import llm_adapter
from gridnav.cli import main
from llm_adapter import checkpoints
from llm_adapter.backends.chat_template import chat_prompt, tokens_of
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.maze_lm import batches, traces, vocabulary
from llm_adapter.maze_lm.config import Network, ScratchConfig
from llm_adapter.maze_lm.model import Model
from llm_adapter.maze_lm.training import train

SHIPPED = checkpoints.SHIPPED / "maze-lm"
PLAN = {"strategy": "plan", "history": 0}
# A loop, with the goal at the bottom right and the start at the top left.
LOOP = "#####\n#S..#\n#.#.#\n#..G#\n#####"
SEARCH = "(3,3): (1,3) DOWN (3,1) RIGHT\n(1,3): (1,1) RIGHT"


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(SHIPPED)


@pytest.fixture
def loop(tmp_path):
    (tmp_path / "loop.txt").write_text(LOOP)
    return gridnav.read_mazes(tmp_path / "loop.txt")[0]


def mazes(count, **options):
    kinds = {"maze_sizes": "3,4,5,6", "generator": "backtracker,wilson,prim", "placement": "random"}
    return gridnav.suite(count, split="val", **kinds | options)


def small(**changes):
    values = gridnav.read_config("maze-lm") | {"steps": 4, "threads": None}
    values["network"] = {"layers": 1, "width": 16, "heads": 2, "mlp": 16}
    values["validation"] = {"every": 2, "episodes": 1, "tiers": ["easy"]}
    return ScratchConfig.parse(values | changes)


def command(*arguments):
    return CliRunner().invoke(main, ["train", "llm", *map(str, arguments)])


def test_a_reply_is_a_search_from_the_goal_and_then_a_route(loop):
    assert traces.reply_text(*traces.search(loop)) == (
        f"<think>\n{SEARCH}\n</think>\nRoute: (1,1) RIGHT, RIGHT, (1,3) DOWN, DOWN,"
    )


def test_the_teachers_replies_are_valid_and_are_played_as_shortest_routes(tokenizer):
    suite = mazes(60)
    replies = {batches.prompt(one): traces.reply_text(*traces.search(one)) for one in suite}
    # The look-up fails unless training's prompt is the one that a playing model gets.
    teacher = llm_adapter.from_function(lambda chat: replies[chat_prompt(tokenizer, chat)], **PLAN)
    assert gridnav.evaluate(teacher, gridnav.MazeTask(mazes=suite)).summary()["optimal"] == 1
    for maze, reply in zip(suite, replies.values(), strict=True):
        assert llm_adapter.trace_fault(maze, reply) is None


@pytest.mark.parametrize(
    ("trace", "fault"),
    [
        (SEARCH, None),
        ("(3,3): (3,1) RIGHT (1,3) DOWN\n(3,1): (1,1) UP", "way back UP"),
        ("(3,3): (3,1) RIGHT (1,3) DOWN\n(3,1): (1,1) DOWN", None),
        ("", "doesn't find the start"),
        ("(3,3): (1,3) DOWN (3,1) RIGHT", "doesn't find the start"),
        ("(3,3): (1,3) DOWN\n(1,3): (1,1) RIGHT", "(3, 1) is missed"),
        ("(1,3): (1,1) RIGHT", "before it is found"),
        ("(3,3): (1,3) DOWN (3,1) RIGHT\n(3,3):", "expanded twice"),
        ("(3,3): (1,1) DOWN", "no new neighbour"),
        ("(3,3): (1,3) DOWN (1,3) DOWN", "no new neighbour"),
        (f"{SEARCH}\n(3,1):", "goes on after"),
        ("I look around.", "no step of a search"),
    ],
)
def test_the_checker_names_a_traces_first_fault(loop, trace, fault):
    found = llm_adapter.trace_fault(loop, f"<think>\n{trace}\n</think>\nRoute: DOWN")
    assert fault in found if fault else found is None


def test_the_checker_refuses_another_mazes_trace():
    for maze, other in pairwise(mazes(30, maze_sizes="hard", placement="farthest")):
        assert llm_adapter.trace_fault(maze, traces.reply_text(*traces.search(other)))


def test_the_checker_says_which_mazes_it_takes():
    team = gridnav.suite(1, maze_sizes="hard", num_agents=2, split="val")[0]
    for maze in (team, *gridnav.suite(1, maze_sizes="hard", generator="scatter", split="val")):
        with pytest.raises(gridnav.GridnavError, match="one agent in a maze of cells"):
            llm_adapter.trace_fault(maze, "")


def test_a_row_of_the_picture_and_a_step_of_the_search_are_a_token_each(tokenizer):
    for maze in mazes(40):
        trace, route = traces.search(maze)
        steps = len(trace) + sum(len(found) for _, found in trace) + len(route)
        assert len(tokens_of(tokenizer, batches.prompt(maze))) == len(maze.walls) + 3
        assert len(tokens_of(tokenizer, traces.reply_text(trace, route))) == steps + 2
        assert steps + 3 <= small().max_tokens


@pytest.mark.parametrize("text", ["", "a  b ,\r\n", "héllo 迷宫 🧭\0", "#" * 15 + "\n#S.@#"])
def test_any_text_is_tokenised(tokenizer, text):
    assert tokenizer.decode(tokens_of(tokenizer, text)) == text


def test_the_shipped_tokenizer_is_the_one_that_training_makes(tokenizer):
    made = vocabulary.make_tokenizer(with_walks=False)
    assert (made.get_vocab(), made.chat_template) == (
        tokenizer.get_vocab(),
        tokenizer.chat_template,
    )


def test_the_arms_differ_only_in_their_traces():
    def parts(trace):
        chats = batches.chats(small(trace=trace), 1)
        return list(zip(*((ask, *reply.split("</think>")) for ask, reply in chats), strict=True))

    prompts, searches, routes = parts("search")
    assert parts("none") == [prompts, ("<think>\n",) * len(prompts), routes]
    other_prompts, other_searches, other_routes = parts("other-maze")
    assert (other_prompts, other_routes) == (prompts, routes)
    assert not any(map(str.__eq__, searches, other_searches))
    assert parts("random")[0] == prompts


def test_the_format_alone_says_nothing_of_the_walls_or_the_goal():
    first, second = mazes(2, maze_sizes="hard", placement="corners")
    second = gridnav.Maze(second.walls, first.starts, ((5, 5),))
    replies = [traces.random_reply(maze, random.Random(0)) for maze in (first, second)]
    assert replies[0] == replies[1]


def test_training_mazes_are_from_the_train_split():
    def layouts(suite):
        return {maze.walls.tobytes() for maze in suite}

    easy = small().mazes[-1]
    drawn = layouts(maze for seed in range(100) for maze in easy.draw(seed=seed))
    for split, shared in [("train", True), ("val", False), ("test", False)]:
        held = layouts(gridnav.suite(20, maze_sizes="easy", split=split))
        assert bool(drawn & held) == shared


def test_the_loss_is_that_of_the_saved_model(tokenizer):
    torch.manual_seed(0)
    model = Model.new(Network(layers=1, width=16, heads=2, mlp=16), with_walks=False)
    chats = [[tokens_of(tokenizer, text) for text in chat] for chat in batches.chats(small(), 1)]
    llama, total = model.standalone(), 0
    for prompt, reply in chats:
        labels = torch.tensor([[-100] * len(prompt) + reply])
        total += llama(torch.tensor([prompt + reply]), labels=labels).loss * len(reply)
    expected = total / sum(len(reply) for _, reply in chats)
    found = model.log_probabilities(model.forward_pass(), chats)
    torch.testing.assert_close(torch.nn.functional.nll_loss(found, model.columns(chats)), expected)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    train(small(), tmp_path / "whole")
    chats = batches.chats

    def interrupted(config, step):
        if step == 4:
            raise KeyboardInterrupt
        return chats(config, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batches, "chats", interrupted)
        train(small(), tmp_path / "parts")
    (early,) = checkpoints.training_run(tmp_path / "parts").checkpoints()
    before = load_file(early / "model.safetensors")
    result = command("--resume", "--out", tmp_path / "parts")
    assert result.exit_code == 0, result.output
    whole, parts = (
        load_file(checkpoints.training_run(tmp_path / name).checkpoints()[-1] / "model.safetensors")
        for name in ("whole", "parts")
    )
    torch.testing.assert_close(whole, parts)
    assert not any(torch.equal(before[name], parts[name]) for name in parts)


def test_a_short_training_learns_the_format_and_plays_as_hf(tmp_path):
    easy = [{"count": 8, "maze_sizes": "easy"}]
    validation = {"episodes": 1, "tiers": ["easy"]}
    train(small(steps=80, learning_rate=0.03, mazes=easy, validation=validation), tmp_path)
    run = gridnav.evaluate(f"hf:{tmp_path}", gridnav.MazeTask("easy", episodes=5, split="val"))
    assert all(record.seats[0].choices[0] in gridnav.MOVES for record in run.records)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maze_sizes = 7", "tokens for 3 to 6 cells"),
        ("generator = 'scatter'", "searches cells"),
        ("generator = 'wilsen'", "did you mean 'wilson'"),
        ("split = 'test'", "unknown key"),
        ("[network]\nwidth = 30", "multiple of twice the heads"),
    ],
)
def test_a_bad_config_gets_one_message_and_leaves_no_run(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(f"method = 'Scratch'\nsteps = 1\n[[mazes]]\ncount = 1\n{text}")
    result = command("--config", path, "--out", tmp_path / "run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not (tmp_path / "run").exists()


def test_grpo_on_whole_episodes_changes_all_the_weights(tmp_path):
    from llm_adapter.finetune.training import train as finetune

    values = gridnav.read_config("maze-lm-grpo") | {"threads": None}
    values |= {"steps": 2, "data": {"episodes": 4}, "validation": {"episodes": 2}}
    # So hot that some rollouts fail, since a group of equal rewards teaches nothing.
    values["trl"] |= {"per_device_train_batch_size": 16, "temperature": 2.0}
    values["env"] |= {"maze_sizes": "easy", "max_turns": 20}
    best = finetune(TuningConfig.parse(values), tmp_path)
    before, after = (load_file(folder / "model.safetensors") for folder in (SHIPPED, best))
    assert not any(torch.equal(before[name], after[name]) for name in before)
    task = gridnav.MazeTask("easy", episodes=5, split="val")
    assert gridnav.evaluate(f"hf:{tmp_path}", task).summary()["optimal"] == 1
    with pytest.raises(gridnav.GridnavError, match="tile moves"):
        gridnav.evaluate(f"hf:{tmp_path}", gridnav.MazeTask(episodes=1, split="val", moves="cell"))


def test_the_shipped_model_is_the_presets_and_searches():
    about = checkpoints.Description.read(SHIPPED)
    assert ScratchConfig.parse(about.config) == ScratchConfig.parse(gridnav.read_config("maze-lm"))
    results = gridnav.compare("maze-lm", tiers="hard", episodes=20, split="val", quiet=True)
    assert results.rows()[0]["optimal"] == 1
    for one in results.trajectories():
        assert llm_adapter.trace_fault(one.maze, one.transcript[-1]["content"]) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tier": 11}, "23x23 tiles is too large"),
        ({"view": "local"}, "the full view"),
        ({"moves": "cell"}, "tile moves"),
        ({"num_agents": 2}, "one agent"),
    ],
)
def test_it_says_what_it_cannot_play(options, message):
    with pytest.raises(gridnav.GridnavError, match=message):
        gridnav.evaluate("maze-lm", gridnav.MazeTask(episodes=1, split="val", **options))


def test_the_largest_maze_that_it_accepts_fits_its_context():
    task = gridnav.MazeTask(10, episodes=2, generator="scatter", split="val")
    assert gridnav.evaluate("maze-lm", task).summary()["calls"] == 1


def test_the_default_comparison_leaves_it_out_of_larger_mazes():
    results = gridnav.compare(tiers=11, episodes=1, split="val", dry_run=True, quiet=True)
    assert any("maze-lm can't play 11x11" in note for note in results.notes)


def test_the_shipped_model_runs_in_plain_transformers(tokenizer):
    assert "auto_map" not in json.loads((SHIPPED / "config.json").read_text())
    model = transformers.AutoModelForCausalLM.from_pretrained(SHIPPED)
    assert model.num_parameters() < 2_000_000
    (maze,) = gridnav.suite(1, maze_sizes="hard", split="val")
    picture = f"{str(maze).replace('S', '@')}\nYou are at {maze.starts[0]}.\n"
    chat = [{"role": "user", "content": picture}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    written = model.generate(**inputs, max_new_tokens=128)[0, inputs["input_ids"].shape[1] :]
    reply = tokenizer.decode(written, skip_special_tokens=True)
    assert reply == traces.reply_text(*traces.search(maze))
