"""HTTP requests that end at a deadline, or when the connection is closed, and keep no memory."""

import asyncio
import contextlib
import email.utils
import functools
import math
import threading
import time
import urllib.request
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from llm_adapter.backends.event_loop import Session

if TYPE_CHECKING:
    import openai

_SHORTEST_REAL_KEY = 16  # a shorter one is a placeholder, and may be a word of the reply
_CONNECT_SECONDS = 10
_LONGEST_GAP = 0.005  # seconds between the starts of two requests
_GAP_FACTOR = (
    1.5  # the gap, over the loop's work for one request; the episode's thread needs the rest
)
_REQUESTS_A_CLIENT = 4  # for each request, a client's work grows with the square of its connections


class Response(NamedTuple):
    """A server's answer, with the key masked. With no `status`, `body` says why there is none.

    `stalled` means that the server began to answer, and had not finished at the deadline.
    """

    status: int | None
    body: str
    retry_after: float | None = None
    stalled: bool = False


class Connection(Session):
    """A client of the chat completions API."""

    def __init__(self, base_url: str, key: str | None, timeout: float) -> None:
        super().__init__(base_url)
        self._base_url, self._key, self._timeout = base_url, key, timeout
        self._turnstile = asyncio.Lock()
        self._gap, self._worked = _LONGEST_GAP, math.inf
        self._lock = threading.Lock()
        self._clients: list[openai.AsyncOpenAI] = []
        self._free: list[Any] = []  # each client's endpoint, once for each request that it can take
        self._add_client()

    def post(self, body: dict[str, Any]) -> Response:
        """Send a request for a chat completion, once."""
        with self._lock:
            if not self._free:
                self._add_client()
            endpoint = self._free.pop()
        try:
            # Raw both ways, since compatible servers use much that the SDK's types don't allow.
            call = functools.partial(endpoint.create, model="", messages=[], extra_body=body)
            return self.run(self._in_turn(call))
        finally:
            self._free.append(endpoint)

    def models(self) -> Response:
        """Ask for the list of models, once, and wait only briefly."""
        listing = self._clients[0].models.with_streaming_response.list
        return self.run(self._answer(listing, min(self._timeout, _CONNECT_SECONDS)))

    def _add_client(self) -> None:
        import openai

        client = openai.AsyncOpenAI(
            base_url=self._base_url,
            api_key=self._key or "no-key",
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            max_retries=0,
        )
        self._clients.append(client)
        self._free += [client.chat.completions.with_streaming_response] * _REQUESTS_A_CLIENT

    async def _in_turn(self, call: Any) -> Response:
        """Start no two requests at the same moment.

        The loop advances all its tasks by one small step in turn. Requests that start together
        therefore wait for each other's work, and connect in one burst. A server whose listen queue
        overflows then drops connections, each of which costs a second. Once requests are a little
        apart, they stay apart, and none waits here.
        """
        await self._turnstile.acquire()
        worked, self._worked = time.thread_time() - self._worked, time.thread_time()
        if worked > 0:
            self._gap += (_GAP_FACTOR * worked - self._gap) / 16
            self._gap = min(self._gap, _LONGEST_GAP)
        self._loop.call_later(self._gap, self._turnstile.release)
        return await self._answer(call, self._timeout)

    async def _close(self) -> None:
        await super()._close()
        for client in self._clients:
            await client.close()

    async def _answer(self, call: Any, timeout: float) -> Response:
        import openai

        response = None
        try:
            async with asyncio.timeout(timeout), call() as streamed:
                response = streamed.http_response
                await response.aread()
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            late = f"timeout={timeout:g} seconds passed"
            return Response(None, late, stalled=response is not None)
        except Exception as error:  # of the SDK, or of whichever HTTP library it uses
            return Response(None, self._masked(repr(error.__cause__ or error)))
        finally:
            # A response and its stream refer to each other. That would keep each request's body,
            # a copy of the whole conversation, until Python's rare full garbage collection.
            if response is not None:
                del response.stream
        wait = retry_after(response.headers)
        return Response(response.status_code, self._masked(response.text, response.is_error), wait)

    def _masked(self, text: str, is_error: bool = True) -> str:
        if self._key and (is_error or len(self._key) >= _SHORTEST_REAL_KEY):
            return text.replace(self._key, "***")
        return text


def proxy_note(url: str) -> str:
    """Words for an error if the environment sends requests for `url` through a proxy, or none."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    names = (parts.netloc, parts.hostname or "")
    if not proxy or any(map(urllib.request.proxy_bypass, names)):
        return ""
    address = proxy.rpartition("@")[2].rpartition("//")[2].rstrip("/")  # without its login
    return (
        f"The request went through the proxy {address}, which the environment names, so it may "
        f"never have reached the server. To go there directly, add {parts.hostname} to NO_PROXY"
    )


def retry_after(headers: Any) -> float | None:
    """The seconds that the server asks to wait, which it gives as a number or a date."""
    given, seconds = headers.get("retry-after", ""), math.nan
    with contextlib.suppress(ValueError, OverflowError):
        seconds = email.utils.parsedate_to_datetime(given).timestamp() - time.time()
    with contextlib.suppress(ValueError):
        seconds = float(given)
    with contextlib.suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", "")) / 1000
    return seconds if 0 < seconds < math.inf else None
