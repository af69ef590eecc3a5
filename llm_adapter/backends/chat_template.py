"""A conversation as the text and the tokens that a model reads."""

from collections.abc import Callable, Sequence
from typing import Any

import jinja2

import gridnav
from llm_adapter.backends.backend import Message
from llm_adapter.backends.content import in_parts
from llm_adapter.backends.system_role import fold_system

Tokens = list[int]


def _in_parts(messages: Sequence[Message]) -> list[Message]:
    return [one | {"content": in_parts(one["content"])} for one in messages]


# Some templates take no system message, and those of multimodal models may take only parts.
_FORMS: tuple[Callable[[Sequence[Message]], list[Message]], ...] = (
    list,
    fold_system,
    _in_parts,
    lambda messages: _in_parts(fold_system(messages)),
)


def chat_prompt(tokenizer: Any, messages: Sequence[Message], **template_options: Any) -> str:
    """The text that the model continues. Training must build its prompts with this too.

    A template may leave out what it doesn't expect, so each form is first tried on a sample.
    """
    options = {"tokenize": False, "add_generation_prompt": True, **template_options}
    opening = ("system", "user") if messages[0]["role"] == "system" else ("user",)
    sample = [{"role": role, "content": f"SAMPLE-{role}"} for role in opening]
    fault = "it leaves their text out"
    has_images = any(isinstance(one["content"], list) for one in messages)
    for form in _FORMS[2:] if has_images else _FORMS:
        try:
            shown = tokenizer.apply_chat_template(form(sample), **options)
            if all(one["content"] in shown for one in sample) and "'type': 'text'" not in shown:
                return str(tokenizer.apply_chat_template(form(messages), **options))
        except (jinja2.TemplateError, TypeError) as error:
            fault = str(error)
    raise gridnav.GridnavError(f"the model's chat template can't show the messages: {fault:.300}")


def tokens_of(tokenizer: Any, text: str) -> Tokens:
    """A prompt's or a reply's tokens. The chat template has already added the special ones."""
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))
