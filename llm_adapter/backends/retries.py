"""When a request that met an outage is tried again, and what the progress bar says meanwhile."""

import logging
import math
import random
import threading
from collections import Counter
from collections.abc import Callable
from time import monotonic

import gridnav
from llm_adapter.backends.event_loop import Session
from llm_adapter.backends.server_errors import Fault, Outcome

_RETRIES = 6
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RATE_PAUSE = 0.5, 8, 30  # seconds
_LONG_WAIT = 5  # seconds, from which a wait is worth a warning


class Retries:
    """Shared by all the requests to one server.

    A rate limit is waited out until the server has given no reply for `max_wait` seconds. Other
    outages get six retries. `max_retries`, if given, is the limit for both.
    """

    def __init__(self, server: str, max_retries: int | None, max_wait: float) -> None:
        self._server, self._max_retries, self._max_wait = server, max_retries, max_wait
        self._lock = threading.Lock()
        self._waiting: dict[int, tuple[float, Fault]] = {}  # by thread: until when, and why
        self._limited_since: float | None = None
        self._warned: set[Fault] = set()
        self._jitter = random.Random()

    def reset(self) -> None:
        """Start `max_wait` afresh, as when the server has given a reply."""
        with self._lock:
            self._limited_since = None

    def wait_or_raise(
        self, outcome: Outcome, message: str, retried: Counter[Fault], session: Session
    ) -> None:
        """After a failed try, return when the next is due. `retried` counts the request's tries."""
        if outcome.advice:
            message = f"{message.rstrip('.')}. {outcome.advice}"
        if (fault := outcome.fault) is None or fault is Fault.MISTAKE:
            raise gridnav.GridnavError(message)
        if not self._wait(fault, retried[fault], outcome.retry_after, session.wait):
            raise gridnav.ServiceError(message)
        retried[fault] += 1

    def _wait(
        self, fault: Fault, retried: int, asked: float | None, sleep: Callable[[float], None]
    ) -> bool:
        """Wait before another try, or return False if there is to be none.

        `retried` counts the request's earlier retries for this fault, and `asked` is the server's
        Retry-After.
        """
        with self._lock:
            now = monotonic()
            if fault is Fault.RATE_LIMIT and self._limited_since is None:
                self._limited_since = now
            since = self._limited_since if fault is Fault.RATE_LIMIT else None
            waited = 0 if since is None else now - since
            pause = self._pause(fault, retried, asked, waited)
            if pause is None:
                return False
            self._waiting[threading.get_ident()] = now + pause, fault
            if waited + pause >= _LONG_WAIT and fault not in self._warned:
                self._warned.add(fault)
                self._warn(fault)
        try:
            sleep(pause)
        finally:
            with self._lock:
                del self._waiting[threading.get_ident()]
        return True

    def status(self) -> str:
        """Why requests are waiting, and when the next is tried."""
        with self._lock:
            if not self._waiting:
                return ""
            until, fault = min(self._waiting.values(), key=lambda wait: wait[0])
        why = "server busy" if fault is Fault.BUSY else "rate limited"
        return f"{why}, next try in {max(0, math.ceil(until - monotonic()))} s"

    def _pause(
        self, fault: Fault, retried: int, asked: float | None, waited: float
    ) -> float | None:
        if fault is Fault.ABANDONED or (fault is Fault.QUOTA and asked is None):
            return None
        usual = math.inf if fault is Fault.RATE_LIMIT else _RETRIES
        left = self._max_wait - waited
        if retried >= (usual if self._max_retries is None else self._max_retries):
            return None
        longest = _LONGEST_RATE_PAUSE if fault is Fault.RATE_LIMIT else _LONGEST_PAUSE
        if asked is not None:
            # A server that keeps asking for short waits is asked less and less often.
            return max(asked, min(waited / 10, longest)) if asked <= left else None
        pause = min(_FIRST_PAUSE * 2.0 ** min(retried, 16), longest)
        return min(pause * self._jitter.uniform(0.75, 1), left) if left > 0 else None

    def _warn(self, fault: Fault) -> None:
        log = logging.getLogger(__name__)
        if fault is Fault.RATE_LIMIT:
            log.warning(
                "%s has rate limited the run, which waits for up to max_wait=%g seconds. "
                "A lower concurrency may avoid the limit.",
                self._server,
                self._max_wait,
            )
        else:
            log.warning("%s gives no reply. The run waits, and tries again.", self._server)
