"""Replies in the styles of real models, by kind. All are model-labelled."""

import itertools
import json
from pathlib import Path

import pytest

import gridnav
import llm_adapter
from llm_adapter import parse_action
from llm_adapter.replies.actions import read_action
from llm_adapter.replies.choices import compiled
from llm_adapter.replies.routes import expand, parse_route
from scripted_server import shortest_route

MOVES = ("UP", "DOWN", "LEFT", "RIGHT")
COMMANDS = (
    "look around",
    "take coat",
    "take blue sock",
    "open wardrobe",
    "move north",
    "inventory",
)


def cases(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return pytest.mark.parametrize("case", [*map(json.loads, lines)], ids=lambda case: case["kind"])


def each(kinds):
    return pytest.mark.parametrize(
        "reply", [pytest.param(one, id=kind) for kind, replies in kinds.items() for one in replies]
    )


def route(reply, finished=True):
    steps = parse_route(reply, MOVES, finished=finished)
    return [move for step in steps for move in expand(step, compiled(MOVES)) or [None]]


@cases("moves.jsonl")
def test_labelled_moves(case):
    assert parse_action(case["reply"], MOVES) in case["accept"]


@cases("routes.jsonl")
def test_labelled_routes(case):
    assert route(case["reply"]) == case["route"]


@cases("real_replies.jsonl")
def test_replies_of_a_real_model(case):
    """SmolLM2-360M-Instruct wrote these, on `val` mazes."""
    reply, finished = case["reply"], case["finished"]
    if case["kind"] == "plan":
        assert route(reply, finished) in case["accept"]
    else:
        assert read_action(reply, MOVES, finished=finished) in case["accept"]


SAY_DOWN = {
    "recalled": [
        "Last move: UP\nI will go down.",
        "History:\n1. Move: UP (wall)\n2. Move: LEFT (wall)\n\nSo I will move DOWN.",
        "Turn 1: UP\nTurn 2: LEFT\n\nNext move: DOWN",
        "Previously, I chose LEFT. Now I will go DOWN.",
        "My previous action: RIGHT\nMy next action: DOWN",
        "Third action: LEFT. That is a wall. Let's try DOWN.",
        "Since my last move (UP) hit a wall, I will move DOWN.",
        "I tried #UP# before. I'll go down.",
        "Last move:\nUP\n\nI will go down.",
        "#DOWN#\n(My last move was #UP#.)",
        "Earlier I went left, and then I went up. This time I go down.",
        "Action: DOWN\nFirst move: UP, which hit a wall",
    ],
    "changed its mind": [
        "I'll go up. Hmm, that was a dead end. I'll go down.",
        "I need to go right. But right is a wall, so I go down.",
        "Move: UP\nNo, that hits a wall.\nMove: DOWN",
        "I should go left. However, the tile is blocked. Therefore, I will move down.",
        "Answer: UP\nCorrection: DOWN is open.\nAnswer: DOWN",
        "Action: UP\nFinal answer: DOWN",
    ],
    "label": [
        "Next step: DOWN",
        "**Next Move:** down",
        "Direction = DOWN",
        "My decision: go down",
        "Chosen direction: **DOWN**",
        "Recommended action: `DOWN`",
        "The optimal move is:\n\n**DOWN**",
        "Therefore, the best action would be: DOWN",
        "I choose: DOWN",
        "I will go with:\nDOWN\n\nThe goal is to the right.",
        "I need to go right in the end. Next step: DOWN",
        "Decision: first I must look at the walls.\nI go down.",
        "Action to take: DOWN",
        "Step 12: down",
        "Left is closed.\nOutput: `DOWN`",
        "Action: I want to move down",
        "Done so far:\n* First move: left\nNext move: down",
        "Step 3: Action: DOWN",
        "Thought: the left is a wall Action: DOWN",
        "Finally, the answer is: DOWN",
        "Action: DOWN \u2b07\ufe0f",
        "Action: DOWN\n\nThis leads to (2,1). Next, I will go right.",
        "So, the correct action is: DOWN",
        "Thought: left is a wall\nAction: DOWN\nReason: the goal is below and to the right",
    ],
    "commits": [
        "My choice this turn is going to be the opening on the DOWN.",
        "My aim was to keep trying to go left, and it always ends at a wall.\n\nLet's go DOWN.",
        "I'm going to move down.",
        "I am moving DOWN.",
        "After analyzing the maze, I will move DOWN.",
        "The only open direction is DOWN.",
        "I will move DOWN. The other ways are blocked.",
        "I will move DOWN because it is open and the rest are walls.",
        "I think the right move is DOWN.",
        "DOWN is the best move.",
        "Let me try going down.",
        "I'll start by moving down.",
        "Okay, I\u2019ll head down towards the goal.",
        "From (1, 1), move down.",
        "To reach the goal, you should move **DOWN**.",
        "I will move DOWN. The path to the left is blocked.",
        "I will move DOWN. Then I can go right.",
        "I will move DOWN. From there, I go right to the goal.",
        "I will move DOWN, since the goal is below and to the right.",
        "- Move UP: wall\n- Move LEFT: wall\n- Move DOWN: open\n\nI will move DOWN.",
        "Right, let me think. I go down.",
        "DOWN\n\nThe goal is to the right, and this corridor bends there.",
    ],
    "negation": [
        "I won't go up. I will go down.",
        "Not UP. I go down.",
        "I should not move left; I should move down.",
        "Instead of going right, I will go down.",
        "#DOWN#, not #UP#",
        "Since RIGHT is not open I choose #DOWN#",
        "UP was blocked so #DOWN#",
        "#UP# seemed fine but it's not so #DOWN#",
        "I would like to go #DOWN#",
        "#DOWN# because #LEFT# is a wall",
        "Action: DOWN. If I go up, it is a wall.",
    ],
    "count": [
        "DOWN x3",
        "Action: DOWN x3",
        "Go down two steps.",
        "I will move 2 tiles down.",
        "#DOWN twice#",
    ],
    "channels": [
        "<|channel|>analysis<|message|>Action: UP<|end|><|start|>assistant<|channel|>final"
        "<|message|>DOWN<|return|>",
        "analysisWe could go left. I go up.assistantfinalDOWN",
        '<|channel|>final <|constrain|>json<|message|>{"move": "DOWN"}',
        "<|channel>thought\n#UP#<channel|>I go down.<turn|>",
        "<|START_THINKING|>#UP#<|END_THINKING|><|START_RESPONSE|>DOWN<|END_RESPONSE|>",
        "<|begin_of_thought|>#UP#<|end_of_thought|><|begin_of_solution|>DOWN<|end_of_solution|>",
        "\u25c1think\u25b7#UP#\u25c1/think\u25b7DOWN",
        "<seed:think>#UP#</seed:think>DOWN",
        "[THINK]#UP#[/THINK]DOWN",
    ],
    "special tokens": [
        "I go up at first sight. <|action|>DOWN<|/action|>",
        "<|begin_of_box|>DOWN<|end_of_box|>",
        "DOWN<|im_end|>",
        "DOWN</s>",
        "Action: DOWN<|eot_id|>",
        "DOWN<end_of_turn>\r\n",
    ],
    "json": [
        'I could go up.\n```json\n{"move": "DOWN", "reason": "left is a wall"}\n```',
        'Here it is: {"last_move": "UP", "action": "DOWN"}',
        "{'action': 'down'}",
        '{"name": "move", "arguments": {"direction": "DOWN"}}',
        '{"action": "DOWN", "reason": "Actually, no. Up is a wall."}',
    ],
    "taught": [
        "UP wall\nDOWN new nearer\nLEFT once farther\nRIGHT wall\n#DOWN#",
        "row # @ .\n1 . # G\n2 # # #\n3 @ . #\ncolumn # @ .\nUP wall\nDOWN open nearer\n#DOWN#",
    ],
    "long": [
        "If I go up, I reach (1, 2), and left of that is a wall.\n" * 2000 + "I will go down.",
        "#DOWN#\n" + "The corridor is long. " * 5000,
    ],
}

# A reader may see DOWN in some of these. None of them may give another move.
LEAVE_DOUBT = {
    "recalled": [
        "First move: UP, which hit a wall",
        "What I did:\n- Move: UP (wall)",
        "Last turn, I chose to go up.",
        "On turn 3, I go left.",
        "I left.",
        "I went up.",
        "My last action was: UP",
        "Previous move:\nUP",
        "My plan was to go left.",
    ],
    "changed its mind": [
        "I'll go up to look. Hmm, a dead end.\n\nThe sensible thing is the lower way (DOWN).",
        "I'll go up. There's no way through, so DOWN it is.",
        "I'll go up. Up is not open.",
        "I will go left, but it's a wall.",
        "I will go left, which is a dead end.",
        "Action: UP\nWait, that is a wall. I'll go down.",
        "#LEFT#\n\nActually, let me reconsider. The best move is DOWN.",
        "UP\n\nOops, wrong way.",
        "I go up. Then I hit a wall.",
        "Next move: UP. Actually no.",
        "I go up. DOWN seems wiser.",
    ],
    "no move": [
        "I am facing up.",
        "I need to go right to reach the goal. The only opening is below.",
        "I should go right. There is a wall there.",
        "I should go up to reach the goal, yet a wall blocks the way.",
        "Move left and you hit a wall.",
        "I will turn to face left.",
        "The plan is to shift two tiles down from where I am facing left.",
        "The goal is two tiles to the right.",
        "The opening is on the left.",
        "I will look up the map.",
        "I will move right away.",
        "All right.",
        "Answer: Right now I can't tell.",
        "Wait, right, the maze has walls.",
        "Right. Let me look at the maze.",
        "There is one move left.",
        "Let me break it down.",
        "End your reply with the action, for example #UP#.",
    ],
    "negation": [
        "I will not go up.",
        "I can't go #UP#.",
        "Do not move LEFT.",
        "I refuse to go left.",
        "It would be a mistake to go left.",
        "It is pointless to move up.",
        "I doubt I should go up.",
        "The worst move is UP.",
        "Wrong answer: UP",
        "Blocked direction: LEFT",
        "#UP# is a wall.",
        "UP - blocked",
        "Moving up would hit a wall.",
        "Neither UP nor LEFT.",
    ],
    "condition": [
        "If the tile is open, I go up.",
        "I go up if it is open.",
        "I will go up, unless it is a wall.",
        "Maybe I should go left.",
        "Later, I will go right.",
        "I need to go right eventually.",
        "After the corner, go left.",
        "Option 1: move up",
    ],
    "several": [
        "#UP#, #DOWN#, #LEFT#, #RIGHT#",
        "#UP# or #LEFT#",
        "#DOWN# #DOWN# #RIGHT#",
        "Action: DOWN\nAction: RIGHT",
        "Move: DOWN\nMove: RIGHT",
        "Action: DOWN -> RIGHT",
        "I go down. I go right.",
        "I need to move right and down.",
        "I need to move down and to the right.",
        '[{"move": "DOWN"}, {"move": "RIGHT"}]',
        "### UP\nA wall.\n### LEFT\nOpen.",
    ],
    "bad answer": [
        'I will go up. {"action": "JUMP"}',
        'I will go up.\n```json\n{"move": null}\n```',
        'I will go up.\n{"move": ["UP", "LEFT"]}',
        "I will go up.\nNext move: JUMP",
        "I will go up. <|ACTION|>JUMP</|ACTION|>",
        "I will go up. So the answer is: north",
    ],
    "only reasoning": [
        "<|channel|>analysis<|message|>I go up.",
        "<|channel|>analysis<|message|>Action: UP<|end|>",
        "<|channel>thought\nAction: UP",
    ],
}


@each(SAY_DOWN)
def test_replies_that_say_down(reply):
    assert parse_action(reply, MOVES) == "DOWN"


@each(LEAVE_DOUBT)
def test_replies_that_leave_doubt(reply):
    assert parse_action(reply, MOVES) is None


EXPLANATIONS = [
    "Reason: I thought of going up, but it is a wall.",
    "The left corridor seems shorter. Actually it is closed.",
    "Wait, let me check. Yes, it is open.",
    "Is up better? No, that is a dead end.",
    "I will go left at the next corner.",
    "Why this answer: up is a wall.",
    "Why this route: it is the shortest.",
    "I considered #UP#, but that is a wall.",
    "Explanation:\n- UP: wall\n- LEFT: dead end",
    "Plan:\nStep 1: DOWN\nStep 2: RIGHT",
]


@pytest.mark.parametrize("explanation", EXPLANATIONS)
def test_no_explanation_undoes_a_marked_answer(explanation):
    for gap in ("\n", "\n\n", ". "):
        for mark in ("Action: {}", "**Answer:** {}", "<answer>{}</answer>", "\\boxed{{{}}}"):
            assert parse_action(mark.format("DOWN") + gap + explanation, MOVES) == "DOWN"
        assert parse_action(f"#DOWN#{gap}{explanation}", MOVES) == "DOWN"
        for mark in ("Route: DOWN, DOWN, RIGHT", "Route:\n1. DOWN\n2. DOWN\n3. RIGHT"):
            assert route(mark + gap + explanation) == ["DOWN", "DOWN", "RIGHT"]


@pytest.mark.parametrize("answer", ["Action: {}", "#{}#"])
def test_a_searcher_that_explains_itself_scores_on_twins_as_its_terse_self(answer):
    def searcher(explanations):
        def reply(messages):
            moves = shortest_route(messages)
            move = moves[0] if len(moves) < 25 else "UP"  # so that it fails some pairs
            return "\n".join([answer.format(move), *next(explanations)])

        policy = llm_adapter.from_function(reply)
        results = gridnav.probe([policy], depths=[3, 7], pairs=10, split="val", quiet=True)
        return [(row["both_right"], row["horizon"], row["unusable"]) for row in results.rows()]

    terse = searcher(itertools.repeat([]))
    assert searcher(itertools.cycle([one] for one in EXPLANATIONS)) == terse
    assert 0 < terse[0][0] < 1


@pytest.mark.parametrize(
    ("reply", "want"),
    [
        ("**Action:** UP\nThe left is", "UP"),
        ("Let me see. The top is open.\nAction: UP\nLet me check the", None),
        ("It could be #UP#, and then the", None),
        ("Action: UP\nWait, the", None),
        ("Action: UP\nThat is a wall.\nAction: DO", None),
        ("Best: UP\n\nReason: the goal is", "UP"),
        ("#UP# since the", "UP"),
        ("I will go up. The goal", None),
        ("UP\nis one of the", None),
    ],
)
def test_a_cut_off_reply_must_begin_with_a_mark_or_a_label(reply, want):
    assert read_action(reply, MOVES, finished=False) == want


@pytest.mark.parametrize(
    ("reply", "want"),
    [
        ("I take the coat.", "take coat"),
        ("Next step: open the wardrobe", "open wardrobe"),
        ("The best action is to take the blue sock.", "take blue sock"),
        ("Last action: take coat\nNow I will open the wardrobe.", "open wardrobe"),
        ("I should check what I hold. #inventory#", "inventory"),
        ("Let's move north to find the closet.", "move north"),
        ("I already did take coat.", None),
        ("I will not open the wardrobe.", None),
        ("Action: take coat hanger", None),
    ],
)
def test_commands_of_several_words(reply, want):
    assert parse_action(reply, COMMANDS) == want


TRACE = "(3,5) UP (1,5) LEFT\nopen: (1,3) DOWN, (3,3) RIGHT\nUP, LEFT\n"
SAY_DOWN_DOWN_RIGHT = {
    "lead-in": [
        "Route:\nHere are the moves: DOWN, DOWN, RIGHT",
        "Route: the moves are: DOWN, DOWN, RIGHT",
        "Route:\nTo reach the goal, do this:\n\nDOWN, DOWN, RIGHT",
        "Left is a wall. Route: DOWN, DOWN, RIGHT",
        "### Route\nDOWN, DOWN, RIGHT\n### Explanation\n1. Move down",
        "Reason:\n1. The left is a wall.\n2. The goal is below.\n\nDOWN, DOWN, RIGHT",
        "The only possible route: DOWN, DOWN, RIGHT",
        "Since going up is blocked, the moves are: DOWN, DOWN, RIGHT",
    ],
    "ends named": [
        "Route: Start -> DOWN -> DOWN -> RIGHT -> Goal",
        "Route: S (1, 1), DOWN, DOWN, RIGHT, G (3, 2)",
        "Route: From S, go down twice, then right to G.",
        "Route: (1,1) -> DOWN -> (2,1) -> DOWN -> (3,1) -> RIGHT -> (3,2)",
        "Route:\n1. Start at S (1, 1)\n2. Move down\n3. Move down\n4. Move right\n5. Reach G",
        "Route: Start at S. Go down. Go down again. Finally, go right.",
    ],
    "draft": [
        "Draft route: UP, LEFT\nRoute: DOWN, DOWN, RIGHT",
        "Let me plan the route:\n1. Move down\n2. Move right\n\nMoves:\nDOWN, DOWN, RIGHT",
        "Route: UP, LEFT\n\n**Corrected path:** DOWN, DOWN, RIGHT",
        "Path:\n- down to (3, 1)\n- right to (3, 2)\n\nDOWN, DOWN, RIGHT",
        "Route: DOWN, DOWN, RIGHT\nAlternative route: RIGHT, DOWN, DOWN",
        "Possible moves: UP, DOWN\nPath: DOWN, DOWN, RIGHT",
        "Route: UP\nFinal answer: \\boxed{\\text{DOWN, DOWN, RIGHT}}",
    ],
    "coordinates": [
        "Route: DOWN, DOWN (3,1), RIGHT (3,2)",
        "Route:\n1. (1, 1) \u2192 (2, 1): DOWN\n2. (2, 1) \u2192 (3, 1): DOWN\n3. (3, 1): RIGHT",
        "Route:\n- DOWN: (1,1) -> (2,1)\n- DOWN: (2,1) -> (3,1)\n- RIGHT: (3,1) -> (3,2) (goal)",
        "Route:\nDOWN from [1, 1] to [2, 1]\nDOWN to (row 3, col 1)\nRIGHT to [3, 2]",
        "Route:\n| Step | Move |\n|---|---|\n| 1 | DOWN |\n| 2 | DOWN |\n| 3 | RIGHT |",
    ],
    "numbering": [
        "Route: 1. DOWN 2. DOWN 3. RIGHT",
        "Route:\nStep 1: DOWN\nStep 2: DOWN\nStep 3: RIGHT",
        "Route: Step 1: DOWN, Step 2: DOWN, Step 3: RIGHT",
        "Route:\n1. DOWN\n1. DOWN\n1. RIGHT",
        "Route:\n1 DOWN\n2 DOWN\n3 RIGHT",
        "Route:\n1) **DOWN**\n\n2) **DOWN**\n\n3) **RIGHT**",
        "Route:\n1. DOWN\n   Now at (2, 1).\n2. DOWN\n   - The left is a wall.\n3. RIGHT",
        "Route: DOWN,\nDOWN,\nRIGHT",
    ],
    "count": [
        "Route: DOWN x2, RIGHT x1",
        "Route: DOWN\u00d72, RIGHT",
        "Route: DOWNx2, RIGHT",
        "Route: 2x DOWN, RIGHT",
        "Route: DOWN*2, RIGHT",
        "Route: DOWN (x2), RIGHT",
        "Route: DOWN (2 steps), RIGHT (1 step)",
        "Route: DOWN x2 RIGHT",
        "Route: 2 down 1 right",
        "Route: down two steps and right one step",
        "Route: move two tiles down, followed by one tile to the right",
    ],
    "unmarked": [
        "This one is a valid sequence:\nDOWN, DOWN, RIGHT",
        "Key: up (U), down (D), left (L), right (R)\nDOWN, DOWN, RIGHT",
        "- DOWN\n\n- DOWN\n\n- RIGHT",
        "  1. Down to (2, 1)\n  2. Down to (3, 1)\n  3. Right to (3, 2)",
        '{"moves": ["DOWN", "DOWN", "RIGHT"]}',
    ],
    "remark": [
        "Route: DOWN, DOWN, RIGHT = 3 moves",
        "Route: DOWN DOWN RIGHT = 3 steps",
        "Route: DOWN, DOWN, RIGHT (total: 3 moves)",
        "Route: DOWN, DOWN, RIGHT, which takes you right to the goal.",
        "Route: DOWN, DOWN, RIGHT. That is three moves.",
        "Route: DOWN, DOWN, RIGHT (3 moves in total)",
        "Route: DOWN x2, RIGHT (3 steps)",
        "Route: DOWN, DOWN, RIGHT\nThe answer is right.",
        "Route: DOWN, DOWN, RIGHT\nMove right to the goal.",
        "1. Route: DOWN, DOWN, RIGHT\n2. Length: 3",
        "Route: DOWN, DOWN, RIGHT and you reach the goal",
        "Route:\n1. Move down (the left is a wall)\n2. Move down. It is open.\n3. Move right to G!",
        "Route:\n- DOWN - the only opening\n- DOWN\n- RIGHT, reaching the goal",
        "Route:\nDOWN\nDOWN\nRIGHT\nGood luck!",
        "Route:\nDOWN\nDOWN\nRIGHT\nThis is the shortest route",
        "Route:\n- DOWN\n- DOWN\n- RIGHT\nI hope I got it right.",
    ],
    "said twice": [
        "Route: DOWN, DOWN, RIGHT\n\nDOWN, DOWN, RIGHT",
        "Route: DOWN, DOWN, RIGHT\nDOWN, DOWN, RIGHT",
        "Route: DOWN, DOWN, RIGHT\nDOWN\nDOWN\nRIGHT",
        "Route: DOWN, DOWN, RIGHT\n- DOWN\n- DOWN\n- RIGHT",
        "Route:\n1. DOWN\n2. DOWN\n3. RIGHT\nDOWN, DOWN, RIGHT",
        "Route:\n1. DOWN\n2. DOWN\n3. RIGHT\n\n1. DOWN\n2. DOWN\n3. RIGHT",
        "Route: DOWN, DOWN, RIGHT\nSteps:\n1. Move down to (3, 1)\n2. Move right to (3, 2)",
        "Route: DOWN, DOWN, RIGHT. Explanation: go down, then go right.",
        "Route: DOWN, DOWN, RIGHT. First go down twice, then go right.",
        "Route: DOWN, DOWN, RIGHT\n\nThe actions are: UP, DOWN, LEFT, RIGHT",
    ],
    "wrapped": [
        '```json\n{\n  "route": [\n    "DOWN",\n    "DOWN",\n    "RIGHT"\n  ],\n  "n": 3\n}\n```',
        '{"route": ["DOWN", "DOWN", "RIGHT"], "reason": "left is a wall"}',
        'Route: [{"move": "DOWN"}, {"move": "DOWN"}, {"move": "RIGHT"}]',
        '{"reason": "left is a wall", "route": "DOWN, DOWN, RIGHT"}',
        "<|channel|>analysis<|message|>Route: UP<|end|><|start|>assistant<|channel|>final"
        "<|message|>Route: DOWN, DOWN, RIGHT<|return|>",
    ],
    "after a search": [
        TRACE * 3000 + "Route: DOWN, DOWN (3,1), RIGHT (3,2)",
        TRACE.replace("\n", " ") * 3000 + "Route: DOWN, DOWN (3,1), RIGHT (3,2)",
    ],
}

GIVE_NO_ROUTE = {
    "in a sentence": [
        "The shortest route is DOWN, DOWN, RIGHT.",
        "Here you go: DOWN, DOWN, RIGHT",
        "I went right, right, down and got stuck.",
    ],
    "in parts": [
        "Route:\n**Phase 1:**\n- DOWN\n- DOWN\n**Phase 2:**\n- RIGHT",
        "Moves for the first part: DOWN, DOWN\nMoves for the second part: RIGHT",
        "Route:\nFirst leg: DOWN, DOWN\nSecond leg: RIGHT",
        "Route:\n1. Down twice: DOWN, DOWN\n2. Right once: RIGHT",
        "Route:\n1. Move down 2 tiles (DOWN, DOWN)\n2. Move right (RIGHT)",
        "Route:\n1. Move down 2 tiles:\n   - DOWN\n   - DOWN\n2. Move right:\n   - RIGHT",
        "Route: DOWN, DOWN\nRIGHT, RIGHT",
        "Route:\n1. DOWN\n2. LEFT\nA fork comes here.\n3. DOWN\n4. LEFT",
    ],
    "legend or survey": [
        "left, right, up, down",
        "Key:\n- U: UP\n- D: DOWN\nI am lost.",
        "up (U), down (D)",
        "Around S:\n- Left: #\n- Down: .\nBoth end soon.",
        "- Down (2, 1)\n- Right (1, 2)",
        "From S I can go:\n- down\n- right",
        "(1,1): DOWN, RIGHT\n(2,1): DOWN, DOWN",
    ],
    "gave up": [
        "Path: down, down, left\n<answer>unsolvable</answer>",
        "DOWN, DOWN, LEFT\nThat is a dead end.",
        "1. DOWN\n2. DOWN\n\nSo there is no valid route.",
    ],
    "taken back": [
        "Route:\n1. Go down to (3, 1)\n2. Go right to (3, 2)\n\nDirections: DOWN, DOWN, RIGHT",
        "Route: UP, LEFT\nWait, that hits a wall.\nDOWN, DOWN, RIGHT",
        "Route: UP, LEFT\nRoute: none",
        "A first try: UP, LEFT",
        "Route: DOWN, LEFT, actually RIGHT, RIGHT",
        "Route:\n- DOWN\n- RIGHT, wait, no\n- LEFT\n- UP",
    ],
    "unclear step": [
        "Route: DOWN until the wall, RIGHT",
        "Route: go all the way down, RIGHT, RIGHT",
        "Route: DOWN, LEFT or RIGHT, DOWN",
        "Route: DOWN 2 RIGHT",
        "Route: DOWN to 3,1, RIGHT",
        "Route: DOWN x0, RIGHT",
        "Route: (DOWN, RIGHT) x3",
        "Route: DOWN, RIGHT, repeat 3 times, DOWN",
        "Route:\n1. Carefully make your way down\n2. RIGHT\n3. RIGHT",
        "Route:\n1. DOWN\n2. This corridor bends left\n3. DOWN",
        "Route:\n1. UP (blocked)\n2. DOWN",
        "Route: Go down. This corridor bends left. Go down.",
        "Route: DOWN, DOWN, ..., RIGHT",
        "Route:\n1. Follow the corridor to the junction\n2. RIGHT\n3. RIGHT",
    ],
    "only its end": [
        "Route:\n1. DOWN\n2. Follow this path to its end\n3. LEFT",
        "First follow the corridor all the way down.\nThen RIGHT, RIGHT.",
        "Go down.\nYou find a junction.\nGo left.",
        "1. Follow the corridor down as far as it goes.\n2. RIGHT\n3. UP",
    ],
    "only its start": [
        "The plan:\nTake UP, then LEFT. Next, we take the bend that leads right.",
    ],
    "no route": [
        "The actions are: UP, DOWN, LEFT, RIGHT",
        "Open moves: DOWN, RIGHT",
        "- UP: (0, 1)\n- DOWN: (2, 1)\n- LEFT: (1, 0)\n- RIGHT: (1, 2)",
        "The goal is to the right.",
        "Route: (1,1) -> (2,1) -> (3,1)",
    ],
}


@each(SAY_DOWN_DOWN_RIGHT)
def test_routes_that_say_down_down_right(reply):
    assert route(reply) == ["DOWN", "DOWN", "RIGHT"]


@each(GIVE_NO_ROUTE)
def test_replies_that_give_no_route(reply):
    assert route(reply) == []


def test_half_a_command_is_not_played():
    commands = ("take coat", "take coat hanger")
    assert read_action("Action: take coat", commands, finished=False) is None
    assert read_action("Action: take coat\nIt is", commands, finished=False) == "take coat"


@pytest.mark.parametrize(
    "reply",
    [
        "Route: DOWN, DOWN, RIGHT\n\nThe left corridor is closed.\nSo this is it.",
        "Route: DOWN, DOWN,\nRIGHT\n\nDone.",
        "Route:\n1. DOWN\n   The left is a wall.\n   So is the right.\n\n2. DOWN\n3. RIGHT",
        "Let me try.\nRoute: UP, UP\n\nThat is a wall.\n\nRoute: DOWN, DOWN, RIGHT",
        "<think>\nRoute: UP, UP\n\nA wall.\n</think>\nRoute: DOWN, DOWN, RIGHT\n\nDone.",
    ],
)
def test_wherever_a_reply_is_cut_off_it_gives_its_whole_route_or_none(reply):
    whole = ["DOWN", "DOWN", "RIGHT"]
    assert route(reply) == whole
    for end in range(len(reply)):
        assert route(reply[:end], finished=False) in ([], whole)


def test_a_cut_off_reply_does_not_fall_back_on_its_draft():
    assert route("Path: UP, UP\nHm.\nSo.\nRoute: DOWN, DO", finished=False) == []
    assert route("Route: UP, UP\nHm.\nSo.\nRoute:", finished=False) == []


@pytest.mark.parametrize(
    "form",
    ["Route: {}, {}, {}", "Route:\n1. {}\n2. {}\n3. {}\nThat is all.", "Route:\n{}\n{}\n{}"],
)
def test_a_route_keeps_commands_that_are_not_on_offer_yet(form):
    commands = ["take coat", "take coat hanger", "put coat in wardrobe"]
    assert parse_route(form.format(*commands), COMMANDS) == commands
