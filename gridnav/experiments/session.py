"""Plays an experiment's plan: the output folder, the caps, the climbs, the bar and the report."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from gridnav.agents.identity import same_players
from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import has_failed
from gridnav.errors import GridnavError, ServiceError, TooLargeError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.evaluate import Executor, evaluate, load, seat
from gridnav.evaluation.provenance import identify_seats, new_header
from gridnav.evaluation.task import Task
from gridnav.experiments.agents import Agent, folder_name
from gridnav.experiments.dry_run import DryRun
from gridnav.experiments.options import Settings
from gridnav.experiments.progress import Progress
from gridnav.experiments.results import Results
from gridnav.experiments.stored_config import config_text, without_secrets
from gridnav.experiments.tasks import Climb
from gridnav.files import lock_folder
from gridnav.plugins import load_plugin
from gridnav.storage import store
from gridnav.storage.plans import Kind, Plan, PlanFile, PlannedRun
from gridnav.storage.readers import reader_of
from gridnav.storage.run import Role, Run, first_episodes

_Step = tuple[Task, PlannedRun]
_Advance = Callable[[object], None]
_RUNS_AT_ONCE = 32


def budget_of(settings: Settings) -> Budget:
    """A new budget with the options' caps."""
    return Budget(max_tokens=settings.get("max_tokens_total"), max_cost=settings.get("max_cost"))


