"""The plan: what an experiment set out to play. Results are read through the plans."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pydantic

from gridnav.agents.identity import same_players
from gridnav.errors import GridnavError
from gridnav.files import read_versioned, write_atomically, writing
from gridnav.storage import legacy, store
from gridnav.storage.readers import reader_of
from gridnav.storage.records import FORMAT, Header
from gridnav.storage.run import Role, Run, first_episodes

Kind = Literal["compare", "probe", "ladder"]
_ENDING = ".plan.json"


class PlannedRun(pydantic.BaseModel):
    """A run that an experiment wants. `header` is all that is known of it before it begins."""

    folder: str = pydantic.Field(pattern=r"^[^./\\][^/\\]*/[a-z0-9-]+$")  # AGENT/TIER
    header: Header
    role: Role

    @pydantic.field_serializer("role")
    def _by_name(self, role: Role) -> dict[str, Any]:
        return role._asdict()


class Plan(pydantic.BaseModel):
    """A file in `plans/`. A climb adds each rung as it decides on it."""

    format: int = FORMAT
    kind: Kind
    options: dict[str, Any] = {}
    config: str = ""
    notes: list[str] = []
    runs: list[PlannedRun] = []
    abandoned: list[str] = []  # the folders of rungs that proved too large when they had begun
    mistaken: str | None = None  # the agent whose error stopped it before that agent had a result

    def covers(self, other: "Plan") -> bool:
        """Whether it wants all that the other did, which it then replaces."""

        def place(one: PlannedRun) -> object:
            return one.folder, one.role._replace(episodes=0, series="", stop="")

        ours = {place(one): one.role.episodes for one in self.runs}
        meant = (one for one in other.runs if one.header.agent != other.mistaken)
        return all(ours.get(place(one), 0) >= one.role.episodes for one in meant)


class Experiment(NamedTuple):
    """A plan, with the runs that it asks for as far as they were played."""

    plan: Plan
    runs: list[Run]


class PlanFile:
    """The plan of the experiment in play, in a folder that this process has locked."""

    def __init__(self, out: Path, plan: Plan) -> None:
        self._out, self._plan = out, plan
        self.others = {path: _read_plan(path) for path in _plans_of(out)}
        number = max(map(_number, self.others), default=0) + 1
        self._path = out / "plans" / f"{number}-{plan.kind}{_ENDING}"
        # An experiment that got no result and no reply, as after a mistyped model name, gives way.
        for path, other in list(self.others.items()):
            if all(store.is_empty(out / one.folder) for one in other.runs):
                self._remove(path)

    def save(self) -> None:
        """Write the plan as it now is."""
        with writing(self._path.parent):
            self._path.parent.mkdir(exist_ok=True)
        write_atomically(self._path, json.dumps(self._plan.model_dump(), default=str) + "\n")

    def replace_others(self) -> None:
        """Remove the earlier plans that this one covers."""
        for path, other in list(self.others.items()):
            if self._plan.covers(other):
                self._remove(path)

    def _remove(self, path: Path) -> None:
        kept = {one.folder for one in self._plan.runs} if self._path.exists() else set()
        for folder in {one.folder for one in self.others.pop(path).runs} - kept:
            store.discard_if_empty(self._out / folder)
        with writing(path):
            path.unlink(missing_ok=True)


def _number(path: Path) -> int:
    return int(found[0]) if (found := re.match(r"[0-9]+", path.name)) else 0


def _plans_of(out: Path) -> list[Path]:
    return sorted(out.glob(f"plans/*{_ENDING}"), key=_number)


def _read_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate(read_versioned(path, FORMAT))
    except pydantic.ValidationError as error:
        raise GridnavError(f"{path} is damaged: {store.cause_of(error)}") from None


def load(folders: Sequence[Path]) -> tuple[list[Run], list[Experiment]]:
    """Every run at or under the folders, with its roles, and each experiment by itself.

    A planned run that never began is there too, with no records.
    """
    stored: dict[Path, Run] = {}
    outs: dict[Path, None] = {}
    for folder in folders:
        if not folder.is_dir():
            raise GridnavError(f"{folder} is not a folder; name one that `compare --out` wrote")
        inside = store.find_runs(folder)
        planned = sorted(
            {path.parent.parent for path in store.find_files(folder.resolve(), f"*{_ENDING}")}
        )
        if not inside and not planned:
            raise GridnavError(
                f"{folder} holds no run (no {store.HEADER}); name a folder that `--out` filled"
            )
        stored |= {
            path.resolve(): Run.load(path) for path in inside if path.resolve() not in stored
        }
        outs |= dict.fromkeys([*folder.resolve().parents[:2], *planned])  # OUT/AGENT/TIER
    asked = [folder.resolve() for folder in folders]
    plans = [(out, _read_plan(path)) for out in outs for path in _plans_of(out)]
    # An agent has the name that it was last given, however an earlier command spelled its spec.
    names = {
        (out / one.folder).resolve().parent: one.header.agent
        for out, plan in plans
        for one in plan.runs
    }
    runs: list[Run] = []
    experiments = []
    for out, plan in plans:
        own = []
        for one in plan.runs:
            if any(map((path := out / one.folder).is_relative_to, asked)):
                run = stored.get(path.resolve())
                if run is None or run.header.task != one.header.task:
                    run = Run(one.header, [])
                runs.append(_as(run, one.role, agent=names[path.resolve().parent]))
                as_said = one.header.model_dump(include={"agent", "group"})
                own.append(first_episodes(_as(run, one.role, **as_said), one.role.episodes))
        if own:
            experiments.append(Experiment(plan, own))
    wanted: dict[Path | None, int] = {}
    for run in runs:
        wanted[run.folder] = max(wanted.get(run.folder, 0), run.roles[0].episodes)
    abandoned = {(out / folder).resolve() for out, plan in plans for folder in plan.abandoned}
    unplanned = [
        _as(run, inferred_role(run), agent=names.get(path.parent, run.header.agent))
        for path, run in stored.items()
        if (run.header.episodes > wanted.get(run.folder, 0) and path not in abandoned)
        or legacy.ladder_metric(run.header.labels)
    ]
    if unplanned:
        experiments.append(Experiment(Plan(kind=likely_kind(unplanned)), unplanned))
    return runs + unplanned, experiments


def _as(run: Run, role: Role, **labels: Any) -> Run:
    return replace(run, header=run.header.model_copy(update=labels), roles=(role,))


def inferred_role(run: Run) -> Role:
    """The role of a run that no plan names: one from `evaluate`, or from formats 1 and 2."""
    header = run.header
    episodes = max([header.episodes, *(record.index + 1 for record in run.records)])
    if metric := legacy.ladder_metric(header.labels):
        return Role("ladder", episodes, header.group, metric, stop=legacy.UNKNOWN_STOP)
    return Role(reader_of(header).experiment, episodes, header.group)


def roles_of(run: Run) -> tuple[Role, ...]:
    """What the experiments want of a run."""
    return run.roles or (inferred_role(run),)


def likely_kind(runs: Sequence[Run]) -> Kind:
    """The kind of table that shows these runs best."""
    kinds = [{role.kind for role in roles_of(run)} for run in runs]
    if not (others := [one for one in kinds if one != {"probe"}]):
        return "probe" if runs else "compare"
    return "ladder" if all("ladder" in one for one in others) else "compare"


def once_each(runs: Iterable[Run]) -> list[Run]:
    """The runs, with any that is there twice, as in a folder and its copy, made one."""
    found: list[Run] = []
    alike: dict[str, list[int]] = {}
    for run in runs:
        header = run.header
        places = alike.setdefault(json.dumps([header.agent, header.task], sort_keys=True), [])
        place = next((at for at in places if _is_same_run(found[at], run)), None)
        if place is None:
            places.append(len(found))
            found.append(run)
            continue
        both = found[place], run
        fuller = max(both, key=lambda one: (len(one.finished), len(one.records), bool(one.folder)))
        roles = tuple(dict.fromkeys(role for one in both for role in roles_of(one)))
        most = max(role.episodes for role in roles)
        found[place] = first_episodes(replace(fuller, roles=roles), most)
    return found


def _is_same_run(first: Run, second: Run) -> bool:
    agents = first.header.identities(), second.header.identities()
    if all(agents) and not same_players(*agents):
        return False
    if not (first.finished and second.finished):
        return True
    # Copies that went on apart still begin alike, down to the time that each decision took.
    return first.finished[0] == second.finished[0] or all(_agreements(first, second))


def _agreements(first: Run, second: Run) -> Iterator[bool]:
    theirs = {record.index: record for record in second.finished}
    for record in first.finished:
        for ours, other in zip(record.seats, theirs.get(record.index, record).seats, strict=True):
            yield (ours.choices, ours.outcome) == (other.choices, other.outcome)
