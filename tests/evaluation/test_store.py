import json
import random

import pytest

import gridnav
from gridnav import Decision, GridnavError, MazeTask, Run, ServiceError, evaluate
from toy_policies import Failing, Paying, Scripted, facts


def task(episodes=6, **options):
    return MazeTask("medium", episodes=episodes, **{"max_turns": 4, **options})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.json*")}


@pytest.fixture
def whole(tmp_path):
    """The facts of an uninterrupted run, which is stored in tmp_path."""
    return facts(evaluate(Paying(), task(), out=tmp_path))


def test_a_stored_run_reads_back_as_it_was_played(tmp_path):
    played, loaded = evaluate(Paying(), task(num_agents=2), out=tmp_path), Run.load(tmp_path)
    assert facts(loaded) == facts(evaluate(Paying(), task(num_agents=2)))
    assert (loaded.header, loaded.summary()) == (played.header, played.summary())


def test_any_text_of_a_model_survives(tmp_path):
    text = "\ud800 \0 \n \u2028 \U0001f600"
    policy = Scripted(Decision(kind="give_up", note=text, transcript=[{"content": text}]))
    evaluate(policy, task(1), out=tmp_path)
    run = Run.load(tmp_path)
    assert (run.records[0].seats[0].note, run.transcript(0)) == (text, [[[{"content": text}], []]])


def test_resuming_plays_only_what_is_missing(tmp_path, whole):
    policy = Paying(concurrency=3)
    assert facts(evaluate(policy, task(2), out=tmp_path)) == whole[:2]
    assert policy.calls == 0
    assert facts(evaluate(policy, task(8), out=tmp_path)) == facts(evaluate(Paying(), task(8)))
    assert policy.calls == 2 * 4


def test_an_outage_is_retried_on_resume(tmp_path):
    evaluate(Failing(2, ServiceError("down")), task(), out=tmp_path)
    assert Run.load(tmp_path).summary()["errors"] == 4
    evaluate(policy := Paying(), task(), out=tmp_path)
    assert policy.calls == 4 * 4
    assert facts(Run.load(tmp_path)) == facts(evaluate(Paying(), task()))


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyError("typo"), GridnavError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_crash_keeps_the_finished_episodes_and_frees_the_folder(tmp_path, error, raised):
    with pytest.raises(raised):
        evaluate(Failing(3, error), task(), out=tmp_path)
    assert len(Run.load(tmp_path).finished) == 3
    assert len(evaluate(Paying(), task(), out=tmp_path).finished) == 6


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        (Paying(), {"view": "local"}, "task.view was 'full' and is now 'local'"),
        (Paying(), {"seed": 1}, "task.seed was 42 and is now 1"),
        (Paying(), {"max_turns": 5}, "task.max_turns was 4 and is now 5"),
        ("bfs", {}, "policy was 'Paying' and is now 'bfs'"),
    ],
)
def test_other_settings_are_refused_with_the_difference(tmp_path, whole, policy, options, message):
    before = contents(tmp_path)
    with pytest.raises(GridnavError, match=message):
        evaluate(policy, task(**options), out=tmp_path)
    assert contents(tmp_path) == before


def test_other_mazes_are_refused(tmp_path):
    mazes = gridnav.suite(3)
    evaluate("bfs", MazeTask(mazes=mazes), out=tmp_path)
    with pytest.raises(GridnavError, match=r"its task mazes changed"):
        evaluate("bfs", MazeTask(mazes=mazes[::-1]), out=tmp_path)


def test_a_factorys_options_count_but_are_not_stored(tmp_path):
    spec = "py:toy_policies:Paying,pause=0.000123"
    evaluate(spec, task(1), out=tmp_path, name="mine", seat_names=["mine"])
    assert b"0.000123" not in (tmp_path / "run.json").read_bytes()
    assert len(evaluate(spec + ",concurrency=2", task(2), out=tmp_path).finished) == 2
    with pytest.raises(GridnavError, match="its options changed"):
        evaluate("py:toy_policies:Paying,pause=0", task(), out=tmp_path)


