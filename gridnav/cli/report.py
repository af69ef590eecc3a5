"""`gridnav report`."""

from pathlib import Path

import click

import gridnav
from gridnav.terminal import printable


@click.command()
@click.argument("folders", nargs=-1, required=True, type=Path, metavar="DIR...")
@click.option(
    "--out", type=Path, metavar="DIR", help="The folder to write to.  [default: the first DIR]"
)
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Write an HTML report from stored runs.

    Every run in each DIR and its subfolders is included, and nothing is played again. The report
    comes with CSV files, Markdown and LaTeX tables, and plots.

    \b
    Example:
      gridnav report runs/first runs/second --out runs/both
    """
    results = gridnav.Results.load(folders)
    results.show(ranked=True)
    click.echo(printable(f"Wrote {results.write_report(out or folders[0])}"), err=True)