class Session(contextlib.ExitStack):
    """One command's play. In a dry run it plays and writes nothing, and estimates instead."""

    def __init__(
        self,
        kind: Kind,
        settings: Settings,
        notes: Sequence[str],
        *,
        config: str | Path | None = None,
        out: str | Path | None = None,
        dry_run: bool = False,
        quiet: bool = False,
        ray_address: str | None = None,
        command: str | None = None,
        allow_edits: bool = False,
    ) -> None:
        super().__init__()
        options = {key: settings[key] for key in settings if key not in ("agents", "task_options")}
        text = config_text(config) if config else ""
        self._plan = Plan(
            kind=kind, options=without_secrets(options), config=text, notes=list(notes)
        )
        self._budget = budget_of(settings)
        self._progress = Progress(self._budget, quiet=quiet)
        self._out = None if out is None else Path(out)
        self._dry_run, self._ray_address = dry_run, ray_address
        self._command, self._allow_edits = command, allow_edits
        self._file: PlanFile | None = None
        self._is_saved = False
        self._executor: Executor | None = None
        self._folders: dict[str, str] = {}  # each agent's, in `out`
        self._found: set[str] = set()  # the agents whose folder has been looked for
        self._runs: dict[int, Run] = {}  # by the id of what was planned
        self._estimates: dict[str, DryRun] = {}
        self._begun: set[str] = set()
        self._told: set[str] = set()

    def play(
        self, agents: Sequence[Agent], tasks: Sequence[Task], climbs: Sequence[Climb]
    ) -> Results:
        """Have each agent play the tasks, and then climb until it fails."""
        lowest = [climb.rung(climb.places[0]) for climb in climbs]
        for agent in agents:
            agent.check_fit([*tasks, *(task for rung in lowest for task in rung)], self._budget)
        self._folders = {agent.name: folder_name(agent.key) for agent in agents}
        steps = [
            [
                self._add(agent, tasks),
                *(self._add(agent, *one) for one in zip(lowest, climbs, strict=True)),
            ]
            for agent in agents
        ]
        with self:
            self._open()
            for agent, (fixed, *firsts) in zip(agents, steps, strict=True):
                with self._turn_of(agent):
                    self._play(agent, fixed)
                    for climb, first in zip(climbs, firsts, strict=True):
                        self._climb(agent, climb, first)
            return self._results()

    def _add(self, agent: Agent, tasks: Sequence[Task], climb: Climb | None = None) -> list[_Step]:
        """Put the agent's runs on these tasks into the plan."""
        steps = []
        for task in tasks:
            header = new_header(
                task,
                agent=agent.name,
                group=agent.group,
                episodes=task.first_episodes(agent.episodes),
                seats=agent.seat_names * (task.setting.num_agents // len(agent.seat_names)),
                command=self._command,
                labels={"named": agent.is_named, **agent.labels},
            )
            role = Role(reader_of(header).experiment, header.episodes, agent.group)
            if climb:
                role = role._replace(kind=climb.kind, metric=climb.metric, series=climb.series)
            folder = f"{self._folders[agent.name]}/{folder_name(task.storage_name())}"
            steps.append((task, PlannedRun(folder=folder, header=header, role=role)))
            self.callback(task.close)
        self._plan.runs += [planned for _, planned in steps]
        self._is_saved = False
        return steps

    def _open(self) -> None:
        """Take the folder, and refuse tasks that differ from those stored there."""
        for note in self._plan.notes:
            self._progress.say(note)
        if out := self._out:
            if not self._dry_run:
                self.enter_context(lock_folder(out))
                self._file = PlanFile(out, self._plan)
            for planned in self._plan.runs:
                store.check_resumable(
                    out / planned.folder, planned.header, allow_edits=self._allow_edits
                )
        if self._ray_address and not self._dry_run:
            self._executor = self.enter_context(load_plugin("executors", "ray")(self._ray_address))

    def _save(self) -> None:
        if self._file and not self._is_saved:
            self._file.save()
        self._is_saved = True

    @contextlib.contextmanager
    def _turn_of(self, agent: Agent) -> Iterator[None]:
        """Name the agent in any error, and release its model afterwards."""
        try:
            yield
        except GridnavError as error:
            self._note_mistake(agent)
            raise GridnavError(f"{agent.name}: {error}") from error
        except KeyboardInterrupt:
            if self._file:
                self._progress.say(
                    f"Every reply and episode so far is in {self._out}. "
                    "Run the same command to go on."
                )
            raise
        finally:
            for policy in agent.policies:
                policy.close()

    def _note_mistake(self, agent: Agent) -> None:
        """If the agent got nothing, let the corrected command replace the plan."""
        own = [one for one in self._plan.runs if one.header.agent == agent.name]
        if not (self._out and self._file and self._begun):
            return
        if agent.name not in self._begun and not agent.group:  # it was refused, and wrote nothing
            self._plan.runs = [one for one in self._plan.runs if one.header.agent != agent.name]
        elif all(store.is_empty(self._out / one.folder) for one in own):
            self._plan.mistaken = agent.name
        self._file.save()

    def _play(
        self, agent: Agent, steps: Sequence[_Step], what: str = "", *, certain: bool = True
    ) -> list[Run]:
        """Play an agent's planned runs, once it is known that each of them can be resumed."""
        if not steps:
            return []
        outage = load(agent.policies)  # it then can't say what it is, and nothing will be stored
        if outage and self._dry_run:
            raise ServiceError(outage)
        for task, planned in steps:
            if self._out and not outage:
                self._check(self._out, agent, task, planned)
            if task.notice and task.notice not in self._told:
                self._told.add(task.notice)
                self._progress.say(task.notice)
        if self._dry_run:
            return [self._estimate(agent, *step, certain) for step in steps]
        self._begun.add(agent.name)
        self._save()
        plays = [functools.partial(self._evaluate, agent, *step) for step in steps]
        with self._progress.bar(agent, what, sum(one.role.episodes for _, one in steps)) as advance:
            # Each run paces itself as if it had the whole of a cap.
            is_free = not (self._budget.has_cap or self._executor)
            if is_free and all(policy._waits_for_batches for policy in agent.policies):
                _side_by_side(plays, advance)
            else:
                for play in plays:
                    play(advance)
        return [self._runs[id(planned)] for _, planned in steps]

    def _evaluate(self, agent: Agent, task: Task, planned: PlannedRun, advance: _Advance) -> None:
        self._runs[id(planned)] = evaluate(
            agent.policies,
            task,
            out=self._out and self._out / planned.folder,
            episodes=planned.role.episodes,
            name=agent.name,
            seat_names=agent.seat_names,
            group=agent.group,
            command=self._command,
            labels={"named": agent.is_named, **agent.labels},
            concurrency=self._plan.options.get("concurrency"),
            budget=self._budget,
            executor=self._executor,
            on_episode=advance,
            allow_edits=self._allow_edits,
        )

    def _check(self, out: Path, agent: Agent, task: Task, planned: PlannedRun) -> None:
        """Find the agent's folder, and raise if its run there has other settings."""
        seats = identify_seats(seat(agent.policies, task), task)
        if agent.name not in self._found:
            self._found.add(agent.name)
            found = agent.find_folder(out, seats, set(self._folders.values()))
            if found != self._folders[agent.name]:
                self._folders[agent.name], self._is_saved = found, False
                for own in (one for one in self._plan.runs if one.header.agent == agent.name):
                    own.folder = f"{found}/{Path(own.folder).name}"
        store.check_resumable(
            out / planned.folder, planned.header, seats, allow_edits=self._allow_edits
        )

    def _estimate(self, agent: Agent, task: Task, planned: PlannedRun, certain: bool) -> Run:
        """Add what is left of a run to the agent's estimate, and return what is stored of it."""
        policies, run, pilots = seat(agent.policies, task), Run(planned.header, []), []
        if self._out:
            seats, folder = identify_seats(policies, task), self._out / planned.folder
            pays = any(policy.spends_tokens for policy in policies)
            for path in store.find_runs(folder.parent):
                if (pays or path == folder) and same_players(
                    store.read_header(path).identities(), seats
                ):
                    pilots.append(Run.load(path))
            if not store.is_empty(folder):
                run = first_episodes(Run.load(folder), planned.role.episodes)
        estimate = self._estimates.setdefault(agent.name, DryRun(agent.name))
        estimate.add(policies, task, run, pilots, certain=certain)
        return run

    def _climb(self, agent: Agent, climb: Climb, steps: list[_Step]) -> None:
        """Play one rung after another, and put the reason for stopping on the last."""
        rates: list[float] = []
        stop = f"it reached the largest {climb.axis}"
        for number, place in enumerate(climb.places):
            below = steps
            # A dry run knows that a rung will be played only if the stored rungs below it say so.
            certain = not has_failed([*rates, *[0] * (number - len(rates))])
            try:
                if number:
                    steps = self._add(agent, _playable(agent, climb, place), climb)
                runs = self._play(agent, steps, f" at {climb.axis} {place}", certain=certain)
            except TooLargeError as error:
                if not number:
                    raise
                self._withdraw(steps if steps is not below else [])
                steps, stop = below, f"can't play {climb.axis} {place}: {error}"
                self._plan.notes.append(f"{agent.name} {stop}")
                break
            cell = Cell(agent.name, "", [runs])
            if cell.complete and len(rates) == number:
                rates.append(float(cell.values(climb.metric).mean()))
            elif not self._dry_run:
                return
            if has_failed(rates):
                stop = "it failed twice in a row"
                break
        for _, planned in steps:
            planned.role = planned.role._replace(stop=stop)
        self._is_saved = False
        self._save()

    def _withdraw(self, steps: Sequence[_Step]) -> None:
        """Take a rung that the agent can't play out of the plan."""
        for _, planned in steps:
            self._plan.runs.remove(planned)
            self._plan.abandoned.append(planned.folder)
            if self._out and self._file:
                store.discard_if_empty(self._out / planned.folder)

    def _results(self) -> Results:
        """All that was played. With a folder, the report of the whole folder is written there."""
        plan = self._plan
        if self._dry_run:
            return Results(
                [], kind=plan.kind, notes=plan.notes, dry_run=list(self._estimates.values())
            )
        runs = [self._runs[id(planned)] for planned in plan.runs]
        for run, planned in zip(runs, plan.runs, strict=True):
            run.roles = (planned.role,)
        results = Results(runs, kind=plan.kind, notes=plan.notes)
        results._plans = [plan]
        results._is_brief = plan.options.get("brief", False)
        if spending := self._progress.spending():
            self._progress.say(f"This command spent: {spending}.")
        if self._out and self._file:
            self._file.replace_others()
            self._report(self._out, results, list(self._file.others))
        return results

    def _report(self, out: Path, results: Results, others: Sequence[Path]) -> None:
        whole = results
        own = {run.folder: run.header.episodes for run in results.runs}
        more = (
            one not in own or store.read_header(one).episodes > own[one]
            for one in store.find_runs(out)
        )
        if others or any(more):
            try:
                whole = Results.load(out)
            except GridnavError as error:
                self._progress.say(f"The report leaves out the earlier runs in {out}: {error}")
        self._progress.say(f"Wrote {whole.write_report(out)}")
        if results.complete and not whole.complete:
            self._progress.say(
                f"It includes an earlier experiment that is unfinished. Run that command again, or "
                f"delete its plan from {out / 'plans'}, and the folders of its unfinished runs."
            )


def _side_by_side(plays: Sequence[Callable[[_Advance], None]], advance: _Advance) -> None:
    """Play runs at once. After an error or Ctrl-C, each stops when its next episode ends."""
    stopped, pool = threading.Event(), ThreadPoolExecutor(_RUNS_AT_ONCE)

    def on_episode(record: object) -> None:
        if stopped.is_set():
            raise ServiceError("the run has stopped")
        advance(record)

    try:
        for run in [pool.submit(play, on_episode) for play in plays]:
            while wait([run], timeout=0.1).not_done:
                pass  # a Ctrl-C that the system hands to a run is seen only when this thread runs
            run.result()
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _playable(agent: Agent, climb: Climb, place: int) -> list[Task]:
    """The tasks of a rung. Raises TooLargeError if there are none, or the agent refuses them."""
    tasks = climb.rung(place)
    try:
        seat(agent.policies, tasks[0])
    except GridnavError as error:
        raise TooLargeError(str(error)) from None
    return tasks
