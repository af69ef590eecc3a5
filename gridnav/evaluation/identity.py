"""What makes two runs the same run: all that changes play, and nothing else."""

import ipaddress
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gridnav.agents.policy import TRANSPORT
from gridnav.agents.usage import PRICES

# Format 1 stored none of these. A run that lacks one is taken to match in it.
_OPTIONAL = ("base_url", "tool_wording", "source", "arguments")
_IN_WORDS = {
    "source": "its Python source was edited",
    "arguments": "its options changed",
    "options": "its options changed",
    "prompts": "its prompts changed",
    "task_wording": "the wording of the task's rules changed",
    "tool_wording": "the text that offers the tools changed",
}


class Change(NamedTuple):
    """A setting in which a stored run and a new one differ."""

    key: str
    stored: Any
    given: Any

    def __str__(self) -> str:
        if self.key in _IN_WORDS:
            return _IN_WORDS[self.key]
        was, now = ("not set" if value is None else repr(value) for value in self[1:])
        return f"{self.key} was {was:.200} and is now {now:.200}"


def changes(stored: Mapping[str, Any], given: Mapping[str, Any]) -> list[Change]:
    """What changes play between two headers' `task` and, if it is given, `policies`."""
    found = list(_differences(stored["task"], given["task"], "task"))
    if "policies" in given:
        found += policy_changes(stored["policies"], given["policies"])
    return found


def policy_changes(
    stored: Sequence[Mapping[str, Any]], given: Sequence[Mapping[str, Any]]
) -> list[Change]:
    """What changes play between two lists of policies' descriptions, seat by seat."""
    if len(stored) != len(given):
        return [Change("the number of seats", len(stored), len(given))]
    found: list[Change] = []
    for before, now in zip(map(_identity, stored), map(_identity, given), strict=True):
        unknown = {key for key in _OPTIONAL if key not in before or key not in now}
        if "arguments" not in unknown:
            unknown.add("options")  # the same options, as they were spelled
        before, now = ({k: one[k] for k in one if k not in unknown} for one in (before, now))
        found += [change for change in _differences(before, now) if change not in found]
    return found


def same_players(first: Sequence[Mapping[str, Any]], second: Sequence[Mapping[str, Any]]) -> bool:
    """Whether two runs had the same policies, whatever their tasks and numbers of seats."""
    sides = [
        [one for at, one in enumerate(seats) if one not in seats[:at]]
        for seats in ([{**one, "task_wording": ""} for one in side] for side in (first, second))
    ]
    return not policy_changes(*sides)


def keep_prices(stored: Mapping[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A policy's new description, with the stored prices if it names none."""
    if any(name in given for name in PRICES):
        return given
    return given | {name: stored[name] for name in PRICES if name in stored}


def _identity(policy: Mapping[str, Any]) -> dict[str, Any]:
    flat = {**policy, **policy.get("origin", {})}
    if "source" in policy and "source" in policy.get("origin", {}):  # a part's and its factory's
        flat["source"] = [policy["source"], policy["origin"]["source"]]
    ignored = ("origin", *PRICES, *TRANSPORT)
    kept = {key: value for key, value in flat.items() if key not in ignored}
    if isinstance(kept.get("base_url"), str):
        kept["base_url"] = _server(kept["base_url"])
    if str(kept.get("policy")).startswith("hf:"):  # a folder can be spelled in several ways
        kept["policy"] = f"hf:{PurePosixPath(kept['policy'].removeprefix('hf:'))}"
    for switch in ("notes", "compact"):  # off unless given, and stored if given
        if kept.get(switch) is False:
            del kept[switch]
    return kept


def _server(url: str) -> str:
    """The host and path of a server. A loopback server is the same on any port."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    usual = parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme))
    place = "localhost" if loopback else host if usual else f"{host}:{parts.port}"
    return place + parts.path.rstrip("/")


def _differences(stored: Any, given: Any, path: str = "") -> Iterator[Change]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in stored | given:
            yield from _differences(stored.get(key), given.get(key), f"{path}.{key}".lstrip("."))
    elif stored != given:
        yield Change(path, stored, given)
