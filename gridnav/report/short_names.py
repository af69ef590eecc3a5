"""Short names for agents whose specs would overflow a table or a legend."""

from collections import Counter
from collections.abc import Sequence

from gridnav.report.formatting import line

LONGEST = 32
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


def short_names(agents: Sequence[str]) -> dict[str, str]:
    """Each agent's name in at most LONGEST characters, still different from every other.

    A long spec keeps its model's own name, and the options that tell it from its siblings.
    """
    parts = {agent: line(agent).split(",") for agent in agents}
    names = {}
    for agent, (head, *options) in parts.items():
        siblings = [other[1:] for other in parts.values() if other[0] == head]
        own = [option for option in options if not all(option in other for other in siblings)]
        model = head.rstrip("/").rpartition("/")[2].rpartition(":")[2] or head
        short = " ".join([model, *own])
        names[agent] = line(agent) if len(line(agent)) <= LONGEST else clipped(short)
    counts, seen = Counter(names.values()), Counter[str]()
    for agent, name in names.items():
        if counts[name] > 1 and name != line(agent):
            seen[name] += 1
            names[agent] = f"{clipped(name, LONGEST - 5)} ({seen[name]})"
    return names


def clipped(text: str, longest: int = LONGEST) -> str:
    """The text with its middle left out, if it is too long."""
    start = longest // 3
    return text if len(text) <= longest else text[:start] + _ELLIPSIS + text[start + 1 - longest :]
