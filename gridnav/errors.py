"""The errors that gridnav raises on purpose."""

import traceback


class GridnavError(ValueError):
    """A mistake that the user can correct, such as a wrong option or a damaged file.

    It is a `ValueError`. A command prints its message and exits with status 2.

    Examples:
        >>> try:
        ...     gridnav.make_policy("astar,depth=3")
        ... except gridnav.GridnavError as error:
        ...     print(error)
        astar takes no option 'depth'; write just astar
    """


class PolicyError(GridnavError):
    """A policy raised, or returned something that is not a decision."""


class TooLargeError(GridnavError):
    """The agent cannot play a maze of this size, for example because the first prompt is too long.

    When a policy raises it, `gridnav.ladder` stops that agent at the size before.

    Examples:
        >>> issubclass(gridnav.TooLargeError, gridnav.GridnavError)
        True
    """


class ServiceError(RuntimeError):
    """An outage that is not the agent's fault, such as a server that is down.

    Raise it from a policy. The episode then gets no score, and is played again when the run
    resumes.

    Examples:
        >>> def act(observation):
        ...     raise gridnav.ServiceError("the server is down")
        >>> task = gridnav.MazeTask("easy", episodes=1)
        >>> gridnav.evaluate(gridnav.Policy.from_function(act), task).complete
        False
    """

    def __str__(self) -> str:
        return super().__str__() or "an outage"


def describe_crash(error: Exception) -> str:
    """An exception from the user's code: its type, its message, and where it was raised."""
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({where.filename}, line {where.lineno})"
