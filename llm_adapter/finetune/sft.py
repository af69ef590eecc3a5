"""Supervised fine-tuning on a teacher's replies."""

from pathlib import Path
from typing import Any

import datasets
import torch
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

import gridnav
from llm_adapter.backends.chat_template import chat_prompt, tokens_of
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.lessons import Lesson, lessons
from llm_adapter.finetune.likelihood import Call, likelihoods
from llm_adapter.finetune.student import Student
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


def sft_trainer(config: TuningConfig, student: Student, out: Path) -> Any:
    """TRL's trainer, on tokens that only the replies carry loss for."""
    settings = arguments(
        SFTConfig,
        config,
        student,
        out,
        dataset_kwargs={"skip_prepare_dataset": True},
        max_length=None,
    )
    with student.playing() as backend:
        end, context = _end_of_reply(student, backend.model.ends), backend.model.context
    rows = [_row(student, lesson, end) for lesson in lessons(config, student.options)]
    if (longest := max(len(row["input_ids"]) for row in rows)) > context:
        raise gridnav.GridnavError(
            f"a chat has {longest:,} tokens, and the model's context {context:,}; "
            "lower agent.history or the mazes' size"
        )
    return _Trainer(
        student.model,
        settings,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=student.tokenizer,
    )


def _row(student: Student, lesson: Lesson, end: int) -> dict[str, list[int]]:
    prompt = student.prompt_tokens(lesson.messages())
    reply = [*tokens_of(student.tokenizer, lesson.reply), end]
    return {"input_ids": prompt + reply, "labels": [_NO_LOSS] * len(prompt) + reply}


def _end_of_reply(student: Student, ends: list[int]) -> int:
    """Of the tokens that stop the model, the one with which its chat template ends a reply."""
    chat = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "REPLY"}]
    text = chat_prompt(student.tokenizer, chat, add_generation_prompt=False)
    after = tokens_of(student.tokenizer, text.rpartition("REPLY")[2])
    return next((token for token in after if token in ends), int(student.tokenizer.eos_token_id))
