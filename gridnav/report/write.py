"""From run folders to a report's files."""

from collections.abc import Sequence
from pathlib import Path

from gridnav.analysis.leaderboard import Leaderboard
from gridnav.files import write_atomically, writing
from gridnav.report import exports, paper
from gridnav.report.findings import Findings
from gridnav.report.page import page
from gridnav.report.plots import PLOT_FILE, plots
from gridnav.report.tables import all_tables
from gridnav.storage.plans import Plan

_CSV_FILES = {f"{name}.csv" for name in ("results", "differences", "episodes", "twins", "ladder")}


def write_report(leaderboard: Leaderboard, plans: Sequence[Plan], out: Path) -> Path:
    """Write the page and the exports into `out`, and return the page's path."""
    findings = Findings.of(leaderboard)
    drawn = plots(findings)
    tables = list(map(findings.short.for_a_paper, all_tables(findings.leaderboard)))
    files: dict[str, str | bytes] = {
        **exports.csv_files(findings),
        "report.md": exports.markdown(findings, tables, drawn),
        "tables.tex": "\n\n".join(paper.as_latex(one) for one in tables if one.metric) + "\n",
    }
    files["report.html"] = page(findings, plans, drawn, files=list(files))
    for plot in drawn:
        for ending in ("svg", "png", "pdf"):
            files[f"plots/{plot.name}.{ending}"] = getattr(plot, ending)
    with writing(out):
        (out / "plots").mkdir(parents=True, exist_ok=True)
        for path in (out / "plots").iterdir():
            if PLOT_FILE.fullmatch(path.name):
                path.unlink()  # an earlier report's plot would pass for this one's
        for name in _CSV_FILES - set(files):
            (out / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(out / name, content)
    return out / "report.html"
