"""A model of Inspect's, called from gridnav's threads."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from typing import Any

import pydantic
import tenacity
from inspect_ai._util.background import set_background_task_group
from inspect_ai.model import BatchConfig, GenerateConfig, get_model
from rich.text import Text

import gridnav
from llm_adapter.backends.backend import Reply, Request
from llm_adapter.backends.completions import one_line, read_response
from llm_adapter.backends.connection import retry_after
from llm_adapter.backends.event_loop import Session
from llm_adapter.backends.inspect_chat import generate
from llm_adapter.backends.inspect_options import InspectOptions
from llm_adapter.backends.server_errors import Complaint, Fault, Outcome, outcome_of

_UNLIMITED = 10_000  # requests at once, since the runner limits them
_BATCH_SECONDS = 15.0  # for which requests are gathered, and between two looks at a batch
_BATCH_RETRIES = 6
_CLOSING_SECONDS = 1


class InspectSession(Session):
    """Makes each call once, and sorts its errors as `openai:` does."""

    def __init__(self, name: str, key: str | None, options: InspectOptions) -> None:
        super().__init__(name)
        self._options = options
        arguments: dict[str, Any] = options.model_args
        try:
            config = _config(name, options)
            self._model = get_model(
                name,
                config=config,
                base_url=options.base_url,
                api_key=key,
                memoize=False,
                **arguments,
            )
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"{part}: " for part in fault["loc"])
            raise gridnav.GridnavError(f"inspect: {where}{fault['msg']}") from None
        except Exception as error:  # a missing key or package, or an unknown provider or argument
            said = Text.from_markup(str(getattr(error, "message", error))).plain
            raise gridnav.GridnavError(f"inspect: {one_line(said)}") from None

    def base_url(self) -> str | None:
        """Where the requests go, also if a variable of the environment chose that."""
        api = self._model.api
        url = getattr(getattr(api, "client", None), "base_url", None) or api.base_url
        return InspectOptions.parse({"base_url": url and str(url)}, source="inspect").base_url

    def ask(self, request: Request) -> Outcome:
        """Send a request, alone or in the next batch."""
        return self.run(self._ask(request))

    async def _ask(self, request: Request) -> Outcome:
        options = self._options
        owner: Any = self
        set_background_task_group(owner)  # see `start_soon`
        config = GenerateConfig(seed=options.decoding(request).get("seed"))
        try:
            async with asyncio.timeout(None if options.batch else options.timeout) as deadline:
                _, reply, complaint = await generate(self._model, request, config)
        except Exception as error:
            if deadline.expired():  # a reply may be under way, and be charged for
                late = f"gave no answer in timeout={options.timeout:g} seconds"
                return Outcome(fault=Fault.ABANDONED, said=late)
            return self._failure(error)
        return outcome_of(reply, complaint, self._server)

    def _failure(self, error: Exception) -> Outcome:
        may_pass = isinstance(error, tenacity.RetryError)  # Inspect would have tried again
        is_wrapped = may_pass or hasattr(error, "provider_message")
        cause = error.__cause__ if is_wrapped and error.__cause__ else error
        status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
        if not isinstance(status, int):
            fault = Fault.BUSY if may_pass or self._options.batch else Fault.MISTAKE
            return Outcome(fault=fault, said=f"failed: {one_line(self._masked(repr(cause)))}")
        body = getattr(cause, "body", None) or getattr(cause, "details", None) or str(cause)
        _, complaint = read_response(status, self._masked(json.dumps(body, default=str)))
        outcome = outcome_of(Reply(), complaint or Complaint(status, ""), self._server)
        headers = getattr(getattr(cause, "response", None), "headers", None)
        return outcome._replace(retry_after=retry_after(headers or {}))

    def _masked(self, text: str) -> str:
        key = self._model.api.api_key
        return text.replace(key, "***") if key and key != "none" else text

    def start_soon(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run the worker that sends Inspect's batches, so that it ends with the session.

        If it fails, the requests that it has not told would wait for ever.
        """

        async def watched() -> None:
            try:
                await work()
            except Exception as error:
                self._server += f", after {one_line(self._masked(repr(error)))},"
                await asyncio.sleep(_CLOSING_SECONDS)
                self._cancel()

        self._start(watched())

    async def _close(self) -> None:
        await super()._close()
        await self._model.api.aclose()


def _config(name: str, options: InspectOptions) -> GenerateConfig:
    fields: dict[str, Any] = {"max_connections": _UNLIMITED, "max_retries": 0}
    if name.startswith(
        "openai/"
    ):  # or else Inspect pays for a call to see if summaries are allowed
        fields["reasoning_summary"] = "none"
    if options.batch:
        # Inspect must do the retrying here, or one failed download would lose a paid batch.
        given = options.max_retries
        fields["max_retries"] = _BATCH_RETRIES if given is None else given
        fields["batch"] = BatchConfig(
            size=_UNLIMITED, send_delay=_BATCH_SECONDS, tick=_BATCH_SECONDS
        )
    return GenerateConfig.model_validate(fields | options.decoding() | options.generate_config)
