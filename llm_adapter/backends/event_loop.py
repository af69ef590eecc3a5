"""Calls to a server as tasks on an event loop, where a deadline or a `close` can cancel them."""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import gridnav

_Result = TypeVar("_Result")


class Session:
    """The tasks of one back end. Any number of threads may share it.

    A client's own timeout starts again with each byte, and a thread that waits for a socket can't
    be stopped. A task can.
    """

    def __init__(self, server: str) -> None:
        self._server = server
        self._loop = _event_loop(os.getpid())
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closed = False

    def run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        """Wait for a coroutine. Raises gridnav.ServiceError once the session is closed."""
        future = asyncio.run_coroutine_threadsafe(self._until_closed(work), self._loop)
        try:
            return future.result()
        except concurrent.futures.CancelledError:
            raise gridnav.ServiceError(f"the connection to {self._server} was closed") from None
        finally:
            future.cancel()  # after Ctrl-C

    def wait(self, seconds: float) -> None:
        """Sleep, or raise as `run` does."""
        self.run(asyncio.sleep(seconds))

    def close(self) -> None:
        """End every request and wait."""
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()

    def _start(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self._closed:
            task.cancel()
        return task

    async def _until_closed(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        return await self._start(work)

    def _cancel(self) -> None:
        self._closed = True
        for task in self._tasks:
            task.cancel()

    async def _close(self) -> None:
        self._cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop for each process, since a fork copies no thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="llm-requests", daemon=True).start()
    return loop
