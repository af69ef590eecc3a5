"""A user's back end, with its replies checked and its source noted."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gridnav
from llm_adapter import user_code
from llm_adapter.backends.backend import Backend, Reply, Request

_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
)


class UserBackend(Backend):
    """Passes each call on. A crash or a bad reply gives an error that names the user's class."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._source = backend, user_code.digest_of(backend)
        self._what = f"the back end {user_code.name_of(backend)}"
        self.batch_size, self.concurrency = backend.batch_size, backend.concurrency
        self._describes_itself = type(backend).describe is not Backend.describe

    def load(self) -> None:
        with user_code.naming(self._what):
            self._backend.load()
        self.needs_gpu = self._backend.needs_gpu

    def describe(self) -> dict[str, Any]:
        with user_code.naming(self._what):
            about = {"policy": type(self._backend).__name__, **self._backend.describe()}
        return ({"source": self._source} if self._source else {}) | about

    def _own_code(self) -> dict[str, object]:
        kind = type(self._backend)
        return {kind.__name__: kind if self._describes_itself else self._backend}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        with user_code.naming(self._what):
            replies = self._backend.complete(requests)
        if not isinstance(replies, list | tuple) or len(replies) != len(requests):
            raise gridnav.GridnavError(
                f"{self._what} must return a list with one reply for each request, "
                f"not {replies!r:.200}"
            )
        for reply in replies:
            if not _is_sound(reply):
                raise gridnav.GridnavError(
                    f"{self._what} must give llm_adapter.Reply objects, with text, whole numbers "
                    f"of tokens, and an ending of finished, cut_off or overflow; not {reply!r:.300}"
                )
        return list(replies)

    def as_sent(self, request: Request) -> dict[str, Any]:
        return self._backend.as_sent(request)

    def reply_limit(self) -> int | None:
        return self._backend.reply_limit()

    def status(self) -> str:
        return self._backend.status()

    def close(self) -> None:
        self._backend.close()


def _is_sound(reply: object) -> bool:
    if not isinstance(reply, Reply):
        return False
    counts = [getattr(reply, name) for name in _COUNTS]
    return (
        isinstance(reply.text, str)
        and reply.ending in ("finished", "cut_off", "overflow")
        and all(
            count is None or (isinstance(count, Integral) and int(count) >= 0) for count in counts
        )
    )
