import hashlib
import json
import random
from pathlib import Path

import pytest

from llm_adapter import parse_action
from llm_adapter.replies import RULES_VERSION
from llm_adapter.replies.actions import read_action
from llm_adapter.replies.choices import compiled
from llm_adapter.replies.reasoning import MAX_REPLY_CHARACTERS
from llm_adapter.replies.routes import expand, parse_route
from llm_adapter.replies.tool_calls import first_step, is_final_answer, parse_position, written_call

MOVES = ("UP", "DOWN", "LEFT", "RIGHT")
# Model-labelled replies, each of which stands for its kind.
CASES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").open()]


def route(reply, choices=MOVES):
    steps = parse_route(reply, choices)
    return [move for step in steps for move in expand(step, compiled(choices)) or [None]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_labelled_replies(case):
    assert parse_action(case["reply"], case["choices"]) == case["want"]


@pytest.mark.parametrize(
    ("reply", "want"),
    [
        ("__down__", "DOWN"),
        ("\u201cLeft\u201d", "LEFT"),
        ("```text\nUP\n```", "UP"),
        ('```json\n{"reason": "move: up is a wall", "move": "left"}\n```', "LEFT"),
        ('{"action": "DOWN", "thought": "left is a wall"}', "DOWN"),
        ('{"action": "DOWN", "thought": "the other move: up"}', "DOWN"),
        ('{"action": null, "thought": "I go up"}', None),
        ("**Final Answer**:\n\n**Right**", "RIGHT"),
        ("### Action\nDOWN", "DOWN"),
        ("Action: DOWN (UP is a wall)", "DOWN"),
        ("Action: DOWN because LEFT is a wall", "DOWN"),
        ("Best: DOWN\n\nReason: DOWN moves you down one tile.", "DOWN"),
        ("Action: move left", "LEFT"),
        ("Action: #UP#", "UP"),
        ("#action# DOWN", "DOWN"),
        ("# UP #", "UP"),
        ("<answer>\nup\n</answer>", "UP"),
        ("Action: UP or DOWN", None),
        ("Action: UP, DOWN", None),
        ("Action: UP DOWN", None),
        ("Action: not UP", None),
        ("Action: UP?", None),
        ("Action: UP\nAction: JUMP", None),
        ("I go down. #JUMP#", None),
        ("#UP# is a wall, so #LEFT#", "LEFT"),
        ("#UP#\nAction: LEFT", "LEFT"),
        ("Action: LEFT\nPrevious action: UP", "LEFT"),
        ("Action: LEFT\nThe reason for this move: it is open", "LEFT"),
        ("Last move: UP", None),
        ("#DOWN#\n#####\n#S#G#\n#.@.#\n# G #", "DOWN"),
        ("#DOWN# as in step #1 and step #2", "DOWN"),
        ("#DOWN#\nWalls are # and floors are . so # blocks me", "DOWN"),
        ("## Reasoning ##\nI will go left.", "LEFT"),
        ("<THINKING>#UP#</THINKING> down", "DOWN"),
        ("<think>a</think>Action: UP<think>Action: DOWN</think>", "UP"),
        ("Up is a wall, so I go down.", "DOWN"),
        ("I can't go up, I go down.", "DOWN"),
        ("The best move is LEFT.", "LEFT"),
        ("You should take LEFT.", "LEFT"),
        ("I will move to the right.", "RIGHT"),
        ('I will take the action "UP".', "UP"),
        ("DOWN, because up is a wall.", "DOWN"),
        ("DOWN\n\nUp is a wall.", "DOWN"),
        ("I go down. That leads right to the goal.", "DOWN"),
        ("I need to go right in the end.\n\nDOWN", "DOWN"),
        ("I'll go up. Wait, that is a wall. I'll go down.", "DOWN"),
        ("I'll go up. Wait, that is a wall.", None),
        ("UP is a wall.", None),
        ("The goal is down.", None),
        ("You are right.", None),
        ("I give up.", None),
        ("I don\u2019t want to go up.", None),
        ("If I go up, I hit a wall.", None),
        ("Should I go up?", None),
        ("Going down leads nowhere.", None),
        ("I go to the bottom-right.", None),
        ("UP\nDOWN\nLEFT", None),
        ("1. Move down\n2. Move right", None),
        ("Open moves: UP, DOWN.", None),
        ("Answer with exactly one of: UP, DOWN, LEFT, RIGHT", None),
        (None, None),
    ],
)
def test_more_replies_of_each_kind(reply, want):
    assert parse_action(reply, MOVES) == want


def test_the_longest_choice_wins_and_articles_are_ignored():
    choices = ["take coat", "take coat hanger", "open fridge", ""]
    assert parse_action("Action: take coat hanger", choices) == "take coat hanger"
    assert parse_action("I will take the coat.", choices) == "take coat"
    assert parse_action("Action: open fridge door", choices) is None
    assert parse_action("", choices) is None
    assert parse_action("up", []) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Route: DOWN, DOWN, RIGHT",
        "down down right",
        "**Route:** Down -> Down -> Right.\nThat takes me up to the goal.",
        "Route: UP\nNo, a wall.\nRoute:\n1. DOWN\n2. DOWN\n3. RIGHT",
        "Route: DOWN x2, RIGHT",
        "Route: go down two steps, then right to (3, 2)",
        '{"route": ["DOWN", "DOWN", "RIGHT"]}',
        "Left is a wall.\n\n```\nDOWN\nDOWN\nRIGHT\n```\nDone.",
        "<think>Route: UP</think><answer>DOWN,DOWN,RIGHT</answer>",
        "Route:\n- DOWN (to the corner)\n- DOWN\n- RIGHT",
        "Route:\nDOWN\nDOWN\n\nRIGHT\n\nExplanation:\n- DOWN: move down",
        "Plan: first find the goal.\nDOWN, DOWN, RIGHT",
    ],
)
def test_routes(reply):
    assert route(reply) == ["DOWN", "DOWN", "RIGHT"]


