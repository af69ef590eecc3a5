"""What a run's header says of its policies, and of the software that played them."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import json
import platform
from collections.abc import Iterable
from typing import Any

from gridnav.agents.policy import Policy, guarded
from gridnav.errors import PolicyError
from gridnav.evaluation.task import Task

_LIBRARIES = ("gridnav", "gymnasium", "numpy", "numba", "torch", "ray", "transformers", "openai")


def describe_policy(policy: Policy, task: Task) -> dict[str, Any]:
    """All that affects a loaded policy's play on a task, as JSON."""
    own = guarded(policy.describe)
    try:
        about = {"policy": type(policy).__name__, **json.loads(json.dumps(own, allow_nan=False))}
    except (TypeError, ValueError) as error:
        raise PolicyError(f"the policy's describe() must give a dict of JSON: {error}") from None
    if policy._origin:
        about["origin"] = policy._origin
    if policy.encoding in ("text", "places"):
        about["text_style"] = dataclasses.asdict(policy.text_style)
        about["task_wording"] = hashlib.sha256(task.wording(policy).encode()).hexdigest()[:16]
    return about


def software_versions(policies: Iterable[Policy]) -> dict[str, str]:
    """The versions of the libraries, and those that the policies add."""
    own = (guarded(policy.software_versions) for policy in policies)
    return versions() | {name: str(version) for one in own for name, version in one.items()}


@functools.cache
def versions(libraries: tuple[str, ...] = _LIBRARIES) -> dict[str, str]:
    """The versions of Python, and of each installed library that could change a result."""
    found = {"python": platform.python_version()}
    for library in libraries:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[library] = importlib.metadata.version(library)
    return found
