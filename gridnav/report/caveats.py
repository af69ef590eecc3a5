"""What a reader must know of some cells. A caveat goes wherever its cell goes."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report.formatting import counted, line
from gridnav.storage.run import Run

_LONGEST_CAUSE = 400
_NO_ANSWER = ("unusable", "cut_off")
_EARLIER = {
    "address": "came from the server at {value}, and gridnav can't tell whether the server that it "
    "was resumed with serves the same model",
    "code": "were played before its code was edited",
    "unrecorded": "were stored by an earlier release, with no hash of the code that played them",
}
_INCOMPLETE = (
    "An incomplete result is no score, since failures take longest and tend to be the episodes "
    "that are missing. Its interval holds however they end. It is neither ranked nor tested."
)


def all_caveats(leaderboard: Leaderboard) -> list[str]:
    """Those of every cell and curve, and of the table as a whole."""
    return caveats(leaderboard.every_cell(), leaderboard.curves, table_notes(leaderboard))


def caveats(
    cells: Iterable[Cell], curves: Sequence[Curve] = (), notes: Iterable[str] = ()
) -> list[str]:
    """The caveats of these cells and curves, agent by agent, and then the `notes`."""
    rows: dict[str, dict[str, Cell]] = {}
    for cell in itertools.chain(cells, *(curve.cells.values() for curve in curves)):
        rows.setdefault(cell.agent, {}).setdefault(cell.tier, cell)
    found = [note for agent, row in rows.items() for note in _of_agent(agent, list(row.values()))]
    found += [note for curve in curves for note in _of_curve(curve)]
    shown = [cell for row in rows.values() for cell in row.values()]
    found += [*_different_rules(rows), *_different_suites(shown), *notes]
    found += [_INCOMPLETE] * any(not cell.complete for cell in shown)
    return list(dict.fromkeys(map(line, found)))


def table_notes(leaderboard: Leaderboard) -> list[str]:
    """Who was compared on which tiers, where that differs, and the experiments' own notes."""
    agents = list(dict.fromkeys(cell.agent for cell in leaderboard.compared))
    absences: dict[str, list[str]] = {}
    for tier in dict.fromkeys(cell.tier for cell in leaderboard.compared):
        if absent := [agent for agent in agents if (agent, tier) not in leaderboard.cells]:
            absences.setdefault(", ".join(absent), []).append(tier)
    listed = "; ".join(f"{who} didn't play {', '.join(tiers)}" for who, tiers in absences.items())
    unequal = f"Two agents are compared only on the tiers that both played: {listed}."
    return [unequal] * bool(absences) + list(leaderboard.notes)


def was_trained_on_test(runs: Iterable[Run]) -> bool:
    """Whether any of the runs' weights have seen the test split."""
    return any(policy.get("trained_on_test") for run in runs for policy in run.header.policies)


def had_outside_harness(runs: Iterable[Run]) -> bool:
    """Whether any of the runs was played by a program that gridnav didn't control."""
    return any(policy.get("outside_harness") for run in runs for policy in run.header.policies)


def last_kinds(cell: Cell) -> Counter[str]:
    """How the answers to twins ended: with a `choice`, `unusable`, `cut_off` and so on."""
    return Counter(record.seats[0].kinds[-1] for record in cell.records)


def lost_answers(curve: Curve) -> tuple[float, int] | None:
    """The greatest share of unusable or cut-off answers, and its depth, from a tenth up."""
    shares = [
        (sum(last_kinds(cell)[kind] for kind in _NO_ANSWER) / len(cell.records), at)
        for at, cell in curve.cells.items()
        if cell.records and curve.axis == "depth"
    ]
    return max((one for one in shares if one[0] >= 0.1), default=None)


def _of_agent(agent: str, row: Sequence[Cell]) -> Iterator[str]:
    for cause in list(dict.fromkeys(cause for cell in row for cause in cell.unfinished))[:3]:
        hit = [cell for cell in row if cell.unfinished[cause]]
        count = counted(sum(cell.unfinished[cause] for cell in hit), "episode")
        tiers = ", ".join(cell.tier for cell in hit)
        yield f"{agent} has no result for {count} on {tiers}: {cause[:_LONGEST_CAUSE]}"
    yield from (note for cell in row for note in cell.notes)
    runs = [run for cell in row for run in cell.runs]
    if was_trained_on_test(runs):
        yield f"{agent} was trained on the test split, so its scores there show no generalisation."
    if had_outside_harness(runs):
        yield (
            f"{agent} played through an outside harness, which may run code and remember earlier "
            "mazes. Its scores are those of the whole system, and not of a model alone."
        )
    if cut := int(sum(run.spent.get("truncated_prompts", 0) for run in runs)):
        prompts = counted(cut, "prompt")
        yield f"The server dropped part of {prompts} of {agent}. Give it a longer context."
    for rules, numbers in _rules(runs).items():
        if len(numbers) > 1:
            yield (
                f"{agent} was resumed after an upgrade, so its episodes were played under "
                f"different {rules}, versions {' and '.join(numbers)}."
            )
    if "1" in _rules(run for run in runs if run.header.repeat > 1).get("seed rules", ()):
        yield (
            f"An earlier release sent {agent} the same seed in every request, so its repeats are "
            "no independent samples, and its pass@k is too low."
        )
    yield from _played_otherwise(agent, row)
    for seeds in zip(*(cell.seeds for cell in row), strict=False):
        said = answered_by(run for own in seeds for run in own if len(run.header.seats) == 1)
        if len(models := [one for one in said if one.startswith("model=")]) > 1:
            yield f"The replies of {agent} came from several models: {', '.join(models)}."


