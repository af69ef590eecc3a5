"""What a paper needs: the tables as LaTeX and as Markdown, and a paragraph on the method."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gridnav.evaluation.half_size import climbs
from gridnav.evaluation.horizon import profiles
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.metrics import known, totals
from gridnav.evaluation.repeats import repeat_of
from gridnav.evaluation.twins_task import BOTH_RIGHT, is_twins
from gridnav.report import formatting

_IN_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}


class Table(NamedTuple):
    """A table of plain text. Its first row is the heading, and its first column the agents."""

    title: str
    rows: list[list[str]]


def score_table(leaderboard: Leaderboard, metric: str) -> Table:
    """One metric for each agent and tier, and for each seat of a mixed team."""
    scores = leaderboard.without_twins()
    rows = [["agent", *scores.tiers]]
    for agent in scores.agents:
        cells = [scores.cells.get((agent, tier)) for tier in scores.tiers]
        name = formatting.agent_name(scores.row(agent))
        rows.append(
            [name, *(formatting.score(one.sample if one else None, metric) for one in cells)]
        )
        for seat in dict.fromkeys(seat for cell in cells if cell for seat in cell.seats):
            samples = [cell.seats.get(seat) if cell else None for cell in cells]
            rows.append([f"{name}, {seat}", *(formatting.score(one, metric) for one in samples)])
    return Table(formatting.headline_scores(scores).get(metric, metric), rows)


def twins_tables(leaderboard: Leaderboard) -> Iterator[Table]:
    """For each kind of twins, `both_right` at each depth and the horizon."""
    found = profiles(leaderboard)
    for tier in dict.fromkeys(profile.tier for profile in found):
        own = [profile for profile in found if profile.tier == tier]
        depths = sorted({depth for profile in own for depth in profile.cells})
        rows = [["agent", *(f"depth {depth}" for depth in depths), "horizon"]]
        for profile in own:
            cells = [profile.cells.get(depth) for depth in depths]
            scores = [formatting.score(cell.sample if cell else None, BOTH_RIGHT) for cell in cells]
            name = formatting.agent_name(list(profile.cells.values()))
            rows.append([name, *scores, formatting.horizon(profile)])
        yield Table(f"Both twins right: {tier}", rows)


def ladder_tables(leaderboard: Leaderboard) -> Iterator[Table]:
    """For each ladder, the half size and the metric at each size."""
    found = climbs(leaderboard)
    for ladder, metric in dict.fromkeys((climb.ladder, climb.metric) for climb in found):
        own = [climb for climb in found if (climb.ladder, climb.metric) == (ladder, metric)]
        sizes = sorted({size for climb in own for size in climb.rungs})
        rows = [["agent", "half size", *map(str, sizes)]]
        for climb in own:
            rungs = [formatting.rung(climb, size) if size in climb.rungs else "" for size in sizes]
            name = formatting.agent_name(list(climb.rungs.values()))
            rows.append([name, formatting.half_size(climb), *rungs])
        yield Table(f"{own[0].title} by size: {ladder}", rows)


def spending_table(leaderboard: Leaderboard) -> Table:
    """Each agent's calls, tokens and cost in all, if it called a model."""
    rows = [["agent", "calls", "tokens in", "tokens out", "cost"]]
    for agent in leaderboard.agents:
        if total := totals([run.spent for cell in leaderboard.row(agent) for run in cell.runs]):
            counts = [known(total[name]) for name in ("calls", "input_tokens", "output_tokens")]
            rows.append(
                [agent, *map(formatting.tally, counts), formatting.money(known(total["cost"]))]
            )
    return Table("Spent in all", rows)


def all_tables(leaderboard: Leaderboard) -> list[Table]:
    """The twins, the ladders, and each headline score."""
    scores = leaderboard.without_twins()
    metrics = formatting.headline_scores(scores) if scores.cells else {}
    of_scores = [score_table(leaderboard, metric) for metric in metrics]
    return [*twins_tables(leaderboard), *ladder_tables(leaderboard), *of_scores]


