"""All that gridnav knows of the runs and pickles of earlier releases."""

import importlib
import re
import sys
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from gridnav.agents.identity import DIGESTS, Identity
from gridnav.maze.suites import Recipe

UNKNOWN_STOP = "it was not recorded"
_NOT_IN_FORMAT_1 = ("base_url", "tool_wording", "arguments")


def with_default_settings(task: dict[str, Any]) -> dict[str, Any]:
    """A task's description, with the default of each setting that is newer than the run."""
    if task["game"] != "maze" or "maze_sizes" not in task:
        return task
    defaults = Recipe().model_dump()
    return task | {key: defaults[key] for key in defaults if key not in task}


def identity(stored: Identity, version: int, label: str) -> Identity:
    """An agent as it would describe itself today. Formats 1 and 2 stored its options as typed."""
    if version > 2:
        return stored
    about = dict(stored.description)
    if str(about.get("policy")).startswith("hf:"):
        about["policy"] = f"hf:{PurePosixPath(about['policy'].removeprefix('hf:'))}"
    for switch in ("notes", "compact"):
        if about.get(switch) is False:
            del about[switch]
    # Format 1 has a server's address only in the label, and only if the spec gave it.
    if len(urls := re.findall(r"base_url\s*=\s*\"?([^,\s\"]+)", label)) == 1 and version == 1:
        about.setdefault("base_url", urls[0].removesuffix("/chat/completions"))
    known = about.keys() | about.get("origin", {}).keys()
    unrecorded = tuple(key for key in _NOT_IN_FORMAT_1 if key not in known and version == 1)
    return replace(stored, description=about, unrecorded=unrecorded)


def is_named(labels: dict[str, Any], label: str) -> bool:
    """Format 1 didn't say. There, only a label that looks like a spec can be spelled two ways."""
    return bool(labels.get("named", not re.search("[:,]", label)))


def ladder_metric(labels: dict[str, Any]) -> str:
    """Format 2 had no plans, and marked each rung of a ladder with the ladder's metric."""
    return str(labels.get("ladder", ""))


def note_seed_rules(
    version: int, policies: list[dict[str, Any]], versions: list[dict[str, str]]
) -> None:
    """Before format 3, a server was sent one seed in every request."""
    if version < 3 and any(
        "base_url" in one and "seed" in one.get("decoding", ()) for one in policies
    ):
        for one in versions:
            one.setdefault("seed_rules", "1")


def has_unrecorded_code(
    version: int, stored: list[dict[str, Any]], given: list[dict[str, Any]]
) -> bool:
    """Whether the agent runs the user's code, of which a run before format 3 stored no hash."""
    has_hash = any("source" in one or "source" in one.get("origin", ()) for one in stored)
    return version < 3 and not has_hash and any(DIGESTS in one for one in given)


def keep_pickled_paths() -> None:
    """Let pickles of runs find the modules that have moved since."""
    for name in ("records", "run"):
        sys.modules[f"gridnav.evaluation.{name}"] = importlib.import_module(
            f"gridnav.storage.{name}"
        )
