"""The one guarded start of Ray."""

import contextlib
import logging
import os
import socket
import urllib.parse
from collections.abc import Iterator
from typing import Any

import gridnav

_CLIENT_PORT = 10001  # Ray Client's default


def guard_ray() -> None:
    """Keep any Ray node that this process starts from contacting other machines.

    Ray's API server asks three cloud metadata addresses which cloud it is on, even with usage
    statistics and the dashboard off. Nothing here needs that process, so it is never started.
    """
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # an unguarded start becomes an error
    from ray._private import auto_init_hook, node

    if not hasattr(node.Node, "start_api_server"):
        raise gridnav.GridnavError(
            "this version of Ray can't be kept from contacting cloud metadata addresses; "
            "install the version in constraints.txt"
        )
    node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    auto_init_hook.enable_auto_connect = False  # Ray read the variable if it was imported first


def stay_on_loopback() -> None:
    """Have the nodes that this process starts take the loopback address."""
    from ray._private import ray_constants

    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    ray_constants.ENABLE_RAY_CLUSTER = False


def start_ray(address: str | None = None, **options: Any) -> None:
    """Start Ray on this machine, or join a cluster. Call it in place of `ray.init`.

    A local Ray then sends nothing outside the machine, and every worker knows gridnav's env ids. If
    Ray is already running, nothing happens.

    Args:
        address: `HOST:PORT`, `ray://HOST:PORT`, `auto` or `local`. The default is `RAY_ADDRESS` if
            that is set, and otherwise `local`.
        **options: More arguments for `ray.init`.

    Raises:
        GridnavError: If the cluster cannot be reached.

    Examples:
        >>> gridnav_baselines.start_ray(num_cpus=2)  # doctest: +SKIP
    """
    guard_ray()
    import ray

    if ray.is_initialized():
        return
    if not address or address == "auto":  # as in ray.init, the variable comes before a search
        address = os.environ.get("RAY_ADDRESS") or address or "local"
    if address == "local":
        options = {"include_dashboard": False, **options}
    if address == "local" or address.startswith(("127.", "localhost:", "[::1]:")):
        stay_on_loopback()
    hook = {"worker_process_setup_hook": f"{__name__}.set_up_worker"}
    options["runtime_env"] = hook | options.get("runtime_env", {})
    try:
        if ":" in address:  # Ray would go on trying for many minutes
            where = urllib.parse.urlsplit(address if "//" in address else f"//{address}")
            if where.scheme in ("http", "https"):
                raise ValueError("that is a dashboard's address, for `ray job`; give HOST:PORT")
            port = where.port or (_CLIENT_PORT if where.scheme == "ray" else 0)
            socket.create_connection((where.hostname, port), timeout=10).close()
        elif address not in ("local", "auto"):
            raise ValueError("an address is HOST:PORT, ray://HOST:PORT, auto or local")
        ray.init(address, **{"logging_level": logging.ERROR, **options})
    except (OSError, ValueError) as error:
        raise gridnav.GridnavError(f"can't reach Ray at {address}: {error}") from None


@contextlib.contextmanager
def running_ray(address: str | None) -> Iterator[None]:
    """`start_ray`, and a shutdown afterwards unless Ray was already running."""
    import ray

    ours = not ray.is_initialized()
    try:
        start_ray(address)
        yield
    finally:
        if ours:
            ray.shutdown()


def set_up_worker() -> None:
    """Runs on each worker. Importing this module has registered the env ids, which is all."""
