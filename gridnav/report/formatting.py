"""How figures and caveats read, in the terminal, the page and the Markdown alike."""

import math
from collections.abc import Iterator, Sequence

from gridnav.evaluation.games.base import Game
from gridnav.evaluation.half_size import Climb
from gridnav.evaluation.horizon import Profile
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.repeats import EVERY_TIME, is_pass_rate, repeat_of
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.statistics import Estimate
from gridnav.terminal import printable

HORIZON = (
    "Twins are two mazes that differ by one wall, some depth away, and need different first moves. "
    "Without search, an agent gets both right in at most 0.25 of the pairs. Its horizon is the "
    "greatest depth, in tiles, up to which it gets 0.5 or more. + means at least."
)
SHALLOW = (
    "An agent that was trained on mazes can learn shallow twins as patterns, so for such an agent "
    "only a horizon of 15 or more is strong evidence of search."
)
HALF_SIZE = (
    "The half size is the number of cells a side at which an agent falls through 0.5. "
    "An agent stops climbing after two sizes in a row below 0.5."
)
_LONGEST_CAUSE = 400


def line(text: str) -> str:
    """A name or a message as one line with no control character."""
    return printable(text).replace("\n", "\\n")


def counted(count: int, noun: str) -> str:
    """A count and its noun, as in `1 pair` and `2 pairs`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def games(leaderboard: Leaderboard) -> list[Game]:
    """Each cell's game. Those with the most standard metrics lead, and so order the tables."""
    found = [cell.sample.game for cell in leaderboard.cells.values()]
    return sorted(found, key=lambda game: -len(game.standard_metrics))


def metric_legend(leaderboard: Leaderboard) -> list[str]:
    """The sentences that explain the metrics of the tables."""
    sentences = (
        sentence
        for game in games(leaderboard)
        for sentence in (game.legend, *(metric.description for metric in game.metrics.values()))
    )
    return [line(sentence) for sentence in dict.fromkeys(sentences) if sentence]


def metric_title(sample: Sample, metric: str) -> str:
    """A metric's heading, or its name if the task doesn't report it."""
    reported = sample.game.metrics.get(metric)
    return reported.heading if reported else metric


def headline_scores(leaderboard: Leaderboard) -> dict[str, str]:
    """The titles of the scores that a table shows, by metric."""
    titles: dict[str, str] = {}
    for game in games(leaderboard):
        titles |= {name: one.heading for name, one in game.metrics.items() if name not in titles}
    titles.setdefault("score", "Score")
    for cell in leaderboard.played():
        if rates := list(filter(is_pass_rate, cell.sample.metrics[0])):
            titles |= {rates[-1]: rates[-1], EVERY_TIME: "Every time"}
        titles |= {name: name for name in cell.runs[0].own_metrics}
    return titles


def agent_name(cells: Sequence[Cell]) -> str:
    """The name of these cells' agent, marked if its weights were trained on the test split."""
    policies = (policy for cell in cells for run in cell.runs for policy in run.header.policies)
    leaked = any(policy.get("trained_on_test") for policy in policies)
    return line(cells[0].agent) + " (trained on test)" * leaked


def figure(mean: float) -> str:
    """Two decimals, or more where two would pass it off as perfect or as nothing."""
    digits, rounded = 2, round(mean, 2)
    if rounded == 0 or (rounded in (1, 1.5) and mean < rounded):
        while round(mean, digits) == rounded and abs(mean - rounded) > 1e-6:
            digits += 1
    return f"{mean:z.{digits}f}"


def interval(estimate: Estimate) -> str:
    """A confidence interval in brackets, with two decimals."""
    return f"[{estimate.low:z.2f}, {estimate.high:z.2f}]"


def interval_of_difference(effect: Estimate) -> str:
    """With enough decimals to show on which side of 0 each end lies."""

    def end(value: float) -> str:
        digits = next((n for n in range(2, 7) if round(value, n)), 2)
        return f"{value:z.{digits}f}"

    return f"[{end(effect.low)}, {end(effect.high)}]"


def score(sample: Sample | None, metric: str) -> str:
    """A mean with its interval. With episodes missing the mean would mislead, and is not shown."""
    if sample is not None and not sample:
        return "no result"
    if sample is None or not sample.has(metric):
        return "-"
    estimate = sample.estimate(metric)
    if sample.missing:
        return f"incomplete {interval(estimate) if sample.is_bounded(metric) else ''}".strip()
    return f"{figure(estimate.mean)} {interval(estimate)}"


def horizon(profile: Profile) -> str:
    """The horizon, with a + if it may be greater."""
    return "incomplete" if profile.horizon is None else f"{profile.horizon}{'+' * profile.at_least}"


def half_size(climb: Climb) -> str:
    """The half size with its interval, or on which side of the ladder it lies."""
    if (half := climb.half_size) is None:
        return "incomplete"
    ends = {0: f"under {min(climb.rungs)}", math.inf: f"over {max(climb.rungs)}"}
    size, low, high = (ends.get(value, f"{value:.1f}") for value in half)
    return size if low == high else f"{size} [{low}, {high}]"


