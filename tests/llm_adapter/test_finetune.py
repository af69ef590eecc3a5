"""`gridnav train llm`, with real steps of TRL's trainers on a tiny model."""

import importlib.util
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers
from click.testing import CliRunner
from safetensors.torch import load_file

import gridnav
from gridnav.cli import main
from gridnav.experiments.agents import Agent
from llm_adapter import checkpoints
from llm_adapter.backends.backend import Reply
from llm_adapter.backends.prefix_cache import PrefixCache
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.demonstrations import demonstrations
from llm_adapter.finetune.grpo import grpo_trainer
from llm_adapter.finetune.likelihood import Call, likelihoods
from llm_adapter.finetune.sft import sft_trainer
from llm_adapter.finetune.trainable_model import TrainableModel
from llm_adapter.finetune.training import train

WORDS = "UP DOWN LEFT RIGHT wall open new once twice often nearer farther system user assistant"
TEMPLATE = (
    "{% for m in messages %}{{ m.role }} {{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}assistant {% endif %}"
)
AGENT = {"compact": True, "notes": True, "history": 0, "max_tokens": 2}
AGENT["prompts"] = {"system": "Go.", "turn": "{observation}"}
# On this maze the goal is one move away, and any other move is into a wall.
ONE_STEP = "####\n#SG#\n####"


def tiny_model(kind=transformers.LlamaConfig, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 32}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
    return transformers.AutoModelForCausalLM.from_config(kind(**sizes | options, eos_token_id=1))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    words = ["<unk>", "<end>", *WORDS.split(), *"#.@SG()0123456,"]
    vocabulary = {word: number for number, word in enumerate(words)}
    reader = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    reader.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=reader, eos_token="<end>", unk_token="<unk>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    tiny_model().save_pretrained(folder)
    (folder / "maze.txt").write_text(ONE_STEP)
    return folder


def config(model, **changes):
    values = {
        "method": "sft",
        "model": str(model),
        "steps": 2,
        "env": {"view": "local", "max_turns": 4},
        "agent": AGENT,
        "data": {"teacher": "dfs", "episodes": 8},
        "validation": {"episodes": 2},
        "trl": {"learning_rate": 5e-3},
        "device": "cpu",
    }
    return TuningConfig.parse(values | changes)


def one_step(tiny):
    return {"mazes": [str(tiny / "maze.txt")] * 16, "view": "local", "max_turns": 2}


def chance_of_right(run):
    weights = gridnav.make_policy(f"hf:{run}").backend.model.weights
    prompt = "system Go.<end>user RIGHT new nearer<end>assistant"
    call = Call(weights.tokenizer.encode(prompt), weights.tokenizer.encode("RIGHT<end>"))
    return likelihoods(weights.model, [call])[0].log_probs.sum().exp().item()


def command(*arguments):
    return CliRunner().invoke(main, ["train", "llm", *map(str, arguments)])


@pytest.fixture(scope="module")
def warm(tiny, tmp_path_factory):
    """A run that has learned the format, and to move at random."""
    out = tmp_path_factory.mktemp("warm")
    settings = config(
        tiny,
        steps=20,
        env=one_step(tiny) | {"max_turns": 20},
        data={"teacher": "random", "episodes": 16},
        trl={"learning_rate": 5e-3, "per_device_train_batch_size": 32},
    )
    train(settings, out)
    return out


def test_sft_teaches_the_teachers_move_and_the_run_plays(tiny, tmp_path):
    train(config(tiny, steps=12, env=one_step(tiny)), tmp_path)
    assert chance_of_right(tmp_path) > 0.8
    task = gridnav.MazeTask(**one_step(tiny))
    untrained = gridnav.make_policy(f"hf:{tiny}", **AGENT)
    assert gridnav.evaluate(untrained, task).summary()["score"] == 0
    for spec in (f"hf:{tmp_path}", f"hf:{tiny},adapter={tmp_path}"):
        assert gridnav.evaluate(spec, task).summary()["score"] == 1.5
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert any((tmp_path / "tensorboard").iterdir())
    assert "trl" in json.loads((tmp_path / "training.json").read_text())["versions"]


