"""Agents, tasks, commands and executors of other packages, found through entry points."""

from importlib.metadata import entry_points
from typing import Any


def plugin_names(group: str) -> list[str]:
    """The names installed under `gridnav.<group>`. Nothing is imported."""
    return sorted(entry_points(group=f"gridnav.{group}").names)


def load_plugin(group: str, name: str) -> Any:
    """Import and return what is installed as `name` under `gridnav.<group>`."""
    return entry_points(group=f"gridnav.{group}")[name].load()
