"""Tool calls for a model that only reads and writes text, in the `<tool_call>` convention."""

import dataclasses
import hashlib
import json
from typing import Any

from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.content import joined
from llm_adapter.replies.reasoning import without_reasoning
from llm_adapter.replies.tool_calls import json_or_none

_OFFER = (
    "\n\nYou have these tools:\n<tools>{tools}</tools>\n"
    "To call a tool, write its name and its arguments as JSON inside tool_call tags, like this:\n"
    '<tool_call>{{"name": "{first}", "arguments": {{}}}}</tool_call>'
)
_REMINDER = '\nCall a tool in the form <tool_call>{"name": ..., "arguments": ...}</tool_call>'


def plain_messages(request: Request) -> list[Message]:
    """The request as system, user and assistant messages, with no tool calls."""
    messages: list[Message] = []
    given = list(request.messages)
    if request.tools and given[0]["role"] != "system":
        given.insert(0, {"role": "system", "content": ""})
    for message in given:
        role, content = message["role"], message["content"] or ""
        if role == "system" and request.tools:
            tools = [tool["function"] for tool in request.tools]
            content += _OFFER.format(tools=json.dumps(tools), first=tools[0]["name"])
        elif role == "tool":
            role, content = "user", f"<tool_response>{content}</tool_response>"
        for call in message.get("tool_calls", ()):
            name, arguments = json.dumps(call["function"]["name"]), call["function"]["arguments"]
            content += f'<tool_call>{{"name": {name}, "arguments": {arguments}}}</tool_call>'
        if messages and messages[-1]["role"] == role:  # many templates want the roles to alternate
            messages[-1]["content"] = joined(messages[-1]["content"], "\n", content)
        else:
            messages.append({"role": role, "content": content})
    for message in messages:
        if request.tools and message["role"] == "user":
            message["content"] = joined(message["content"], _REMINDER)
    return messages


def tool_wording() -> str:
    """A digest of all the text that `plain_messages` adds."""
    call = {"function": {"name": "name", "arguments": "{}"}}
    messages: list[Message] = [
        {"role": "user", "content": ""},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": ""},
    ]
    sample = plain_messages(Request(messages=messages, tools=[call]))
    return hashlib.sha256(json.dumps(sample).encode()).hexdigest()[:16]


def with_tool_calls(request: Request, reply: Reply) -> Reply:
    """The reply with the calls in its text taken out as tool calls, if tools were offered."""
    if not request.tools:
        return reply
    text, *blocks = without_reasoning(reply.text).split("<tool_call>")
    calls = []
    for block in blocks:
        written = block.partition("</tool_call>")[0]
        value = json_or_none(written)
        calls += [_call(one, written) for one in (value if isinstance(value, list) else [value])]
    return dataclasses.replace(reply, text=text.strip(), tool_calls=calls) if calls else reply


def _call(value: Any, written: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"function": {"name": "", "arguments": written}}
    return {"function": {"name": value.get("name"), "arguments": value.get("arguments")}}
