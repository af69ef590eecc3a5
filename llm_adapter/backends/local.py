"""`hf:`: a transformers model in this process."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from llm_adapter import legacy
from llm_adapter.backends.backend import Backend, Message, Reply, Request
from llm_adapter.backends.content import image_urls
from llm_adapter.backends.local_options import LocalOptions, check_source, require_peft
from llm_adapter.backends.system_role import fold_system
from llm_adapter.backends.tools_as_text import plain_messages, tool_wording, with_tool_calls

if TYPE_CHECKING:
    from llm_adapter.backends.chat_model import ChatModel
    from llm_adapter.backends.weights import Weights


class LocalBackend(Backend):
    """Answers in batches. With greedy decoding it remembers every prompt's reply.

    Given `weights`, it plays those, which must not change while it does, and loads nothing.
    Given `image_options`, it takes images, and passes those options to the model's processor.
    """

    def __init__(
        self,
        target: str,
        options: LocalOptions,
        *,
        name: str,
        weights: "Weights | None" = None,
        image_options: Mapping[str, Any] | None = None,
    ) -> None:
        if weights is None:
            check_source(target, ("config.json", "adapter_config.json"))
            if options.adapter:
                check_source(options.adapter, ("adapter_config.json",))
            if options.adapter or (Path(target).expanduser() / "adapter_config.json").is_file():
                require_peft()
        self._target, self._options, self._weights = target, options, weights
        self._name, self._image_options = name, image_options
        self.batch_size = options.batch_size
        self._model: ChatModel | None = None
        self._known: dict[bytes, Reply] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None, "_known": {}}

    __setstate__ = legacy.restore_local

    @property
    def model(self) -> "ChatModel":
        """The model, loaded on first use."""
        if self._model is None:
            from llm_adapter.backends.chat_model import ChatModel
            from llm_adapter.backends.weights import load_weights

            images = self._image_options is not None
            weights = self._weights or load_weights(self._target, self._options, images=images)
            self._model = ChatModel(weights, self._options, self._image_options)
        return self._model

    def load(self) -> None:
        self.needs_gpu = self.model.weights.model.device.type == "cuda"

    def describe(self) -> dict[str, Any]:
        return {
            "policy": self._name,
            **self.model.describe(),
            "tool_wording": tool_wording(),
            **self._options.model_dump(include={"system_role"}, exclude_defaults=True),
        }

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        prompts = [self.model.prompt(self._messages(request)) for request in requests]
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

    def as_sent(self, request: Request) -> dict[str, Any]:
        return {"messages": self._messages(request)}

    def reply_limit(self) -> int | None:
        return self.model.longest_reply

    def close(self) -> None:
        self._model, self._known = None, {}

    def _messages(self, request: Request) -> list[Message]:
        messages = plain_messages(request)
        return messages if self._options.system_role else fold_system(messages)

    def _key(self, prompt: str, request: Request) -> bytes:
        seed = request.seed if self._options.temperature else None
        return hashlib.sha256(
            json.dumps(
                [prompt, image_urls(request.messages), request.choices, request.stop, seed]
            ).encode()
        ).digest()
