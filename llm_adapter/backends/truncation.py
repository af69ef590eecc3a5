"""Finding out that a server drops part of a long prompt without telling, as Ollama does."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from llm_adapter.backends.backend import Message

_REMEMBERED = 8192  # prompts; more than can be in play at once
_SMALLEST_CONTEXT = 1024  # tokens


class _Counted(NamedTuple):
    tokens: int
    first: int  # the tokens of the conversation's first prompt


class TruncationWatch:
    """Compares the server's count of a prompt's tokens with that of the prompt which it extends.

    The same messages and some more must have more tokens. A sliding history gives no such pair, so
    a prompt also counts as truncated if it is as long as one that was, and has no more tokens.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counted: OrderedDict[int, _Counted] = OrderedDict()
        self._too_long: int | None = None  # the fewest characters that were truncated
        self._ceiling = 0  # the most tokens that the server took then

    def is_truncated(self, messages: Sequence[Message], tokens: int) -> bool:
        """Take note of a prompt and of the server's count of its tokens, and judge the prompt."""
        replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        cut = replies[-1] if replies else 0
        old, new = _texts(messages[:cut]), _texts(messages[cut:])
        size = sum(map(len, old + new))
        with self._lock:
            before = self._counted.get(hash(old))
            self._counted[hash(old + new)] = _Counted(tokens, before.first if before else tokens)
            self._counted.move_to_end(hash(old + new))
            if len(self._counted) > _REMEMBERED:
                self._counted.popitem(last=False)
            if (
                before
                and tokens <= before.tokens
                # A small count that never grew is no context's size: it may leave the cache out.
                and (tokens > before.first or tokens >= _SMALLEST_CONTEXT)
                and not _may_lose_reasoning(messages[:cut], messages[cut:])
            ):
                self._too_long = min(size, self._too_long or size)
                self._ceiling = max(self._ceiling, before.tokens)
            # The server drops whole messages, so its count wavers just under its context's size.
            return size >= (self._too_long or size + 1) and tokens <= 1.1 * self._ceiling


def _texts(messages: Sequence[Message]) -> tuple[str, ...]:
    return tuple(str(value) for message in messages for value in message.values())


def _may_lose_reasoning(old: Sequence[Message], new: Sequence[Message]) -> bool:
    """Chat templates leave out the reasoning that was sent back, once the user has spoken again."""
    sent_back = any(one.keys() - {"role", "content"} for one in old)
    return sent_back and any(one["role"] == "user" for one in new)
