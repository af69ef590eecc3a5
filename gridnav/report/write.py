"""From run folders to a report's files."""

from collections.abc import Sequence
from pathlib import Path

from gridnav.evaluation.run import Run
from gridnav.files import write_atomically, writing
from gridnav.report import exports, paper
from gridnav.report.findings import Findings
from gridnav.report.page import page
from gridnav.report.plots import PLOT_FILE, plots


def write_report(runs: Sequence[Run], out: Path, *, notes: Sequence[str] = ()) -> Path:
    """Write the page and the exports into `out`, and return the page's path."""
    findings = Findings.of(runs)
    drawn = plots(findings)
    tables = paper.all_tables(findings.everything)
    files: dict[str, str | bytes] = {
        "results.csv": exports.results_csv(findings),
        "differences.csv": exports.differences_csv(findings),
        "episodes.csv": exports.episodes_csv(findings),
        **({"twins.csv": exports.twins_csv(findings)} if findings.profiles else {}),
        **({"ladder.csv": exports.ladder_csv(findings)} if findings.climbs else {}),
        "report.md": exports.markdown(findings, drawn),
        "tables.tex": "\n\n".join(map(paper.as_latex, tables)) + "\n",
    }
    files["report.html"] = page(findings, drawn, notes, files=list(files))
    for plot in drawn:
        for ending in ("svg", "png", "pdf"):
            files[f"plots/{plot.name}.{ending}"] = getattr(plot, ending)
    with writing(out):
        (out / "plots").mkdir(parents=True, exist_ok=True)
        for path in (out / "plots").iterdir():
            if PLOT_FILE.fullmatch(path.name):
                path.unlink()  # an earlier report's plot would pass for this one's
        for name in {"twins.csv", "ladder.csv"} - set(files):
            (out / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(out / name, content)
    return out / "report.html"
