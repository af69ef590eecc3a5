import math
import pickle
import threading

import numpy as np
import pytest

from gridnav import (
    Budget,
    Decision,
    GridnavError,
    MazeTask,
    Policy,
    ServiceError,
    Usage,
    evaluate,
    make_policy,
)
from plain_mazes import HOOK, drawn
from toy_policies import Failing, Paying, Scripted, facts

ROUTE = ["RIGHT", "RIGHT", "DOWN", "DOWN", "LEFT", "LEFT"]


def hook(**options):
    return MazeTask(mazes=[drawn(HOOK)], **options)


def short(episodes=12, **options):
    return MazeTask("medium", episodes=episodes, max_turns=5, **options)


def test_every_kind_of_decision_is_counted_apart():
    failures = [Decision(kind=kind) for kind in ("unusable", "cut_off", "illegal")]
    row = evaluate(Scripted("UP", *failures, *ROUTE), hook()).summary()
    expected = {
        "turns": 10,
        "optimal_steps": 6,
        "reached_goal": 1,
        "path_efficiency": 0.6,
        "invalid_move_rate": 0.2,
        "score": 1.3,
        "unusable_replies": 1,
        "cut_off_replies": 1,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_giving_up_fails_the_episode_and_takes_no_turn():
    row = evaluate(Scripted(*ROUTE[:5]), hook()).summary()
    assert (row["turns"], row["gave_up"], row["progress_metric"], row["score"]) == (5, 1, 0.5, 0)


def test_a_text_policy_is_told_why_it_did_not_move_and_sees_the_end():
    policy = Scripted("UP", *ROUTE, encoding="text")
    evaluate(policy, hook())
    assert ["wall" in feedback for *_, feedback in policy.given[1:4]] == [False, True, False]
    assert "#@..#" in policy.given[-1][0].split()[3]


@pytest.mark.parametrize("encoding", ["tensor", "text", "places"])
def test_mazes_that_agree_on_all_that_was_seen_give_identical_inputs(encoding):
    given = []
    for picture in ("S.... ##.#. ....G", "S.... ##.## ...#. ....G", "S.... ##.## ....G"):
        policy = Scripted("UP", "RIGHT", "DOWN", "LEFT", encoding=encoding)
        evaluate(policy, MazeTask(mazes=[drawn(picture)], view="local"))
        given.append(
            repr(policy.given) + str([np.asarray(one[0]).tolist() for one in policy.given[1:]])
        )
    assert given[0] == given[2] != given[1]


def test_a_policy_is_told_nothing_of_the_optimum():
    policies = [Scripted(), Scripted()]
    for policy, picture in zip(policies, ("S.. ##. G..", "S.. .#. G.."), strict=True):
        evaluate(policy, MazeTask(mazes=[drawn(picture)]))
    assert policies[0].given[0] == policies[1].given[0]


def test_each_seat_gets_what_its_policy_can_read():
    solo, aware = Scripted(), Scripted(team_aware=True)
    row = evaluate([solo, aware, "bfs"], MazeTask(episodes=1, num_agents=3)).summary()
    (tensor, moves, _), (team_tensor, team_moves, _) = solo.given[1], aware.given[1]
    assert (tensor.shape[2], len(moves), team_tensor.shape[2], len(team_moves)) == (8, 4, 11, 5)
    assert tensor.base is None and team_tensor.base is None  # no way to another seat's view
    assert solo.given[0].seed != aware.given[0].seed
    assert [seat["score"] for seat in row["seats"]] == [0, 0, 1.5]
    assert row["score"] == 0.5


@pytest.mark.parametrize("answer", [3, np.int64(3), "RIGHT", Decision("RIGHT")])
def test_a_function_is_a_policy(answer):
    run = evaluate(Policy.from_function(lambda _: answer), MazeTask(mazes=[drawn("S.G")]))
    assert run.summary()["score"] == 1.5


def elsewhere(function, items):
    return (pickle.loads(pickle.dumps(function))(item) for item in reversed(items))


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: make_policy("random"), {"concurrency": 3}),
        (lambda: make_policy("least-visited"), {"executor": elsewhere}),
        (lambda: Paying(concurrency=2), {"concurrency": 7}),
        (lambda: Paying(concurrency=2), {"executor": elsewhere}),
    ],
)
def test_batches_threads_and_workers_change_no_result(make, options):
    task = short(40, num_agents=2)
    assert facts(evaluate(make(), task, **options)) == facts(evaluate(make(), task, concurrency=1))


def test_a_batch_is_full_and_never_too_large():
    class Counting(Scripted):
        def act(self, turns):
            sizes.append(len(turns))
            return super().act(turns)

    sizes = []
    evaluate(Counting("UP", batch_size=5), short(num_agents=3))
    assert max(sizes) == sizes[0] == 5