def _rules(runs: Iterable[Run]) -> dict[str, list[str]]:
    """The versions of each kind of rules that the runs were played under."""
    versions = [one for run in runs for one in run.header.versions]
    return {
        key.replace("_", " "): sorted({one.get(key, "1") for one in versions})
        for key in dict.fromkeys(key for one in versions for key in one if key.endswith("_rules"))
    }


def _different_rules(rows: dict[str, dict[str, Cell]]) -> Iterator[str]:
    kinds: dict[str, dict[str, list[str]]] = {}
    for agent, row in rows.items():
        for rules, numbers in _rules(run for cell in row.values() for run in cell.runs).items():
            kinds.setdefault(rules, {}).setdefault(" and ".join(numbers), []).append(agent)
    for rules, who in kinds.items():
        if len(who) > 1:
            listed = "; ".join(f"{number} for {', '.join(names)}" for number, names in who.items())
            yield f"The agents were played under different versions of the {rules}: {listed}."


def answered_by(runs: Iterable[Run]) -> list[str]:
    """What the servers said of themselves in the runs' replies."""
    usages = (seat.usage for run in runs for record in run.records for seat in record.seats)
    return list(dict.fromkeys(said for usage in usages if usage for said in usage.answered_by))


def _played_otherwise(agent: str, row: Sequence[Cell]) -> Iterator[str]:
    places: dict[str, dict[str, None]] = {}
    for tier, run in ((cell.tier, run) for cell in row for run in cell.runs):
        for earlier in run.header.earlier:
            if episodes := [index for index in earlier.episodes if index < run.header.episodes]:
                how = (_EARLIER.get(earlier.value) or _EARLIER[earlier.kind]).format(
                    value=earlier.value
                )
                places.setdefault(how, {})[f"{_spans(episodes)} of {tier}"] = None
    for how, where in places.items():
        yield f"For {agent}, episodes {'; '.join(where)} {how}."


def _spans(numbers: Sequence[int]) -> str:
    """Sorted numbers, as in `0-4, 7`."""
    groups = itertools.groupby(enumerate(numbers), lambda one: one[1] - one[0])
    spans = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else f"{span[0]}" for span in spans)


def _of_curve(curve: Curve) -> Iterator[str]:
    agent = curve.agent
    if curve.stop == "" and all(cell.complete for cell in curve.cells.values()):
        yield f"The climb of {agent} was interrupted after {curve.axis} {max(curve.cells)}."
    elif curve.stop and curve.stop.startswith("can't play"):
        yield f"{agent} {curve.stop}"
    elif curve.stop and curve.stop.startswith("its member"):
        yield f"{agent} has no result past {curve.axis} {max(curve.cells)}, where {curve.stop}."
    if lost := lost_answers(curve):
        yield (
            f"{lost[0]:.0%} of the answers of {agent} at depth {lost[1]} were unusable or cut off, "
            "so its horizon and half depth may be too low."
        )
    kinds = (one.seats[0].kinds for cell in curve.cells.values() for one in cell.records)
    if curve.axis == "depth" and (
        once := sum(len(one) == 1 and one[0] in _NO_ANSWER for one in kinds)
    ):
        answers = counted(once, "unusable answer")
        yield f"{agent} got no second try after {answers}, which an earlier release played."


def _different_suites(cells: Sequence[Cell]) -> Iterator[str]:
    tiers: dict[str, dict[object, dict[str, None]]] = {}
    for tier, run in ((cell.tier, run) for cell in cells for run in cell.runs):
        seeds = tiers.setdefault(tier, {})
        seeds.setdefault(run.header.task.get("seed"), {})[run.header.agent] = None
    for tier, seeds in tiers.items():
        if len({cell.repeats for cell in cells if cell.tier == tier} - {1}) > 1:
            yield f"The repeats on {tier} differ in number, so Every time can't be compared."
        if len(seeds) > 1:
            listed = "; ".join(f"{seed} for {', '.join(names)}" for seed, names in seeds.items())
            yield f"The suites of {tier} have different seeds: {listed}."
