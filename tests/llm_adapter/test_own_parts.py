"""A user's strategy, back end and text form get resume, caps, the dry run and the report."""

import itertools
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import gridnav
import llm_adapter
from commands import command, json_rows
from example_folder import working_in_examples
from scripted_server import MOVES, ScriptedServer, perfect_player

VOTING = "py:voting:Voting"
EASY = ("--tier", "easy", "--episodes", 2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    with working_in_examples(tmp_path, monkeypatch) as found:
        yield found


class Scripted(llm_adapter.Backend):
    """Gives the replies in turn, or else the right move."""

    def __init__(self, *texts):
        self.texts, self.requests = itertools.cycle(texts or [None]), []

    def complete(self, requests):
        self.requests += requests
        texts = [next(self.texts) or perfect_player({"messages": one.messages}) for one in requests]
        return [llm_adapter.Reply(text=text, input_tokens=100, output_tokens=10) for text in texts]


def play(policy, episodes=1, out=None, **options):
    return gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=episodes, **options), out=out)


def edit(module):
    path = Path(f"{module}.py")
    path.write_text(path.read_text() + "\nEDITED = True\n")
    del sys.modules[module]


def test_votes_are_independent_samples_of_one_request_and_the_majority_is_played():
    backend = Scripted("UP", "no idea", "no idea", "no idea", "LEFT", "LEFT")
    run = play(llm_adapter.from_backend(backend, strategy=VOTING, votes=6), max_turns=1)
    assert run.records[0].seats[0].choices == ["LEFT"]
    assert [request.number for request in backend.requests] == [1, 2, 3, 4, 5, 6]
    assert len({request.seed for request in backend.requests}) == 6
    assert all(request.messages == backend.requests[0].messages for request in backend.requests)


def test_a_cap_stops_between_votes_and_a_resumed_run_pays_for_none_twice():
    def compare(texts, out, **caps):
        backend = Scripted(*texts)
        policy = llm_adapter.from_backend(
            backend, strategy=VOTING, votes=3, input_price=1, output_price=2
        )
        results = gridnav.compare(
            {"spec": policy, "name": "voter"},
            tiers=["easy"],
            episodes=1,
            max_turns=3,
            out=out,
            **caps,
        )
        return results, len(backend.requests)

    texts = ["UP", "LEFT", "LEFT", "DOWN", "UP", "DOWN", "UP", "UP", "LEFT"]
    stopped, first = compare(texts, "run", max_tokens_total=5 * 110)
    assert (stopped.complete, first) == (False, 5)
    resumed, second = compare(texts[5:], "run")
    assert (resumed.complete, second) == (True, 4)
    assert resumed.runs[0].records[0].seats[0].choices == ["LEFT", "DOWN", "UP"]
    (row,) = resumed.rows()
    assert (row["input_tokens"], row["cost"]) == pytest.approx((900, 9 * 120e-6))
    assert "Choose your next action" in Path("run/report.html").read_text()


@pytest.mark.parametrize("states_its_calls", [True, False])
def test_the_dry_run_counts_the_votes_and_calls_nobody(states_its_calls):
    if not states_its_calls:
        del gridnav.import_object("voting:Voting").calls_per_turn
    with ScriptedServer(perfect_player) as server:
        one, seven = (
            json_rows("compare", "--agent", spec, *EASY, "--dry-run")[0]
            for spec in (server.spec(), server.spec(strategy=VOTING, votes=7))
        )
        text = command(
            "compare", "--agent", server.spec(strategy=VOTING), *EASY, "--dry-run"
        ).output
    assert server.requests == []
    assert [seven[end] for end in ("calls_low", "calls_high")] == [
        7 * one[end] for end in ("calls_low", "calls_high")
    ]
    assert seven["first_request"] == one["first_request"]
    assert ("is taken to make 5" in text) != states_its_calls


