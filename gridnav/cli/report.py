"""`gridnav report`."""

from pathlib import Path

import click


@click.command()
@click.argument("folders", nargs=-1, required=True, type=Path, metavar="DIR...")
@click.option("--out", type=Path, metavar="DIR", help="Where to write.  [default: the first DIR]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Write report.html, with CSV, Markdown and plots, from stored runs.

    Every run at or under each DIR is included. Nothing is played.
    """
    from rich.console import Console

    from gridnav.report.table import print_table
    from gridnav.report.write import load_runs, write_report
    from gridnav.terminal import printable

    runs = load_runs(folders)
    print_table(runs, Console(), ranked=True)
    page = write_report(runs, out or folders[0])
    click.echo(printable(f"Wrote {page}"), err=True)
