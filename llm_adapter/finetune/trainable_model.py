"""The model in training, which reads and plays through the same code as `hf:`."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import peft
import torch

import gridnav
from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.chat_template import chat_prompt, tokens_of
from llm_adapter.backends.local import LocalBackend
from llm_adapter.backends.system_role import fold_system
from llm_adapter.backends.tools_as_text import plain_messages
from llm_adapter.backends.weights import Weights, load_weights
from llm_adapter.finetune.config import Lora, TuningConfig
from llm_adapter.finetune.likelihood import Call


class TrainableModel:
    """The config's model, whole or with a LoRA adapter: its own, or else a new one."""

    def __init__(self, config: TuningConfig) -> None:
        self.options, self._source = config.agent_options(), config.source()
        changes = {"device": "cpu"} if config.device == "cpu" else {}
        if config.weights == "all" and not self.options.dtype:
            changes["dtype"] = "float32"  # small updates vanish in 16 bits
        placed = self.options.model_copy(update=changes)
        LocalBackend(self._source, placed, name="")  # refuses a source that is no model
        weights = load_weights(self._source, placed, trainable=True)
        self.model, self.tokenizer = weights.model, weights.tokenizer
        if self.model.device.type == "cpu":  # where the fused kernel's backward pass is slower
            self.model.set_attn_implementation("eager")
        has_adapter = isinstance(self.model, peft.PeftModel)
        if config.weights == "all":
            if has_adapter:
                raise gridnav.GridnavError(f'{config.model} is an adapter; drop weights = "all"')
        elif not has_adapter:
            torch.manual_seed(config.seed)
            self.model = self._with_adapter(config.lora or Lora())
        elif config.lora:
            raise gridnav.GridnavError(f"{config.model} has its adapter already; drop [lora]")

    def _with_adapter(self, lora: Lora) -> Any:
        shape = peft.LoraConfig(
            task_type="CAUSAL_LM",
            r=lora.rank,
            lora_alpha=lora.alpha,
            target_modules=list(lora.modules) or "all-linear",
        )
        try:
            return peft.get_peft_model(self.model, shape, revision=self.options.revision)
        except ValueError as error:
            raise gridnav.GridnavError(f"lora: {error}") from None

    def prompt_text(self, messages: Sequence[Message]) -> str:
        """The text that the model reads before it replies."""
        messages = messages if self.options.system_role else fold_system(messages)
        return chat_prompt(self.tokenizer, messages, **self.options.template_options)

    def prompt_tokens(self, messages: Sequence[Message]) -> list[int]:
        """The same text's tokens."""
        return tokens_of(self.tokenizer, self.prompt_text(messages))

    def call(self, request: Request, reply: Reply) -> Call:
        """The tokens of a call that the model answered."""
        return Call(self.prompt_tokens(plain_messages(request)), reply.token_ids)

    @contextlib.contextmanager
    def playing(self, **decoding: Any) -> Iterator[LocalBackend]:
        """A back end on the weights as they are now, greedy unless `decoding` says otherwise."""
        training = self.model.training
        weights = Weights(self.model.eval(), self.tokenizer, {})
        options = self.options.model_copy(update=decoding)
        try:
            yield LocalBackend(self._source, options, name="in training", weights=weights)
        finally:
            self.model.train(training)