def test_calls_overlap_only_for_a_policy_that_allows_it():
    meeting, alone = threading.Barrier(4, timeout=20), threading.Lock()

    class Together(Paying):
        def act(self, turns):
            meeting.wait()
            return super().act(turns)

    class Alone(Paying):
        def act(self, turns):
            assert alone.acquire(blocking=False)
            decisions = super().act(turns)
            alone.release()
            return decisions

    team = [Together(concurrency=4), Alone(pause=0.002)]
    task = MazeTask(episodes=4, num_agents=2, max_turns=1)
    assert len(evaluate(team, task).finished) == 4


def test_an_outage_is_left_out_of_the_means_and_stops_the_calls():
    policy = Failing(3, ServiceError("the server is down"))
    row = evaluate(policy, short(100)).summary()
    assert (row["episodes"], row["errors"], row["error"]) == (3, 97, "the server is down")
    assert row["turns"] == 5
    assert policy.left == -20


@pytest.mark.parametrize("reason", ["no such model", ""])
def test_a_model_that_cant_be_loaded_has_no_score_and_stores_nothing(tmp_path, reason):
    class Absent(Paying):
        def load(self):
            raise ServiceError(reason)

    row = evaluate(Absent(), short(), out=tmp_path).summary()
    assert (row["errors"], row["score"], row["error"]) == (12, None, reason or "an outage")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cap", [{"max_tokens": 120}, {"max_cost": 3}])
def test_a_spent_budget_stops_those_who_spend_and_nobody_else(cap):
    budget, first, second = Budget(**cap), Paying(), Paying()
    row = evaluate(first, short(), budget=budget).summary()
    assert (first.calls, row["episodes"], row["errors"]) == (12, 2, 10)
    assert "cap" in row["error"]
    for spender, task in ((second, short()), (["bfs", second], short(num_agents=2))):
        assert not evaluate(spender, task, budget=budget).finished
    assert second.calls == 0
    for free in ("bfs", Scripted("UP", encoding="text")):
        assert len(evaluate(free, short(), budget=budget).finished) == 12


def test_a_budget_stops_a_spender_that_did_not_say_it_was_one():
    policy = Paying()
    policy.spends_tokens = False
    evaluate(policy, short(), budget=Budget(max_tokens=25))
    assert policy.calls == 3


@pytest.mark.parametrize("method", ["check", "load", "describe", "start", "act", "finish"])
@pytest.mark.parametrize("concurrency", [1, 3])
def test_a_crash_in_a_policy_says_where_it_was(method, concurrency):
    policy = Scripted(concurrency=concurrency, **{method: lambda *_: 1 / 0})
    with pytest.raises(GridnavError, match=r"ZeroDivisionError.*test_evaluate\.py, line \d+"):
        evaluate(policy, short())


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Scripted(act=lambda _: None), "must return a list of 1 decisions"),
        (Scripted(act=lambda _: [Decision("UP")] * 2), "must return a list of 1 decisions"),
        (Scripted(act=lambda _: ["UP"]), "must return gridnav.Decision objects"),
        (Scripted("NORTH"), "not one of UP, DOWN, LEFT, RIGHT"),
        (Scripted("STAY"), "not one of UP, DOWN, LEFT, RIGHT"),
        (Scripted(Decision()), "chose None"),
        (Scripted(Decision(kind="pass")), "a kind out of unusable"),
        (Scripted(Decision("UP", "illegal")), "a kind out of unusable"),
        (Scripted(Decision("UP", usage={"calls": 1})), "usage is a gridnav.Usage"),
        (Scripted(Decision("UP", usage=Usage(input_tokens=None))), "usage is a gridnav.Usage"),
        (Scripted(Decision("UP", usage=Usage(cost=math.nan))), "usage is a gridnav.Usage"),
        (Scripted(Decision("UP", transcript="hello")), "a list of chat messages"),
        (Scripted(Decision("UP", note=3)), "note is text"),
        (Scripted(finish=lambda _: True), "a list of chat messages"),
        (Scripted(describe=lambda: {"model": object()}), "must give a dict of JSON"),
        (Scripted(describe=lambda: "mine"), "must give a dict of JSON"),
        (Scripted(batch_size=0), "batch_size is 1 or more"),
        (Scripted(encoding="pixels"), "it reads pixels observations"),
        *(
            (Policy.from_function(lambda _, answer=answer: answer), "not one of UP")
            for answer in (-1, 4, 1.0, True, None, np.zeros(4))
        ),
        (lambda _: 0, "wrap a function with Policy.from_function"),
        (["bfs", "bfs"], "the task seats 1, and 2 policies were given"),
        ([], "0 policies were given"),
    ],
)
def test_nonsense_is_refused_and_never_scored(policy, message):
    with pytest.raises(GridnavError, match=message):
        evaluate(policy, hook())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 0}, "1 or more"),
        ({"episodes": 1.5}, "1 or more"),
        ({"concurrency": 1025}, "1 to 1024"),
        ({"budget": Budget(max_cost=1)}, "needs the model's prices"),
        ({"budget": Budget(max_tokens=1), "executor": map}, "across a cluster"),
    ],
)
def test_bad_options_are_refused_before_any_play(options, message):
    policy = Scripted(lacks_price=True)
    with pytest.raises(GridnavError, match=message):
        evaluate(policy, hook(), **options)
    assert not policy.given
