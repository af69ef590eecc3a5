"""A config and a command's options as a plan stores them: with nothing that may be a secret."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridnav.config import read_config

_HIDDEN = "(hidden)"
_SECRET_NAME = r"[\w-]{0,40}(?:key|secret|password|token|auth|authorization|credentials?)"
_SECRETS = re.compile(
    rf"""(\b{_SECRET_NAME}["']?(?:=|["']: ?["']))[^,&"']+"""  # an option in a spec, or in JSON
    r"|(://)[^/\s]{1,200}(?=@)|(\bBearer )\S+|\bsk-[\w-]{16,}"
    r"|(^py:[^,]*,).*",
    re.I | re.S,
)
_NAMES_AN_AGENT = ("spec", "name", "group")


def config_text(config: str | Path) -> str:
    """The config as TOML. It is written anew, since a comment may hold a key too."""
    values = without_secrets(read_config(config))
    return "".join(f"{_toml_pair(*pair, top=True)}\n" for pair in values.items())


def without_secrets(value: Any, *, hide: bool = False) -> Any:
    """The value as JSON data. Any text that a user's own code is given counts as a secret."""
    if isinstance(value, list | tuple):
        return [without_secrets(item, hide=hide) for item in value]
    if isinstance(value, Mapping):
        return {
            str(key): without_secrets(item, hide=hide or _is_private(str(key), value))
            for key, item in value.items()
        }
    if value is None or isinstance(value, int | float):
        return value
    if hide:
        return _HIDDEN
    return _SECRETS.sub(lambda found: "".join(found.groups("")) + _HIDDEN, str(value))


def _is_private(key: str, table: Mapping[str, Any]) -> bool:
    if key == "task_options":
        return table.get("task") != "twc"
    is_own = str(table.get("spec")).startswith("py:") and key not in _NAMES_AN_AGENT
    return is_own or bool(re.fullmatch(_SECRET_NAME, key, re.I))


def _toml_pair(key: str, value: Any, *, top: bool = False) -> str:
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)
    if top and isinstance(value, list) and len(_toml(value)) > 80:
        return "".join([f"{name} = [\n", *(f"    {_toml(item)},\n" for item in value), "]"])
    return f"{name} = {_toml(value)}"


def _toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_toml_pair(*pair) for pair in value.items())} }}"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
