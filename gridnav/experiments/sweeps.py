"""An agent's table with lists of values, as one agent for each combination."""

import itertools
import json
import math
import zlib
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from gridnav.agents.specs import AgentSpec
from gridnav.agents.usage import PRICES
from gridnav.agents.user_policy import lasting_options
from gridnav.errors import GridnavError
from gridnav.limits import MAX_SWEEP

_LONGEST_VALUE = 24
_NOT_IN_A_NAME = ("spec", "name", "group", "episodes", *PRICES)


class Point(NamedTuple):
    """One agent of a sweep, or an entry that is no sweep and so has no `labels`.

    `name` has the model's own name and its short options, and `full_name` the whole spec. Both
    have the same `ending`, which holds the swept values.
    """

    entry: Any
    name: str = ""
    full_name: str = ""
    ending: str = ""
    labels: dict[str, Any] | None = None


def sweep(entry: Any) -> list[Point]:
    """The agents that one entry of a config stands for."""
    if not isinstance(entry, Mapping) or not isinstance(entry.get("spec"), str):
        return [Point(entry)]
    spec, fixed = AgentSpec.parse(entry["spec"]), dict(entry)
    given = fixed.pop("sweep", {})
    if not isinstance(given, Mapping) or not all(map(_is_many, given.values())):
        raise GridnavError("sweep is a table of lists, such as sweep = { votes = [1, 3, 5] }")
    if not _takes_lists(spec):
        lists = [key for key in fixed if _is_many(fixed[key]) and key != "seats"]
        given = {**{key: fixed.pop(key) for key in lists}, **given}
    fixed = {key: _plain(value) for key, value in fixed.items()}
    if not given:
        return [Point(fixed)]
    if not 0 < (count := math.prod(map(len, given.values()))) <= MAX_SWEEP:
        raise GridnavError(f"a sweep makes 1 to {MAX_SWEEP} agents, and this one makes {count:,}")
    swept = {key: list(map(_plain, values)) for key, values in given.items()}
    options = lasting_options({**spec.options, **fixed})
    words = [
        f"{key}={spelled(options[key])}" for key in options if key not in (*swept, *_NOT_IN_A_NAME)
    ]
    short_words = [_shortened(word) for word in words if "://" not in word]
    own_name = options.get("name")
    model = spec.target.rstrip("/").rpartition("/")[2] or spec.kind
    short = own_name or " ".join([model, *short_words])
    full = own_name or " ".join([f"{spec.kind}:{spec.target}".rstrip(":"), *words])
    points = []
    for numbers in itertools.product(*(range(len(values)) for values in swept.values())):
        places = dict(zip(swept, numbers, strict=True))
        values = {key: swept[key][at] for key, at in places.items()}
        ending = "".join(f" {key}={_short(values[key], at)}" for key, at in places.items())
        own = fixed | values | ({"name": f"{own_name}{ending}"} if own_name else {})
        labels = {"values": json.loads(json.dumps(values, default=spelled)), "places": places}
        points.append(Point(own, f"{short}{ending}", f"{full}{ending}", ending, labels))
    return points


def spelled(value: Any) -> str:
    """An option's value as a spec spells it. Code is spelled by its name, not its address."""
    if isinstance(value, str):
        return value
    if callable(value):
        named = getattr(value, "func", value)
        named = named if hasattr(named, "__qualname__") else type(named)
        given = f"{value.args or ''}{value.keywords or ''}" if hasattr(value, "keywords") else ""
        return f"py:{named.__module__}:{named.__qualname__}{given}"
    return json.dumps(value, default=str)


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _plain(value: Any) -> Any:
    """A NumPy number as Python's own."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _takes_lists(spec: AgentSpec) -> bool:
    """None of our agents has an option that is a list, but a user's or a plugin's may."""
    plugins = entry_points(group="gridnav.agents", name=spec.kind)
    return spec.kind == "py" or any(one.dist and one.dist.name != "gridnav" for one in plugins)


def _shortened(word: str) -> str:
    """A fixed option as a name shows it. A long value is shown by a few digits of its hash."""
    key, _, value = word.partition("=")
    return (
        word if len(value) <= _LONGEST_VALUE else f"{key}=#{zlib.crc32(ascii(value).encode()):08x}"
    )


def _short(value: Any, place: int) -> str:
    """A value as a name shows it. A long one is shown by its number in the list."""
    return text if len(text := spelled(value)) <= _LONGEST_VALUE else f"#{place + 1}"
