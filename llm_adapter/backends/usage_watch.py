"""What a server's token counts reveal of the server."""

import dataclasses
import logging
import threading

from llm_adapter.backends.backend import Reply, Request
from llm_adapter.backends.truncation import TruncationWatch

_NO_USAGE = "%s reports no usage, so its tokens and cost are unknown. A cap estimates them."
_TRUNCATES = (
    "%s drops part of long prompts without telling: its count of their tokens has stopped growing. "
    "Raise the server's context length (in Ollama, OLLAMA_CONTEXT_LENGTH or the model's num_ctx), "
    "or lower history."
)


class UsageWatch:
    """Sees all the replies of one server, and gives each warning once."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._truncation = TruncationWatch()
        self._lock = threading.Lock()
        self._warned: set[str] = set()

    def checked(self, request: Request, reply: Reply) -> Reply:
        """The reply, marked if the server dropped a part of its prompt."""
        if reply.input_tokens is None:
            if not reply.error:
                self._warn_once(_NO_USAGE)
        elif self._truncation.is_truncated(request.messages, reply.input_tokens):
            self._warn_once(_TRUNCATES)
            return dataclasses.replace(reply, prompt_truncated=True)
        return reply

    def _warn_once(self, warning: str) -> None:
        with self._lock:
            if warning not in self._warned:
                self._warned.add(warning)
                logging.getLogger(__name__).warning(warning, self._server)
