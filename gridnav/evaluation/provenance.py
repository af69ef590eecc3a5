"""What a run's header says of its task, its agents, and of the software that played them."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import platform
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gridnav.agents.identity import Identity
from gridnav.agents.policy import Policy, guarded
from gridnav.errors import GridnavError, PolicyError
from gridnav.evaluation.task import Task
from gridnav.storage.metric import Metric
from gridnav.storage.records import TASK_METRICS, Header

_LIBRARIES = ("gridnav", "gymnasium", "numpy", "numba", "torch", "ray", "transformers", "openai")


def new_header(task: Task, *, labels: Mapping[str, Any] = {}, **fields: Any) -> Header:
    """The header of a run on the task, with the metrics that the task reports among its labels."""
    metrics = task.reported_metrics
    if not isinstance(metrics, Sequence) or not all(isinstance(one, Metric) for one in metrics):
        raise GridnavError(
            f"a task's reported_metrics is a list of gridnav.Metric objects, not {metrics!r:.80}"
        )
    reported = {TASK_METRICS: list(map(dataclasses.asdict, metrics))} if metrics else {}
    return Header(
        tier=task.tier,
        task=task.describe(),
        task_digests=dict(task_digests(task)),
        labels={**labels, **reported},
        **{"policies": [], "seats": [], "versions": [], **fields},
    )


def task_digests(task: Task) -> Mapping[str, str]:
    """Those of the user's code that makes the task's episodes."""
    return Identity.of({}, task._own_code()).digests


def identify_seats(policies: Sequence[Policy], task: Task) -> list[Identity]:
    """The identity in each seat. One policy may fill many."""
    found = {id(one): identify(one, task) for one in {id(one): one for one in policies}.values()}
    return [found[id(one)] for one in policies]


def identify(policy: Policy, task: Task) -> Identity:
    """A loaded policy's own identity, with the factory that made it and the words that it reads."""
    own = guarded(policy.identity)
    if not isinstance(own, Identity):
        raise PolicyError(f"the policy's identity() must give a gridnav.Identity, not {own!r:.80}")
    about = {"policy": type(policy).__name__, **own.description}
    if origin := policy._made_by:
        about["origin"] = origin.stored
        # A factory and its options decide all that the policy holds, and its file is hashed too.
        made = Identity.of({}, origin.code) if origin.code else own
        only_code = len(origin.code) < 2 and "source" in origin.stored
        own = dataclasses.replace(made, opaque=() if only_code else made.opaque)
    if policy.encoding in ("text", "places"):
        about["text_style"] = dataclasses.asdict(policy.text_style)
        about["task_wording"] = hashlib.sha256(task.wording(policy).encode()).hexdigest()[:16]
    return dataclasses.replace(own, description=about)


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
