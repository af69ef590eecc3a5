"""However a paid run is stopped, resuming it buys no reply twice and changes no result."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest

import gridnav
import llm_adapter
import paid_runs
from commands import command, json_rows
from paid_runs import erratic_player, half_solver
from scripted_server import ScriptedServer, error

pytestmark = pytest.mark.usefixtures("without_plots")

LANES = 3


def facts(run):
    timings = {"seats": {"__all__": {"seconds": True, "usage": {"latency"}}}}
    return [(one.model_dump(exclude=timings), run.transcript(one.index)) for one in run.records]


@pytest.fixture(scope="module")
def processes():
    if sys.platform != "linux":
        pytest.skip("the kills are staged on Linux")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "paid_runs", "llm_adapter"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(paid_runs.__file__).parent), prepend=os.pathsep)
        (first := context.Process(target=int)).start()
        first.join()
    return context


@pytest.mark.parametrize(
    ("agent", "seats"),
    [
        *(({"strategy": name}, 1) for name in ("basic", "react1", "react2", "look-move", "tools")),
        ({"strategy": "plan", "replan": "true"}, 1),
        ({"strategy": "react2"}, 3),
    ],
    ids=str,
)
def test_twenty_kills_waste_only_the_calls_in_flight(processes, tmp_path, agent, seats):
    task = {"episodes": 24 // seats**2, "max_turns": 20, "num_agents": seats}
    stream = random.Random(0)
    with ScriptedServer(erratic_player, delay=0.002) as server:
        spec = server.spec(concurrency=LANES, **agent)
        whole = paid_runs.play(spec, task, None)
        needed = len(server.requests)
        server.requests.clear()
        for _ in range(20):
            enough = len(server.requests) + stream.randint(1, needed // 24)
            process = processes.Process(target=paid_runs.play, args=(spec, task, tmp_path))
            process.start()
            while len(server.requests) < enough:
                assert process.is_alive()
                time.sleep(0.0005)
            time.sleep(stream.uniform(0, 0.004))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
        resumed = paid_runs.play(spec, task, tmp_path)
    assert facts(resumed) == facts(whole)
    assert needed <= len(server.requests) <= needed + 20 * min(LANES, task["episodes"])
    assert not list(tmp_path.glob("journal/*"))


def test_small_caps_add_up_to_the_whole_run_and_finish_episodes_in_order():
    arguments = "compare", "--tier", "easy", "--episodes", 8, "--max-turns", 20
    with ScriptedServer(half_solver) as server:
        (whole,) = json_rows(*arguments, "--agent", server.spec())
        needed = len(server.requests)
        server.requests.clear()
        capped = *arguments, "--agent", server.spec(), "--out", "out", "--max-tokens-total", 2300
        finished = []
        while needed - len(server.requests) > 21:
            before = len(server.requests)
            (row,) = json_rows(*capped, status=1)
            assert 21 <= len(server.requests) - before < 21 + 8  # 110 tokens a call, in 8 lanes
            assert row["total_calls"] == len(server.requests)
            finished.append(row["episodes"])
        (row,) = json_rows(*capped)
    assert len(server.requests) == needed
    assert finished[0] >= 1
    assert len(finished) >= 3
    assert (row["score"], row["complete"]) == (whole["score"], True)


def test_a_roomy_cap_keeps_every_lane_busy():
    busiest, flying = [], []

    def respond(body):
        flying.append(None)
        busiest.append(len(flying))
        time.sleep(0.05)
        flying.pop()
        return "UP"

    with ScriptedServer(respond) as server:
        task = gridnav.MazeTask("hard", episodes=4, max_turns=6)
        gridnav.evaluate(server.spec(concurrency=4), task, budget=gridnav.Budget(max_tokens=10**6))
    assert max(busiest) == 4


def test_a_refused_request_loses_nothing_that_was_paid_for():
    calls = itertools.count()
    respond = lambda body: error(400, "no") if next(calls) == 25 else half_solver(body)  # noqa: E731
    arguments = "compare", "--tier", "hard", "--episodes", 3, "--max-turns", 20, "--out", "out"
    with ScriptedServer(respond) as server:
        agent = "--agent", server.spec(concurrency=1)
        command(*arguments, *agent, status=2)
        (row,) = json_rows(*arguments, *agent)
    assert len(server.requests) == row["total_calls"] + 1 == 61


class Sampler:
    """A model that answers at random, and that is interrupted once."""

    def __init__(self, stop_at):
        self.stop_at, self.said, self.stream = stop_at, [], random.Random(1)

    def __call__(self, messages):
        if len(self.said) == self.stop_at:
            self.stop_at = None
            raise KeyboardInterrupt
        self.said.append(f"Hm, {self.stream.random()}")
        return self.said[-1]


def replies(run):
    turns = (turn for index in range(len(run.records)) for turn in run.transcript(index)[0])
    return [one["content"] for turn in turns for one in turn if one["role"] == "assistant"]


def interrupted(folder, *, damage=lambda journal: None):
    """The same maze twice, where an unusable reply brings the same prompt again and again."""
    task = gridnav.MazeTask(mazes=gridnav.suite(1) * 2, max_turns=5)
    model = Sampler(stop_at=8)
    policy = llm_adapter.from_function(model, history=0)
    with pytest.raises(KeyboardInterrupt):
        gridnav.evaluate(policy, task, out=folder, name="sampler")
    damage(folder / "journal" / "000001.jsonl")
    return model, gridnav.evaluate(policy, task, out=folder, name="sampler")


def test_equal_requests_at_other_places_get_their_own_samples(tmp_path):
    model, run = interrupted(tmp_path)
    assert replies(run) == model.said
    assert len(set(model.said)) == 10


def test_a_line_that_a_kill_cut_short_is_bought_again(tmp_path):
    model, run = interrupted(tmp_path, damage=lambda path: path.write_bytes(path.read_bytes()[:-9]))
    assert replies(run) == model.said[:7] + model.said[8:]


def test_replay_ends_at_the_first_request_that_the_journal_lacks(tmp_path):
    def alter(path):
        lines = path.read_text().splitlines()
        lines[2] = lines[2].replace('"request": "', '"request": "0')
        path.write_text("\n".join(lines))

    model, run = interrupted(tmp_path, damage=alter)
    assert replies(run) == model.said[:6] + model.said[8:]
