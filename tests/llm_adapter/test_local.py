"""`hf:`. Tiny random models check the arithmetic, and the real small model plays."""

import json
import os
import pickle
import socket
import subprocess
import sys
import time

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import gridnav
from llm_adapter.backends.backend import Request
from llm_adapter.backends.chat_template import chat_prompt, tokens_of
from llm_adapter.backends.reasoning_models import is_for_reasoning
from scripted_server import ScriptedServer

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RULES = "You are in a maze, and these rules are long enough to be worth a pass of their own. " * 3
TEXTS = ["a", "one two three four five six seven", "one two three", "#.#\n#@#"]


def save_tiny(folder, config=transformers.LlamaConfig, seed=0, **options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": len(tokenizer)}
    torch.manual_seed(seed)
    settings = config(**sizes, initializer_range=0.3, max_position_embeddings=600, **options)
    transformers.AutoModelForCausalLM.from_config(settings).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("tiny"))


def backend(folder, **options):
    return gridnav.make_policy(f"hf:{folder}", **{"max_tokens": 6, **options}).backend


def ask(*texts, **fields):
    roles = ["user", "assistant"] * len(texts)
    said = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return Request(messages=[{"role": "system", "content": RULES}, *said], **fields)


def plain_generate(weights, request):
    tokenizer = weights.tokenizer
    inputs = tokenizer.apply_chat_template(
        request.messages, add_generation_prompt=True, return_tensors="pt"
    )
    output = weights.model.generate(**inputs, max_new_tokens=6, do_sample=False)
    return tokenizer.decode(output[0, inputs["input_ids"].shape[1] :])


def watch(local):
    """A list that gets the shape of every forward pass's input."""
    shapes = []
    local.model.weights.model.register_forward_pre_hook(
        lambda _, __, inputs: shapes.append(tuple(inputs["input_ids"].shape)), with_kwargs=True
    )
    return shapes


@pytest.mark.parametrize("sliding", [False, True])
def test_batches_and_remembered_prefixes_give_what_plain_generate_gives(sliding, tiny, tmp_path):
    folder = save_tiny(tmp_path, transformers.MistralConfig, sliding_window=16) if sliding else tiny
    local = backend(folder)
    stranger = Request(messages=[{"role": "user", "content": "hi"}])
    for requests in (
        [ask(text) for text in TEXTS],
        [ask(text, "UP", other) for text, other in zip(TEXTS, TEXTS[::-1], strict=True)],
        [stranger, ask(TEXTS[1], "UP", TEXTS[2], "DOWN", "b")],
    ):
        texts = [reply.text for reply in local.complete(requests)]
        assert texts == [plain_generate(local.model.weights, request) for request in requests]
        assert len(set(texts)) > 1


def test_a_row_that_stops_early_leaves_the_others_unchanged(tiny):
    whole = backend(tiny).complete([ask(text) for text in TEXTS])
    stop = whole[1].text[:3]
    requests = [ask(text, stop=stop if text == TEXTS[1] else "") for text in TEXTS]
    first, stopped, *rest = backend(tiny).complete(requests)
    assert [first, *rest] == [whole[0], *whole[2:]]
    assert (first.ending, stopped.ending) == ("cut_off", "finished")
    assert stopped.output_tokens < 6


def test_neither_a_prompt_nor_a_prefix_is_computed_twice(tiny):
    local = backend(tiny, max_tokens=1)
    shapes = watch(local)
    replies = local.complete([ask("a"), ask("b"), ask("a")])
    (_, shared), (rows, own) = shapes
    assert (rows, shared + own) == (2, replies[0].input_tokens)
    assert own < 10
    assert local.complete([ask("b")]) == replies[1:2]
    assert len(shapes) == 2
    (longer,) = local.complete([ask("a", "UP", "c")])
    assert shapes[2:] == [(1, longer.input_tokens - replies[0].input_tokens)]


def test_sampling_follows_each_requests_own_seed(tiny):
    requests = [ask("a", seed=seed) for seed in range(3)]
    together = backend(tiny, temperature=1).complete(requests)
    assert len({reply.text for reply in together}) == 3
    assert backend(tiny, temperature=1).complete(requests[2:]) == together[2:]
    assert backend(tiny, temperature=1, seed=1).complete(requests[2:]) != together[2:]
    narrow = backend(tiny, temperature=1, top_p=1e-9).complete(requests[:1])
    assert narrow == backend(tiny).complete(requests[:1])


