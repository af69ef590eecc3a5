"""Whether a model reasons before it answers, and so needs room for a long reply."""

import re

from llm_adapter.replies.reasoning import without_reasoning

_SWITCH = re.compile(r"\b(?:enable_thinking|reasoning_effort|reasoning_content)\b|if thinking\b")
_PROMPT_END = 40  # characters; enough for any tag that opens reasoning


def has_reasoning(text: str) -> bool:
    """Whether a text marks any reasoning."""
    return without_reasoning(text) != text.strip()


def is_for_reasoning(chat_template: str) -> bool:
    """Whether a chat template marks reasoning, or has a switch for it."""
    return has_reasoning(chat_template) or bool(_SWITCH.search(chat_template))


def opens_reasoning(prompt: str) -> bool:
    """Whether the reply to this prompt begins inside a reasoning block."""
    return not without_reasoning(f"{prompt[-_PROMPT_END:]}\0").endswith("\0")
