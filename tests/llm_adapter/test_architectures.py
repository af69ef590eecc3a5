"""`hf:` gives the logits of plain `generate`, on tiny random models of each architecture."""

import json

import pytest
import torch
import transformers

import gridnav
from llm_adapter.backends import prefix_cache
from llm_adapter.backends.architectures import FAST_MODEL_TYPES, FAST_ROPE_TYPES
from llm_adapter.backends.backend import Request
from llm_adapter.backends.chat_model import ChatModel
from llm_adapter.backends.decoding import BatchDecoder, PlainDecoder
from llm_adapter.backends.local_options import LocalOptions
from llm_adapter.backends.weights import Weights

SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 128}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
SIZES |= {"initializer_range": 0.3, "max_position_embeddings": 256}
SIZES |= {"pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
MIXED = {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
OWN = {
    "gemma2": MIXED,
    "gemma3_text": MIXED,
    "mistral": {"sliding_window": 16},
    "mixtral": {"num_local_experts": 3},
    "qwen3_moe": {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "smollm3": {"no_rope_layers": [1, 0]},
}
SHORT = {"original_max_position_embeddings": 64}
ROPES = {
    "default": {},
    "linear": {"factor": 4.0},
    "llama3": {"factor": 4.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, **SHORT},
    "yarn": {"factor": 4.0, **SHORT},
    "longrope": {"factor": 4.0, "short_factor": [1.0] * 4, "long_factor": [5.0] * 4, **SHORT},
}
RULES = "The rules are long enough for a pass of their own. "
# The second round goes on from the first. Its prompts lie on both sides of long RoPE's switch.
ROUNDS = (
    [RULES + "a", RULES + "one two t", RULES + "one two three four five six"],
    [RULES + "a, and then more", "hi", RULES + "one two three four five six seven"],
)


class Letters:
    """A tokenizer with a token for each character, and none that ends a reply."""

    chat_template, eos_token_id = "", None

    def encode(self, text, **_):
        return list(text.encode())

    def decode(self, tokens):
        return bytes(tokens).decode()


def rope(kind):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 10_000.0, **ROPES[kind]}}


def tiny(model_type, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SIZES | options)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def chat_model(model, **options):
    return ChatModel(Weights(model, Letters(), {}), LocalOptions(max_tokens=6, **options))


def generated(model, prompt):
    tokens = torch.tensor([Letters().encode(prompt)])
    output = model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=6,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    return output.sequences[0, len(prompt) :].tolist(), torch.cat(output.logits)


def error_against_generate(chat):
    """The greatest difference in any logit from which a token was picked."""
    seen, pick, errors = {}, chat._pick, []

    def watched(logits, draws):
        for stream in draws:
            seen.setdefault(stream, []).append(logits.clone())
        return pick(logits, draws)

    chat._pick = watched
    for prompts in ROUNDS:
        seen.clear()
        replies = chat.answer([(prompt, Request(messages=())) for prompt in prompts])
        for prompt, reply, logits in zip(prompts, replies, seen.values(), strict=True):
            tokens, expected = generated(chat.weights.model, prompt)
            errors.append(float((torch.stack(logits) - expected).abs().max()))
            assert errors[-1] > 1e-3 or reply.token_ids == tokens
    return max(errors)


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        *((name, OWN.get(name, {})) for name in sorted(FAST_MODEL_TYPES)),
        *(("llama", rope(kind)) for kind in sorted(FAST_ROPE_TYPES)),
        ("mistral", {"sliding_window": None}),
        ("phi3", {"sliding_window": 16}),
        ("qwen2", {"use_sliding_window": True, **MIXED}),
    ],
)
def test_the_fast_path_equals_generate(model_type, options, monkeypatch):
    monkeypatch.setattr(prefix_cache, "_CHUNK", 24)
    chat = chat_model(tiny(model_type, **options))
    assert isinstance(chat.decoder, BatchDecoder)
    assert error_against_generate(chat) < 1e-3


@pytest.mark.parametrize(
    ("model_type", "options"),
    [("falcon_mamba", {"state_size": 4}), ("phi3", rope("longrope") | SHORT)],
)
def test_other_models_use_generate_itself(model_type, options):
    model = tiny(model_type, **options)
    chat = chat_model(model)
    assert isinstance(chat.decoder, PlainDecoder)
    assert error_against_generate(chat) < 1e-6
    forced = chat_model(model)
    forced.decoder = BatchDecoder(model, 4)
    assert error_against_generate(forced) > 1e-2  # so the comparison can fail


@pytest.mark.parametrize("options", [{}, {"temperature": 1.5, "top_p": 0.9}, {"rank": True}])
def test_both_paths_sample_rank_and_stop_alike(options):
    model = tiny("llama")
    model.generation_config.update(repetition_penalty=50.0, num_beams=2, eos_token_id=127)
    fast, plain = chat_model(model, **options), chat_model(model, **options)
    plain.decoder = PlainDecoder(model, plain.ends)
    stop = fast.answer([(RULES, Request(messages=()))])[0].text[1:3]
    asked = [(RULES, Request(messages=(), stop=stop))]
    asked += [(one, Request(messages=(), choices=("UP", "DOWN"), seed=1)) for one in ROUNDS[0]]
    for ours, theirs in zip(fast.answer(asked), plain.answer(asked), strict=True):
        assert (ours.text, ours.ending) == (theirs.text, theirs.ending)
        likelihoods = [one.extras.get("log_likelihoods", {}) for one in (ours, theirs)]
        assert likelihoods[0] == pytest.approx(likelihoods[1], abs=1e-3)


@pytest.mark.parametrize(
    ("model_type", "text", "vision"),
    [
        ("mistral3", "mistral", "pixtral"),
        ("idefics3", "llama", "idefics3_vision"),
        ("gemma3", "gemma3_text", "siglip_vision_model"),
    ],
)
def test_a_text_model_inside_a_multimodal_checkpoint_plays(model_type, text, vision, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.AutoConfig.for_model(
        model_type,
        text_config=SIZES | {"model_type": text, "vocab_size": len(tokenizer)},
        vision_config=sizes | {"model_type": vision, "num_attention_heads": 2},
        pad_token_id=0,
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(tmp_path)
    parts = "{% for m in messages %}{% for p in m.content %}{{ p.text }}{% endfor %}{% endfor %}"
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": parts}))

    backend = gridnav.make_policy(f"hf:{tmp_path},max_tokens=6").backend
    (reply,) = backend.complete([Request(messages=[{"role": "user", "content": RULES}])])
    expected = model.generate(**tokenizer(RULES, return_tensors="pt"), max_new_tokens=6)
    assert reply.token_ids == expected[0, reply.input_tokens :].tolist()
