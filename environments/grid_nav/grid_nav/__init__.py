"""gridnav's mazes, prompts, parser and scores, as the verifiers environment `grid-nav`."""

from importlib.util import find_spec


class _NotInstalledError(ImportError, ValueError):
    """verifiers prints a ValueError as one line, but words a ModuleNotFoundError in its own way."""


if _missing := [name for name in ("gridnav", "llm_adapter", "verifiers") if not find_spec(name)]:
    raise _NotInstalledError(
        f"grid-nav needs {_missing[0]}; in gridnav's folder, run: pip install '.[verifiers]'"
    )

from grid_nav.env import GridNavEnv  # noqa: E402
from grid_nav.harness import GridNavHarness  # noqa: E402
from grid_nav.taskset import GridNavTaskset  # noqa: E402

__all__ = ["GridNavEnv", "GridNavHarness", "GridNavTaskset"]
