"""API keys: read from the environment, and kept out of all that is stored or shown."""

import ipaddress
import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import gridnav

DEFAULT_VARIABLE = "OPENAI_API_KEY"
ADVICE = "put the key in an environment variable, and name that with api_key_env=NAME"

_TYPED_KEY = re.compile(
    r'"(?:[\w-]{0,40}(?:api[_-]?key|secret|password|authorization)|key|(?:access_|auth_|hf_)?token)"'
    r': "'
    r"|\bsk-[\w-]{16}|\bBearer \S{8}",
    re.I,
)


def refuse_typed_key(target: str, options: Mapping[str, Any]) -> None:
    """Raise if a spec seems to hold a key, since specs and commands are stored with a run."""
    if _TYPED_KEY.search(json.dumps([target, dict(options)], default=str)):
        raise gridnav.GridnavError(f"a spec is stored with the run and can't hold a key; {ADVICE}")


def read_key(variable: str | None, base_url: str) -> str | None:
    """The key for a server, or None if it needs none."""
    if variable is not None and variable.lower() == "none":
        return None
    name = variable or DEFAULT_VARIABLE
    key = os.environ.get(name, "").strip()
    # What doesn't look like a variable's name may be the key itself.
    shown = name if re.fullmatch(r"[A-Z][A-Z0-9_]{0,39}", name) else "that api_key_env names"
    if not key and (variable or not _is_local(base_url)):
        raise gridnav.GridnavError(
            f"no API key: the environment variable {shown} is not set. Set it, name another with "
            "api_key_env=NAME, or give api_key_env=none if the server needs no key"
        )
    if not (key.isascii() and key.isprintable()):
        raise gridnav.GridnavError(
            f"the environment variable {shown} holds a character that no key has; copy it again"
        )
    return key or None


def _is_local(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal"))
