"""`inspect:`: any of Inspect's providers, through the provider's own API."""

import dataclasses
import importlib.metadata
import importlib.util
import threading
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gridnav
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.backends.inspect_options import InspectOptions
from llm_adapter.backends.keys import read_key
from llm_adapter.backends.retries import Retries
from llm_adapter.backends.server_errors import Fault
from llm_adapter.backends.system_role import fold_system
from llm_adapter.backends.usage_watch import UsageWatch

if TYPE_CHECKING:
    from llm_adapter.backends.inspect_session import InspectSession


class InspectBackend(Backend):
    """One request a call, from any number of threads. In a batch, each thread waits for its own."""

    def __init__(self, model: str, options: InspectOptions) -> None:
        if not importlib.util.find_spec("inspect_ai"):
            raise gridnav.GridnavError(
                "inspect: needs Inspect; in gridnav's folder, run: pip install '.[inspect]'"
            )
        options.check_provider(model)
        self._model, self._options = model, options
        self._key()
        self.concurrency, self._waits_for_batches = options.lanes(), options.batch
        self._lock = threading.Lock()
        self._session: InspectSession | None = None
        retries = 0 if options.batch else options.max_retries
        self._retries = Retries(model, retries, options.max_wait)
        self._usage = UsageWatch(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self._options)

    def load(self) -> None:
        self._connect()

    def describe(self) -> dict[str, Any]:
        url = self._connect().base_url()
        where = {"base_url": url} if url else {}
        return {"policy": f"inspect:{self._model}", **where, **self._options.described()}

    def _rules(self) -> dict[str, str]:
        return {"inspect_ai": importlib.metadata.version("inspect_ai")}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [self._usage.checked(request, self._ask(request)) for request in requests]

    def as_sent(self, request: Request) -> dict[str, Any]:
        options = self._options
        sent = super().as_sent(self._folded(request))
        return {
            "model": self._model,
            **sent,
            **options.decoding(request),
            **options.generate_config,
        }

    def reply_limit(self) -> int | None:
        return self._options.max_tokens

    def status(self) -> str:
        return "waiting for batches" if self._options.batch else self._retries.status()

    def close(self) -> None:
        with self._lock:
            session, self._session = self._session, None
        if session:
            session.close()
        self._retries.reset()

    def _key(self) -> str | None:
        """Without `api_key_env`, Inspect reads the provider's usual variable."""
        variable = self._options.api_key_env
        return variable and (read_key(variable, "") or "none")

    def _connect(self) -> "InspectSession":
        from llm_adapter.backends.inspect_session import InspectSession

        with self._lock:
            self._session = self._session or InspectSession(self._model, self._key(), self._options)
            return self._session

    def _folded(self, request: Request) -> Request:
        if self._options.system_role:
            return request
        return dataclasses.replace(request, messages=fold_system(request.messages))

    def _ask(self, request: Request) -> Reply:
        """The model's reply, or what it brought on itself. Raises for any other fault."""
        session, retried = self._connect(), Counter[Fault]()
        while (outcome := session.ask(self._folded(request))).fault:
            self._retries.wait_or_raise(outcome, f"{self._model} {outcome.said}", retried, session)
        self._retries.reset()
        return outcome.reply
