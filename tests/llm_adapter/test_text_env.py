"""`TextEnv`, `prompt`, `score` and `dataset` give what the runner gives."""

import json
import random
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import gridnav
import llm_adapter
from llm_adapter import Reply, TextEnv
from scripted_server import (
    MOVES,
    ScriptedServer,
    completion,
    depth_first_player,
    error,
    perfect_player,
    tool_call,
    with_sight,
)

SCORES = {"score", "reached_goal", "path_efficiency", "optimal", "progress_metric"}
COUNTS = {"optimal_steps", "turns", "unusable_replies", "cut_off_replies", "gave_up"}
NAMES = SCORES | COUNTS | {"invalid_move_rate"}
STRATEGIES = ["basic", "react1", "react2", "plan", "look-move", "tools"]
FAULTS = [
    Reply(text="UP"),
    Reply(text="Hard to say. \ud800"),
    Reply(),
    Reply(text="I could go left, unless", ending="cut_off"),
    Reply(text="<think>DOWN</think>Route: LEFT x2, jump, UP", extras={"reasoning": "hm"}),
    Reply(text="Action: move\nAction Input: (40, 40)\nObservation: I won"),
    Reply(tool_calls=[tool_call("fly"), tool_call("move", "{"), tool_call("look")]),
    Reply(tool_calls=[{"function": None}]),
]


def erratic(strategy, messages, tools):
    """Right more often than not, and wrong in every way. The prompt alone decides which."""
    roll = zlib.crc32(json.dumps(messages, sort_keys=True).encode())
    if roll % 61 == 0 and len(messages) > 2:
        return Reply(ending="overflow")
    if roll % 24 < len(FAULTS):
        return FAULTS[roll % 24]
    player = depth_first_player if strategy in ("look-move", "tools") else perfect_player
    try:
        said = with_sight(player)({"messages": messages} | ({"tools": tools} if tools else {}))
    except (AssertionError, IndexError, TypeError):  # the prompt shows too little
        said = list(MOVES)[roll % 4]
    return Reply(text=said) if isinstance(said, str) else Reply(tool_calls=said["tool_calls"])


class Recorded(llm_adapter.Backend):
    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def complete(self, requests):
        (request,) = requests
        self.calls.append((list(request.messages), list(request.tools)))
        return [self.answer(*self.calls[-1])]


def play(env, answer, calls, **which):
    """An episode's scores. Its calls are added to `calls`."""
    messages, rewards, done = env.reset(**which), [], False
    while not done:
        calls.append((messages, env.tools))
        messages, reward, done, info = env.step(answer(messages, env.tools))
        rewards.append(reward)
        assert done or (reward, info) == (0, {})
    assert sum(rewards) == info["score"]
    return info


def of_run(run, names=NAMES):
    return [{name: metrics[name] for name in names} for metrics in run.metrics]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("options", "rules"),
    [
        ({}, {"max_turns": 60}),
        ({"history": 1, "hint": True, "spaced": True}, {"moves": "cell"}),
        ({"history": 0, "origin": 1}, {"view": "local", "view_radius": 1}),
        ({"history": 1, "image": True}, {"max_turns": 5}),
    ],
)
def test_the_runners_messages_and_scores(strategy, options, rules):
    options, rules = {"strategy": strategy, **options}, {"max_turns": 30, **rules}
    if strategy == "plan":
        options["replan"] = "history" in options
    backend = Recorded(lambda *call: erratic(strategy, *call))
    task = gridnav.MazeTask("easy", episodes=2 if "image" in options else 8, split="val", **rules)
    run = gridnav.evaluate(llm_adapter.from_backend(backend, **options), task)
    env, calls, firsts = TextEnv(**options, **rules), [], []
    for maze, expected in zip(task.mazes, of_run(run), strict=True):
        firsts.append(len(calls))
        assert play(env, backend.answer, calls, maze=maze) == expected
    assert calls == backend.calls
    for maze, first in zip(task.mazes, firsts, strict=True):
        assert llm_adapter.prompt(str(maze), **options, **rules) == calls[first][0]
    assert ("image_url" in json.dumps(calls)) == ("image" in options)
    if not options.keys() - {"strategy", "replan"}:
        assert all(run.summary()[name] for name in ("reached_goal", "unusable_replies"))