@pytest.mark.parametrize(
    ("options", "module"),
    [({"strategy": VOTING}, "voting"), ({"text_form": "py:text_form:as_json"}, "text_form")],
)
@pytest.mark.parametrize("through_a_factory", [False, True])
def test_an_edit_refuses_to_resume(options, module, through_a_factory):
    Path("factory.py").write_text(
        "import llm_adapter\n"
        "def make(**options): return llm_adapter.from_function(lambda _: 'UP', **options)"
    )
    with ScriptedServer(lambda body: "UP") as server:
        spec = "py:factory:make" if through_a_factory else server.spec()
        for _ in range(2):
            assert play(gridnav.make_policy(spec, **options), out="run", max_turns=1).complete
        edit(module)
        with pytest.raises(gridnav.GridnavError, match="its Python code, or a value"):
            play(gridnav.make_policy(spec, **options), out="run", max_turns=1)


def test_an_edit_to_a_back_end_refuses_to_resume():
    Path("mine.py").write_text(
        "import llm_adapter\n"
        "class Up(llm_adapter.Backend):\n"
        "    def complete(self, requests): return [llm_adapter.Reply(text='UP')]"
    )
    play(llm_adapter.from_backend(gridnav.import_object("mine:Up")()), out="run", max_turns=1)
    edit("mine")
    with pytest.raises(gridnav.GridnavError, match="its Python code, or a value"):
        play(llm_adapter.from_backend(gridnav.import_object("mine:Up")()), out="run", max_turns=1)


def test_a_strategy_is_the_same_however_it_is_given_and_its_options_count():
    def described(**options):
        policy = gridnav.make_policy("openai:m,base_url=http://127.0.0.1:9/v1", **options)
        return pickle.loads(pickle.dumps(policy)).describe()

    by_name = described(strategy=VOTING, votes="5")
    assert by_name == described(strategy=gridnav.import_object("voting:Voting"))
    assert (by_name["strategy"], by_name["strategy_options"]) == (VOTING, {"votes": 5})
    assert described().keys() == {
        *("policy", "base_url", "decoding", "strategy", "history", "hint", "prompts")
    }


def test_an_agent_is_named_by_its_functions_name():
    form = gridnav.import_object("text_form:as_json")
    agent = {"spec": "openai:m,base_url=http://127.0.0.1:9/v1", "text_form": form}
    (row,) = gridnav.compare([agent], tiers=["easy"], episodes=1, dry_run=True).rows()
    assert row["agent"].endswith(",text_form=py:text_form:as_json")


def test_a_strategy_lists_only_the_texts_that_it_changes():
    class Terse(gridnav.import_object("voting:Voting")):
        wording = {"turn": "{observation}\nMove?"}  # noqa: RUF012

    backend = Scripted()
    policy = llm_adapter.from_backend(backend, strategy=Terse, prompts={"system": "Be brief."})
    assert play(policy).summary()["score"] == 1.5
    system, turn = (message["content"] for message in backend.requests[0].messages)
    assert (system, turn[-6:]) == ("Be brief.", "\nMove?")


@pytest.mark.parametrize("strategy", ["basic", "plan", "look-move", "tools"])
def test_a_text_form_gets_the_observation_and_no_more(strategy):
    seen, backend = [], Scripted("DOWN")
    view = {"view": "local", "view_radius": 1, "max_turns": 1}
    policy = llm_adapter.from_backend(
        backend, strategy=strategy, text_form=lambda tensor: seen.append(tensor) or "MY TEXT"
    )
    play(policy, **view)
    mazes = gridnav.MazeTask("easy", episodes=1).mazes
    assert np.array_equal(
        seen[0], gymnasium.make("gridnav/Maze-v0", mazes=mazes, **view).reset()[0]
    )
    system, turn = (message["content"] for message in backend.requests[0].messages)
    assert "MY TEXT" in turn
    assert "#" not in system + turn


