"""The body of a chat completion, as OpenAI and the servers that imitate it send it."""

from typing import Any

import pydantic

from llm_adapter.backends.backend import Reply
from llm_adapter.replies.tool_calls import json_or_none

_EXTRAS = {"reasoning_content", "reasoning", "reasoning_details", "refusal"}


class _Message(pydantic.BaseModel, extra="allow"):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(pydantic.BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(pydantic.BaseModel):
    prompt_tokens: pydantic.NonNegativeInt | None = None
    completion_tokens: pydantic.NonNegativeInt | None = None
    total_tokens: pydantic.NonNegativeInt | None = None


class _Completion(pydantic.BaseModel):
    choices: list[_Choice] = pydantic.Field(min_length=1)
    usage: _Usage | None = None


def read_completion(body: str) -> Reply | None:
    """The reply in a response's body, or None if the server failed to give one."""
    try:
        completion = _Completion.model_validate(json_or_none(body))
    except pydantic.ValidationError:
        return None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if choice.finish_reason == "error":
        return None
    message = choice.message or _Message()
    content = message.content or ""
    if isinstance(content, list):
        content = "".join(
            str(part.get("text", "")) for part in content if part.get("type") == "text"
        )
    written = usage.completion_tokens
    if usage.total_tokens and usage.prompt_tokens:  # some servers count reasoning only in the total
        written = max(written or 0, usage.total_tokens - usage.prompt_tokens)
    extras = message.model_extra or {}
    return Reply(
        text=content,
        tool_calls=message.tool_calls or (),
        extras={name: value for name, value in extras.items() if name in _EXTRAS and value},
        ending="cut_off" if choice.finish_reason == "length" else "finished",
        input_tokens=usage.prompt_tokens,
        output_tokens=written,
    )
