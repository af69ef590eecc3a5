"""How figures and caveats read, in the terminal, the page and the Markdown alike."""

from gridnav.evaluation.standings import Cell, Standings
from gridnav.evaluation.statistics import Estimate
from gridnav.terminal import printable

_MAZE_SCORES = {"reached_goal": "Success", "path_efficiency": "Efficiency", "score": "Score"}
_LONGEST_CAUSE = 400


def line(text: str) -> str:
    """A name or a message as one line with no control character."""
    return printable(text).replace("\n", "\\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline_scores(standings: Standings) -> dict[str, str]:
    """The titles of the scores that a table shows, by metric."""
    mazes = any(cell.task["game"] == "maze" for cell in standings.cells.values())
    return _MAZE_SCORES if mazes else {"score": "Score"}


def figure(mean: float) -> str:
    """Two decimals, or more where two would pass it off as perfect or as nothing."""
    digits, rounded = 2, round(mean, 2)
    if rounded == 0 or (rounded in (1, 1.5) and mean < rounded):
        while round(mean, digits) == rounded and abs(mean - rounded) > 1e-6:
            digits += 1
    return f"{mean:z.{digits}f}"


def interval(estimate: Estimate) -> str:
    return f"[{estimate.low:z.2f}, {estimate.high:z.2f}]"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def played(cell: Cell) -> str:
    """How many episodes and layouts a cell rests on."""
    episodes = counted(len(cell.sample), "episode")
    return f"{episodes}, {counted(cell.layouts, 'layout')}" if cell.layouts else episodes


def caveats(standings: Standings) -> list[str]:
    """What a reader of the table must know: missing episodes, groups and unequal suites."""
    notes = []
    for agent in standings.agents:
        row = standings.row(agent)
        for cause in list(dict.fromkeys(cause for cell in row for cause in cell.unfinished))[:3]:
            hit = [cell for cell in row if cell.unfinished[cause]]
            count = sum(cell.unfinished[cause] for cell in hit)
            notes.append(
                f"{agent} has no result for {counted(count, 'episode')} on "
                f"{', '.join(cell.tier for cell in hit)}: {cause[:_LONGEST_CAUSE]}"
            )
        runs = [run for cell in row for run in cell.runs]
        if any(len(cell.runs) > 1 for cell in row):
            members = ", ".join(dict.fromkeys(run.header.agent for run in runs))
            notes.append(f"{agent} pools {members}; its intervals include their spread.")
        if agent != (name := runs[0].header.group or runs[0].header.agent):
            source = f", from {runs[0].folder.parent}" if runs[0].folder else ""
            notes.append(f"{agent} is another run named {name}{source}.")
    for tier in standings.tiers:
        seeds: dict[object, list[str]] = {}
        for run in (run for cell in standings.column(tier) for run in cell.runs):
            seeds.setdefault(run.header.task.get("seed"), []).append(run.header.agent)
        if len(seeds) > 1:
            listed = "; ".join(f"{seed} for {', '.join(names)}" for seed, names in seeds.items())
            notes.append(f"The suites of {tier} have different seeds: {listed}.")
    return [line(note) for note in notes]