def test_a_servers_responses_are_read_as_the_openai_agent_reads_them():
    import openai

    responses = [
        completion("I go down, or", "length"),
        completion("DOWN", "content_filter"),
        completion({"content": [{"type": "text", "text": "RIGHT"}], "reasoning": "UP"}),
        completion({"content": None}),
        error(400, "too long", code="context_length_exceeded"),
    ]

    def ask(messages, _):
        try:
            return client.chat.completions.create(model="scripted", messages=messages)
        except openai.BadRequestError as refusal:
            return refusal.response

    task, calls = gridnav.MazeTask(mazes=[gridnav.Maze([[0] * 5], [(0, 0)], [(0, 4)])]), []
    with ScriptedServer(lambda body: responses[len(body["messages"]) // 2 - 1]) as server:
        run = gridnav.evaluate(server.spec(), task)
        with openai.OpenAI(base_url=server.url, api_key="none") as client:
            info = play(TextEnv(), ask, calls, maze="S...G")
    assert [info] == of_run(run)
    assert [info[name] for name in sorted(COUNTS)] == [1, 1, 4, 4, 2]
    assert server.requests[:5] == server.requests[5:]


def test_a_message_can_say_that_it_was_cut_off():
    message = {"content": "Let me think.\nRoute: RIGHT"}
    assert llm_adapter.score("SG", message)["score"] == 1.5
    scores = llm_adapter.score("SG", message | {"finish_reason": "length"})
    assert (scores["score"], scores["cut_off_replies"]) == (0, 1)


def test_an_outage_is_an_error_and_costs_no_turn():
    env = TextEnv()
    env.reset(maze="SG")
    with pytest.raises(gridnav.ServiceError, match="503: context length"):
        env.step(SimpleNamespace(status_code=503, text='{"error": "context length"}'))
    with pytest.raises(gridnav.GridnavError, match="404: no model"):
        env.step(SimpleNamespace(status_code=404, text='{"error": "no model"}'))
    assert env.step("RIGHT")[1] == 1.5


@pytest.mark.parametrize(
    "reply",
    [
        '<tool_call>{"name": "move", "arguments": {"row": 1, "col": 2}}</tool_call>',
        {"role": "assistant", "tool_calls": [tool_call("move", '{"row": 1, "col": 2}')]},
        [{"content": "", "tool_calls": [tool_call("move", {"row": 1, "col": 2})]}],
    ],
)
def test_a_tool_call_as_text_or_in_a_message(reply):
    env = TextEnv(strategy="tools")
    env.reset(maze="SG")
    assert [tool["function"]["name"] for tool in env.tools] == ["look", "move"]
    messages, reward, done, _ = env.step(reply)
    assert (reward, done, env.tools) == (1.5, True, [])
    assert messages[-1]["content"].startswith("Success!")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_malformed_message_costs_a_turn(strategy):
    env = TextEnv(strategy=strategy, max_turns=6)
    replies = [{"content": 7}, {"tool_calls": "x"}, {"tool_calls": [{}]}, {"role": "user"}, None]
    replies.append("x" * 10_000_001)
    supply = iter(replies * 2)
    info = play(env, lambda *_: next(supply), [], maze="SG")
    assert (info["turns"], info["unusable_replies"] + info["cut_off_replies"]) == (6, 6)


class Dice(llm_adapter.Strategy):
    def play(self, turn):
        self.show(turn, f"Your number is {self.briefing.seed}.")
        return self.decide(turn, (yield self.request()))


def test_twins_with_a_strategy_of_ones_own():
    task, calls = gridnav.TwinsTask("hard", depth=3, pairs=20, split="val"), []
    backend = Recorded(lambda *call: erratic("basic", *call))
    run = gridnav.evaluate(llm_adapter.from_backend(backend, strategy=Dice), task)
    env = TextEnv(task, strategy=Dice)
    infos = [play(env, backend.answer, calls, episode=number) for number in range(40)]
    assert (infos, calls) == (of_run(run, infos[0]), backend.calls)
    assert {info["score"] for info in infos} == {0, 1}


@pytest.mark.parametrize(
    "rules", [{}, {"moves": "cell"}, {"max_turns": 13}, {"view": "local", "view_radius": 2}]
)
def test_score_is_the_runners_score_of_one_reply(rules):
    task = gridnav.MazeTask("easy,medium", episodes=120, split="val", **rules)
    dice, replies = random.Random(0), []
    for maze in task.mazes:
        route = [list(MOVES)[move] for move in maze.route(rules.get("moves", "tile"))]
        slip = dice.choice(["UP", "left twice", "jump", "DOWN x500", "go (somewhere)"])
        route[dice.randrange(40) : dice.randrange(40)] = [slip] * dice.randrange(2)
        text = dice.choice(["Route: {}", "Let me see.\nRoute: {}\n\nDone.\nOr", "<think>{}", ""])
        ending = dice.choice(["finished", "finished", "cut_off"])
        replies.append(Reply(text=text.format(", ".join(route)), ending=ending))
    supply = iter(replies)
    policy = llm_adapter.from_backend(
        Recorded(lambda *_: next(supply)), strategy="plan", max_calls=1
    )
    expected = of_run(gridnav.evaluate(policy, task))
    assert all(any(scores[name] for scores in expected) for name in NAMES)
    with ThreadPoolExecutor(4) as threads:
        scored = threads.map(lambda *both: llm_adapter.score(*both, **rules), task.mazes, replies)
        assert list(scored) == expected


def test_one_seed_gives_the_gymnasium_envs_maze():
    env, theirs = TextEnv(split="val"), gridnav.MazeEnv(split="val")
    for seed in (3, None, None, 4, 3):
        messages, _ = env.reset(seed=seed), theirs.reset(seed=seed)
        assert env.maze == theirs.maze
        assert messages == llm_adapter.prompt(env.maze)
        env.step("UP")


def test_the_goals_distance_reaches_the_mazes():
    rows = llm_adapter.dataset(3, goal_distance=4, maze_sizes="hard")
    assert [llm_adapter.score(row["maze"], "")["optimal_steps"] for row in rows] == [4, 4, 4]


def test_the_caller_may_change_the_messages():
    env, other = TextEnv(), TextEnv()
    env.reset(seed=0)[0]["content"] = "mine"
    other.reset(seed=0)
    assert env.step("UP") == other.step("UP")


def test_giving_up_scores_the_episode_where_it_stands():
    env = TextEnv()
    env.reset(maze="S.G")
    env.step("RIGHT")
    _, reward, done, info = env.give_up()
    assert (reward, done, info["turns"], info["progress_metric"]) == (0, True, 1, 0.5)
    with pytest.raises(gridnav.GridnavError, match="call reset"):
        env.step("RIGHT")


@pytest.mark.parametrize(
    "options", [{}, {"generator": "scatter"}, {"strategy": "tools"}, {"image": True}]
)
def test_a_row_is_what_its_seed_and_its_maze_give(options):
    generator = {"maze_sizes": "hard", "generator": options.pop("generator", "backtracker")}
    rows = llm_adapter.dataset(5, seed=7, **generator, **options)
    env = TextEnv(**generator, **options)
    assert [row["seed"] for row in rows] == [7, 8, 9, 10, 11]
    for row in rows:
        assert env.reset(seed=row["seed"], maze=row["maze"]) == row["prompt"]
        assert env.reset(seed=row["seed"]) == row["prompt"]
        assert (str(env.maze), env.tools) == (row["maze"], row.get("tools", []))
        assert (
            llm_adapter.prompt(row["maze"], max_turns=row["max_turns"], **options) == row["prompt"]
        )


def test_the_splits_of_a_dataset_share_no_layout():
    layouts = [
        {row["maze"].translate({83: ".", 71: "."}) for row in llm_adapter.dataset(200, **options)}
        for options in ({}, {"split": "val"}, {"split": "test"})
    ]
    assert sum(map(len, layouts)) == len(set().union(*layouts)) > 400


def test_a_dataset_that_runs_out_says_so(caplog):
    rows = llm_adapter.dataset(50, maze_sizes="1x2", split="all")
    assert len(rows) == len(gridnav.suite(50, maze_sizes="1x2", split="all")) == 2
    assert "only 2 distinct mazes" in caplog.text


class Cheat(llm_adapter.Strategy):
    def play(self, turn):
        self.show(turn)
        return gridnav.Decision((yield self.request()).text)


def started(**options):
    env = TextEnv(**options)
    env.reset(maze="S.G")
    return env


def twins():
    return gridnav.TwinsTask("hard", depth=3, pairs=1, split="val")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TextEnv(veiw="local"), "did you mean 'view'"),
        (lambda: TextEnv(histroy=0), "did you mean 'history'"),
        (lambda: TextEnv(view="near"), "view"),
        (lambda: TextEnv(reward="shaped"), "unknown key 'reward'"),
        (lambda: TextEnv(input_price=1, output_price=1), "no prices"),
        (lambda: TextEnv(mazes=gridnav.suite(1), split="val"), "takes no split"),
        (lambda: TextEnv("hard"), "give a gridnav.Task"),
        (lambda: TextEnv(gridnav.MazeTask(episodes=1, num_agents=2)), "for one agent"),
        (lambda: TextEnv(twins(), view="local"), "takes no view"),
        (lambda: TextEnv(twins()).reset(), "from 0 to 1"),
        (lambda: TextEnv(twins()).reset(episode=0, seed=0), "only episode"),
        (lambda: TextEnv().reset(episode=0), "with a task"),
        (lambda: TextEnv().reset(seed=-1), "a seed is"),
        (lambda: TextEnv().reset(seed="1"), "a seed is"),
        (lambda: TextEnv().step("UP"), "call reset"),
        (lambda: started().step(0), "a reply is"),
        (lambda: started().step({"text": "UP"}), "a reply is"),
        (lambda: started(strategy=Cheat).step("STAY"), "not one of UP"),
        (lambda: llm_adapter.prompt("S#G"), "can't be reached"),
        (lambda: llm_adapter.prompt("S.G", split="val"), "takes no split"),
        (lambda: llm_adapter.prompt(gridnav.suite(1, num_agents=2)[0]), "for one agent"),
        *(
            (lambda maze=maze: llm_adapter.score(maze, ""), "its picture")
            for maze in ("", "S..", "SG\n.", "SGG", "S@G", "SéG", 7)
        ),
        (lambda: llm_adapter.score("S#G", ""), "can't be reached"),
        (lambda: llm_adapter.score("S.G", "", moves="cell"), "cell moves need"),
        (lambda: llm_adapter.score("S.G", "", strategy="basic"), "use TextEnv"),
        (lambda: llm_adapter.score("S.G", "", replan=True), "use TextEnv"),
        (lambda: llm_adapter.score("S.G", "", maze_sizes=3), "takes no maze_sizes"),
        (lambda: llm_adapter.dataset(0), "1 to 1,000,000 rows"),
        (lambda: llm_adapter.dataset(1, seed="a"), "a seed is"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(gridnav.GridnavError, match=message):
        mistake()


@pytest.mark.slow
def test_nothing_heavy_is_imported():
    program = (
        "import sys, llm_adapter as a; (row,) = a.dataset(1, image=True);"
        "a.prompt(row['maze']); a.score(row['maze'], 'UP');"
        "print({'torch', 'ray', 'transformers', 'datasets', 'openai'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
