"""The tools in the Thought / Action / Action Input / Observation loop."""

from collections.abc import Generator, Mapping
from typing import ClassVar

from llm_adapter.backends.backend import Reply, Request
from llm_adapter.replies.tool_calls import first_step, is_final_answer, written_call
from llm_adapter.strategies.tool_use import Call, ToolUse


class LookMove(ToolUse):
    """The model writes one call a reply. What it writes in the game's place is cut off."""

    wording: ClassVar[Mapping[str, str]] = {
        **ToolUse.wording,
        "system": "{instructions}\n\nYou act through two tools, and have {max_calls} calls in all."
        "\nlook: {look_tool}\nmove: {move_tool}\n\nEach reply is three lines, in one of "
        "these two forms.\n\nThought: your reasoning\nAction: look\nAction Input: none\n\n"
        "Thought: your reasoning\nAction: move\nAction Input: (row, col)\n\n"
        "Then stop. The result comes back to you as an Observation. "
        'To give up, write "Final Answer:" and your reason.',
        "observation": "Observation: {result}",
        "unusable": 'Error: your reply had no "Action:" line, so the turn was lost. '
        'Write "Action: look", or "Action: move" and then "Action Input: (row, col)".',
    }

    def ask(self) -> Generator[Request, Reply, tuple[Reply, list[Call], bool]]:
        reply = yield self.request(stop="\nObservation:")
        step, went_on = first_step(reply.text)
        self.conversation.add_reply(reply, step)
        call = written_call(step)
        if call and call[0] == "final":  # "Action: Final Answer"
            return reply, [], True
        if call and reply.ending == "cut_off" and not went_on and not _is_whole(Call(*call)):
            call = None
        return reply, [Call(*call)] if call else [], is_final_answer(step)

    def answer(self, call: Call | None, text: str) -> None:
        self.conversation.add("user", self.say("observation", result=text))


def _is_whole(call: Call) -> bool:
    return call.name == "look" or ")" in call.given
