"""Each strategy's dialogue, on one tiny maze, with replies from a list."""

import json
import pickle

import numpy as np
import pytest

import gridnav
import llm_adapter
from llm_adapter.replies.reasoning import MAX_REPLY_CHARACTERS
from scripted_server import ScriptedServer, completion, shortest_route, tool_call

# From (0, 0) the way is RIGHT, RIGHT, DOWN; the tools number it from (1, 1) to (2, 3).
MAZE = gridnav.Maze(np.array([[0, 0, 0], [1, 1, 0]], bool), [(0, 0)], [(1, 2)])
LOOK = "Thought: where?\nAction: look\nAction Input: none"


def move(row, col):
    return f"Thought: on.\nAction: move\nAction Input: ({row}, {col})"


def step(row, col, id="call"):
    return tool_call("move", json.dumps({"row": row, "col": col}), id)


def calls(*made):
    return {"content": None, "tool_calls": list(made)}


class Game:
    """An episode in which the model gives `replies`. The server refuses a malformed history."""

    def __init__(self, replies, *, max_turns=20, view="local", **options):
        script = iter(replies)
        task = gridnav.MazeTask(mazes=[MAZE], max_turns=max_turns, view=view)
        with ScriptedServer(lambda _: next(script)) as server:
            run = gridnav.evaluate(gridnav.make_policy(server.spec(max_retries=0), **options), task)
        assert run.records[0].error is None
        assert len(server.requests) == len(replies)
        self.row, self.seat = run.summary(), run.records[0].seats[0]
        self.requests = server.requests
        self.prompts = [request["messages"] for request in server.requests]
        self.questions = [prompt[-1]["content"] for prompt in self.prompts]
        self.transcript = [message for turn in run.transcript(0)[0] for message in turn]


@pytest.mark.parametrize(("history", "kept"), [(None, 5), (0, 0), (2, 2), ("all", 7)])
@pytest.mark.parametrize(("strategy", "calls_a_turn"), [("basic", 1), ("react2", 2)])
def test_history_keeps_the_system_message_and_whole_turns(history, kept, strategy, calls_a_turn):
    game = Game(["UP"] * 8 * calls_a_turn, max_turns=8, history=history, strategy=strategy)
    roles = [message["role"] for message in game.prompts[-1]]
    assert roles == ["system", *["user", "assistant"] * ((kept + 1) * calls_a_turn)][:-1]
    assert len(game.transcript) == 1 + 2 * 8 * calls_a_turn


def test_the_next_prompt_says_what_went_wrong_without_echoing_the_reply():
    replies = ["UP", "xyzzy", completion("I go RIGHT and", "length"), "RIGHT", "RIGHT", "DOWN"]
    game = Game(replies, history=0)
    assert game.seat.kinds == ["choice", "unusable", "cut_off", "choice", "choice", "choice"]
    assert "blocked by a wall" in game.questions[1]
    assert "no valid action" in game.questions[2]
    assert "cut off" in game.questions[3]
    assert game.questions[4].startswith("Choose")
    assert "xyzzy" not in json.dumps(game.prompts)
    assert (game.row["turns"], game.row["invalid_move_rate"]) == (6, 1 / 6)


def test_a_complete_answer_counts_though_the_token_limit_was_reached():
    replies = [completion(text, "length") for text in ("RIGHT", "#RIGHT# since the", "DOWN")]
    assert Game(replies).row["score"] == 1.5


def test_reasoning_is_stored_but_neither_played_nor_sent_back():
    apart = {"content": None, "reasoning_content": "Action: RIGHT"}
    game = Game([apart, "<think>secret</think>RIGHT", "UP"], max_turns=3)
    assert game.seat.choices == [None, "RIGHT", "UP"]
    assert game.transcript[2]["reasoning_content"] == "Action: RIGHT"
    assert "secret" in game.transcript[4]["content"]
    assert "secret" not in json.dumps(game.prompts)


def test_react2_never_plays_its_thought():
    game = Game(["Action: UP", "RIGHT", "Action: RIGHT", "hm"], strategy="react2", max_turns=2)
    assert game.seat.choices == ["RIGHT", None]


def test_a_plan_is_played_blindly_and_then_given_up():
    game = Game(["no idea", "Route: UP, JUMP, RIGHT x2"], strategy="plan")
    assert game.seat.choices == [None, "UP", None, "RIGHT", "RIGHT", None]
    assert game.seat.kinds[-1] == "give_up"
    assert "route ended" in game.seat.note


