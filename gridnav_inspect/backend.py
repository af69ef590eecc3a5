"""Inspect's model, as a back end of gridnav's."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import anyio.from_thread
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    Model,
    ModelOutput,
)
from inspect_ai.tool import ToolCall, ToolInfo

import gridnav
import llm_adapter

_ENDINGS: dict[str, Literal["finished", "cut_off", "overflow"]] = {
    "max_tokens": "cut_off",
    "model_length": "overflow",
}


class InspectBackend(llm_adapter.Backend):
    """Called in a worker thread, it has the sample's event loop call the model.

    Whatever that call raises, such as one of Inspect's limits, ends play and is kept in `raised`.
    """

    def __init__(self, model: Model) -> None:
        self.raised: Exception | None = None
        self.output: ModelOutput | None = None
        self._model = model
        # Some providers need a message with tool calls back whole, with its signed reasoning.
        self._originals: dict[str, ChatMessageAssistant] = {}

    def complete(self, requests: Sequence[llm_adapter.Request]) -> list[llm_adapter.Reply]:
        return [self._reply(self._generate(request)) for request in requests]

    def _generate(self, request: llm_adapter.Request) -> ModelOutput:
        messages = [
            self._originals.get(_key(message.get("tool_calls", ()))) or to_inspect(message)
            for message in request.messages
        ]
        tools = [ToolInfo.model_validate(tool["function"]) for tool in request.tools]
        try:
            self.output = anyio.from_thread.run(self._model.generate, messages, tools)
        except Exception as error:
            self.raised = error
            raise gridnav.ServiceError(str(error)) from error
        return self.output

    def _reply(self, output: ModelOutput) -> llm_adapter.Reply:
        if output.empty or output.stop_reason == "content_filter":
            return llm_adapter.Reply(error=output.error or "")
        ending = _ENDINGS.get(output.stop_reason, "finished")
        if ending == "overflow":
            return llm_adapter.Reply(ending=ending, error=output.completion)
        calls = [_from_inspect(call) for call in output.message.tool_calls or ()]
        if calls:
            self._originals[_key(calls)] = output.message
        return llm_adapter.Reply(text=output.message.text, tool_calls=calls, ending=ending)


def to_inspect(message: dict[str, Any]) -> ChatMessage:
    """A chat message in OpenAI's format, as Inspect holds it."""
    role, given = message["role"], message["content"] or ""
    content = given if isinstance(given, str) else list(map(_part, given))
    if role == "assistant":
        calls = list(map(_call, message.get("tool_calls", ())))
        return ChatMessageAssistant(content=content, tool_calls=calls or None)
    if role == "tool":
        return ChatMessageTool(content=content, tool_call_id=message["tool_call_id"])
    return (ChatMessageSystem if role == "system" else ChatMessageUser)(content=content)


def _part(part: dict[str, Any]) -> Content:
    if "image_url" in part:
        return ContentImage(image=part["image_url"]["url"])
    return ContentText(text=part["text"])


def _call(call: dict[str, Any]) -> ToolCall:
    name, written = call["function"]["name"], call["function"]["arguments"]
    return ToolCall(call["id"], name, json.loads(written) or {})


def _from_inspect(call: ToolCall) -> dict[str, Any]:
    arguments = json.dumps(None if call.parse_error else call.arguments)
    return {"id": call.id, "function": {"name": call.function, "arguments": arguments}}


def _key(calls: Sequence[dict[str, Any]]) -> str:
    return json.dumps([(call["id"], call["function"]) for call in calls], sort_keys=True)
