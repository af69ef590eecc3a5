"""From runs, and what each experiment wanted of them, to cells and curves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gridnav.agents.identity import team_changes
from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Axis, Curve
from gridnav.analysis.labels import (
    column_labels,
    distinction,
    row_labels,
    settings,
    unused,
    with_detail,
)
from gridnav.maze.suites import parse_size, tier_name
from gridnav.storage.plans import roles_of
from gridnav.storage.readers.twins import BOTH_RIGHT
from gridnav.storage.run import Role, Run, first_episodes

_Members = dict[str, list[Run]]  # the runs of each training seed of a row
_Rungs = dict[int, Cell]


class Place(NamedTuple):
    """Where a cell stands. `times` is set where one agent's mazes were repeated in two ways."""

    row: str
    column: str
    role: Role  # without the number of episodes and the stop
    times: str = ""


class _Family(NamedTuple):
    """What the cells of a table of curves share."""

    kind: str
    metric: str
    settings: str
    times: str

    @classmethod
    def of(cls, place: Place, task: dict[str, Any]) -> "_Family":
        along = ["depth", "maze_sizes"] if place.role.metric else ["depth"]
        return cls(place.role.kind, place.role.metric, settings(task, without=along), place.times)


def arrange(
    runs: Sequence[Run], *, grouped: bool
) -> tuple[dict[Place, Cell], dict[str, list[Run]]]:
    """The cells, each with just the episodes that were planned, and the whole runs of each row."""
    columns = column_labels(runs)
    wishes = [
        (run, name, column, role if grouped else role._replace(group=None))
        for run, name, column in zip(runs, row_labels(runs, columns), columns, strict=True)
        for role in roles_of(run)
    ]
    alone = {name for _, name, _, role in wishes if not role.group}
    members: dict[str, dict[str, None]] = {}
    played: dict[str, dict[Run, None]] = {}
    repeats: dict[tuple[Place, str], dict[int, Run]] = {}
    for run, name, column, role in wishes:
        row = unused(role.group, alone) if role.group else name
        members.setdefault(row, {})[name] = played.setdefault(row, {})[run] = None
        own = repeats.setdefault((Place(row, column, role._replace(episodes=0, stop="")), name), {})
        rivals = [*own[run.header.repeat].roles, role] if run.header.repeat in own else [role]
        own[run.header.repeat] = _cut(run, max(rivals, key=lambda one: (one.episodes, one.stop)))
    servers = {row: list(_several_servers(own)) for row, own in played.items()}
    cells = {
        place: _cell(place, seeds, list(members[place.row]), servers[place.row])
        for place, seeds in _even_repeats(repeats).items()
    }
    return cells, {row: list(own) for row, own in played.items()}


def _several_servers(runs: Iterable[Run]) -> Iterator[str]:
    """A note for each agent whose runs came from local servers that may serve different models."""
    agents: dict[str, list[Run]] = {}
    for run in (run for run in runs if run.finished):
        agents.setdefault(run.header.agent, []).append(run)
    for agent, (first, *others) in agents.items():
        moved: dict[str, dict[str, None]] = {}
        for run in others:
            for change in team_changes(first.header.identities()[:1], run.header.identities()[:1]):
                if change.kind == "address":
                    moved.setdefault(change.given, {})[run.header.tier] = None
        for address, tiers in moved.items():
            yield (
                f"{agent} played {', '.join(tiers)} on the server at {address}, and "
                f"{first.header.tier} on {first.header.policies[0]['base_url']}. gridnav can't "
                "tell whether they serve the same model."
            )


def _cut(run: Run, role: Role) -> Run:
    part = first_episodes(run, role.episodes)
    return part if part.roles == (role,) else replace(part, roles=(role,))


def _even_repeats(repeats: dict[tuple[Place, str], dict[int, Run]]) -> dict[Place, _Members]:
    """Every maze of a cell is played equally often. 10 mazes 4 times and 40 once are two cells."""
    found = []
    for (place, name), numbered in repeats.items():
        runs = [numbered[number] for number in sorted(numbered)]
        counts = sorted({run.header.episodes for run in runs})
        evens = [
            [first_episodes(run, n) for run in runs if run.header.episodes >= n] for n in counts
        ]
        found.append((place, name, _Family.of(place, runs[0].header.task), evens))
    split = {family for _, _, family, evens in found if len(evens) > 1}
    places: dict[Place, _Members] = {}
    for place, name, family, evens in found:
        for runs in evens:
            times = f"repeats={len(runs)}" * (family in split)
            places.setdefault(place._replace(times=times), {})[name] = runs
    return places


