"""What a paper needs: the tables as LaTeX and as Markdown, and a paragraph on the method."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gridnav.analysis.cell import Cell
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report import formatting
from gridnav.report.caveats import all_caveats, answered_by
from gridnav.report.short_names import ShortNames
from gridnav.report.tables import Table
from gridnav.storage.run import Run

_IN_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}


def titled_markdown(table: Table) -> str:
    """A table under its title, and above its caveats."""
    title, *notes = map(escape_markdown, [table.title, *table.caveats])
    return "\n\n".join([title, as_markdown(table.as_text()), *notes])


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

    body = "".join(row("td", cells) for cells in table.as_text()[1:])
    head = row("th", [table.title, *table.columns])
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def as_latex(table: Table) -> str:
    """A `table` environment, which needs the booktabs package."""
    header, *body = (" & ".join(map(_escape_latex, row)) + r" \\" for row in table.as_text())
    caption = [f"{table.title}. Brackets hold 95% confidence intervals.", *table.caveats]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape_latex(' '.join(caption))}}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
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
    runs = [run for own in leaderboard.runs.values() for run in own]
    versions: dict[str, dict[str, None]] = {}
    for name, version in (
        pair for run in runs for one in run.header.versions for pair in one.items()
    ):
        versions.setdefault(name, {})[version] = None
    software = {name: f"{name} {' and '.join(listed)}" for name, listed in versions.items()}
    sentences = [f"We evaluated with {software.pop('gridnav', 'gridnav')}."]
    sentences += _tasks(leaderboard.every_cell())
    short = ShortNames(leaderboard)
    agents = [_agent(one, short[one], leaderboard.runs[one]) for one in leaderboard.agents]
    sentences.append(f"The agents were {'; '.join(agents)}.")
    sentences += formatting.explanations(leaderboard.curves)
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
    sentences += all_caveats(leaderboard)
    sentences.append(f"The software was {', '.join(software.values())}.")
    return formatting.line(" ".join(sentences))


def _tasks(cells: Iterable[Cell]) -> Iterator[str]:
    """A sentence for each set of settings, with the tiers that had them."""
    families: dict[str, dict[tuple[str, str], set[tuple[int, int]]]] = {}
    for cell in cells:
        size = f"{cell.task['maze_sizes']} cells, " if "maze_sizes" in cell.task else ""
        in_the_tier = ["depth"] * (cell.reader.experiment == "probe")
        settings = _pairs(cell.task, without=["game", "maze_sizes", "repeat", *in_the_tier])
        plans = families.setdefault(settings, {}).setdefault((cell.header.tier, size), set())
        plans.add((cell.header.episodes, cell.repeats))
    for settings, tiers in families.items():
        listed = (
            f"{tier} ({size}{' or '.join(_episodes(*plan) for plan in sorted(plans))})"
            for (tier, size), plans in tiers.items()
        )
        yield f"We played {', '.join(listed)}, with {settings}."


def _episodes(count: int, times: int) -> str:
    return formatting.counted(count, "episode") + f", each played {times} times" * (times > 1)


def _agent(name: str, short: str, runs: Sequence[Run]) -> str:
    hidden = ["text_style", "task_wording", "origin", "digests"]
    about = dict.fromkeys(
        _pairs(one, without=hidden) for run in runs for one in run.header.policies
    )
    details = " with ".join(about)
    if said := answered_by(runs):
        details += f"; the server reported {', '.join(said)}"
    called = name + f", called {short}" * (short != formatting.line(name))
    return called if details in ("", f"policy={name}") else f"{called} ({details})"


def _pairs(values: Mapping[str, Any], *, without: Iterable[str] = ()) -> str:
    shown = {
        key: one for key, one in values.items() if key not in without and one not in (None, {})
    }
    return ", ".join(
        _pairs(value) if isinstance(value, dict) else f"{key}={value}"
        for key, value in shown.items()
    )
