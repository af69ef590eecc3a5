"""The model of an Inspect sample, as a back end of gridnav's."""

from collections.abc import Sequence

import anyio.from_thread
from inspect_ai.model import ChatMessage, GenerateConfig, get_model
from inspect_ai.solver import TaskState
from inspect_ai.util import LimitExceededError, message_limit

import gridnav
import llm_adapter
from llm_adapter.backends.inspect_chat import generate, to_inspect
from llm_adapter.backends.usage_watch import UsageWatch


class SampleBackend(llm_adapter.Backend):
    """Called in a worker thread, it has the sample's event loop call the model.

    The sample's messages grow with each call. Whatever a call raises, such as one of Inspect's
    limits, ends play and is kept in `raised`.
    """

    def __init__(self, state: TaskState, usage: UsageWatch) -> None:
        self.raised: Exception | None = None
        self._state, self._usage = state, usage

    def describe(self) -> dict[str, str]:
        return {"model": str(self._state.model)}

    def complete(self, requests: Sequence[llm_adapter.Request]) -> list[llm_adapter.Reply]:
        try:
            return [anyio.from_thread.run(self._ask, request) for request in requests]
        except Exception as error:
            self.raised = self.raised or error
            raise gridnav.ServiceError(str(error)) from error

    async def _ask(self, request: llm_adapter.Request) -> llm_adapter.Reply:
        state = self._state
        self._log(_new_messages(request))
        # Inspect's own check sees only the request, which a short history keeps under the limit.
        if state.message_limit is not None and len(state.messages) >= state.message_limit:
            raise LimitExceededError(
                "message", value=len(state.messages), limit=state.message_limit
            )
        output, reply, complaint = await generate(get_model(), request, GenerateConfig())
        if complaint:
            raise gridnav.ServiceError(f"{state.model} failed: {complaint.text}")
        state.output = output
        self._log([output.message])
        return self._usage.checked(request, reply)

    def _log(self, messages: list[ChatMessage]) -> None:
        with message_limit(None):
            self._state.messages.extend(messages)


def _new_messages(request: llm_adapter.Request) -> list[ChatMessage]:
    """Those that follow the model's last reply. The system message is new once in an episode."""
    seen = ("assistant", "system") if request.number > 1 else ()
    old = (at for at, message in enumerate(request.messages, 1) if message["role"] in seen)
    return to_inspect(request.messages)[max(old, default=0) :]
