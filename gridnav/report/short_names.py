"""Short names for agents whose specs would overflow a table or a legend."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from gridnav.agents.usage import PRICES
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.loaded_code import TRANSPORT
from gridnav.report.formatting import line
from gridnav.report.tables import Table

LONGEST = 32  # a name that is no longer is kept whole, as is each part of a longer one
_ROOM_FOR_OPTIONS = 56
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,9}://(?:[^\s,;]*[^\s,;.:)])?", re.I)
_BEFORE_AN_OPTION = re.compile(r"[, ] ?(?=\w+=)")
_TEAM = " + "


class ShortNames:
    """A short name for each row, group member and seat of a leaderboard."""

    def __init__(self, leaderboard: Leaderboard) -> None:
        headers = (run.header for runs in leaderboard.runs.values() for run in runs)
        others = (name for header in headers for name in (header.agent, *header.seats))
        names = short_names([*leaderboard.agents, *others])
        self._names = {line(name): short for name, short in names.items()}

    def __getitem__(self, name: str) -> str:
        return self._names[line(name)]

    @cached_property
    def _any_name(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))

    def within(self, text: str) -> str:
        """The text on one line, with the short name in place of each agent's."""
        return self._any_name.sub(lambda found: self._names.get(found[0], ""), line(text))

    def for_a_paper(self, table: Table) -> Table:
        """The table with short names, and no server's address."""

        def shown(text: str) -> str:
            return _URL.sub("[address]", self.within(text))

        return replace(
            table,
            title=shown(table.title),
            columns=list(map(shown, table.columns)),
            rows=[
                row._replace(name=shown(row.name), seat=row.seat and shown(row.seat))
                for row in table.rows
            ],
            caveats=list(map(shown, table.caveats)),
        )


def short_names(agents: Iterable[str]) -> dict[str, str]:
    """Each name without any URL, and cut down to what tells it from the others if it is long."""
    teams = {agent: line(agent).split(_TEAM) for agent in agents}
    members = _shortened(list(dict.fromkeys(itertools.chain(*teams.values()))))
    names = {agent: _TEAM.join(members[one] for one in team) for agent, team in teams.items()}
    counts, seen = Counter(names.values()), Counter[str]()
    for agent, name in names.items():
        if counts[name] > 1 and name != line(agent):
            seen[name] += 1
            names[agent] = f"{name} ({seen[name]})"
    return names


def _shortened(specs: Sequence[str]) -> dict[str, str]:
    models: dict[str, dict[str, list[str]]] = {}
    for spec in specs:
        model, *options = _BEFORE_AN_OPTION.split(spec)
        playing = [one for one in options if one.partition("=")[0] not in (*TRANSPORT, *PRICES)]
        models.setdefault(model, {})[spec] = playing
    long = {spec for spec in specs if len(spec) > LONGEST or _URL.search(spec)}
    rivals = [own[spec] for own in models.values() for spec in own if spec in long]
    of_all = _shared(rivals) if len(rivals) > 1 else set()
    endings = _endings(list(models))
    names: dict[str, str] = {}
    for model, siblings in models.items():
        head = _around_the_difference(endings[model], endings.values())
        own = _shared(list(siblings.values()))
        words = _as_words(siblings, own)
        # Keep every option if there is room, or those that other models lack, or else its own.
        for left_out, room in ((set(), LONGEST), (own & of_all, _ROOM_FOR_OPTIONS), (own, 0)):
            found = {
                spec: " ".join([head, *(words[one] for one in listed if one not in left_out)])
                for spec, listed in siblings.items()
            }
            found = {spec: " ".join(name.split()) for spec, name in found.items() if spec in long}
            if all(len(name) <= room for name in found.values()):
                break
        names |= found
    return {spec: names.get(spec, spec) for spec in specs}


def _shared(lists: Sequence[list[str]]) -> set[str]:
    return set(lists[0]).intersection(*lists)


def _endings(models: Sequence[str]) -> dict[str, str]:
    """The last parts of each model's path: as few as tell it from the other models."""
    tails = {}
    for model in models:
        path = _URL.sub(lambda found: found[0].partition("://")[2], model).rstrip("/")
        starts = [0, *(found.end() for found in re.finditer(r"[/:](?=[^\s/:])", path))]
        tails[model] = [path[start:] for start in reversed(starts)]
    counts = Counter(itertools.chain(*tails.values()))
    return {
        model: next((one for one in own if counts[one] == 1), own[-1])
        for model, own in tails.items()
    }


def _as_words(siblings: dict[str, list[str]], shared: set[str]) -> dict[str, str]:
    """How a name shows each option of one model. Its servers are numbered, if they differ."""
    options, servers = dict.fromkeys(itertools.chain(*siblings.values()), ""), itertools.count(1)
    for option in options:
        if not _URL.search(option):
            options[option] = _around_the_difference(option, options)
        elif option not in shared:
            options[option] = f"server {next(servers)}"
    return options


def _around_the_difference(text: str, others: Collection[str]) -> str:
    """The text in about LONGEST characters, with the place where it parts from the most similar."""
    if len(text) <= LONGEST:
        return text
    alike = (_alike_for(text, other) for other in others if other != text)
    start, place = LONGEST // 3, max(alike, default=0)
    first, last = max(start, place - 6), max(start, place - 6) + LONGEST - start - 1
    if place < start or last >= len(text):
        return clipped(text)
    return text[:start] + _ELLIPSIS * (first > start) + text[first:last] + _ELLIPSIS


def _alike_for(text: str, other: str) -> int:
    pairs = enumerate(itertools.zip_longest(text, other))
    return next(place for place, (ours, theirs) in pairs if ours != theirs)


def clipped(text: str, longest: int = LONGEST) -> str:
    """The text with its middle left out, if it is too long."""
    start = longest // 3
    return text if len(text) <= longest else text[:start] + _ELLIPSIS + text[start + 1 - longest :]
