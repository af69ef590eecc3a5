"""Opens the policies that earlier releases pickled into RLlib's checkpoints."""

from typing import Any


def restore_policy(policy: Any, state: dict[str, Any]) -> None:
    """The first release had no parts."""
    vars(policy).update(state)
    if "_parts" not in state:
        type(policy).__init__(policy, state["backend"], state["options"])


def restore_local(backend: Any, state: dict[str, Any]) -> None:
    """The first release took no images."""
    vars(backend).update({"_image_options": None} | state)


def restore_server(backend: Any, state: dict[str, Any]) -> None:
    """Only the first release pickled a server's state."""
    type(backend).__init__(backend, state["_model"], state["_options"])
