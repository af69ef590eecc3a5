"""Single key presses from a Unix terminal."""

import contextlib
import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator

_ARROWS = {b"A": "up", b"B": "down", b"C": "right", b"D": "left"}
_SEQUENCE_SECONDS = 0.1  # the longest pause within the bytes of one key


@contextlib.contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """The keys as they are pressed, unechoed: an arrow's direction, or a lower-case character.

    click's `getchar` drops whatever is pressed between two calls, and a dropped move would put
    the moves that follow into a wall.
    """
    descriptor = sys.stdin.fileno()
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor)
        yield _keys(descriptor)
    finally:
        with contextlib.suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


def _keys(descriptor: int) -> Iterator[str]:
    with contextlib.suppress(OSError):
        while key := os.read(descriptor, 1):
            while re.fullmatch(rb"\x1b(O|\[[0-9;]*)?", key) and (more := _next_byte(descriptor)):
                key = more if more == b"\x1b" else key + more
            if len(key) == 1:
                yield key.decode("ascii", "replace").lower()
            elif len(key) > 2 and key[-1:] in _ARROWS:
                yield _ARROWS[key[-1:]]


def _next_byte(descriptor: int) -> bytes:
    ready, _, _ = select.select([descriptor], [], [], _SEQUENCE_SECONDS)
    return os.read(descriptor, 1) if ready else b""
