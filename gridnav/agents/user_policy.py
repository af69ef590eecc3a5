"""A user's own agent, `py:module:factory`, and what tells it from another."""

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from typing import Any

from gridnav.agents.policy import Origin, Policy
from gridnav.agents.usage import PRICES
from gridnav.errors import GridnavError
from gridnav.loaded_code import TRANSPORT
from gridnav.user_code import import_object, source_digest, split_target


def import_policy(target: str, options: Mapping[str, Any]) -> Policy:
    """The policy that the factory `module:name` makes from the options."""
    module, name = split_target(target)
    if not module or not name:
        raise GridnavError("name your own agent as py:module:factory, such as py:my_agent:make")
    factory = import_object(target)
    try:
        ready = isinstance(factory, Policy) and not options
        policy = factory if ready else factory(**options)
    except Exception as error:
        raise GridnavError(f"py:{target} failed: {type(error).__name__}: {error}") from error
    if not isinstance(policy, Policy):
        raise GridnavError(
            f"py:{target} gave {policy!r:.80}, not a gridnav.Policy; "
            "wrap a plain function with gridnav.Policy.from_function"
        )
    given = lasting_options(options)
    stored = {
        "factory": f"{module}:{name}",
        "options": _digest(given),  # as they were spelled, which is all that format 1 knew
        "arguments": _digest(_arguments(factory, given)),
    }
    if source := source_digest(module):
        stored["source"] = source
    objects = {key: one for key, one in given.items() if not _is_json(one)}
    policy._made_by = Origin({} if ready else {"factory": factory, **objects}, stored)
    return policy


def lasting_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options other than those of transport, in a fixed order."""
    return {key: options[key] for key in sorted(options) if key not in TRANSPORT}


def _arguments(factory: Any, options: Mapping[str, Any]) -> dict[str, str]:
    """The options that change play, as a spec spells them. A default written out is none."""
    parameters = inspect.signature(factory).parameters if options else {}
    return {
        key: _spelled(value)
        for key, value in options.items()
        if key not in PRICES
        and (key not in parameters or _spelled(parameters[key].default) != _spelled(value))
    }


def _spelled(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(
        value, default=lambda one: re.sub(" at 0x[0-9a-f]+", "", str(one)), sort_keys=True
    )


def _is_json(value: Any) -> bool:
    others: list[object] = []
    json.dumps(value, default=others.append)
    return not others


def _digest(options: Mapping[str, Any]) -> str:
    """Options are stored as a digest, since one might be a key."""
    return hashlib.sha256(json.dumps(options, default=str).encode()).hexdigest()[:16]
