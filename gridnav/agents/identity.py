"""What makes two agents the same agent: all that changes play, and nothing else."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from gridnav.agents.usage import PRICES
from gridnav.errors import PolicyError
from gridnav.loaded_code import TRANSPORT, Digests
from gridnav.user_code import is_users

DIGESTS = "digests"  # the key under which a run stores those of the user's code


class Change(NamedTuple):
    """One way in which a stored run and a new one differ.

    A change of `code` may be harmless, and one of `address` may be the same server started again.
    """

    key: str
    stored: Any
    given: Any
    kind: Literal["setting", "code", "address"] = "setting"

    def __str__(self) -> str:
        if self.kind == "code":
            return "its Python code, or a value that the code uses, changed"
        if all(re.fullmatch("[0-9a-f]{16}", str(value)) for value in (self.stored, self.given)):
            return f"its {re.sub('[_.]', ' ', self.key).replace('arguments', 'options')} changed"
        was, now = ("not set" if one is None else repr(one) for one in (self.stored, self.given))
        return f"{self.key} was {was:.200} and is now {now:.200}"


@dataclass(frozen=True)
class Identity:
    """What tells an agent from any other. `Policy.identity` returns it, and a run stores it.

    Attributes:
        description: The agent's settings, as `Policy.describe` gives them.
        digests: A digest of each piece of the user's code that the agent runs, by name.
        opaque: Words for each thing that this code uses and that gridnav cannot look into, such
            as a network or a client. With any, a run resumes only under a `name`.
        unrecorded: The settings that an earlier release did not store. They match any value.

    Examples:
        >>> import functools
        >>> def turn(observation, way):
        ...     return way
        >>> up, down = (functools.partial(turn, way=way) for way in ("UP", "DOWN"))
        >>> first, second = (gridnav.Policy.from_function(one).identity() for one in (up, down))
        >>> print(first.changes(second)[0])
        its Python code, or a value that the code uses, changed
    """

    description: Mapping[str, Any]
    digests: Mapping[str, str] = field(default_factory=dict)
    opaque: tuple[str, ...] = ()
    unrecorded: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        description: Mapping[str, Any],
        code: Mapping[str, object] | None = None,
        *,
        vouched: bool = False,
    ) -> "Identity":
        """Make the identity of an agent.

        Args:
            description: All that affects its play, as JSON values.
            code: The user's functions, classes and objects that it runs, by name. The digest of
                each covers the code that is loaded, and the values that it closes over, reads as
                globals or was given by `functools.partial`.
            vouched: Whether the description covers any object that gridnav cannot look into.

        Returns:
            The identity.

        Raises:
            GridnavError: If the description is not JSON.
        """
        try:
            plain = {**json.loads(json.dumps(description, allow_nan=False))}
        except (TypeError, ValueError) as error:
            raise PolicyError(f"describe() must give a dict of JSON: {error}") from None
        digests = Digests(
            {
                name: one
                for name, one in (code or {}).items()
                if not isinstance(one, type) or is_users(one.__module__)
            }
        )
        return cls(plain, digests, () if vouched else tuple(dict.fromkeys(digests.opaque)))

    def changes(self, other: "Identity") -> list[Change]:
        """List the differences that could change play.

        Args:
            other: The identity of the agent that would go on with this one's run.

        Returns:
            The differences, each of which prints as a few words. Prices are never one.
        """
        ours, theirs = self._settings(), other._settings()
        ignored = {*self.unrecorded, *other.unrecorded}
        if "arguments" not in ignored:
            ignored.add("options")  # the same options, as they were spelled
        # An agent that is known by its description alone, or a silent server, matches any.
        ignored |= {"source", "serves"} - (ours.keys() & theirs.keys())
        before, now = (
            {key: one[key] for key in one if key not in ignored} for one in (ours, theirs)
        )
        found = [
            change._replace(kind="code") if change.key == "source" else change
            for change in differences(before, now)
        ]
        found += code_changes(self.digests, other.digests)
        urls = [one.description.get("base_url") for one in (self, other)]
        is_confirmed = "weights" in ours.get("serves", ()) and "serves" in theirs
        if all(urls) and urlsplit(urls[0]).port != urlsplit(urls[1]).port and not is_confirmed:
            found += [Change("base_url", urls[0], urls[1], "address")] * _is_loopback(str(urls[0]))
        return found

    def _settings(self) -> dict[str, Any]:
        about, origin = self.description, self.description.get("origin", {})
        flat = {**about, **origin}
        if "source" in about and "source" in origin:  # a part's and its factory's
            flat["source"] = [about["source"], origin["source"]]
        if isinstance(flat.get("base_url"), str):
            flat["base_url"] = _server(flat["base_url"])
        return {key: flat[key] for key in flat if key not in ("origin", *PRICES, *TRANSPORT)}

    def _stored(self) -> dict[str, Any]:
        return {**self.description, **({DIGESTS: dict(self.digests)} if self.digests else {})}


def team_changes(stored: Sequence[Identity], given: Sequence[Identity]) -> list[Change]:
    """What changes play between two teams, seat by seat."""
    if len(stored) != len(given):
        return [Change("the number of seats", len(stored), len(given))]
    return [
        change for one, other in zip(stored, given, strict=True) for change in one.changes(other)
    ]


def same_players(first: Sequence[Identity], second: Sequence[Identity]) -> bool:
    """Whether two runs had the same agents, whatever their tasks and numbers of seats."""
    # An agent that fills every seat is the same in a team of any size.
    teams = (
        seats if any(one != seats[0] for one in seats) else seats[:1] for seats in (first, second)
    )
    sides = [
        [replace(one, unrecorded=(*one.unrecorded, "task_wording")) for one in team]
        for team in teams
    ]
    return all(change.kind == "address" for change in team_changes(*sides))


def code_changes(stored: Mapping[str, str], given: Mapping[str, str]) -> list[Change]:
    """The pieces of code that both have, and that differ."""
    shared = (name for name in stored if name in given and stored[name] != given[name])
    return [Change(name, stored[name], given[name], "code") for name in shared]


def differences(stored: Any, given: Any, path: str = "") -> Iterator[Change]:
    """Each setting in which two nested dicts differ."""
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in stored | given:
            yield from differences(stored.get(key), given.get(key), f"{path}.{key}".lstrip("."))
    elif stored != given:
        yield Change(path, stored, given)


def _is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|127\.[0-9.]+|::1", urlsplit(url).hostname or ""))


def _server(url: str) -> str:
    """The host and path of a server. A loopback server's port is left out."""
    parts = urlsplit(url)
    usual = parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme))
    host = f"{parts.hostname}{'' if usual else f':{parts.port}'}"
    return ("localhost" if _is_loopback(url) else host) + parts.path.rstrip("/")
