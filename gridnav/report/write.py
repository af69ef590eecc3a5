"""From run folders to a report's files."""

from collections.abc import Sequence
from pathlib import Path

from gridnav.errors import GridnavError
from gridnav.evaluation.run import Run
from gridnav.evaluation.store import HEADER, find_runs
from gridnav.files import write_atomically, writing
from gridnav.report import exports
from gridnav.report.findings import Findings
from gridnav.report.page import page
from gridnav.report.plots import PLOT_FILE, plots


def load_runs(folders: Sequence[Path]) -> list[Run]:
    """Every run at or under the folders, once each. Raises if a folder has none."""
    found: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            raise GridnavError(f"{folder} is not a folder; name one that `compare --out` wrote")
        if not (inside := find_runs(folder)):
            raise GridnavError(
                f"{folder} holds no run (no {HEADER}); name a folder that `compare --out` wrote"
            )
        for path in inside:
            found.setdefault(path.resolve(), path)
    return [Run.load(path) for path in found.values()]


def write_report(runs: Sequence[Run], out: Path, *, notes: Sequence[str] = ()) -> Path:
    """Write the page and the exports into `out`, and return the page's path."""
    findings = Findings.of(runs)
    drawn = plots(findings)
    files: dict[str, str | bytes] = {
        "report.html": page(findings, drawn, notes),
        "report.md": exports.markdown(findings, drawn),
        "results.csv": exports.results_csv(findings),
        "differences.csv": exports.differences_csv(findings),
        "episodes.csv": exports.episodes_csv(findings),
    }
    for plot in drawn:
        files |= {f"plots/{plot.name}.svg": plot.svg, f"plots/{plot.name}.png": plot.png}
    with writing(out):
        (out / "plots").mkdir(parents=True, exist_ok=True)
        for path in (out / "plots").iterdir():
            if PLOT_FILE.fullmatch(path.name):
                path.unlink()  # an earlier report's plot would pass for this one's
    for name, content in files.items():
        write_atomically(out / name, content)
    return out / "report.html"
