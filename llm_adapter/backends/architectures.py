"""The models that may take the fast path: batches, and the reuse of prefixes."""

from typing import Any

# The tests show for each of these that the fast path gives the logits of `generate`.
FAST_MODEL_TYPES = frozenset(
    {
        "gemma",
        "gemma2",
        "gemma3_text",
        "gpt2",
        "gpt_neox",
        "granite",
        "llama",
        "mistral",
        "mixtral",
        "olmo2",
        "phi3",
        "qwen2",
        "qwen3",
        "qwen3_moe",
        "smollm3",
    }
)
# The other kinds turn each token by an angle that depends on the length of the whole batch.
FAST_ROPE_TYPES = frozenset({"default", "linear", "llama3", "yarn"})


def takes_fast_path(model: Any) -> bool:
    """Whether the fast path is known to be right for this model, and for its adapter."""
    rope = getattr(model.config, "rope_parameters", None) or {}
    ropes = [one for one in rope.values() if isinstance(one, dict)] or [rope]
    adapters = getattr(model, "peft_config", {}).values()
    return (
        model.config.model_type in FAST_MODEL_TYPES
        and all(one.get("rope_type", "default") in FAST_ROPE_TYPES for one in ropes)
        and all(
            one.peft_type == "LORA" and not getattr(one, "alora_invocation_tokens", None)
            for one in adapters
        )
    )