def test_a_route_counts_in_a_cut_off_reply_only_if_it_had_ended():
    assert parse_route("Route: UP, UP\nExplanation:\nThe", MOVES, finished=False) == ["UP", "UP"]
    for reply in ("Route: UP, UP", "Route: UP, UP,\nDO", "Route:\n1. UP\n2. UP\n3.", "UP\nUP\nSo"):
        assert parse_route(reply, MOVES, finished=False) == []


def test_a_route_is_never_guessed_or_mended():
    assert route("I cannot go UP, and LEFT is a wall.") == []
    assert route("<think>Route: UP, UP") == []
    assert route("Route: UP, JUMP, DOWN") == ["UP", None, "DOWN"]
    assert route("Route: UP, not LEFT, DOWN") == []


@pytest.mark.parametrize(
    ("given", "want"),
    [
        ("(2, 3)", (2, 3)),
        (' "[2,3]" ', (2, 3)),
        ("2, 3", (2, 3)),
        ("row=2, col=3", (2, 3)),
        ("col=3, row=2", (2, 3)),
        ("(2, 3), 1 step away", (2, 3)),
        ('{"col": 3, "row": 2}', (2, 3)),
        ({"row": "2", "col": 3.0}, (2, 3)),
        ({"position": [2, 3]}, (2, 3)),
        ({"position": {"col": 3, "row": 2}}, (2, 3)),
        ("(-1, 0)", (-1, 0)),
        ("(2, 3) or (3, 2)", None),
        ("(2.5, 3)", None),
        ({"row": 2}, None),
        ("up", None),
        (None, None),
    ],
)
def test_positions(given, want):
    assert parse_position(given) == want


def read_every_way(reply):
    step, _ = first_step(reply)
    readings = parse_action(reply, MOVES), route(reply), written_call(step)
    return *readings, parse_position(reply), is_final_answer(reply)


def test_fuzzed_replies_give_a_choice_or_none():
    pieces = [*MOVES, *"#\n .,:{}[]()\"'*\\-1x", "<think>", "</think>", "Action:", "Route:"]
    pieces += ["\\boxed{", "<answer>", "Observation:", "go ", " or ", "\ud800", "\u0130", "9" * 400]
    pieces += ["r\u0131ght", "\u017fix", "\u00b2", '{"row":', "\0"]
    generator = random.Random(0)
    found = set()
    for _ in range(3000):
        reply = "".join(generator.choices(pieces, k=generator.randrange(14)))
        action, moves, *_ = read_every_way(reply)
        assert {action, *moves} <= {None, *MOVES}
        found.add(action)
    assert found == {None, *MOVES}


# A digest of how each version of the rules reads the same replies. Only ever add a line.
READINGS = {
    2: "33775b924eba710d",
    3: "ca9300bb51f8e9f1",
}


def test_rules_that_read_any_reply_differently_have_a_new_version():
    leads = ["", "", "", "Action: ", "Next step: ", "Route: ", "Path:\n", "1. ", "2. ", "- ", "#"]
    leads += ["I will go ", "I can't go ", "Move ", "The best move is ", "Last move: ", "Then "]
    leads += ["Wait, ", "But ", "<answer>", '{"move": "', "<think>", "Explanation:\n", "two "]
    tails = ["", "", "", "#", " x3", " twice", " is a wall", " (1, 2)", " to the goal", '"}', "?"]
    tails += ["</think>", "</answer>", " or LEFT", "\nAction Input: (1, 2)", "\nObservation: ok"]
    parts = leads, [*MOVES, "down", "Right", "JUMP"], tails, [". ", ", ", "\n", "\n\n", " -> "]
    generator, readings = random.Random(0), []
    for _ in range(4000):
        clauses = parts * generator.choices([1, 2, 3, 4])[0]
        reply = "".join(generator.choices(part)[0] for part in clauses)
        cut_off = (
            read_action(reply, MOVES, finished=False),
            parse_route(reply, MOVES, finished=False),
        )
        readings.append([read_every_way(reply), cut_off])
    digest = hashlib.sha256(json.dumps(readings).encode()).hexdigest()[:16]
    assert max(READINGS) == RULES_VERSION
    assert digest == READINGS[RULES_VERSION], f"raise RULES_VERSION, and add {digest} to READINGS"


def test_a_reply_past_the_limit_is_not_read():
    assert parse_action(" " * MAX_REPLY_CHARACTERS + "UP", MOVES) is None