@pytest.mark.parametrize(("cut", "replayed"), [(1, 0), (2, 1), (150, 1)])
def test_a_torn_last_line_is_dropped(tmp_path, whole, cut, replayed):
    path = tmp_path / "episodes.jsonl"
    path.write_bytes(path.read_bytes()[:-cut])
    assert facts(Run.load(tmp_path)) == whole[: 6 - replayed]
    evaluate(policy := Paying(), task(7), out=tmp_path)
    assert policy.calls == 4 * (replayed + 1)
    assert facts(Run.load(tmp_path))[:6] == whole


@pytest.mark.parametrize("number", [3, 6])
@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:40],
        lambda line: b"\xff" + line,
        lambda line: b"[" * 100_000,
        lambda line: line.replace(b'"kinds":["choice",', b'"kinds":['),
        lambda line: line.replace(b'"wall_hits"', b'"wall_bits"'),
        lambda line: line.replace(b'"turns":4', b'"turns":"4"'),
        lambda line: line.replace(b'"index":', b'"index":-'),
        lambda line: b'{"index":0' + line[10:],
        lambda line: b'{"index":9,"episode":{},"seats":[]}',
    ],
)
def test_damage_elsewhere_is_reported_and_left_as_it_is(tmp_path, whole, damage, number):
    path = tmp_path / "episodes.jsonl"
    lines = path.read_bytes().split(b"\n")
    lines[number - 1] = damage(lines[number - 1])
    path.write_bytes(b"\n".join(lines))
    before = contents(tmp_path)
    for attempt in (Run.load, lambda out: evaluate(Paying(), task(), out=out)):
        with pytest.raises(GridnavError, match=f"line {number}, is damaged"):
            attempt(tmp_path)
    assert contents(tmp_path) == before
    path.write_bytes(b"\n".join(lines[: number - 1] + lines[number:]))
    assert facts(evaluate(Paying(), task(), out=tmp_path)) == whole


@pytest.mark.parametrize("name", ["run.json", "episodes.jsonl"])
def test_fuzzed_files_give_a_run_or_our_own_error(tmp_path, whole, name):
    path, stream, refused = tmp_path / name, random.Random(0), 0
    sound = path.read_bytes()
    for _ in range(300):
        at = stream.randrange(len(sound))
        path.write_bytes(sound[:at] + bytes([stream.choice(b'09-a",[]{}\n\xff')]) + sound[at + 1 :])
        try:
            assert Run.load(tmp_path).summary()["episodes"] >= 5
        except GridnavError:
            refused += 1
    assert refused > 100


def test_a_newer_format_is_refused_by_name(tmp_path, whole):
    (tmp_path / "run.json").write_text(json.dumps({"format": 4, "all": "new"}))
    for attempt in (Run.load, lambda out: evaluate(Paying(), task(), out=out)):
        with pytest.raises(GridnavError, match="has format 4, and this gridnav reads up to 3"):
            attempt(tmp_path)


def test_episodes_without_their_header_are_never_adopted(tmp_path, whole):
    (tmp_path / "run.json").unlink()
    with pytest.raises(GridnavError, match=r"but no run\.json"):
        evaluate(Paying(), task(), out=tmp_path)


def test_a_second_writer_is_refused_and_a_reader_is_not(tmp_path):
    def intrude(record):
        with pytest.raises(GridnavError, match="another process is writing"):
            evaluate("bfs", task(), out=tmp_path)
        seen.append(len(Run.load(tmp_path).records))

    seen = []
    evaluate("bfs", task(3), out=tmp_path, on_episode=intrude)
    assert seen == [1, 2, 3]


@pytest.mark.parametrize("text", ["[[[", "{}", '[["hello"]]', "[[[1]]]"])
def test_a_damaged_transcript_is_reported(tmp_path, text):
    run = gridnav.evaluate("bfs", gridnav.MazeTask("easy", episodes=1), out=tmp_path)
    (tmp_path / "transcripts").mkdir()
    (tmp_path / "transcripts/000000.json").write_text(text)
    with pytest.raises(gridnav.GridnavError, match=r"000000\.json is damaged"):
        run.transcript(0)
