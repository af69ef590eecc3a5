"""`openai:`: any server with OpenAI's chat completions API."""

import logging
import os
import re
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

import gridnav
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.backends.completions import read_completion
from llm_adapter.backends.keys import ADVICE, read_key

if TYPE_CHECKING:
    import openai

_OPENAI = "https://api.openai.com/v1"
_SENT = {"temperature", "top_p", "max_tokens", "seed", "reasoning_effort"}
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input) is too long|maximum model length"
    r"|max_model_len|exceeds the maximum number of tokens",
    re.I,
)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_SHORTEST_REAL_KEY = 16  # a shorter one is a placeholder, and may be a word of the reply
_loading = threading.Lock()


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
    concurrency: int = Field(default=8, ge=1, le=1024)
    timeout: float = Field(default=600, gt=0, le=86_400)
    max_retries: int = Field(default=6, ge=0, le=100)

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
    """One request a call, from any number of threads. The SDK does the retrying."""

    def __init__(self, model: str, options: ServerOptions) -> None:
        read_key(options.api_key_env, options.base_url)
        self._model, self._options = model, options
        self.concurrency = options.concurrency
        self._client: openai.OpenAI | None = None
        self._has_answered = self._has_failed = self._has_warned = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_client": None}

    def load(self) -> None:
        self._connect()

    def describe(self) -> dict[str, Any]:
        sent = self._options.model_dump(include=_SENT, exclude_none=True)
        return {"policy": f"openai:{self._model}", "decoding": sent | self._options.extra_body}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [self._ask(request) for request in requests]

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def _connect(self) -> "openai.OpenAI":
        import openai

        options = self._options
        with _loading:
            self._client = self._client or openai.OpenAI(
                base_url=options.base_url,
                api_key=read_key(options.api_key_env, options.base_url) or "no-key",
                timeout=openai.Timeout(options.timeout, connect=min(options.timeout, 10)),
                max_retries=options.max_retries,
            )
            return self._client

    def _body(self, request: Request) -> dict[str, Any]:
        body = self._options.model_dump(include=_SENT, exclude_none=True)
        host = urlsplit(self._options.base_url).hostname or ""
        # OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
        if "max_tokens" in body and host.endswith((".openai.com", ".openai.azure.com")):
            body["max_completion_tokens"] = body.pop("max_tokens")
        if request.tools:
            body["tools"] = list(request.tools)
        messages = list(request.messages)
        return {"model": self._model, "messages": messages, **body, **self._options.extra_body}

    def _ask(self, request: Request) -> Reply:
        import openai

        client = self._connect()
        if self._has_failed and not self._has_answered:  # likely not running: don't wait again
            client = client.with_options(max_retries=0)
        try:
            # The raw body, since compatible servers send much that the SDK's types don't allow.
            body = client.post("/chat/completions", cast_to=str, body=self._body(request))
        except openai.APIError as error:
            failure = error
        else:
            self._has_answered = True
            return self._read(body, client.api_key)
        # Outside the handler, so that no traceback holds the SDK's error, which may quote the key.
        return self._explain(failure, client.api_key)

    def _read(self, body: str, key: str) -> Reply:
        reply = read_completion(
            body.replace(key, "***") if len(key) >= _SHORTEST_REAL_KEY else body
        )
        if reply is None:
            said = body.replace(key, "***")
            if _OVERFLOW.search(said[:2000]):
                return Reply(ending="overflow")
            raise gridnav.ServiceError(
                f"{self._options.base_url} sent no completion: {said!r:.300}"
            )
        if reply.input_tokens is None and not self._has_warned:
            self._has_warned = True
            logging.getLogger(__name__).warning(
                "%s reports no usage, so its tokens and cost are not counted, nor capped.",
                self._options.base_url,
            )
        return reply

    def _explain(self, error: "openai.APIError", key: str) -> Reply:
        """Raise the right error, or return a reply if the agent brought the failure on itself."""
        url, status = self._options.base_url, getattr(error, "status_code", None)
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        said = " ".join(str(detail or error.message).replace(key, "***").split())[:300]
        if status is None:
            self._has_failed = True
            raise gridnav.ServiceError(f"no answer from {url}: {said}")
        self._has_answered = True
        if status == 413 or (status != 429 and _OVERFLOW.search(f"{error.code} {said}")):
            return Reply(ending="overflow")
        if error.code in _FILTERED:
            return Reply(extras={"refusal": said})
        if status >= 500 or status in (402, 408, 409, 429):
            raise gridnav.ServiceError(f"{url} answered {status}: {said}")
        advice = {
            401: "Check the key, and the variable that api_key_env names",
            403: f"Check that the key may use {self._model}",
            404: f"Check the model's name, {self._model}, and base_url, which often ends in /v1",
        }.get(status, "Check the model's name and the agent's options")
        raise gridnav.GridnavError(f"{url} answered {status}: {said.rstrip('.')}. {advice}")
