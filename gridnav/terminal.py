"""What every command does at the terminal."""

import contextlib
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


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command with one message: status 2 for a mistake, 1 for an outage, 130 for Ctrl-C."""
    try:
        yield
    except (GridnavError, ServiceError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, GridnavError) else 1)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(130)
