import pytest

import gridnav
from gridnav import GridnavError, MazeTask, evaluate
from gridnav.storage.readers import maze_replay as replaying
from gridnav.storage.readers.maze_replay import replay
from scripted_runs import play


def test_each_kind_of_decision():
    run = play("S..G", "RU?/!LQ")
    ((walk,),) = replay(run.header.task, run.finished)
    assert walk.events == ["moved", "wall", "unusable", "cut_off", "wall", "moved", "give_up"]
    assert [col for _, col in walk.positions] == [0, 1, 1, 1, 1, 1, 0, 0]
    assert (walk.goal, walk.distance.tolist(), walk.arrived) == ((0, 3), [[3, 2, 1, 0]], False)


@pytest.mark.parametrize(
    "options",
    [{}, {"moves": "cell", "view": "local", "max_turns": 30}, {"num_agents": 3, "max_turns": 30}],
    ids=str,
)
def test_a_replay_is_what_happened(options, monkeypatch):
    monkeypatch.setattr(replaying, "_ENTRIES_AT_ONCE", 1500)  # several batches, of mixed sizes
    seen = {}

    def watch(match):
        where = [match.episode.world.position(0, seat) for seat in range(len(match.seats))]
        seen.setdefault(match.index, []).append(where)

    task = MazeTask("easy,hard,2x5", episodes=12, **options)
    run = evaluate("random-open", task, on_turn=watch)
    for record, walks in zip(run.finished, replay(run.header.task, run.finished), strict=True):
        for number, (walk, seat) in enumerate(zip(walks, record.seats, strict=True)):
            live = [turn[number] for turn in seen[record.index]]
            assert walk.positions == live[: seat.outcome["turns"] + 1]
            assert walk.events.count("blocked") == seat.outcome["collisions"]
            assert walk.events.count("wall") == seat.outcome["wall_hits"]


def test_moves_that_do_not_lead_to_the_stored_end_are_reported(tmp_path):
    evaluate("bfs", MazeTask("easy", episodes=1), out=tmp_path)
    run = gridnav.Run.load(tmp_path)
    run.finished[0].seats[0].outcome["position"] = [0, 0]
    with pytest.raises(GridnavError, match=r"episode 0 of .* is damaged"):
        list(replay(run.header.task, run.finished))
