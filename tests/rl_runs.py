"""Running the training scripts as a user would, and finding what they leave behind."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

SCRIPTS = Path(__file__).parents[1] / "baselines"


def start_script(name, *arguments, cwd):
    return subprocess.Popen(
        [sys.executable, SCRIPTS / name, *arguments],
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(process, then=None):
    """Send the signal `then`, if any, and wait, noting each descendant on the way."""
    family = set(psutil.Process(process.pid).children(recursive=True))
    if then:
        process.send_signal(then)
    while True:
        try:
            family |= set(psutil.Process(process.pid).children(recursive=True))
            stdout, stderr = process.communicate(timeout=0.5)
            break
        except subprocess.TimeoutExpired:
            continue
    done = subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
    done.family = family
    return done


def run_script(name, *arguments, cwd):
    return finish(start_script(name, *arguments, cwd=cwd))


def survivors(family):
    """Those of the processes that still run after a while."""
    deadline = time.monotonic() + 30
    while (left := [one for one in family if _alive(one)]) and time.monotonic() < deadline:
        time.sleep(0.2)
    return left


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
