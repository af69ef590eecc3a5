"""`gridnav report`."""

from pathlib import Path

import click

import gridnav
from gridnav.terminal import printable


@click.command()
@click.argument("folders", nargs=-1, required=True, type=Path, metavar="DIR...")
@click.option("--out", type=Path, metavar="DIR", help="Where to write.  [default: the first DIR]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Write report.html, with CSV, Markdown and plots, from stored runs.

    Every run at or under each DIR is included. Nothing is played.
    """
    results = gridnav.Results.load(folders)
    results.show(ranked=True)
    click.echo(printable(f"Wrote {results.write_report(out or folders[0])}"), err=True)
