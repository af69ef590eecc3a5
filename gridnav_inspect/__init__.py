"""The tasks `gridnav/maze` and `gridnav/twins` for Inspect, which finds them by an entry point."""

from gridnav_inspect.tasks import maze, twins

__all__ = ["maze", "twins"]
