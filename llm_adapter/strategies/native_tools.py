"""The tools through the API's own tool calls."""

import dataclasses
import json
from collections.abc import Generator, Mapping
from typing import Any, ClassVar

from llm_adapter.backends.backend import Reply, Request
from llm_adapter.replies.tool_calls import is_final_answer, json_or_none
from llm_adapter.strategies.tool_use import Call, ToolUse

_PARAMETERS: dict[str, dict[str, Any]] = {
    "look": {},
    "move": {"row": {"type": "integer"}, "col": {"type": "integer"}},
}
# Servers need these back to carry the reasoning on, and DeepSeek even from a reply with no call.
_RETURNED = ("reasoning_content", "reasoning", "reasoning_details")


class NativeTools(ToolUse):
    """A reply may hold several calls. They are run in order, and each gets its answer."""

    wording: ClassVar[Mapping[str, str]] = {
        **ToolUse.wording,
        "system": "{instructions}\n\nYou act only by calling the tools look and move, and have "
        '{max_calls} calls in all. To give up, write "Final Answer:" and your reason.',
        "turn": ToolUse.wording["turn"] + "\nWhich tool do you call?",
        "unusable": "Your last reply called no tool, so the turn was lost. Call look or move.",
    }

    def ask(self) -> Generator[Request, Reply, tuple[Reply, list[Call], bool]]:
        reply = yield self.request(tools=[self._tool(name) for name in _PARAMETERS])
        made: list[dict[str, Any]] = []
        calls: dict[str, Call] = {}
        for number, raw in enumerate(reply.tool_calls, self._calls):
            function = raw["function"] if isinstance(raw.get("function"), dict) else {}
            name, given = str(function.get("name") or "unnamed"), function.get("arguments") or "{}"
            given = given if isinstance(given, str) else json.dumps(given)
            own = raw.get("id")
            key = own if own and isinstance(own, str) and own not in calls else f"call{number:05d}"
            function = {"name": name, "arguments": given}
            made.append(raw | {"id": key, "type": "function", "function": function})
            calls[key] = Call(name.strip().lower(), _arguments(given), key)
        if reply.ending == "cut_off" and calls and list(calls.values())[-1].given is None:
            made.pop()
            calls.popitem()
        fields = {name: reply.extras[name] for name in _RETURNED if name in reply.extras}
        if made:
            fields["tool_calls"] = [_replayable(call) for call in made]
        reply = dataclasses.replace(reply, tool_calls=made)
        self.conversation.add_reply(reply, **fields)
        return reply, list(calls.values()), is_final_answer(reply.text)

    def answer(self, call: Call | None, text: str) -> None:
        if call:
            self.conversation.add("tool", text, tool_call_id=call.id)
        else:
            self.conversation.add("user", text)

    def _tool(self, name: str) -> dict[str, Any]:
        properties = _PARAMETERS[name]
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        about = {"name": name, "description": self.say(f"{name}_tool"), "parameters": schema}
        return {"type": "function", "function": about}


def _arguments(given: str) -> dict[str, Any] | None:
    value = json_or_none(given)
    return value if isinstance(value, dict) else None


def _replayable(call: dict[str, Any]) -> dict[str, Any]:
    """Servers refuse a history that holds arguments which are not a JSON object."""
    if _arguments(call["function"]["arguments"]) is not None:
        return call
    return call | {"function": call["function"] | {"arguments": "{}"}}
