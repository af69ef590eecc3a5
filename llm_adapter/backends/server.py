"""`openai:`: any server with OpenAI's chat completions API."""

import dataclasses
import functools
import logging
import os
import random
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
from llm_adapter.backends.keys import ADVICE, read_key
from llm_adapter.backends.retries import Retries
from llm_adapter.backends.server_errors import Complaint, Fault, rule_for
from llm_adapter.backends.system_role import fold_system
from llm_adapter.backends.truncation import TruncationWatch

_OPENAI = "https://api.openai.com/v1"
_SENT = {"temperature", "top_p", "max_tokens", "seed", "reasoning_effort"}
_LOOPBACK = re.compile(r"localhost|127\.[0-9.]+|::1")
_WANTS_SCHEMA = re.compile(r"\bparameters\b|input_schema")
_NO_USAGE = "%s reports no usage, so its tokens and cost are unknown. A cap estimates them."
_TRUNCATES = (
    "%s drops part of long prompts without telling: its count of their tokens has stopped growing. "
    "Raise the server's context length (in Ollama, OLLAMA_CONTEXT_LENGTH or the model's num_ctx), "
    "or lower history."
)


class ServerOptions(gridnav.Options):
    """The options of `openai:` that are not a strategy's. Only those that are set are sent."""

    base_url: str = Field(
        default_factory=lambda: os.environ.get("OPENAI_BASE_URL") or _OPENAI, validate_default=True
    )
    api_key_env: str | None = Field(default=None, min_length=1)
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int | None = None
    reasoning_effort: str | None = None
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    system_role: bool = True
    concurrency: int = Field(default=8, ge=1, le=1024)
    timeout: float = Field(default=600, gt=0, le=86_400)
    max_retries: int | None = Field(default=None, ge=0, le=100)
    max_wait: float = Field(default=600, ge=0, le=86_400)

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, url: str) -> str:
        if "@" in url or "?" in url or "#" in url:
            raise ValueError(f"it is stored with the run, so it takes no login or query; {ADVICE}")
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or not url.isprintable() or " " in url:
            raise ValueError("give an address such as http://localhost:8000/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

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
        self._truncation = TruncationWatch()
        self._warned: set[str] = set()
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
            "decoding": options.model_dump(include=_SENT, exclude_none=True) | options.extra_body,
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
        return [self._checked(request, self._ask(request)) for request in requests]

    def as_sent(self, request: Request) -> dict[str, Any]:
        options = self._options
        body = options.model_dump(include=_SENT, exclude_none=True)
        if "seed" in body:  # with one seed for all, repeats and retries would be copies
            body["seed"] = random.Random(f"{options.seed} {request.seed}").getrandbits(31)
        host = urlsplit(options.base_url).hostname or ""
        # OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
        if "max_tokens" in body and host.endswith((".openai.com", ".openai.azure.com")):
            body["max_completion_tokens"] = body.pop("max_tokens")
        if request.tools:
            body["tools"] = [one if self._wants_schema else _bare(one) for one in request.tools]
        messages = list(request.messages) if options.system_role else fold_system(request.messages)
        return {"model": self._model, "messages": messages, **body, **options.extra_body}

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
                self._connection = Connection(url, key, self._options.timeout)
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
                message, advice = f"no answer from {url}: {response.body}", ""
            else:
                self._has_answered, seems_down = True, False
                reply, complaint = read_response(response.status, response.body)
                if complaint is None:
                    return reply
                rule = rule_for(complaint)
                if rule.fault in (Fault.OVERFLOW, Fault.CUT_OFF, Fault.UNUSABLE):
                    return scored(reply, rule.fault, complaint)
                if request.tools and _WANTS_SCHEMA.search(complaint.text):
                    self._wants_schema = True
                    if self.as_sent(request) != body:
                        continue
                fault, advice = rule.fault, rule.advice.format(model=self._model)
                message = f"{url} answered {complaint.status}: {complaint.text}"
            for remark in filter(None, (proxy_note(url), advice)):
                message = f"{message.rstrip('.')}. {remark}"
            if fault is Fault.MISTAKE:
                raise gridnav.GridnavError(message)
            if not self._retries.wait(fault, retried[fault], response.retry_after, connection.wait):
                self._has_failed = True
                raise gridnav.ServiceError(message)
            retried[fault] += 1

    def _checked(self, request: Request, reply: Reply) -> Reply:
        """The reply, after what its usage says of the server has been told."""
        self._retries.reset()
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
                logging.getLogger(__name__).warning(warning, self._options.base_url)


def _bare(tool: dict[str, Any]) -> dict[str, Any]:
    """A tool with no arguments has no `parameters` in OpenAI's API, and Gemini refuses empty ones.

    Some other servers require them, and get them once they have said so.
    """
    function = tool["function"]
    if function["parameters"]["properties"]:
        return tool
    return tool | {"function": {key: function[key] for key in function if key != "parameters"}}


def scored(reply: Reply, fault: Fault, complaint: Complaint) -> Reply:
    """The reply for a fault that is the model's doing."""
    if fault is Fault.CUT_OFF:
        came_as_error = complaint.status != 200
        error = complaint.text if came_as_error else ""
        return dataclasses.replace(reply, ending="cut_off", error=error)
    # What a filter left of a reply is kept, and never read as the answer.
    left = {"unfinished": reply.text} if reply.text else {}
    return dataclasses.replace(
        reply,
        text="",
        tool_calls=(),
        extras=reply.extras | left,
        ending="overflow" if fault is Fault.OVERFLOW else "finished",
        error=complaint.text,
    )
