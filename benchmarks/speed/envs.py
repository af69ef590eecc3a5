"""Measure gridnav and its peers side by side, and print a Markdown table.

    python -m benchmarks.speed.envs                  every row
    python -m benchmarks.speed.envs single vector    only these

docs/benchmarks.md gives the method.
"""

import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import PEERS, Failure, Measured, gridnav, one_core, workload

OBSERVATION_BYTES = 13 * 13 * 8
SEARCH_AGENTS = ("random", "wall-follower", "dfs", "bfs", "astar")


class Row(NamedTuple):
    work: str
    ours: str
    against: str = ""


def _rounded(rate: float) -> str:
    return f"{float(f'{rate:.3g}'):,.0f}"


def _best_rate(peer: str, name: str) -> float:
    """A peer with threads can do more for each CPU-second when it is kept to one core."""
    rate: float = workload(peer, name).result
    if peer in ("jumanji", "envpool") and sys.platform == "linux":
        with one_core():
            return max(rate, workload(peer, name).result)
    return rate


def _against(work: str, unit: str, ours: float, peer: str, theirs: float) -> Row:
    against = f"{PEERS[peer][0].replace('==', ' ')}: {_rounded(theirs)}; {ours / theirs:.1f} times"
    return Row(work, f"{_rounded(ours)} {unit}/s", against)


def _against_peers(name: str, work: str, unit: str, *peers: str) -> list[Row]:
    ours = workload("gridnav", name).result
    return [_against(work, unit, ours, peer, _best_rate(peer, name)) for peer in peers]


def _median_seconds(run: Callable[[], Measured]) -> float:
    run()  # fills Numba's cache and the file system's
    return statistics.median(run().seconds for _ in range(5))


def single() -> list[Row]:
    return _against_peers("single", "One hard env", "steps", "minigrid")


def vector() -> list[Row]:
    names = "vector", "in_place", "bandwidth"
    fresh, in_place, bandwidth = (workload("gridnav", name).result for name in names)
    jumanji, envpool = (_best_rate(peer, "vector") for peer in ("jumanji", "envpool"))
    written = fresh * OBSERVATION_BYTES
    return [
        _against("1,024 hard envs", "steps", fresh, "jumanji", jumanji),
        _against("1,024 hard envs", "steps", fresh, "envpool", envpool),
        _against("The same with `copy=False`", "steps", in_place, "jumanji", jumanji),
        Row(
            f"Writing their observations, {OBSERVATION_BYTES:,} bytes a step",
            f"{written / 1e9:.1f} GB/s",
            f"A plain copy: {bandwidth / 1e9:.1f}; {written / bandwidth:.2f} of it",
        ),
    ]


def generation() -> list[Row]:
    wrapped = f"{_rounded(workload('gridnav', 'suite').result)} mazes/s"
    return [
        *_against_peers("generation", "Generating 6x6 mazes", "mazes", "jumanji", "maze-dataset"),
        Row("The same as distinct `Maze` objects, by `gridnav.suite`", wrapped),
    ]


def generators() -> list[Row]:
    figures = workload("gridnav", "generators").result
    base = figures["backtracker"][0]
    return [
        Row(
            f"`{name}`: 6x6 mazes, and one of 512x512",
            f"{_rounded(rate)} mazes/s; {seconds:.2f} s",
            f"{rate / base:.2f} of `backtracker`'s rate",
        )
        for name, (rate, seconds) in figures.items()
    ]


def corridor() -> list[Row]:
    seconds = workload("gridnav", "corridor").result
    return [Row("All `wilson` mazes of 1x512", f"{seconds:.2f} s")]


def twins() -> list[Row]:
    rows = []
    for kind, tier, depth, forks, seconds in workload("gridnav", "twins").result:
        work = (
            f"50 pairs of {kind} twins, depth {depth} on {tier}{f', {forks} forks' * bool(forks)}"
        )
        rows.append(Row(work, f"{seconds:.2f} s"))
    return rows


def team() -> list[Row]:
    return _against_peers("team", "Parallel env, 8 agents", "agent steps", "pogema")


def threads() -> list[Row]:
    one, two = workload("gridnav", "threads").result
    work, against = (
        "1,024 hard envs on 2 threads",
        f"1 thread: {_rounded(one)}; {two / one:.2f} times",
    )
    return [Row(work, f"{_rounded(two)} steps/s", against)]


def large() -> list[Row]:
    workload("gridnav", "first_step")  # compiling takes memory too
    run = workload("gridnav", "large")
    return [Row("One 128x128 maze", f"{run.result:.2f} s, {run.megabytes:.0f} MB")]


def cooperative() -> list[Row]:
    row = workload("gridnav", "cooperative").result
    ours = "{seconds:.2f} s an episode; {reached_goal:.3f} arrive, efficiency {path_efficiency:.2f}"
    return [Row("`cooperative`, 32 agents on 16x16", ours.format(**row))]


def search() -> list[Row]:
    agents = [f"--agent={agent}" for agent in SEARCH_AGENTS]
    seconds = _median_seconds(lambda: gridnav("compare", *agents, "--episodes=500"))
    work = "Comparing five search agents, 500 mazes a tier"
    return [Row(work, f"{seconds:.1f} s")]


def usage() -> list[Row]:
    seconds = _median_seconds(lambda: gridnav("--help"))
    return [Row("`gridnav --help`", f"{seconds:.2f} s")]


def start() -> list[Row]:
    with tempfile.TemporaryDirectory() as cache:
        cold = workload("gridnav", "first_step", NUMBA_CACHE_DIR=cache).seconds
        warm = _median_seconds(lambda: workload("gridnav", "first_step", NUMBA_CACHE_DIR=cache))
    return [
        Row("From Python's start to an env's first step", f"{warm:.1f} s"),
        Row("The same with an empty Numba cache", f"{cold:.1f} s"),
    ]


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(single, vector, generation, generators, corridor, twins, team, threads, large),
        *(cooperative, search, usage, start),
    )
}


def hardware() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", about.read_text() if about.exists() else "")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"unknown benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    print(f"{hardware()}\n\n| Name | Work | gridnav | Against |\n{'|---' * 4}|")
    status = 0
    for name in names:
        try:
            rows = BENCHMARKS[name]()
        except Failure as failure:
            print(failure, file=sys.stderr)
            rows, status = [Row("", "failed to run")], 1
        for cells in rows:
            print(f"| {' | '.join([f'`{name}`', *cells])} |", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
