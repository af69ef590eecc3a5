"""The options of the agents that come with gridnav, for editors and type checkers."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict


class AgentKeywords(TypedDict, total=False):
    """Every option that some kind of agent takes. A kind refuses the options of the others."""

    # lookahead
    depth: int
    search_from: Literal["start", "goal"]
    heuristic: bool
    # Trained networks
    iterations: int
    module: str
    temperature: float
    # Every language model
    strategy: str | type
    history: int | Literal["all"]
    prompts: Mapping[str, str]
    hint: bool
    max_calls: int
    replan: bool
    notes: bool
    compact: bool
    origin: int
    spaced: bool
    neighbours: bool
    image: bool
    text_form: str | Callable[[Any], str]
    input_price: float
    cached_input_price: float
    cache_write_price: float
    output_price: float
    top_p: float
    max_tokens: int
    seed: int
    system_role: bool
    # openai: and inspect:
    base_url: str
    api_key_env: str
    reasoning_effort: str
    concurrency: int
    timeout: float
    max_retries: int
    max_wait: float
    extra_body: Mapping[str, Any]
    generate_config: Mapping[str, Any]
    model_args: Mapping[str, Any]
    batch: bool
    # hf:
    adapter: str
    revision: str
    device: str
    dtype: Literal["float32", "bfloat16", "float16"]
    rank: bool
    template_options: Mapping[str, Any]
    image_options: Mapping[str, Any]
    batch_size: int
