"""`hf:`: a transformers model in this process."""

import hashlib
import importlib.util
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

import gridnav
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.backends.tools_as_text import plain_messages, with_tool_calls

if TYPE_CHECKING:
    from llm_adapter.backends.chat_model import ChatModel
    from llm_adapter.backends.weights import Weights

_HUB_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.A)


class LocalOptions(gridnav.Options):
    """The options of `hf:` that are not a strategy's."""

    adapter: str | None = Field(default=None, min_length=1)
    revision: str | None = None
    device: str | None = Field(default=None, pattern=r"^[a-z]+(:\d+)?$")
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    temperature: float = Field(default=0, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int = 0
    rank: bool = False
    template_options: dict[str, JsonValue] = Field(default_factory=dict)
    batch_size: int = Field(default=16, ge=1, le=1024)

    @model_validator(mode="after")
    def _check_sampling(self) -> Self:
        if self.top_p < 1 and not self.temperature:
            raise ValueError("top_p does nothing in greedy decoding; set a temperature too")
        return self


class LocalBackend(Backend):
    """Answers in batches. With greedy decoding it remembers every prompt's reply.

    Given `weights`, it plays those, which must not change while it does, and loads nothing.
    """

    def __init__(
        self, target: str, options: LocalOptions, *, name: str, weights: "Weights | None" = None
    ) -> None:
        _check_source(target, ("config.json", "adapter_config.json"))
        if options.adapter:
            _check_source(options.adapter, ("adapter_config.json",))
        if options.adapter or (Path(target).expanduser() / "adapter_config.json").is_file():
            require_peft()
        self._target, self._options, self._weights = target, options, weights
        self._name = name
        self.batch_size = options.batch_size
        self._model: ChatModel | None = None
        self._known: dict[bytes, Reply] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None, "_known": {}}

    @property
    def model(self) -> "ChatModel":
        """The model, loaded on first use."""
        if self._model is None:
            from llm_adapter.backends.chat_model import ChatModel
            from llm_adapter.backends.weights import load_weights

            weights = self._weights or load_weights(self._target, self._options)
            self._model = ChatModel(weights, self._options)
        return self._model

    def load(self) -> None:
        _ = self.model

    def describe(self) -> dict[str, Any]:
        return {"policy": self._name, **self.model.describe()}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        prompts = [self.model.prompt(plain_messages(request)) for request in requests]
        keys = list(map(self._key, prompts, requests))
        known = {} if self._options.temperature else self._known
        new = {
            key: (prompt, request)
            for key, prompt, request in zip(keys, prompts, requests, strict=True)
            if key not in known
        }
        if new:
            known |= zip(new, self.model.answer(list(new.values())), strict=True)
        return [with_tool_calls(one, known[key]) for one, key in zip(requests, keys, strict=True)]

    def close(self) -> None:
        self._model, self._known = None, {}

    def _key(self, prompt: str, request: Request) -> bytes:
        seed = request.seed if self._options.temperature else None
        return hashlib.sha256(
            json.dumps([prompt, request.choices, request.stop, seed]).encode()
        ).digest()


def require_peft() -> None:
    """Raise unless LoRA adapters can be loaded."""
    if importlib.util.find_spec("peft") is None:
        raise gridnav.GridnavError(
            "a LoRA adapter needs peft; in gridnav's folder, run: pip install '.[finetune]'"
        )


def _check_source(source: str, markers: tuple[str, ...]) -> None:
    try:
        folder = Path(source).expanduser()
        is_folder, exists = folder.is_dir(), folder.exists()
    except (OSError, RuntimeError):
        is_folder = exists = False
    if is_folder and not any((folder / marker).is_file() for marker in markers):
        raise gridnav.GridnavError(f"{source} holds no model: it has no {' or '.join(markers)}")
    if not is_folder and (exists or not _HUB_NAME.fullmatch(source)):
        raise gridnav.GridnavError(
            f"{source!r:.200} is neither a model's folder nor a name on the Hugging Face Hub, "
            "such as HuggingFaceTB/SmolLM2-135M-Instruct"
        )
