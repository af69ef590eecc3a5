"""A user's class or function: finding it, naming it when it fails, and noticing an edit."""

import contextlib
import traceback
from collections.abc import Iterator
from typing import Any

import gridnav

PREFIX = "py:"


def is_own(given: Any) -> bool:
    """Whether an option's value is a user's code, or names some as `py:module:name`."""
    return given.strip().startswith(PREFIX) if isinstance(given, str) else callable(given)


def resolve(given: Any) -> Any:
    """The class or function itself."""
    if isinstance(given, str):
        return gridnav.import_object(given.strip().removeprefix(PREFIX))
    return given


def name_of(code: Any) -> str:
    """`py:module:name`, however the code was given. An instance is named by its class."""
    named = _definition(code)
    return f"{PREFIX}{named.__module__}:{named.__qualname__}"


def digest_of(code: Any) -> str | None:
    """What changes when the code's module is edited. None if it has no file, as in a notebook."""
    return gridnav.source_digest(_definition(code).__module__)


def _definition(code: Any) -> Any:
    return code if hasattr(code, "__qualname__") else type(code)


@contextlib.contextmanager
def naming(what: str) -> Iterator[None]:
    """Turn a crash into an error that says whose it was, and where."""
    try:
        yield
    except (gridnav.GridnavError, gridnav.ServiceError):
        raise
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise gridnav.GridnavError(
            f"{what} raised {type(error).__name__}: {error} ({where.filename}, line {where.lineno})"
        ) from error
