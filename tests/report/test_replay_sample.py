import json

from gridnav import MazeTask, evaluate
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report import replay_sample
from gridnav.report.findings import Findings
from scripted_runs import Script


def replays(runs):
    return replay_sample.sample_replays(Findings.of(Leaderboard.of(runs)))


def test_rare_failures_come_before_common_ones_and_successes(monkeypatch):
    task = MazeTask("hard", episodes=80)
    dfs, stuck = evaluate("dfs", task), evaluate(Script("U"), task, episodes=30)
    lost = {
        one.index for one, got in zip(dfs.finished, dfs.metrics, strict=True) if not got["score"]
    }
    assert max(lost) > 30
    monkeypatch.setattr(replay_sample, "GAMES_A_TIER", 2 * len(lost))
    games = replays([dfs, stuck])
    assert len(games) == 2 * len(lost)
    assert lost <= {game["index"] for game in games} <= lost | set(range(30))
    assert all(len(game["plays"]) == 1 + (game["index"] < 30) for game in games)


def test_other_seeds_mazes_are_not_shown_as_the_same():
    runs = [evaluate("bfs", MazeTask("hard", episodes=2, seed=seed)) for seed in (1, 2)]
    assert [len(game["plays"]) for game in (replays(runs))] == [1] * 4


def test_long_transcripts_are_clipped_and_kept_within_the_budget(monkeypatch):
    talker = Script("UUQ", lambda *_: [{"role": "assistant", "content": "a" + "x" * 50_000 + "z"}])
    monkeypatch.setattr(replay_sample, "MOST_BYTES", 60_000)
    games = replays([evaluate(talker, MazeTask("easy", episodes=5))])
    ((_, text),) = games[0]["plays"][0]["seats"][0]["chat"][0]
    assert len(games) == 2
    assert len(json.dumps(games)) < 60_000
    assert (text[0], text[-1]) == ("a", "z")
    assert "[42,002 characters left out]" in text