@pytest.mark.parametrize("part", ["strategy", "text form", "back end", "function"])
def test_a_part_that_raises_is_named_and_loses_no_episode(part):
    calls, mended = itertools.count(), []

    def stumble():
        if next(calls) >= 2 and not mended:
            raise KeyError("typo")
        return "UP"

    class Fragile(llm_adapter.Strategy):
        def play(self, turn):
            yield self.request()
            return gridnav.Decision(stumble())

    class Brittle(llm_adapter.Backend):
        def complete(self, requests):
            return [llm_adapter.Reply(text=stumble())]

    def shaky(_):
        return stumble()

    policy, name = {
        "strategy": (llm_adapter.from_function(str, strategy=Fragile), "Fragile"),
        "text form": (llm_adapter.from_function(str, text_form=shaky), "shaky"),
        "back end": (llm_adapter.from_backend(Brittle()), "Brittle"),
        "function": (llm_adapter.from_function(shaky), "shaky"),
    }[part]
    said = rf"the {part} py:\S+{name} raised KeyError: 'typo' \(.*test_own_parts.py, line \d+\)"
    with pytest.raises(gridnav.GridnavError, match=said):
        play(policy, 4, "run", max_turns=1)
    kept = gridnav.Run.load("run").finished
    assert len(kept) == (1 if part == "text form" else 2)  # it also sees the final observation
    mended.append(True)
    task = gridnav.MazeTask("easy", episodes=4, max_turns=1)
    run = gridnav.evaluate(policy, task, out="run", allow_edits=True)
    assert run.complete
    assert run.records[: len(kept)] == kept


def strategy_with(play, **members):
    return {"strategy": type("Mine", (llm_adapter.Strategy,), {"play": play, **members})}


def returns_text(self, turn):
    return (yield self.request()).text


class Clashing(gridnav.Options):
    history: int = 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"strategy": VOTING, "vote": 3}, "did you mean 'votes'"),
        ({"strategy": VOTING, "votes": 0}, "votes: it should be greater"),
        ({"votes": 3}, "unknown key 'votes'"),
        ({"strategy": "py:voting:Missing"}, "py:voting:Missing failed"),
        ({"strategy": "py:voting:Counter"}, "not a subclass of llm_adapter.Strategy"),
        ({"strategy": llm_adapter.Strategy}, "needs a method play"),
        (strategy_with(returns_text, Options=Clashing), "an option history, and so has the agent"),
        (strategy_with(returns_text, Options=dict), "a subclass of gridnav.Options"),
        (strategy_with(returns_text), "must return a gridnav.Decision, not 'UP'"),
        (strategy_with(lambda self, turn: gridnav.Decision("UP")), "must be a generator"),
        (
            strategy_with(lambda self, turn: (yield "Which way?")),
            "must yield an llm_adapter.Request",
        ),
        ({"text_form": "json"}, "give a function, or py:module:function"),
        ({"text_form": "py:text_form:MOVES"}, "is not a function"),
        ({"text_form": len}, "builtins:len must return text, not 7"),
        ({"text_form": str, "compact": True}, "text_form and compact both set the form"),
    ],
)
def test_a_mistake_is_explained(options, said):
    with pytest.raises(gridnav.GridnavError, match=said):
        play(llm_adapter.from_backend(Scripted("UP"), **options))


@pytest.mark.parametrize(
    "replies",
    [
        llm_adapter.Reply(text="UP"),
        [],
        list(MOVES)[:1],
        [llm_adapter.Reply(text=None)],
        [llm_adapter.Reply(text="UP", ending="stop")],
        [llm_adapter.Reply(text="UP", input_tokens=-1, output_tokens=1)],
    ],
)
def test_a_back_ends_bad_reply_is_refused_before_it_is_journalled(replies):
    backend = Scripted()
    backend.complete = lambda requests: replies
    with pytest.raises(gridnav.GridnavError, match=r"the back end py:\S+Scripted must"):
        play(llm_adapter.from_backend(backend), out="run")
    assert not list(Path("run").glob("journal/*"))