def test_a_plan_with_a_limit_on_calls_gets_no_further_try():
    game = Game(["no idea", "still none"], strategy="plan", max_calls=2)
    assert game.seat.kinds == ["unusable", "unusable", "give_up"]
    assert "max_calls=2" in game.seat.note


def test_replanning_follows_a_failed_step_or_the_end_of_the_route():
    replies = ["Route: UP, LEFT", "Route: RIGHT", "Route: RIGHT, DOWN"]
    game = Game(replies, strategy="plan", replan=True)
    assert game.seat.choices == ["UP", "RIGHT", "RIGHT", "DOWN"]
    assert "wall" in game.questions[1]
    assert "not finished" in game.questions[2]


def test_looks_cost_no_move_and_success_gives_the_path():
    game = Game([LOOK, move(1, 2), LOOK, move(1, 3), move(2, 3)], strategy="look-move")
    assert (game.row["score"], game.row["calls"]) == (1.5, 5)
    assert game.questions == [
        "You are at (1, 1). The goal is at (2, 3).",
        "Observation: From (1, 1) you can move to: (1, 2).",
        "Observation: You are now at (1, 2).",
        "Observation: From (1, 2) you can move to: (1, 1), (1, 3).",
        "Observation: You are now at (1, 3).",
    ]
    assert "(1, 1) -> (1, 2) -> (1, 3) -> (2, 3)" in game.transcript[-1]["content"]


def test_bad_moves_are_told_apart():
    replies = [move(2, 3), move(1, 1), move(2, 1), "Action: move\nAction Input: on", "Action: fly"]
    game = Game([*replies, "Hello", "Thought: done.\nFinal Answer: (2, 3)"], strategy="look-move")
    assert game.seat.kinds == ["illegal"] * 2 + ["choice"] + ["unusable"] * 3 + ["give_up"]
    assert all(question.startswith("Observation: Error") for question in game.questions[1:])
    assert "final answer" in game.seat.note
    assert (game.row["reached_goal"], game.row["invalid_move_rate"]) == (0, 0.5)


@pytest.mark.parametrize("ending", ["stop", "length"])
@pytest.mark.parametrize("label", ["Observation:", "**Observation:**", "Thought:", "Final Answer:"])
def test_what_the_model_writes_in_the_games_place_is_cut_off(label, ending):
    dream = completion(f"{move(1, 2)}\n{label} treasure\n{move(1, 3)}\nFinal Answer: done", ending)
    game = Game([dream, move(1, 1)], strategy="look-move", max_turns=2)
    assert game.seat.choices == ["RIGHT", "LEFT"]
    assert game.prompts[1][-2]["content"] == move(1, 2)


def test_a_position_that_was_cut_short_is_not_played():
    cut = completion("Action: move\nAction Input: (1, 2", "length")
    assert Game([cut], strategy="look-move", max_turns=1).seat.kinds == ["cut_off"]
    cut = completion(calls(tool_call("move", '{"row": 1, "col": 2')), "length")
    assert Game([cut], strategy="tools", max_turns=1).seat.kinds == ["cut_off"]


def test_calls_are_capped():
    game = Game([LOOK] * 4, strategy="look-move", max_calls=4)
    assert (game.seat.kinds, game.seat.note) == (["give_up"], "it used up its 4 calls")
    game = Game([calls(*[tool_call("look")] * 5)], strategy="tools", max_calls=4)
    answers = [message["content"][:4] for message in game.transcript if message["role"] == "tool"]
    assert answers == ["From"] * 4 + ["Not "]


def test_the_hint_can_be_switched_off():
    for hint in (True, False):
        game = Game([move(1, 2)], strategy="look-move", max_turns=1, hint=hint)
        assert ("A*" in game.prompts[0][0]["content"]) == hint


def test_the_tools_show_the_picture_only_in_the_full_view():
    game = Game([move(1, 2)], strategy="look-move", max_turns=1, view="full")
    assert "@..\n##G" in game.questions[0]


@pytest.mark.parametrize("history", [0, 1, "all"])
def test_every_tool_call_gets_a_reply_whatever_the_history(history):
    nameless = {"function": {"name": "look", "arguments": {}}}
    replies = [
        calls(tool_call("move", "{row: 1"), tool_call("fly"), nameless, {}),
        "I would rather talk.",
        calls(step(1, 2, "a"), tool_call("look", "", "b"), step(2, 2, "c")),
        calls(step(1, 3), step(2, 3), tool_call("look")),
    ]
    game = Game(replies, strategy="tools", history=history)
    assert game.seat.choices == [None] * 4 + ["RIGHT", "DOWN", "RIGHT", "DOWN"]
    asked = [call["id"] for message in game.transcript for call in message.get("tool_calls", ())]
    assert asked == [m["tool_call_id"] for m in game.transcript if m["role"] == "tool"]
    assert len(asked) == 10
    assert "wall" in game.questions[-1]
    assert "The goal is at (2, 3)" in game.prompts[-1][1]["content"]
    assert [tool["function"]["name"] for tool in game.requests[0]["tools"]] == ["look", "move"]


