"""Runs each measurement in a process of its own, and each peer in an environment of its own."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent

# Each peer first, then what it does its work with, or lacks, or breaks without.
PEERS = {
    "minigrid": ["minigrid==3.3.0", "gymnasium==1.4.0", "numpy==2.4.6"],
    "jumanji": ["jumanji==1.1.2", "jax==0.10.2", "jaxlib==0.10.2", "dm-tree==0.1.10"],
    "envpool": ["envpool==1.2.5", "gymnasium==1.4.0", "numpy==2.4.6"],
    "maze-dataset": ["maze-dataset==1.4.2", "muutils==0.8.12", "zanj==0.6.0", "numpy==2.4.6"],
    "pogema": ["pogema==1.4.0", "gymnasium==0.28.1", "numpy==1.26.4"],
}


class Failure(Exception):
    """A process ended with an error."""


class Measured(NamedTuple):
    output: str
    seconds: float  # by the wall clock
    cpu_seconds: float
    megabytes: float  # the peak resident size

    @property
    def result(self) -> Any:
        """What a workload returned."""
        return json.loads(self.output.splitlines()[-1])


def measure(*command: str | Path, **variables: str) -> Measured:
    """Run a command to its end, with these environment variables added."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env=os.environ | variables
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise Failure(f"{' '.join(map(str, command))} failed:\n{errors.read()[-2000:]}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measured(output.read(), seconds, usage.ru_utime + usage.ru_stime, peak / 1e6)


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Keep the processes started meanwhile to one core. Only Linux can."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def gridnav(*arguments: str | Path) -> Measured:
    """Run the `gridnav` command."""
    return measure(Path(sys.executable).with_name("gridnav"), *arguments)


def workload(owner: str, name: str, **variables: str) -> Measured:
    """Run a workload of gridnav's, or of a peer's."""
    python = _install(owner) if owner in PEERS else sys.executable
    return measure(
        python, HERE / "speed" / "workloads" / f"of_{owner.replace('-', '_')}.py", name, **variables
    )


def _install(peer: str) -> Path:
    folder, wanted = HERE / ".peers" / peer, "\n".join(PEERS[peer])
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {peer} into {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=True)
        measure(python, "-m", "pip", "install", "--disable-pip-version-check", *PEERS[peer])
        installed.write_text(wanted)
    return python