def test_ranking_gives_each_choices_likelihood_as_the_whole_reply(tiny):
    choices = ("UP", "take coat", "take coat hanger")
    local = backend(tiny, rank=True, batch_size=2)
    (reply,) = local.complete([ask("a", choices=choices)])
    model, tokenizer = local.model.weights.model, local.model.weights.tokenizer
    prompt, expected = tokens_of(tokenizer, chat_prompt(tokenizer, ask("a").messages)), {}
    for choice in choices:
        ending = [*tokens_of(tokenizer, choice), tokenizer.eos_token_id]
        labels = torch.tensor([[-100] * len(prompt) + ending])
        loss = model(torch.tensor([prompt + ending]), labels=labels).loss
        expected[choice] = -loss.item() * len(ending)
    assert reply.extras["log_likelihoods"] == pytest.approx(expected, abs=1e-3)
    assert reply.text == max(expected, key=expected.get)
    assert local.describe()["decoding"]["rank"] is True


def test_outgrowing_the_context_fails_the_episode(tiny):
    policy = gridnav.make_policy(f"hf:{tiny},history=all,max_tokens=1")
    run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=2))
    assert (run.summary()["errors"], run.summary()["gave_up"]) == (0, 1)
    assert "context" in run.records[0].seats[0].note
    assert "context of 600" in policy.backend.complete([ask("a " * 600)])[0].error
    assert len(pickle.dumps(policy)) < 10_000


def test_an_adapter_plays_by_its_folder_or_as_an_option(tiny, tmp_path):
    peft = pytest.importorskip("peft", reason="needs the finetune extra")
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=64)
    base = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    peft.get_peft_model(base, config).save_pretrained(tmp_path)
    by_folder, by_option = backend(tmp_path), backend(tiny, adapter=str(tmp_path))
    replies = by_folder.complete([ask("a")])
    assert replies == by_option.complete([ask("a")]) != backend(tiny).complete([ask("a")])
    assert set(by_folder.describe()["weights"]) == {"model", "adapter"}

    path = tmp_path / "adapter_model.safetensors"
    save_file(dict(list(load_file(path).items())[1:]), path)
    with pytest.raises(gridnav.GridnavError, match="missing adapter keys"):
        backend(tmp_path).load()


def test_other_weights_have_another_digest_and_broken_ones_are_refused(tiny, tmp_path):
    save_tiny(tmp_path, seed=1)
    assert backend(tmp_path).describe()["weights"] != backend(tiny).describe()["weights"]
    (tmp_path / "chat_template.jinja").unlink()
    with pytest.raises(gridnav.GridnavError, match="no chat template"):
        backend(tmp_path).load()
    path = tmp_path / "model.safetensors"
    save_file(
        {key: value.clone() for key, value in load_file(path).items() if "mlp" not in key}, path
    )
    with pytest.raises(gridnav.GridnavError, match="lacks some weights"):
        backend(tmp_path).load()
    path.write_bytes(b"torn")
    with pytest.raises(gridnav.GridnavError, match="can't be loaded"):
        backend(tmp_path).load()
    with pytest.raises(gridnav.GridnavError, match="no device"):
        backend(tiny, device="cuda:99").load()


def test_no_chat_template_loses_the_rules(tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny)

    def shown(each):
        tokenizer.chat_template = f"{{% for m in messages %}}{each}{{% endfor %}}"
        return chat_prompt(tokenizer, ask("a").messages)

    refuses = "{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}{{ m.content }}"
    drops = "{% if m.role != 'system' %}{{ m.content }}{% endif %}"
    assert shown(refuses) == shown(drops) == f"{RULES}\n\na"
    assert shown("{% for part in m.content %}{{ part.text }}{% endfor %}") == f"{RULES}a"
    with pytest.raises(gridnav.GridnavError, match="can't show the messages"):
        shown("{{ m.role }}")


def test_the_system_text_can_go_in_the_first_user_message(tiny):
    usual, folded = backend(tiny), backend(tiny, system_role=False)
    messages = [{"role": "user", "content": f"{RULES}\n\na"}]
    assert folded.as_sent(ask("a")) == {"messages": messages}
    assert folded.complete([ask("a")]) == usual.complete([Request(messages=messages)])
    assert folded.describe() == usual.describe() | {"system_role": False}
    assert set(usual.describe()) == {"policy", "weights", "dtype", "decoding", "tool_wording"}


