"""What every command does at the terminal."""

import contextlib
import io
import os
import sys
import unicodedata
from collections.abc import Iterator

from gridnav.errors import GridnavError, ServiceError


def printable(text: str) -> str:
    """`text` with each control character but the line break written as an escape."""
    return "".join(
        ascii(character)[1:-1]
        if character != "\n" and unicodedata.category(character) in ("Cc", "Cf", "Cs")
        else character
        for character in text
    )


def write_any_text() -> None:
    """Have output be UTF-8 in a file or a pipe, and escape what a terminal can't show."""
    for stream in (sys.__stdout__, sys.__stderr__):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn gridnav's errors into a one-line message and an exit status, for your own commands.

    The status is 2 for a `GridnavError`, 1 for a `ServiceError`, and 130 for Ctrl-C. It is 141,
    with no message, if the program that reads the output has stopped, as `head` does.

    Raises:
        SystemExit: If one of those errors happens inside the `with` block.

    Examples:
        >>> with gridnav.exit_on_error():
        ...     policy = gridnav.make_policy("no-such-agent")
        Traceback (most recent call last):
        SystemExit: 2
    """
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        with contextlib.suppress(OSError):  # Python flushes again as it ends
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (GridnavError, ServiceError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, GridnavError) else 1)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(130)
