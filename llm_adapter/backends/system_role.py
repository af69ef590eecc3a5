"""The system text, for a model that takes no system message."""

from collections.abc import Sequence

from llm_adapter.backends.backend import Message
from llm_adapter.backends.content import joined


def fold_system(messages: Sequence[Message]) -> list[Message]:
    """The messages, with the system text at the start of the first user message."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return list(messages)
    system, first, *rest = messages
    return [first | {"content": joined(system["content"], "\n\n", first["content"])}, *rest]