@pytest.mark.parametrize(("method", "sign"), [("grpo", 1), ("grpo-turn", 1), ("grpo-turn", -1)])
def test_grpo_moves_the_adapter_the_way_of_the_reward(tiny, warm, tmp_path, method, sign):
    env, data = one_step(tiny), {"episodes": 16}
    if method == "grpo-turn":
        env["reward"], data["teacher"] = {"goal": sign, "efficiency": 0}, "random"
    trl = {"learning_rate": 2e-3, "per_device_train_batch_size": 32, "beta": 0.01}
    train(config(warm, method=method, steps=6, env=env, agent={}, data=data, trl=trl), tmp_path)
    assert 0.1 < chance_of_right(warm) < 0.5
    assert sign * (chance_of_right(tmp_path) - chance_of_right(warm)) > 0.1


@pytest.mark.parametrize(
    "agent",
    [AGENT, {"history": 2}, {"strategy": "react1", "spaced": True, "notes": True, "history": 1}],
)
def test_training_and_evaluation_read_the_same_tokens(tiny, tmp_path, monkeypatch, agent):
    env = {"view": "full", "max_turns": 6}
    settings = config(
        tiny, agent=agent | {"max_tokens": 1}, env=env, data={"teacher": "random", "episodes": 2}
    )
    train(settings, tmp_path / "run")
    rows = list(sft_trainer(settings, TrainableModel(settings), tmp_path / "run").train_dataset)
    trained = [row["input_ids"][: row["labels"].count(-100)] for row in rows]
    assert all(row["labels"][-1] == 1 for row in rows)

    # The saved run reads each prompt for real, and then gives the teacher's reply.

    replies = iter(demonstrations(settings, settings.agent_options()))
    policy, read, real = (
        gridnav.make_policy(f"hf:{tmp_path}/run,batch_size=1"),
        [],
        PrefixCache.read,
    )
    monkeypatch.setattr(PrefixCache, "read", lambda own, rows: read.extend(rows) or real(own, rows))
    complete = policy.backend.complete

    def taught(requests):
        policy.backend._known.clear()
        complete(requests)
        return [Reply(text=next(replies).reply)]

    monkeypatch.setattr(policy.backend, "complete", taught)
    gridnav.evaluate(policy, settings.training_task())
    assert len(read) == 12
    assert read == trained


def test_in_an_episode_only_the_models_tokens_are_scored_after_their_own_prompts(warm, tmp_path):
    trl = {"num_generations": 2, "per_device_train_batch_size": 4}
    settings = config(warm, method="grpo", agent={"history": 1}, data={"episodes": 2}, trl=trl)
    trainee = TrainableModel(settings)
    trainer = grpo_trainer(settings, trainee, tmp_path)
    trainee.model.train()
    batch = trainer._generate_and_score_completions([{"prompt": n} for n in "0011"])
    tokens = torch.cat([batch["prompt_ids"], batch["completion_ids"]], 1).flip(0)
    found = trainer._get_per_token_logps_and_entropies(trainee.model, tokens)[0].flip(0)
    for calls, row, mask in zip(trainer._calls, found, batch["completion_mask"], strict=True):
        assert len(calls) == 4
        expected = torch.cat([plain_log_probs(trainee.model, call) for call in calls])
        torch.testing.assert_close(row[mask.bool()], expected, atol=1e-3, rtol=0)