def test_what_a_server_attaches_to_a_tool_call_is_sent_back():
    signed = step(1, 2) | {"extra_content": {"google": {"thought_signature": "abc"}}}
    reply = calls(signed) | {"reasoning_details": [{"data": "xyz"}]}
    game = Game([reply, "Final Answer: enough"], strategy="tools")
    assert game.prompts[1][-2] == {"role": "assistant", **reply}
    assert game.seat.kinds == ["choice", "give_up"]


def test_in_tools_reasoning_goes_back_even_from_a_reply_with_no_call():
    replies = [{"content": None, "reasoning_content": text} for text in ("hm", "")]
    game = Game([*replies, "Final Answer: enough"], strategy="tools")
    told = [message for message in game.prompts[-1] if message["role"] == "assistant"]
    assert told == [{"role": "assistant", **one, "content": "(no reply)"} for one in replies]


def test_prompts_can_be_replaced_and_change_the_digest():
    prompts = {"system": 'Say {"action": ...}', "turn": "{choices}?"}
    game = Game(["UP"], max_turns=1, prompts=prompts)
    assert [message["content"] for message in game.prompts[0]] == [
        'Say {"action": ...}',
        "UP, DOWN, LEFT, RIGHT?",
    ]
    own, usual = (llm_adapter.from_function(str, prompts=one) for one in (prompts, {}))
    assert own.describe()["prompts"] != usual.describe()["prompts"]


def test_broken_unicode_and_endless_replies_cost_only_their_turn():
    game = Game(["\ud83d", "UP " * (MAX_REPLY_CHARACTERS // 3 + 1), "UP"], max_turns=3)
    assert game.seat.kinds == ["unusable", "cut_off", "choice"]
    assert len(json.dumps(game.transcript)) < 5000


def first_move(messages):
    return shortest_route(messages)[0]


def test_a_function_is_a_back_end():
    policy = pickle.loads(pickle.dumps(llm_adapter.from_function(first_move)))
    run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=3))
    assert run.summary()["score"] == 1.5
    with pytest.raises(gridnav.GridnavError, match="must return the reply's text, not a dict"):
        gridnav.evaluate(llm_adapter.from_function(lambda _: {}), gridnav.MazeTask(mazes=[MAZE]))


def test_a_function_calls_tools_in_text():
    def written(row, col):
        return {"name": "move", "arguments": {"row": row, "col": col}}

    values = ["oops", json.dumps(written(1, 2)), json.dumps([written(1, 3), written(2, 3)])]
    seen = []

    def model(messages):
        seen.append(messages)
        return f"<tool_call>{values[len(seen) - 1]}</tool_call>"

    policy = llm_adapter.from_function(model, strategy="tools")
    run = gridnav.evaluate(policy, gridnav.MazeTask(mazes=[MAZE]))
    assert run.records[0].seats[0].choices == [None, "RIGHT", "RIGHT", "DOWN"]
    assert '"name": "look"' in seen[0][0]["content"]
    assert seen[2][-1]["role"] == "user"
    assert seen[2][-1]["content"].startswith("<tool_response>You are now at (1, 2).</")


def test_each_seat_has_its_own_memory_sees_the_others_and_may_stay():
    task = gridnav.MazeTask("medium", episodes=1, num_agents=3, max_turns=2)
    talker = llm_adapter.from_function(lambda _: "STAY")
    run = gridnav.evaluate([talker, talker, "astar"], task)
    for seat in (0, 1):
        assert run.records[0].seats[seat].choices == ["STAY", "STAY"]
        first, second, _ = run.transcript(0)[seat]
        assert (len(first), len(second)) == (3, 2)
        assert first[1]["content"].count("heading for") == 2

    def stay(messages):
        return "Action: move\nAction Input: " + messages[1]["content"].split("at ")[1][:6]

    run = gridnav.evaluate(llm_adapter.from_function(stay, strategy="look-move"), task)
    assert run.records[0].seats[0].choices == ["STAY", "STAY"]
