"""The errors that gridnav raises on purpose."""

import traceback


class GridnavError(ValueError):
    """A mistake that the user can mend. Commands print the message and exit with status 2."""


class PolicyError(GridnavError):
    """A policy raised, or returned something that is not a decision."""


class TooLargeError(GridnavError):
    """The agent can't play a maze of this size at all, as when the first prompt doesn't fit."""


class ServiceError(RuntimeError):
    """An outage that is no fault of the agent's: the episode is not scored, and is retried."""

    def __str__(self) -> str:
        return super().__str__() or "an outage"


def describe_crash(error: Exception) -> str:
    """An exception from the user's code: its type, its message, and where it was raised."""
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({where.filename}, line {where.lineno})"
