"""Faults that strike the real command, in a process of its own."""

import contextlib
import ctypes
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from gridnav import MazeTask, Run, evaluate
from gridnav.cli import main
from gridnav.evaluation.rollout import policy_seed
from toy_policies import Paying, facts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are staged on Linux")

TURNS = 4


class Command:
    """`gridnav compare` with a policy that writes down each episode that it pays for."""

    def __init__(self, folder, episodes, pause=0.004):
        self.out, self.ledger = folder / "out", folder / "ledger"
        self.folder = self.out / "paid" / "hard"
        self.episodes = episodes
        self.ledger.touch()
        agent = f"py:toy_policies:Paying,name=paid,ledger={self.ledger},pause={pause},concurrency=2"
        self.arguments = [
            *(Path(sys.executable).with_name("gridnav"), "compare", "--agent", agent),
            *("--tier", "hard", "--episodes", str(episodes), "--max-turns", str(TURNS)),
            *("--out", self.out, "--json"),
        ]
        # Also compiles the kernels, so that no fault strikes their cache.
        self.whole = facts(evaluate(Paying(), MazeTask(episodes=episodes, max_turns=TURNS)))

    @contextlib.contextmanager
    def running(self, prepare=None):
        with subprocess.Popen(
            self.arguments,
            cwd=Path(__file__).parents[1],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, prepare=None):
        with self.running(prepare) as process:
            return ended(process)

    def paid(self):
        return [int(line) for line in self.ledger.read_text().split()]

    def wait_until_paid(self, process, count):
        deadline = time.monotonic() + 120
        while len(self.paid()) < count:
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def stored(self):
        return facts(Run.load(self.folder))

    def check_resumes(self):
        """What is stored is sound, and the same command finishes the run."""
        assert all(fact in self.whole for fact in self.stored())
        assert CliRunner().invoke(main, list(map(str, self.arguments[1:]))).exit_code == 0
        assert self.stored() == self.whole


def ended(process):
    message = process.communicate(timeout=120)[1]
    assert "Traceback" not in message
    return process.returncode, message


def test_twenty_kills_lose_nothing_and_nothing_is_paid_for_twice(tmp_path):
    command, stream = Command(tmp_path, 300), random.Random(0)
    checkpoints = []
    for _ in range(20):
        with command.running() as process:
            command.wait_until_paid(process, len(command.paid()) + 3)
            time.sleep(stream.uniform(0, 0.04))
            process.kill()
            assert process.wait() == -signal.SIGKILL
        finished = {policy_seed(42, one.index, 0) for one in Run.load(command.folder).finished}
        checkpoints.append((len(command.paid()), finished))
    assert 20 < len(finished) < 300
    command.check_resumes()
    assert len((command.folder / "episodes.jsonl").read_bytes().splitlines()) == 300
    paid = command.paid()
    for payments, finished in checkpoints:
        assert finished.isdisjoint(paid[payments:])
    assert len(paid) <= 300 + 20 * 2  # a kill wastes only the two episodes in play


def test_a_second_writer_is_refused_and_ctrl_c_keeps_what_is_finished(tmp_path):
    command = Command(tmp_path, 80, pause=0.01)
    with command.running() as process:
        command.wait_until_paid(process, 10)
        process.send_signal(signal.SIGSTOP)
        status, message = command.run()
        assert status == 2
        assert "another process is writing" in message
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        status, message = ended(process)
    assert status == 130
    assert "Run the same command" in message
    assert len(command.paid()) - 2 <= len(command.stored()) < 80
    command.check_resumes()


def test_a_full_disk_keeps_what_is_finished(tmp_path):
    command = Command(tmp_path, 40, pause=0)
    # As on a full disk, a write is cut short and the next one fails.
    status, message = command.run(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert status == 2
    assert f"can't write to {command.folder}" in message
    assert 5 < len(command.stored()) < 40
    command.check_resumes()


def obey_permissions():
    """Root may write anywhere, unless the program that it starts lacks CAP_DAC_OVERRIDE."""
    drop_from_bounding_set, dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override, 0, 0, 0) == 0


def test_a_read_only_folder_is_refused_before_anything_is_paid_for(tmp_path):
    command = Command(tmp_path, 5)
    command.out.mkdir(mode=0o555)
    status, message = command.run(obey_permissions)
    assert status == 2
    assert f"can't write to {command.out}: Permission denied" in message
    assert command.paid() == []
