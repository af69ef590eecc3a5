"""HTTP requests that end at a deadline, or when the connection is closed.

They don't go through OpenAI's SDK, whose own work for each request would limit the rate of calls.
"""

import asyncio
import contextlib
import email.utils
import math
import os
import re
import ssl
import time
import urllib.request
import weakref
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import aiohttp
import truststore

from llm_adapter.backends.event_loop import Session

_SHORTEST_REAL_KEY = 16  # a shorter one is a placeholder, and may be a word of the reply
_CONNECT_SECONDS = 10
_LONGEST_GAP = 0.005  # seconds between the starts of two requests
_GAP_SHARE = 0.75  # of the time between requests that are evenly spread, so the gap limits no rate
_LOGIN = re.compile(r"(?<=//)[^/\s]*@")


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

    def __init__(self, base_url: str, key: str | None, timeout: float, concurrency: int) -> None:
        super().__init__(base_url)
        self._base_url, self._key, self._timeout = base_url, key, timeout
        self._next_start, self._gap, self._concurrency = 0.0, _LONGEST_GAP, concurrency
        self._client = client = self.run(self._open())
        loop = self._loop  # aiohttp logs an error if a policy is dropped without its `close`
        weakref.finalize(self, lambda: asyncio.run_coroutine_threadsafe(client.close(), loop))

    def post(self, body: dict[str, Any]) -> Response:
        """Send a request for a chat completion, once."""
        return self.run(self._in_turn(body))

    def models(self) -> Response:
        """Ask for the list of models, once, and wait only briefly."""
        return self.run(self._answer("GET", "models", min(self._timeout, _CONNECT_SECONDS)))

    async def _open(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_certificates()),
            headers=_headers(self._key),
            proxy=_proxy(self._base_url),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )

    async def _in_turn(self, body: dict[str, Any]) -> Response:
        """Start no two requests at the same moment.

        A server whose listen queue overflows drops connections, each of which costs a second. Once
        requests are a little apart, they stay apart, and few wait here.
        """
        began = max(time.monotonic(), self._next_start)
        self._next_start = began + self._gap
        await asyncio.sleep(began - time.monotonic())
        response = await self._answer("POST", "chat/completions", self._timeout, body)
        self._gap = min(_LONGEST_GAP, _GAP_SHARE * (time.monotonic() - began) / self._concurrency)
        return response

    async def _close(self) -> None:
        await super()._close()
        await self._client.close()

    async def _answer(self, method: str, path: str, timeout: float, body: Any = None) -> Response:
        response, url = None, f"{self._base_url}/{path}"
        try:
            async with (
                asyncio.timeout(timeout),
                self._client.request(method, url, json=body) as response,
            ):
                text = await response.text(errors="replace")
        except (aiohttp.ClientError, ssl.SSLError, ValueError) as error:
            return Response(None, self._masked(_LOGIN.sub("", f"{type(error).__name__}: {error}")))
        except TimeoutError:
            late = f"timeout={timeout:g} seconds passed"
            return Response(None, late, stalled=response is not None)
        wait = retry_after(response.headers)
        return Response(response.status, self._masked(text, not response.ok), wait)

    def _masked(self, text: str, is_error: bool = True) -> str:
        if self._key and (is_error or len(self._key) >= _SHORTEST_REAL_KEY):
            return text.replace(self._key, "***")
        return text


def _certificates() -> ssl.SSLContext:
    """Those that the environment names, or else the system's."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _headers(key: str | None) -> dict[str, str]:
    """With those that OpenAI's SDK takes from the environment."""
    headers = {
        "authorization": f"Bearer {key or 'no-key'}",
        "openai-organization": os.environ.get("OPENAI_ORG_ID"),
        "openai-project": os.environ.get("OPENAI_PROJECT_ID"),
    }
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, _, value = line.partition(":")
        headers[name.strip().lower()] = value.strip()
    return {name: value for name, value in headers.items() if value}


def _proxy(url: str) -> str | None:
    """The proxy that the environment names for `url`."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or any(map(urllib.request.proxy_bypass, (parts.netloc, parts.hostname or ""))):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def proxy_note(url: str) -> str:
    """Words for an error if the environment sends requests for `url` through a proxy, or none."""
    if not (proxy := _proxy(url)):
        return ""
    address, host = urlsplit(proxy).netloc.rpartition("@")[2], urlsplit(url).hostname
    return (
        f"The request went through the proxy {address}, which the environment names, so it may "
        f"never have reached the server. To go there directly, add {host} to NO_PROXY"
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