def as_markdown(rows: Sequence[Sequence[str]]) -> str:
    """Rows as a Markdown table."""
    header, *body = ([escape_markdown(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body))


def escape_markdown(text: str) -> str:
    """Text that no Markdown reader takes for markup. A bracket is a link only before another."""
    markup = r"[\\`*_|~$&]|<(?! )|(?<=\])[(\[:]|^[#>]|^[-+](?= )"
    return re.sub(markup, r"\\\g<0>", formatting.line(text))


def as_html(table: Table) -> str:
    """A plain HTML table, for a notebook."""

    def row(tag: str, cells: Iterable[str]) -> str:
        texts = (html.escape(formatting.line(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    body = "".join(row("td", cells) for cells in table.rows[1:])
    head = row("th", [table.title, *table.rows[0][1:]])
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def as_latex(table: Table) -> str:
    """A `table` environment, which needs the booktabs package."""
    header, *body = (" & ".join(map(_escape_latex, row)) + r" \\" for row in table.rows)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape_latex(table.title)}. Brackets hold 95\% confidence intervals.}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.rows[0]) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _escape_latex(text: str) -> str:
    escaped = "".join(_IN_LATEX.get(character, character) for character in formatting.line(text))
    return "{}" * escaped.startswith(("[", "*")) + escaped  # or they would belong to the row above


def method(leaderboard: Leaderboard) -> str:
    """A paragraph that states the tasks, the agents, the statistics and the versions."""
    cells = [cell for agent in leaderboard.agents for cell in leaderboard.row(agent)]
    runs = [run for cell in cells for run in cell.runs]
    versions: dict[str, dict[str, None]] = {}
    for name, version in (
        pair for run in runs for one in run.header.versions for pair in one.items()
    ):
        versions.setdefault(name, {})[version] = None
    software = {name: f"{name} {' and '.join(listed)}" for name, listed in versions.items()}
    sentences = [f"We evaluated with {software.pop('gridnav', 'gridnav')}."]
    sentences += _tasks(leaderboard)
    agents = [_agent(leaderboard.row(agent)) for agent in leaderboard.agents]
    sentences.append(f"The agents were {'; '.join(agents)}.")
    if any(is_twins(cell.task) for cell in cells):
        sentences.append(formatting.HORIZON.removesuffix(" + means at least."))
    if climbs(leaderboard):
        sentences.append(formatting.HALF_SIZE)
    sentences.append(
        "Intervals are 95% confidence intervals: Wilson's for a share, and a Bayesian bootstrap "
        "for other means. Their unit is the wall layout for generated mazes, the pair for twins, "
        "and otherwise the episode."
    )
    if len(leaderboard.agents) > 1:
        sentences.append(
            "Agents that played the same episodes were compared by a two-sided sign-flip "
            "permutation test, and others by Welch's test, with Holm's correction."
        )
    sentences += formatting.caveats(leaderboard)
    sentences.append(f"The software was {', '.join(software.values())}.")
    return formatting.line(" ".join(sentences))


def _tasks(leaderboard: Leaderboard) -> Iterator[str]:
    """A sentence for each set of settings, with the tiers that had them."""
    families: dict[str, list[str]] = {}
    for tier in leaderboard.tiers:
        column = leaderboard.column(tier)
        task, counts = column[0].task, sorted({c.runs[0].header.episodes for c in column})
        size = f"{task['maze_sizes']} cells, " if "maze_sizes" in task else ""
        episodes = f"{' or '.join(f'{count:,}' for count in counts)} episodes"
        times = max(repeat_of(run.header.task) for cell in column for run in cell.runs)
        described = f"{size}{episodes}" + f", each played {times} times" * (times > 1)
        settings = _pairs(task, without=["game", "maze_sizes", "depth", "repeat"])
        families.setdefault(settings, []).append(f"{column[0].runs[0].header.tier} ({described})")
    for settings, tiers in families.items():
        yield f"We played {', '.join(tiers)}, with {settings}."


def _agent(row: Sequence[Cell]) -> str:
    header = row[0].runs[0].header
    hidden = ["text_style", "task_wording", "origin"]
    about = dict.fromkeys(_pairs(policy, without=hidden) for policy in header.policies)
    details = " with ".join(about)
    return row[0].agent if details == f"policy={row[0].agent}" else f"{row[0].agent} ({details})"


def _pairs(values: Mapping[str, Any], *, without: Iterable[str] = ()) -> str:
    shown = {
        key: one for key, one in values.items() if key not in without and one not in (None, {})
    }
    return ", ".join(
        _pairs(value) if isinstance(value, dict) else f"{key}={value}"
        for key, value in shown.items()
    )