def _cell(place: Place, members: _Members, everyone: Sequence[str], notes: list[str]) -> Cell:
    """A cell in which each training seed has the same episodes, as many times."""
    tier, notes = with_detail(place.column, place.times), list(notes)
    first = next(iter(members.values()))
    count = min(runs[0].header.episodes for runs in members.values())
    times = min(map(len, members.values()))
    if len(everyone) > 1:
        notes.append(
            f"{place.row} pools {', '.join(everyone)}; its intervals include their spread."
        )
    elif place.row != (name := place.role.group or first[0].header.agent):
        source = f", from {first[0].folder.parent}" if first[0].folder else ""
        notes.append(f"{place.row} is another run named {name}{source}.")
    if any((runs[0].header.episodes, len(runs)) != (count, times) for runs in members.values()):
        notes.append(
            f"{place.row} counts only the episodes and repeats that all of its members have, so "
            "that each weighs the same."
        )
    seeds = [[first_episodes(run, count) for run in runs[:times]] for runs in members.values()]
    for absent in (name for name in everyone if name not in members):
        notes.append(f"{place.row} lacks its member {absent} on {tier}.")
        unplayed = {"agent": absent, "policies": [], "versions": [], "earlier": []}
        seeds.append([Run(run.header.model_copy(update=unplayed), []) for run in seeds[0]])
    return Cell(place.row, tier, seeds, notes=notes)


def curves_of(cells: dict[Place, Cell]) -> list[Curve]:
    """A curve for each agent and each family of twins or ladder, family by family."""
    families: dict[_Family, dict[tuple[str, str], _Rungs]] = {}
    tasks: dict[_Family, dict[str, Any]] = {}
    for place, cell in cells.items():
        if place.role.kind != "compare":
            tasks.setdefault(family := _Family.of(place, cell.task), cell.task)
            rungs = families.setdefault(family, {}).setdefault((cell.agent, place.role.series), {})
            rungs[cell.task.get("depth") or parse_size(cell.task["maze_sizes"])[0]] = cell
    return [curve for family, own in families.items() for curve in _curves(family, own, tasks)]


def _curves(
    family: _Family, found: dict[tuple[str, str], _Rungs], tasks: dict[_Family, dict[str, Any]]
) -> Iterator[Curve]:
    """The curves of one family, from each agent's cells in each series."""
    for one in reversed(list(found)):  # a climb that is part of a longer one adds nothing
        rivals = (found[other] for other in found if other[0] == one[0] and other != one)
        if any(_is_within(found[one], rival) for rival in rivals):
            del found[one]
    has_series = len({agent for agent, _ in found}) < len(found)
    task, others = tasks[family], [tasks[one] for one in tasks if one.kind == family.kind]
    axis: Axis = "size" if family.kind == "ladder" else "depth"
    if axis == "size":
        name = task["generator"]
        others = [other | {"generator": name} for other in others]
    else:
        name = "growing sizes" if family.metric else tier_name(parse_size(task["maze_sizes"]))
        name = f"{task['kind']} twins of {name}" if "kind" in task else name
    details = [f"forks={task['forks']}" if "forks" in task else "", distinction(task, others)]
    for (agent, series), cells in found.items():
        label = with_detail(name, *details, family.times, series * has_series)
        curve = Curve(agent, label, axis, family.metric or BOTH_RIGHT, dict(sorted(cells.items())))
        yield _climbed(curve) if family.metric else curve


def _is_within(cells: _Rungs, others: _Rungs) -> bool:
    return all(
        at in others
        and cell.header.episodes <= others[at].header.episodes
        and cell.repeats <= others[at].repeats
        for at, cell in cells.items()
    )


def _climbed(curve: Curve) -> Curve:
    """The climb with its reason for stopping. A group's ends where its first member's does."""
    tops = {
        runs[0].header.agent: (at, runs[0].roles[0].stop)
        for at, cell in curve.cells.items()
        for runs in cell.seeds
        if runs[0].roles
    }
    if not (ended := [(top, name, stop) for name, (top, stop) in tops.items() if stop]):
        return replace(curve, stop="")
    top, name, stop = min(ended)
    stop = f"its member {name} stopped: {stop}" if top < max(curve.cells) else stop
    return replace(
        curve, cells={at: one for at, one in curve.cells.items() if at <= top}, stop=stop
    )