def test_the_text_that_offers_tools_is_sent_and_described(tiny, monkeypatch):
    local, tools = backend(tiny), [{"function": {"name": "look"}}]
    for messages in (ask("a").messages, ask("a").messages[1:]):
        system, _ = local.as_sent(Request(messages=messages, tools=tools))["messages"]
        assert '<tools>[{"name": "look"}]</tools>' in system["content"]
    before = local.describe()["tool_wording"]
    monkeypatch.setattr("llm_adapter.backends.tools_as_text._REMINDER", "Call one.")
    assert local.describe()["tool_wording"] != before


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ("<think>", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<|channel>thought", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_model_that_reasons_has_room_to_finish(opens, closes, tiny):
    local = backend(tiny, max_tokens=None)
    tokenizer, thought = local.model.weights.tokenizer, " hm" * 70 + "\nObservation: none"

    def reply_with(text, seed):
        script = iter([*tokens_of(tokenizer, text), tokenizer.eos_token_id])
        local.model._pick = lambda *_: [next(script)]
        return local.complete([ask(seed, choices=("UP",), stop="\nObservation:")])[0]

    reasoned, rambled = reply_with(f"{opens}{thought}{closes}UP", "a"), reply_with(thought, "b")
    assert (reasoned.text, reasoned.ending) == (f"{opens}{thought}{closes}UP", "finished")
    assert (rambled.output_tokens, rambled.ending) == (64, "cut_off")
    assert not is_for_reasoning(tokenizer.chat_template)
    tokenizer.chat_template += opens
    assert is_for_reasoning(tokenizer.chat_template)
    assert reply_with(f"{thought}{closes}UP", "c").text == f"<think>{thought}{closes}UP"


def test_a_long_conversation_is_read_in_chunks_and_kept_once(tiny, monkeypatch):
    monkeypatch.setattr("llm_adapter.backends.prefix_cache._CHUNK", 40)
    local = backend(tiny, max_tokens=1)
    local.model.weights.tokenizer.chat_template += "<think>"
    shapes = watch(local)
    for turns in range(10, 15):
        local.complete([ask(*["a", "UP"] * turns, "a")])
    assert max(width for _, width in shapes) == 40
    assert len(local.model.decoder._cache._entries) == 1


def test_a_model_that_cannot_be_downloaded_leaves_the_other_rows(tmp_path):
    command = [sys.executable, "-c", "from gridnav.cli import main; main()", "compare", "--json"]
    command += ["--agent", f"hf:{SMALL}", "--agent", "bfs", "--tier", "easy", "--episodes", "2"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(command, env=offline, capture_output=True, text=True)
    model, search = json.loads(result.stdout)
    assert (result.returncode, model["score"], search["score"]) == (1, None, 1.5)
    assert "can't be downloaded" in model["error"]


def check_it_played(run):
    seat = run.records[0].seats[0]
    assert (run.summary()["errors"], seat.usage.calls) == (0, 2)
    assert seat.usage.input_tokens > 300
    assert any("choice" in record.seats[0].kinds for record in run.records)


def test_the_real_model_plays():
    task = gridnav.MazeTask("easy", episodes=2, max_turns=2, split="val")
    run = gridnav.evaluate(f"hf:{SMALL},history=0,max_tokens=12", task)
    check_it_played(run)
    assert len(run.header.policies[0]["weights"]["model"]) == 40


def test_the_real_model_plays_behind_a_real_server(tmp_path):
    pytest.importorskip("fastapi", reason="transformers serve needs fastapi")
    transformers.AutoModelForCausalLM.from_pretrained(SMALL)  # so that the server can be offline
    with ScriptedServer(None) as placeholder:
        port = placeholder.server_port
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    log = tmp_path / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(
            command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdout=file, stderr=file
        )
    try:
        deadline = time.monotonic() + 240
        while not is_listening(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        spec = f"openai:{SMALL},base_url=http://127.0.0.1:{port}/v1,api_key_env=none"
        task = gridnav.MazeTask("easy", episodes=2, max_turns=2, split="val")
        check_it_played(gridnav.evaluate(f"{spec},history=0,temperature=0,max_tokens=12", task))
    finally:
        server.terminate()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
