"""The body of a chat completion or an error, as OpenAI and the servers that imitate it send it."""

import dataclasses
from typing import Any

import pydantic

from llm_adapter.backends.backend import Reply
from llm_adapter.backends.server_errors import Complaint, is_fault
from llm_adapter.replies.tool_calls import json_or_none

_EXTRAS = {"reasoning_content", "reasoning", "reasoning_details", "refusal"}
_SELF_REPORT = {"model": "model", "provider": "provider", "fingerprint": "system_fingerprint"}
_LONGEST_COMPLAINT = 1000  # characters


class _Message(pydantic.BaseModel, extra="allow"):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(pydantic.BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(pydantic.BaseModel):
    choices: list[_Choice] = pydantic.Field(min_length=1)
    usage: Any = None


def read_response(status: int, body: str) -> tuple[Reply, Complaint | None]:
    """As much of a reply as the response holds, and what the server says is wrong, if anything."""
    value = json_or_none(body)
    try:
        completion = _Completion.model_validate(value)
    except pydantic.ValidationError:
        return Reply(), _complaint(status, value, body)
    choice = completion.choices[0]
    said = {name: _field(value, key) for name, key in _SELF_REPORT.items()}
    reply = dataclasses.replace(
        _reply(choice.message or _Message(), completion.usage),
        answered_by={
            name: one_line(one) for name, one in said.items() if one and isinstance(one, str)
        },
    )
    if choice.error:
        return reply, _complaint(status, choice.error, body)
    # Gemini adds a detail, as in "function_call_filter: MALFORMED_FUNCTION_CALL".
    reason = (choice.finish_reason or "").partition(":")[0].lower()
    if is_fault(reason):
        text = one_line(f"the reply ended with finish_reason {choice.finish_reason}")
        return reply, Complaint(status, text, frozenset([reason]))
    return reply, None


def read_served(body: str, model: str) -> dict[str, str]:
    """From a server's list: the model that it would answer with, and its weights if it says.

    vLLM gives the weights as `root`. llama.cpp answers to any name, and lists its file.
    """
    listed = _field(json_or_none(body), "data")
    entries = listed if isinstance(listed, list) else []
    match [one for one in entries if _field(one, "id") == model] or entries:
        case [{"id": str(name), **rest}]:
            weights = rest.get("root") or (name if name.endswith(".gguf") else None)
            said = {"id": name, "weights": weights, "parameters": _field(rest, "meta.n_params")}
            return {key: one_line(str(value)) for key, value in said.items() if value}
    return {}


def _reply(message: _Message, usage: Any) -> Reply:
    content, thinking = message.content or "", ""
    if isinstance(content, list):  # Mistral's thinking comes as chunks of the content
        thinking = _joined(content, "thinking")
        content = _joined(content, "text")
    # DeepSeek wants its reasoning back in a conversation with tools, even if that is empty.
    extras = {
        name: value
        for name, value in (message.model_extra or {}).items()
        if name in _EXTRAS and (value or (name, value) == ("reasoning_content", ""))
    }
    if thinking:
        extras["thinking"] = thinking
    return Reply(text=content, tool_calls=message.tool_calls or (), extras=extras, **_tokens(usage))


def _joined(chunks: list[Any], kind: str) -> str:
    """The text of the chunks of one kind. A chunk holds its text, or a list of text chunks."""
    held = (one.get(kind) or "" for one in chunks if _field(one, "type") == kind)
    return "".join(_joined(one, "text") if isinstance(one, list) else str(one) for one in held)


def _tokens(usage: Any) -> dict[str, Any]:
    """The counts, with cached tokens as part of the input and reasoning as part of the output."""
    read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    cached = _count(
        usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"
    )
    reasoning = _count(usage, "completion_tokens_details.reasoning_tokens", "reasoning_tokens")
    if not (read or written or cached):  # no prompt is empty, so these zeros are placeholders
        return {}
    if read is not None and cached and cached > read:
        read += cached
    total = _count(usage, "total_tokens")
    if read and total and total - read > (written or 0):  # xAI and Gemini count reasoning apart
        if written is not None:
            reasoning = reasoning or total - read - written
        written = total - read
    elif written is not None and reasoning and reasoning > written:
        written += reasoning
    return {
        "input_tokens": read or None,
        "output_tokens": written,
        "cached_tokens": cached,
        "cache_write_tokens": _count(usage, "prompt_tokens_details.cache_write_tokens"),
        "reasoning_tokens": reasoning,
    }


def _count(usage: Any, *paths: str) -> int | None:
    """The first of these fields that holds a count. A reply is not lost to a broken one."""
    for path in paths:
        value = _field(usage, path)
        if type(value) in (int, float) and 0 <= value < 2**40:
            return int(value)
    return None


def _complaint(status: int, value: Any, body: str) -> Complaint:
    if isinstance(value, list) and value:  # Gemini wraps its error in a list
        value = value[0]
    error = _field(value, "error") or value
    said = error if isinstance(error, str) else _field(error, "message") or _field(error, "detail")
    text = str(said or f"no completion, but {body.strip() or 'an empty body'}")
    # OpenRouter passes on its provider's words, and may give the real status only as the code.
    if raw := _field(error, "metadata.raw"):
        text += f": {raw}"
    code = _field(error, "code")
    if status < 300:
        status = code if isinstance(code, int) and 400 <= code < 600 else 200
    codes = (code, _field(error, "type"), _field(error, "metadata.error_type"))
    named = frozenset(one for one in codes if isinstance(one, str) and one != "error")
    return Complaint(status, one_line(text), named)


def _field(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def one_line(text: str) -> str:
    """Bounded, and safe to store and to print."""
    shown = "".join(one if one.isprintable() else " " for one in text[:_LONGEST_COMPLAINT])
    return " ".join(shown.split())
