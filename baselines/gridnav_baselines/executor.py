"""Plays a comparison's episodes on a Ray cluster."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gridnav
from gridnav_baselines.ray_start import running_ray

_RETRIES = 5


@contextlib.contextmanager
def ray_executor(address: str) -> Iterator[Callable[..., Iterator[Any]]]:
    """Connect to a Ray cluster, so that `gridnav.evaluate` can play its episodes there.

    If a worker dies, its episodes are played again.

    Args:
        address: `HOST:PORT`, `ray://HOST:PORT`, `local`, or `auto`, which uses `RAY_ADDRESS` if
            set.

    Yields:
        The `executor` argument of `gridnav.evaluate`.

    Raises:
        GridnavError: If the cluster cannot be reached.

    Examples:
        >>> with gridnav_baselines.ray_executor("local") as executor:  # doctest: +SKIP
        ...     run = gridnav.evaluate("astar", gridnav.MazeTask("hard"), executor=executor)
    """
    with running_ray(address):
        yield _map


def _map(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    import ray

    on_gpu = getattr(function, "needs_gpu", False)
    if on_gpu and not ray.cluster_resources().get("GPU"):  # a request would wait for ever
        logging.getLogger(__name__).warning("The Ray cluster has no GPU for this agent to use.")
        on_gpu = False
    job = ray.remote(max_retries=_RETRIES, num_gpus=int(on_gpu))(_call)
    shared = ray.put(ray.cloudpickle.dumps(function))
    waiting = iter(items)
    running: list[Any] = []
    try:
        while True:
            workers = int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 1))
            room = 2 * max(1, workers) - len(running)
            running += [
                job.remote(shared, item) for item in itertools.islice(waiting, max(0, room))
            ]
            if not running:
                return
            (done,), running = ray.wait(running)
            try:
                yield ray.get(done)
            except ray.exceptions.RayTaskError as error:
                if isinstance(error.cause, gridnav.GridnavError):
                    raise error.cause from None
                raise gridnav.GridnavError(
                    f"a Ray worker raised {error.cause!r}. Every node needs gridnav, and whatever "
                    "modules and files the agents name."
                ) from error
            except ray.exceptions.RayError as error:
                raise gridnav.ServiceError(f"the Ray cluster failed: {error}") from error
    finally:
        for unfinished in running if ray.is_initialized() else ():
            ray.cancel(unfinished)


def _call(pickled: bytes, item: Any) -> Any:
    return _unpickle(pickled)(item)


@functools.lru_cache(maxsize=1)
def _unpickle(pickled: bytes) -> Any:
    """A worker keeps the function, and the model loaded in it, from one item to the next."""
    import ray

    return ray.cloudpickle.loads(pickled)
