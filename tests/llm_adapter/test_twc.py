"""The real TextWorldExpress game."""

import contextlib
import json
import pickle
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner

import gridnav
import llm_adapter
from gridnav.cli import main
from gridnav.storage.readers import reader_of
from llm_adapter.twc import TwcTask
from scripted_server import ScriptedServer, error

textworld_express = pytest.importorskip("textworld_express", reason="needs the textworld extra")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="TextWorldExpress needs Java")


def jvms(process=None):
    return [child for child in psutil.Process(process).children() if child.name() == "java"]


@pytest.fixture(scope="module")
def gold():
    """From the package's own env, for the study's games: the gold actions, and what they show."""
    env, games = textworld_express.TextWorldExpressEnv(), []
    for seed in range(50):
        seen = [env.reset(seed, "train", "twc", "", generateGoldPath=True)[0].strip()]
        actions, done = [], False
        for action in env.getGoldActionSequence():
            if not done:
                observation, _, done, _ = env.step(action)
                actions.append(action)
                seen.append(observation.strip())
        games.append((actions, seen))
    env.close()
    env._gateway.java_process.wait()
    env.close = lambda: None  # its finaliser would close it again
    return games


class Replay(gridnav.Policy):
    encoding = "text"
    batch_size = 16

    def __init__(self, scripts):
        self.scripts = iter(scripts)

    def start(self, briefing):
        return iter(next(self.scripts))

    def act(self, turns):
        return [gridnav.Decision(next(turn.memory)) for turn in turns]


def test_gold_actions_score_one_and_games_that_share_a_jvm_stay_apart(gold):
    counts = []
    run = gridnav.evaluate(
        Replay(actions for actions, _ in gold),
        TwcTask(**gridnav.read_config("twc-react")["task_options"]),
        on_episode=lambda _: counts.append(len(jvms())),
    )
    assert (run.summary()["episodes"], run.summary()["score"]) == (50, 1)
    assert [r.seats[0].outcome["observations"] for r in run.records] == [seen for _, seen in gold]
    assert (set(counts), jvms()) == ({1}, [])


def test_the_random_agent_lands_near_the_published_figure():
    result = CliRunner().invoke(main, ["compare", "twc-react", "--agent", "random", "--json"])
    (row,) = json.loads(result.stdout)
    assert (row["episodes"], row["turns"]) == (50, 50)
    assert row["score"] == pytest.approx(0.100, abs=0.04)


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan"])
def test_the_strategies_play_it(strategy, gold):
    actions = gold[0][0]
    replies = {
        "basic": actions,
        "react1": [f"I could look around. #{action}#" for action in actions],
        "react2": [reply for action in actions for reply in ("Let me see.", action)],
        "plan": [f"Route: {', '.join(actions)}"],
    }
    script = iter(replies[strategy])
    policy = llm_adapter.from_function(lambda _: next(script), strategy=strategy)
    run = gridnav.evaluate(policy, pickle.loads(pickle.dumps(TwcTask(fold="train", episodes=1))))
    assert (run.summary()["score"], run.summary()["turns"]) == (1, len(actions))
    assert "usual locations" in run.transcript(0)[0][0][0]["content"]


def test_an_unusable_reply_costs_the_turn():
    run = gridnav.evaluate(
        llm_adapter.from_function(lambda _: "?"), TwcTask(episodes=1, max_turns=3)
    )
    assert run.records[0].seats[0].kinds == ["unusable"] * 3
    assert run.records[0].episode["seed"] == 20_000
    (replayed,) = reader_of(run.header).replay_seats(run.records[0], str)
    assert [bool(answer) for answer in replayed["observations"]] == [True, False, False, False]


def test_a_jvm_that_dies_is_an_outage_and_the_next_episode_gets_another():
    calls = []

    def model(_):
        if not calls:
            (java,) = jvms()
            java.kill()
            time.sleep(0.2)
        calls.append(1)
        return "look around"

    run = gridnav.evaluate(llm_adapter.from_function(model), TwcTask(episodes=2, max_turns=2))
    assert [record.error is None for record in run.records] == [False, True]


def test_no_jvm_outlives_an_error():
    with ScriptedServer(lambda _: error(401)) as server, pytest.raises(gridnav.GridnavError):
        gridnav.evaluate(server.spec(), TwcTask())
    time.sleep(1)  # for any lane that was about to start a game
    assert not jvms()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_jvm_outlives_a_signal(ending):
    with ScriptedServer(lambda _: "look around", delay=0.2) as server:
        code = "from gridnav.cli import main; main()"
        command = [sys.executable, "-c", code, "compare", "twc-react", "--agent", server.spec()]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while not server.requests and process.poll() is None:
                time.sleep(0.05)
            (java,) = jvms(process.pid)
            process.send_signal(ending)
    deadline = time.monotonic() + 20
    with contextlib.suppress(psutil.NoSuchProcess):
        while java.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_bad_settings_are_refused_before_any_game(monkeypatch, tmp_path):
    with pytest.raises(gridnav.GridnavError, match="4 or fewer"):
        TwcTask(game_params="numItemsToPutAway=9")
    with pytest.raises(gridnav.GridnavError, match="'train', 'dev' or 'test'"):
        TwcTask(fold="val")
    with pytest.raises(gridnav.GridnavError, match="use basic, react1, react2 or plan"):
        gridnav.evaluate(llm_adapter.from_function(str, strategy="tools"), TwcTask())
    assert not jvms()
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(gridnav.GridnavError, match="needs Java"):
        TwcTask()
    monkeypatch.setitem(sys.modules, "textworld_express", None)
    with pytest.raises(gridnav.GridnavError, match=r"pip install '.\[textworld\]'"):
        TwcTask()
