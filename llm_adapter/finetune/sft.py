"""Supervised fine-tuning on a teacher's replies."""

import re
from pathlib import Path
from typing import Any

import datasets
import torch
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

import gridnav
from llm_adapter.backends.chat_template import chat_prompt, tokens_of
from llm_adapter.backends.reasoning_models import opens_reasoning
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.demonstrations import Demonstration, demonstrations
from llm_adapter.finetune.likelihood import Call, likelihoods
from llm_adapter.finetune.trainable_model import TrainableModel
from llm_adapter.finetune.trl_setup import Overrides, arguments

_NO_LOSS = -100


class _Trainer(Overrides, SFTTrainer):
    def compute_loss(self, model: Any, inputs: Any, *_: Any, **counts: Any) -> Any:
        """The loss of TRL's, which on a CPU would compute logits after every token."""
        calls = []
        for tokens, labels in zip(inputs["input_ids"], inputs["labels"], strict=True):
            first = int((labels != _NO_LOSS).nonzero()[0])
            calls.append(Call(tokens[:first].tolist(), labels[labels != _NO_LOSS].tolist()))
        log_probs = torch.cat([one.log_probs for one in likelihoods(model, calls)])
        return -log_probs.sum() / (counts.get("num_items_in_batch") or len(log_probs))


def sft_trainer(config: TuningConfig, trainee: TrainableModel, out: Path) -> Any:
    """TRL's trainer, on tokens that only the replies carry loss for."""
    settings = arguments(
        SFTConfig,
        config,
        trainee,
        out,
        dataset_kwargs={"skip_prepare_dataset": True},
        max_length=None,
    )
    with trainee.playing() as backend:
        end, context = _end_of_reply(trainee, backend.model.ends), backend.model.context
    rows = [_row(trainee, example, end) for example in demonstrations(config, trainee.options)]
    if (longest := max(len(row["input_ids"]) for row in rows)) > context:
        raise gridnav.GridnavError(
            f"a chat has {longest:,} tokens, and the model's context {context:,}; "
            "lower agent.history or the mazes' size"
        )
    return _Trainer(
        trainee.model,
        settings,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=trainee.tokenizer,
    )


def _row(trainee: TrainableModel, example: Demonstration, end: int) -> dict[str, list[int]]:
    prompt = trainee.prompt_tokens(example.messages())
    closing = _closing(trainee.prompt_text(example.messages()))
    reply = [*tokens_of(trainee.tokenizer, closing + example.reply), end]
    return {"input_ids": prompt + reply, "labels": [_NO_LOSS] * len(prompt) + reply}


def _closing(prompt: str) -> str:
    """What ends the reasoning that a prompt has opened, since no move is read inside it."""
    if not opens_reasoning(prompt):
        return ""
    if not (tag := re.search(r"([<\[\u25c1])([\w:]+[>\]\u25b7])\s*\Z", prompt[-80:])):
        raise gridnav.GridnavError(
            f"the chat template ends its prompt with {prompt[-40:]!r}, which opens reasoning that "
            "sft can't close; switch reasoning off in agent.template_options"
        )
    return f"{tag[1]}/{tag[2]}\n\n"


def _end_of_reply(trainee: TrainableModel, ends: list[int]) -> int:
    """Of the tokens that stop the model, the one with which its chat template ends a reply."""
    chat = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "REPLY"}]
    text = chat_prompt(trainee.tokenizer, chat, add_generation_prompt=False)
    after = tokens_of(trainee.tokenizer, text.rpartition("REPLY")[2])
    return next((token for token in after if token in ends), int(trainee.tokenizer.eos_token_id))
