"""The time and memory of `gridnav report` and of `Results.table`, and the page's time to open.

    python -m benchmarks.speed.report_scaling [SMALL [LARGE]]

Plays `bfs` on 10,000 and on 100,000 hard mazes, and reports on each run in a process of its own.
The page is opened if `chromium` is on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.pictures.report import open_page

GRIDNAV = [sys.executable, "-c", "from gridnav.cli import main; main()"]
TABLE = [sys.executable, "-c", "import sys, gridnav; gridnav.Results.load(sys.argv[1]).table()"]


def measure(*arguments: str | Path) -> tuple[float, float, float]:
    """A command's seconds by the clock and of CPU, and its peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("gridnav failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def seconds_to_open(report: Path) -> float:
    """Until the first replay is drawn."""
    with open_page() as page:
        began = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector(".board")
        return time.perf_counter() - began


def main(small: int = 10_000, large: int = 100_000) -> None:
    times = []
    for episodes in (small, large):
        with tempfile.TemporaryDirectory() as folder:
            play = f"evaluate('bfs', MazeTask('hard', episodes={episodes}), out={folder!r})"
            subprocess.run([sys.executable, "-c", f"from gridnav import *; {play}"], check=True)
            if not times:
                measure(*GRIDNAV, "report", folder)  # fills Numba's and Matplotlib's caches
            wall, cpu, peak = measure(*GRIDNAV, "report", folder)
            times.append(wall)
            line = f"{episodes:>7,} episodes: {wall:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB"
            if shutil.which("chromium"):
                line += f"; the page opens in {seconds_to_open(Path(folder, 'report.html')):.2f} s"
            _, cpu, peak = measure(*TABLE, folder)
            print(f"{line}; Results.table(): {cpu:.1f} s of CPU, {peak:.0f} MB", flush=True)
    print(f"{large / small:g} times the episodes take {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