def plain_log_probs(model, call):
    logits = model(input_ids=torch.tensor([[*call.prompt, *call.reply]])).logits[0]
    return logits[len(call.prompt) - 1 : -1].log_softmax(-1)[range(len(call.reply)), call.reply]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Llama", {"attn_implementation": "eager"}),
        ("Llama", {}),
        ("Mistral", {"sliding_window": None}),
        ("Mistral", {"sliding_window": 3}),
        ("Qwen2", {}),
        ("Qwen3", {}),
        ("SmolLM3", {"pad_token_id": 0, "bos_token_id": 0}),
        ("Gemma2", {}),
    ],
)
def test_sharing_prefixes_changes_no_likelihood_and_no_gradient(kind, options):
    model = tiny_model(getattr(transformers, f"{kind}Config"), **options).eval()
    prompts, replies = torch.randint(3, (60, 12)).tolist(), torch.randint(3, (60, 3)).tolist()
    calls = [Call(prompts[n][: 1 + n % 12], replies[n][: 1 + n % 3]) for n in range(60)]
    calls += calls[:3]
    shared = torch.cat([one.log_probs for one in likelihoods(model, calls)])
    plain = torch.cat([plain_log_probs(model, call) for call in calls])
    torch.testing.assert_close(shared, plain, atol=1e-3, rtol=0)
    weight = model.get_input_embeddings().weight
    gradients = [torch.autograd.grad(one.mean(), weight) for one in (shared, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)


@pytest.mark.parametrize("method", ["sft", "grpo-turn"])
def test_an_interrupted_run_resumes_to_the_same_adapter(warm, tmp_path, monkeypatch, method):
    trl = {"learning_rate": 5e-3} | ({} if method == "sft" else {"beta": 0.1})
    validation = {"every": 2, "episodes": 1}
    settings = config(warm, method=method, steps=4, validation=validation, trl=trl)
    train(settings, tmp_path / "whole")
    keep = gridnav.TrainingRun.keep

    def interrupted(run, written, description):
        if description.history[-1].steps == 4:
            raise KeyboardInterrupt
        keep(run, written, description)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(gridnav.TrainingRun, "keep", interrupted)
        train(settings, tmp_path / "parts")
    assert len(checkpoints.training_run(tmp_path / "parts").checkpoints()) == 1
    result = command("--resume", "--out", tmp_path / "parts")
    assert result.exit_code == 0, result.output
    ends = [
        checkpoints.training_run(tmp_path / name).checkpoints()[-1] for name in ("whole", "parts")
    ]
    torch.testing.assert_close(*(load_file(end / "adapter_model.safetensors") for end in ends))
    assert [point.steps for point in checkpoints.Description.read(ends[1]).history] == [0, 2, 4]


def test_a_run_means_its_best_checkpoint_on_val(warm, tmp_path):
    (source,) = checkpoints.training_run(warm).checkpoints()
    about = checkpoints.Description.read(source)
    (tmp_path / "training.json").write_text('{"format": 1}')
    for steps, score in [(1, 0.2), (2, 0.9), (3, 0.9), (4, 0.5)]:
        point = about.history[-1].model_copy(
            update={"steps": steps, "val": {"a": {"score": score}}}
        )
        written = shutil.copytree(source, tmp_path / ".new")
        checkpoints.training_run(tmp_path).keep(
            written, about.model_copy(update={"history": (point,)})
        )
    third, fourth = checkpoints.training_run(tmp_path).checkpoints()
    assert (third.name[-1], fourth.name[-1]) == ("3", "4")
    assert checkpoints.find_checkpoint(str(tmp_path)) == third


def test_the_data_is_from_train_and_validation_from_val(tiny):
    settings = config(tiny, env={"maze_sizes": "3,4"})
    assert settings.training_task().describe()["split"] == "train"
    tasks = settings.training_data().val_tasks
    assert [(task.tier, task.describe()["split"]) for task in tasks] == [
        ("easy", "val"),
        ("medium", "val"),
    ]


def toml(folder, model, text):
    start = f"method = 'sft'\nmodel = '{model}'\nsteps = 1\n"
    start += "data = { teacher = 'bfs', episodes = 2 }\n"
    quick = "validation = { episodes = 1 }\nagent = { max_tokens = 1, history = 0 }\n"
    (folder / "own.toml").write_text(start + quick + text)
    return folder / "own.toml"


@pytest.mark.parametrize("env", ["split = 'test'", "split = 'ALL'", "mazes = ['test.txt']"])
def test_the_test_split_needs_the_flag_and_marks_all_later_weights(tiny, tmp_path, env):
    (tmp_path / "test.txt").write_text(str(gridnav.suite(1, maze_sizes="easy")[0]))
    path, run = toml(tmp_path, tiny, f"[env]\nmax_turns = 1\n{env}"), tmp_path / "run"
    for flags in (["--out", run], ["--export", tmp_path / "chats.jsonl"]):
        refused = command("--config", path, *flags)
        assert (refused.exit_code, "--allow-test-split" in refused.stderr) == (2, True)
    assert not run.exists()
    assert command("--config", path, "--out", run, "--allow-test-split").exit_code == 0
    assert command("--resume", "--out", run, "--steps", 2).exit_code == 0
    train(config(run, steps=1), tmp_path / "later")
    for marked in (run, tmp_path / "later"):
        assert gridnav.make_policy(f"hf:{marked}").describe()["trained_on_test"] is True


def test_given_mazes_are_not_both_trained_and_validated_on(tiny, tmp_path, monkeypatch):
    own, played = gridnav.suite(20, maze_sizes="hard", split="train"), []
    (tmp_path / "own.txt").write_text("\n\n".join(map(str, own)))
    start = gridnav.MazeTask.start

    def spy(task, index, policies):
        played.append((type(policies[0]).__name__ == "LanguagePolicy", task.mazes[index]))
        return start(task, index, policies)

    monkeypatch.setattr(gridnav.MazeTask, "start", spy)
    env = {"mazes": [str(tmp_path / "own.txt")], "view": "local", "max_turns": 1}
    train(config(tiny, steps=1, env=env, data={"teacher": "dfs"}), tmp_path / "run")
    taught, validated = ({maze for by, maze in played if by == model} for model in (False, True))
    assert (len(taught), len(validated), taught | validated) == (18, 2, set(own))
    assert "trained_on_test" not in gridnav.make_policy(f"hf:{tmp_path}/run").describe()


def test_grpo_takes_an_own_reward_a_curriculum_and_twins(warm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = "SEEN = []\ndef reward(*given):\n    SEEN.append(given)\n    return len(SEEN) % 2"
    Path("grpo_reward.py").write_text(code)
    settings = config(
        warm,
        method="grpo",
        env={"maze_sizes": "hard", "max_turns": 2, "goal_distance": [2, 30]},
        data={"episodes": 8},
        reward="py:grpo_reward:reward",
        curriculum={"first": 2, "steps": 1},
        validation={"episodes": 1, "twins": [{"depth": 3, "pairs": 2}]},
        trl={"num_generations": 2, "per_device_train_batch_size": 8},
    )
    about = checkpoints.Description.read(train(settings, tmp_path / "run"))
    mazes, replies, outcomes = zip(*sys.modules.pop("grpo_reward").SEEN, strict=True)
    distances = [len(maze.route()) for maze in mazes]
    assert (distances[:8], max(distances[8:]) > 10) == ([2] * 8, True)
    assert distances == [one["optimal_steps"] for one in outcomes]
    assert all(one["direct"] == one["reached_goal"] and one["output_tokens"] for one in outcomes)
    assert all(reply.count("\n") == 1 for reply in replies)
    assert [len(point.twins) for point in about.history] == [1, 1]


@pytest.mark.parametrize(
    ("method", "agent", "most"),
    [
        ("grpo-turn", {}, 2),
        ("grpo", {}, 8),
        ("grpo", {"strategy": "react2", "max_tokens": 2}, 16),
        ("grpo", {"strategy": "plan", "max_tokens": 5, "max_calls": 1}, 5),
    ],
)
def test_dr_grpo_divides_by_the_most_tokens_of_a_rollout(tiny, tmp_path, method, agent, most):
    data = {"episodes": 8} | ({"teacher": "dfs"} if method == "grpo-turn" else {})
    trl = {"loss_type": "dr_grpo"}
    settings = config(tiny, method=method, agent=agent or AGENT, data=data, trl=trl)
    assert grpo_trainer(settings, TrainableModel(settings), tmp_path).max_completion_length == most


def test_the_manual_gives_the_defaults_that_grpo_has(tiny, tmp_path):
    settings = config(tiny, method="grpo", data={"episodes": 8}, trl={})
    arguments = grpo_trainer(settings, TrainableModel(settings), tmp_path).args
    page = (Path(__file__).parents[2] / "docs" / "finetuning.md").read_text()
    section = page.partition("### GRPO's defaults")[2].partition("\n#")[0]
    stated = re.findall(r"^\| `(\w+) = (\S+)` \|", section, re.M)
    assert len(stated) > 5
    assert [getattr(arguments, name) for name, _ in stated] == [
        json.loads(one) for _, one in stated
    ]


def test_sft_closes_the_reasoning_that_a_chat_template_opens(tiny, tmp_path):
    model = shutil.copytree(tiny, tmp_path / "thinker")
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template = TEMPLATE.replace("assistant {%", "assistant <think>\n{%")
    tokenizer.save_pretrained(model)
    tiny_model(vocab_size=len(tokenizer)).save_pretrained(model)
    settings = config(model, steps=20, env=one_step(tiny), agent=AGENT | {"max_tokens": 3})
    train(settings, tmp_path / "run")
    task = gridnav.MazeTask(**one_step(tiny))
    assert gridnav.evaluate(f"hf:{tmp_path}/run", task).summary()["score"] == 1.5


def test_nothing_is_reported_to_anyone(warm, tmp_path, monkeypatch):
    sent = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("trl.trainer.base_trainer.send_telemetry", lambda *a, **k: sent.append(k))
    for method, make in (("sft", sft_trainer), ("grpo-turn", grpo_trainer)):
        settings = config(warm, method=method)
        assert make(settings, TrainableModel(settings), tmp_path).args.report_to == []
    assert sent == []


def test_the_export_is_a_chat_a_line(tmp_path):
    path = tmp_path / "data.jsonl"
    assert command("--config", "llm-picture-sft", "--export", path).exit_code == 0
    system, user, reply = json.loads(path.read_text().partition("\n")[0])["messages"]
    assert [one["role"] for one in (system, user, reply)] == ["system", "user", "assistant"]
    *reading, move = reply["content"].splitlines()
    assert "# # # # # # #" in user["content"]
    assert any(line.startswith(f"{move.strip('#')} new") for line in reading)
    assert "exists" in command("--export", path).stderr


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_the_teacher_reads_the_picture_by_its_columns(tiny, tmp_path, moves):
    (tmp_path / "maze.txt").write_text("#######\n#S..#G#\n#.#.#.#\n#.#...#\n#######")
    settings = config(
        tiny,
        env={"mazes": [str(tmp_path / "maze.txt")], "moves": moves},
        agent={"strategy": "react1", "spaced": True},
        data={"teacher": "bfs", "read_picture": True},
    )
    assert demonstrations(settings, settings.agent_options())[0].reply.splitlines() == [
        "row # @ .",
        *("1 @ . .", "2 . # #", "3 . . .", "4 # # .", "5 G . ."),
        "column # @ .",
        *("UP wall", "DOWN open farther", "LEFT wall", "RIGHT open nearer"),
        "#RIGHT#",
    ]


@pytest.mark.parametrize(
    ("agent", "view"),
    [
        ({"strategy": "basic"}, "full"),
        ({"compact": True}, "full"),
        ({"neighbours": True}, "full"),
        ({}, "local"),
    ],
)
def test_a_picture_that_the_model_is_not_shown_is_not_read(tiny, agent, view):
    settings = config(
        tiny,
        env={"view": view},
        agent={"strategy": "react1"} | agent,
        data={"teacher": "bfs", "read_picture": True},
    )
    with pytest.raises(gridnav.GridnavError, match="read_picture needs"):
        settings.agent_options()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[trl]\nlearning_rat = 1", "learning_rat"),
        ("[trl]\nlearning_rate = 'fast'", "trl.learning_rate takes a value like"),
        ("[trl]\nreport_to = 'tensorboard'", "trl.report_to can't be set"),
        ("[agent]\nstrategy = 'plan'", "train plan with grpo"),
        ("[agent]\nnots = true", "did you mean 'notes'"),
        ("[env]\nreward = 'shaped'", "for grpo-turn only"),
        ("[env]\nviev = 'local'", "did you mean 'view'"),
        ("[env]\nmaze_sizes = 25\nmax_turns = 1\n[agent]\nspaced = true", "the model's context"),
        ("token_price = 0.1", "for the method grpo only"),
        ("[validation]\ntwins = [{ depth = 3 }]\n[env]\nview = 'local'", "the full view"),
        ("[lora]\nmodules = ['nothing']", "lora: "),
    ],
)
def test_a_bad_config_gets_one_message_and_leaves_no_run(tiny, tmp_path, text, message):
    path, data = tmp_path / "bad.toml", "{ teacher = 'bfs', episodes = 1 }"
    path.write_text(f"method = 'sft'\nmodel = '{tiny}'\nsteps = 1\ndata = {data}\n{text}")
    result = command("--config", path, "--out", tmp_path / "run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not any((tmp_path / "run").glob("[!.]*"))


def test_a_failed_write_keeps_the_earlier_checkpoints(warm, tmp_path, monkeypatch):
    run = shutil.copytree(warm, tmp_path / "run")
    before = checkpoints.training_run(run).checkpoints()

    def full(*_, **__):
        raise RuntimeError("file write failed")

    monkeypatch.setattr(torch, "save", full)
    result = command("--resume", "--out", run, "--steps", 21)
    assert (result.exit_code, "can't write in" in result.stderr) == (2, True), result.output
    assert checkpoints.training_run(run).checkpoints() == before
    assert not checkpoints.training_run(run).scratch.exists()


def test_no_folder_is_overwritten(warm, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = (warm / "training.json").read_text()
    for arguments, message in [
        (["--out", tmp_path], "holds other files"),
        (["--out", tmp_path, "--resume"], "no run to resume"),
        (["--out", warm], "already holds a run"),
        (["--out", warm, "--resume", "--seed", 7], "was trained with seed = 0, not 7"),
    ]:
        result = command(*arguments)
        assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert (warm / "training.json").read_text() == before


def test_a_missing_extra_prints_one_hint(tmp_path, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "trl" else real(name)
    )
    result = command("--out", tmp_path / "run")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "pip install '.[finetune]'" in result.stderr


@pytest.mark.parametrize(
    "preset", sorted(path.stem for path in (Path(__file__).parents[2] / "configs").glob("llm-*"))
)
def test_a_preset_trains_the_tiny_model(tiny, tmp_path, preset):
    values = gridnav.read_config(preset)
    values |= {"model": str(tiny), "steps": 1, "validation": {"episodes": 1}, "device": "cpu"}
    values["env"]["max_turns"] = 2
    values["data"]["episodes"] = 12
    values["agent"] = values.get("agent", AGENT) | {"max_tokens": 2}
    assert train(TuningConfig.parse(values), tmp_path).name.endswith("1")


def test_the_shipped_adapter_plays_and_its_untrained_self_gets_the_same_prompts():
    about = checkpoints.Description.read(checkpoints.SHIPPED / "llm-tuned")
    assert TuningConfig.parse(about.config) == TuningConfig.parse(gridnav.read_config("llm-sft"))
    tuned, untrained = (
        Agent.parse(entry).policies[0] for entry in gridnav.read_config("local-view")["agents"][-2:]
    )
    assert tuned.options == untrained.options
    task = gridnav.MazeTask("easy", episodes=3, split="val", view="local", max_turns=30)
    assert gridnav.evaluate(tuned, task).summary()["reached_goal"] == 1
