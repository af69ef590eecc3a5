"""An agent's table with lists of values, as one agent for each combination."""

import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any

from gridnav.agents.policy import Policy
from gridnav.agents.specs import AgentSpec
from gridnav.errors import GridnavError
from gridnav.evaluation.experiment_config import Entrant
from gridnav.limits import MAX_SWEEP

_LONGEST_VALUE = 24


def entrants_of(entry: str | Policy | Mapping[str, Any]) -> list[Entrant]:
    """The agents that one entry of a config stands for. Each swept one is labelled `sweep`."""
    if not isinstance(entry, Mapping) or not isinstance(entry.get("spec"), str):
        return [Entrant.parse(entry)]
    spec, fixed = AgentSpec.parse(entry["spec"]), dict(entry)
    swept = fixed.pop("sweep", {})
    if not isinstance(swept, Mapping) or not all(isinstance(v, list) for v in swept.values()):
        raise GridnavError("sweep is a table of lists, such as sweep = { votes = [1, 3, 5] }")
    if not _takes_lists(spec):
        lists = [key for key in fixed if isinstance(fixed[key], list) and key != "seats"]
        swept = {**{key: fixed.pop(key) for key in lists}, **swept}
    if not swept:
        return [Entrant.parse(fixed)]
    if not 0 < (count := math.prod(map(len, swept.values()))) <= MAX_SWEEP:
        raise GridnavError(f"a sweep makes 1 to {MAX_SWEEP} agents, and this one makes {count:,}")
    own_name = fixed.get("name", spec.options.get("name"))
    base = own_name or spec.target.rstrip("/").rpartition("/")[2] or spec.kind
    found = []
    for places in itertools.product(*(range(len(values)) for values in swept.values())):
        values = {key: swept[key][at] for key, at in zip(swept, places, strict=True)}
        words = (f"{key}={_short(values[key], at)}" for key, at in zip(swept, places, strict=True))
        name = " ".join([str(base), *words])
        entrant = Entrant.parse(fixed | values | ({"name": name} if own_name else {}))
        labels = {"sweep": {"agent": base, "values": json.loads(json.dumps(values, default=str))}}
        found.append(replace(entrant, name=name, seat_names=[name], labels=labels))
    return found


def _takes_lists(spec: AgentSpec) -> bool:
    """None of our agents has an option that is a list, but a user's or a plugin's may."""
    plugins = entry_points(group="gridnav.agents", name=spec.kind)
    return spec.kind == "py" or any(one.dist and one.dist.name != "gridnav" for one in plugins)


def _short(value: Any, place: int) -> str:
    """A value as a name shows it. A long one is shown by its number in the list."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"#{place + 1}"