def rung(climb: Climb, size: int) -> str:
    """The ladder's metric at one size."""
    return figure(climb.estimate(size).mean) if climb.rungs[size].complete else "incomplete"


def tally(count: float | None) -> str:
    """A whole number with commas, or `unknown`."""
    return "unknown" if count is None else f"{count:,.0f}"


def money(cost: float | None) -> str:
    """A cost to the cent, or to two digits if it is less than ten cents."""
    if cost is None:
        return "unknown"
    return f"{cost:,.{max(2, 1 - math.floor(math.log10(cost))) if cost > 0 else 0}f}"


def p_value(p: float) -> str:
    """Three decimals, which never round a significant p-value up to 0.050."""
    return "< 0.001" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.3f}"


def played(cell: Cell) -> str:
    """How many episodes and layouts a cell rests on."""
    episodes = counted(len(cell.sample), "episode")
    return f"{episodes}, {counted(cell.layouts, 'layout')}" if cell.layouts else episodes


def caveats(leaderboard: Leaderboard) -> list[str]:
    """What a reader of the table must know: missing episodes, groups and unequal suites."""
    notes = []
    for agent in leaderboard.agents:
        row = leaderboard.row(agent)
        for cause in list(dict.fromkeys(cause for cell in row for cause in cell.unfinished))[:3]:
            hit = [cell for cell in row if cell.unfinished[cause]]
            count = sum(cell.unfinished[cause] for cell in hit)
            notes.append(
                f"{agent} has no result for {counted(count, 'episode')} on "
                f"{', '.join(cell.tier for cell in hit)}: {cause[:_LONGEST_CAUSE]}"
            )
        runs = [run for cell in row for run in cell.runs]
        notes += _faults(agent, row)
        if any(len(cell.runs) > len({repeat_of(r.header.task) for r in cell.runs}) for cell in row):
            members = ", ".join(dict.fromkeys(run.header.agent for run in runs))
            notes.append(f"{agent} pools {members}; its intervals include their spread.")
        if agent != (name := runs[0].header.group or runs[0].header.agent):
            source = f", from {runs[0].folder.parent}" if runs[0].folder else ""
            notes.append(f"{agent} is another run named {name}{source}.")
    for tier in leaderboard.tiers:
        seeds: dict[object, list[str]] = {}
        for run in (run for cell in leaderboard.column(tier) for run in cell.runs):
            seeds.setdefault(run.header.task.get("seed"), []).append(run.header.agent)
        if len(seeds) > 1:
            listed = "; ".join(
                f"{seed} for {', '.join(dict.fromkeys(names))}" for seed, names in seeds.items()
            )
            notes.append(f"The suites of {tier} have different seeds: {listed}.")
    notes += _unequal_tiers(leaderboard.without_twins())
    if not all(cell.complete for cell in leaderboard.cells.values()):
        notes.append(
            "An incomplete result is no score, since failures take longest and tend to be the "
            "episodes that are missing. Its interval holds however they end. It is neither ranked "
            "nor tested."
        )
    return [line(note) for note in notes]


def _unequal_tiers(leaderboard: Leaderboard) -> Iterator[str]:
    """Who played which tiers, where that differs. On a ladder it always does."""
    cells = [
        cell for cell in leaderboard.cells.values() if "ladder" not in cell.runs[0].header.labels
    ]
    agents = list(dict.fromkeys(cell.agent for cell in cells))
    absences: dict[tuple[str, ...], list[str]] = {}
    for tier in dict.fromkeys(cell.tier for cell in cells):
        if absent := tuple(agent for agent in agents if (agent, tier) not in leaderboard.cells):
            absences.setdefault(absent, []).append(tier)
    if absences:
        listed = (
            f"{', '.join(who)} didn't play {', '.join(tiers)}" for who, tiers in absences.items()
        )
        yield f"Two agents are compared only on the tiers that both played: {'; '.join(listed)}."


def _faults(agent: str, row: Sequence[Cell]) -> Iterator[str]:
    """What else makes an agent's figures less than they seem."""
    runs = [run for cell in row for run in cell.runs]
    if agent_name(row) != line(agent):
        yield f"{agent} was trained on the test split, so its scores there show no generalisation."
    if cut := sum(run.spent.get("truncated_prompts", 0) for run in runs):
        yield (
            f"The server dropped part of {counted(int(cut), 'prompt')} of {agent}. "
            "Give it a longer context."
        )
    versions = [one for run in runs for one in run.header.versions]
    for rules in dict.fromkeys(key for one in versions for key in one if key.endswith("_rules")):
        if len(numbers := sorted({one.get(rules, "1") for one in versions})) > 1:
            yield (
                f"{agent} was resumed after an upgrade, so its episodes were played under "
                f"different {rules.replace('_', ' ')}, versions {' and '.join(numbers)}."
            )
