"""Any function from messages to text, as a back end."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field

import gridnav
from llm_adapter import user_code
from llm_adapter.backends.backend import Backend, Message, Reply, Request
from llm_adapter.backends.tools_as_text import plain_messages, tool_wording, with_tool_calls


class FunctionOptions(gridnav.Options):
    """The options of `from_function` that are not a strategy's."""

    concurrency: int = Field(default=1, ge=1, le=1024)


class FunctionBackend(Backend):
    """Calls the function once for each request, with messages that it may keep or change."""

    def __init__(
        self, function: Callable[[list[Message]], str | None], options: FunctionOptions
    ) -> None:
        self._function = function
        self.concurrency = options.concurrency

    def describe(self) -> dict[str, Any]:
        name = getattr(self._function, "__qualname__", type(self._function).__name__)
        return {"policy": name, "tool_wording": tool_wording()}

    def _own_code(self) -> dict[str, object]:
        return {"function": self._function}

    def as_sent(self, request: Request) -> dict[str, Any]:
        return {"messages": plain_messages(request)}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [with_tool_calls(request, self._ask(request)) for request in requests]

    def _ask(self, request: Request) -> Reply:
        with user_code.naming(f"the function {user_code.name_of(self._function)}"):
            text = self._function(plain_messages(request))
        if text is not None and not isinstance(text, str):
            raise gridnav.GridnavError(
                f"the function must return the reply's text, not a {type(text).__name__}"
            )
        return Reply(text=text or "")
