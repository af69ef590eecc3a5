"""`openai:`: any server with OpenAI's chat completions API."""

import functools
import os
import re
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

import gridnav
from llm_adapter import legacy
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.backends.completions import read_response, read_served
from llm_adapter.backends.connection import Connection, proxy_note
from llm_adapter.backends.hosts import for_host
from llm_adapter.backends.keys import read_key
from llm_adapter.backends.retries import Retries
from llm_adapter.backends.server_errors import Fault, Outcome, outcome_of
from llm_adapter.backends.service_options import ServiceOptions
from llm_adapter.backends.system_role import fold_system
from llm_adapter.backends.usage_watch import UsageWatch

_OPENAI = "https://api.openai.com/v1"
_LOOPBACK = re.compile(r"localhost|127\.[0-9.]+|::1")
_WANTS_SCHEMA = re.compile(r"\bparameters\b|input_schema")


class ServerOptions(ServiceOptions):
    """The options of `openai:` that are not a strategy's."""

    base_url: str = Field(
        default_factory=lambda: os.environ.get("OPENAI_BASE_URL") or _OPENAI, validate_default=True
    )
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)

    @field_validator("extra_body")
    @classmethod
    def _check_fields(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(fields.keys() & {"model", "messages", "tools", "stream"}):
            raise ValueError(f"{taken[0]} is set by the adapter, and can't be replaced")
        return fields


class ServerBackend(Backend):
    """One request a call, from any number of threads."""

    def __init__(self, model: str, options: ServerOptions) -> None:
        read_key(options.api_key_env, options.base_url)
        self._model, self._options = model, options
        self.concurrency = options.concurrency
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._retries = Retries(options.base_url, options.max_retries, options.max_wait)
        self._usage = UsageWatch(options.base_url)
        self._has_answered = self._has_failed = self._wants_schema = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self._options)

    __setstate__ = legacy.restore_server

    def load(self) -> None:
        self._connect()

    def describe(self) -> dict[str, Any]:
        options = self._options
        return {
            "policy": f"openai:{self._model}",
            "base_url": options.base_url,
            "decoding": options.decoding() | options.extra_body,
            **options.model_dump(include={"system_role"}, exclude_defaults=True),
            **({"serves": self._serves} if self._serves else {}),
        }

    @functools.cached_property
    def _serves(self) -> dict[str, str]:
        """What a server on this machine says that it serves. Any model may be behind its port."""
        if not _LOOPBACK.fullmatch(urlsplit(self._options.base_url).hostname or ""):
            return {}
        return read_served(self._connect().models().body, self._model)

    def _rules(self) -> dict[str, str]:
        # Under version 1, every request had the same seed.
        return {} if self._options.seed is None else {"seed_rules": "2"}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [self._usage.checked(request, self._ask(request)) for request in requests]

    def as_sent(self, request: Request) -> dict[str, Any]:
        options = self._options
        body = options.decoding(request)
        if request.tools:
            body["tools"] = [one if self._wants_schema else _bare(one) for one in request.tools]
        messages = list(request.messages) if options.system_role else fold_system(request.messages)
        body = for_host(options.base_url, body, options.extra_body)
        return {"model": self._model, "messages": messages, **body}

    def reply_limit(self) -> int | None:
        body = self.as_sent(Request(messages=()))
        limit = body.get("max_completion_tokens", body.get("max_tokens"))
        return limit if isinstance(limit, int) and limit > 0 else None

    def status(self) -> str:
        return self._retries.status()

    def close(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()
        self._retries.reset()
        vars(self).pop("_serves", None)

    def _connect(self) -> Connection:
        with self._lock:
            if self._connection is None:
                url = self._options.base_url
                key = read_key(self._options.api_key_env, url)
                self._connection = Connection(url, key, self._options.timeout, self.concurrency)
            return self._connection

    def _ask(self, request: Request) -> Reply:
        """The model's reply, or what it brought on itself. Raises for any other fault."""
        connection, url = self._connect(), self._options.base_url
        retried: Counter[Fault] = Counter()
        seems_down = self._has_failed and not self._has_answered  # then don't wait for it again
        while True:
            body = self.as_sent(request)
            response = connection.post(body)
            if response.status is None:
                fault = Fault.ABANDONED if response.stalled or seems_down else Fault.BUSY
                outcome, message = Outcome(fault=fault), f"no answer from {url}: {response.body}"
            else:
                self._has_answered, seems_down = True, False
                outcome = outcome_of(*read_response(response.status, response.body), self._model)
                if outcome.fault is None:
                    self._retries.reset()
                    return outcome.reply
                if request.tools and _WANTS_SCHEMA.search(outcome.said):
                    self._wants_schema = True
                    if self.as_sent(request) != body:
                        continue
                message = f"{url} {outcome.said}"
            if note := proxy_note(url):
                message = f"{message.rstrip('.')}. {note}"
            outcome = outcome._replace(retry_after=response.retry_after)
            try:
                self._retries.wait_or_raise(outcome, message, retried, connection)
            except gridnav.ServiceError:
                self._has_failed = True
                raise


def _bare(tool: dict[str, Any]) -> dict[str, Any]:
    """A tool with no arguments has no `parameters` in OpenAI's API, and Gemini refuses empty ones.

    Some other servers require them, and get them once they have said so.
    """
    function = tool["function"]
    if function["parameters"]["properties"]:
        return tool
    return tool | {"function": {key: function[key] for key in function if key != "parameters"}}
