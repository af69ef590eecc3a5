"""Where the trained agents that come with gridnav are."""

import importlib.resources
from importlib.metadata import entry_points
from pathlib import Path

from gridnav.config import unknown
from gridnav.errors import GridnavError


def shipped_folder(name: str) -> Path:
    """Find the files of a trained agent that comes with gridnav.

    Args:
        name: The agent's name, such as `maze-lm` or `ppo-sparse`.

    Returns:
        The folder. For a language model, Hugging Face's libraries can load it.

    Raises:
        GridnavError: If no trained agent has this name.

    Examples:
        >>> (gridnav.shipped_folder("maze-lm") / "config.json").is_file()
        True
    """
    packages = {
        one.name: one.module.partition(".")[0]
        for one in entry_points(group="gridnav.agents")
        if one.attr == "shipped"
    }
    if (name := str(name).strip().lower()) not in packages:
        raise GridnavError(unknown("trained agent", name, sorted(packages)))
    return Path(str(importlib.resources.files(packages[name])), "weights", name)
