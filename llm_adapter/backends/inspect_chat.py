"""One call to a model of Inspect's. `inspect:` and the Inspect tasks both translate it here."""

import dataclasses
import functools
import json
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    ModelUsage,
)
from inspect_ai.tool import ToolCall, ToolInfo

from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.completions import one_line, read_response
from llm_adapter.backends.server_errors import MODELS_DOING, Complaint, Fault, rule_for, scored

_RESPONSE: ContextVar[Any] = ContextVar("response")  # the provider's own, to this task's last call


class Answer(NamedTuple):
    """What came of a call. With a `complaint`, the server failed, and there is no reply."""

    output: ModelOutput
    reply: Reply
    complaint: Complaint | None = None


async def generate(model: Model, request: Request, config: GenerateConfig) -> Answer:
    """Call the model. Raises whatever Inspect raises."""
    # Inspect calls every finish reason that it doesn't know `unknown`, an outage's included, and
    # keeps the response only for the first few calls of a sample.
    if "generate" not in vars(model.api):
        vars(model.api)["generate"] = functools.partial(_keep_response, model.api.generate)
    _RESPONSE.set(None)
    tools = [ToolInfo.model_validate(tool["function"]) for tool in request.tools]
    output = await model.generate(to_inspect(request.messages), tools, config=config)
    raw, complaint = read_response(200, json.dumps(_RESPONSE.get(), default=str))
    if output.empty:
        return Answer(output, Reply(), Complaint(200, one_line(output.error or "no completion")))
    said = {"model": one_line(output.model)} if output.model and not output.error else {}
    reply = dataclasses.replace(
        _reply(output.message, output.usage, goes_back=bool(tools)),
        answered_by=said | raw.answered_by,
    )
    if output.stop_reason == "unknown" and complaint and (complaint.codes or raw.answered_by):
        if (fault := rule_for(complaint).fault) not in MODELS_DOING:
            return Answer(output, reply, complaint)
        return Answer(output, scored(reply, fault, complaint))
    return Answer(output, _ended(reply, output))


async def _keep_response(generate: Callable[..., Awaitable[Any]], *given: Any, **named: Any) -> Any:
    result = await generate(*given, **named)
    if isinstance(result, tuple):
        _RESPONSE.set(result[1].response)
    return result


def _ended(reply: Reply, output: ModelOutput) -> Reply:
    """Inspect turns some refused requests into a message, whose text is the server's."""
    why, was_refused = output.stop_reason, not reply.output_tokens
    if why == "content_filter":
        return scored(reply, Fault.UNUSABLE, Complaint(200, one_line(output.error or why)))
    if why == "model_length" and was_refused:
        return Reply(ending="overflow", error=one_line(output.error or reply.text))
    if why == "max_tokens" and was_refused and output.error:
        return Reply(ending="cut_off", error=one_line(output.error))
    is_cut_off = why in ("max_tokens", "model_length")
    return dataclasses.replace(reply, ending="cut_off") if is_cut_off else reply


def _reply(message: ChatMessageAssistant, usage: ModelUsage | None, *, goes_back: bool) -> Reply:
    parts = [] if isinstance(message.content, str) else message.content
    thoughts = [part for part in parts if isinstance(part, ContentReasoning)]
    readable = (part.summary if part.redacted else part.reasoning for part in thoughts)
    extras: dict[str, Any] = {}
    if reasoning := "\n\n".join(filter(None, readable)):
        extras["reasoning"] = reasoning
    # In a conversation with tools, providers need their signed parts back. The journal keeps them.
    if goes_back and (thoughts or any(part.internal for part in parts)):
        kept = (part for part in parts if isinstance(part, ContentReasoning | ContentText))
        extras["reasoning_details"] = [part.model_dump(exclude_none=True) for part in kept]
    calls = [_from_inspect(call) for call in message.tool_calls or ()]
    return Reply(text=message.text, tool_calls=calls, extras=extras, **_tokens(usage))


def _tokens(usage: ModelUsage | None) -> dict[str, Any]:
    """Inspect leaves the cache out of the input, and gridnav counts it in."""
    if usage is None:
        return {}
    cached, written = usage.input_tokens_cache_read, usage.input_tokens_cache_write
    if not (read := usage.input_tokens + (cached or 0) + (written or 0)):
        return {}  # no prompt is empty, so the zeros are placeholders
    return {
        "input_tokens": read,
        "output_tokens": usage.output_tokens,
        "cached_tokens": cached,
        "cache_write_tokens": written,
        "reasoning_tokens": usage.reasoning_tokens,
    }


def _from_inspect(call: ToolCall) -> dict[str, Any]:
    arguments = json.dumps(None if call.parse_error else call.arguments)
    return {"id": call.id, "function": {"name": call.function, "arguments": arguments}}


def to_inspect(messages: Sequence[Message]) -> list[ChatMessage]:
    """Chat messages in OpenAI's format, as Inspect holds them."""
    found: list[ChatMessage] = []
    functions: dict[str, str] = {}  # by the call's id. Google and Bedrock want it on the answer
    for message in messages:
        role, content = message["role"], _content(message)
        if role == "assistant":
            calls = list(map(_call, message.get("tool_calls", ())))
            functions |= {call.id: call.function for call in calls}
            found.append(ChatMessageAssistant(content=content, tool_calls=calls or None))
        elif role == "tool":
            key = message["tool_call_id"]
            found.append(
                ChatMessageTool(content=content, tool_call_id=key, function=functions.get(key))
            )
        else:
            kind = ChatMessageSystem if role == "system" else ChatMessageUser
            found.append(kind(content=content))
    return found


def _content(message: Message) -> str | list[Content]:
    given = message["content"] or ""
    if signed := list(map(_part, message.get("reasoning_details", ()))):
        has_text = any(isinstance(part, ContentText) and part.text for part in signed)
        return signed if has_text or not given else [*signed, ContentText(text=given)]
    return given if isinstance(given, str) else list(map(_part, given))


def _part(part: dict[str, Any]) -> Content:
    if "image_url" in part:
        return ContentImage(image=part["image_url"]["url"])
    return ContentReasoning(**part) if part["type"] == "reasoning" else ContentText(**part)


def _call(call: dict[str, Any]) -> ToolCall:
    name, written = call["function"]["name"], call["function"]["arguments"]
    return ToolCall(call["id"], name, json.loads(written) or {})
