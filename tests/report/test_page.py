"""The report in a real browser."""

import pytest

from gridnav import MazeTask, Usage, evaluate
from gridnav.report.write import write_report
from scripted_runs import Lamp, Script, drawn

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- {{ 7*7 }}"
MAZE = drawn("S.... ##.#. ##.#. ####. ##G..")


def chatter(turn, observation):
    call = {"id": "1", "type": "function", "function": {"name": "move", "arguments": "{}"}}
    return [
        *([] if turn else [{"role": "system", "content": "The rules."}]),
        {"role": "user", "content": observation},
        {"role": "assistant", "content": None, "reasoning": "Hm \ud800", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "Moved."}]},
        {"role": "assistant", "content": f"reply {turn} {MARKUP}"},
    ]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    task = MazeTask(MARKUP, mazes=[MAZE], view="local", max_turns=20)
    model = Script("RRU?L", chatter, Usage(calls=1, input_tokens=9, cost=0.01))
    runs = [
        evaluate("dfs", task, command=MARKUP),
        evaluate(model, task, name=MARKUP),
        *(
            evaluate(agent, MazeTask("hard", episodes=12, view="local"))
            for agent in ("dfs", "random")
        ),
        evaluate(Script("U"), MazeTask("hard", episodes=2, view="local"), name="x" * 150),
    ]
    return write_report(runs, tmp_path_factory.mktemp("report"))


@pytest.fixture
def on_the_drawn_maze(visit, report):
    page = visit(report)
    page.select_option("#tier-filter", "1")
    return page


def tiles(page):
    return [walker.get_attribute("data-tile") for walker in page.locator(".walker").all()]


def test_step_scrub_and_play(on_the_drawn_maze):
    page = on_the_drawn_maze
    assert tiles(page) == ["0,0", "0,0"]
    for _ in range(3):
        page.click("#step")
    assert tiles(page) == ["1,2", "0,2"]
    assert page.locator(".status").all_inner_texts() == ["Turn 3: DOWN", "Turn 3: UP, hit a wall"]
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert tiles(page) == ["0,1", "0,1"]
    page.fill("#scrub", "4")
    assert tiles(page) == ["2,2", "0,2"]
    page.select_option("#speed", "30")
    page.click("#play")
    page.get_by_text("turn 20 of 20").wait_for()
    assert page.get_attribute("#play", "aria-pressed") == "false"
    assert tiles(page)[0] == "4,2"
    assert page.locator(".status").first.inner_text() == "Solved in 14 turns"


def test_the_layers(on_the_drawn_maze):
    page = on_the_drawn_maze
    page.fill("#scrub", "6")
    board = page.locator(".board").first

    def covers(selector, row, col):
        inside = f"path => path.isPointInFill(new DOMPoint({col + 0.5}, {row + 0.5}))"
        return [path.evaluate(inside) for path in board.locator(selector).all()]

    assert [covers("clipPath path", *tile) for tile in ((2, 2), (2, 3), (2, 4))] == [[1], [1], [0]]
    assert covers(".heat path", 2, 2) == [1, 0, 0, 0, 0]
    assert covers(".heat path", 1, 2) == [0, 1, 0, 0, 0]
    assert board.locator(".route").get_attribute("d").count("L") == 10
    assert board.locator(".fog").is_visible()
    assert board.locator(".route").is_visible()
    for layer in ("fog", "route", "heat"):
        page.uncheck(f"#show-{layer}")
    assert not board.locator(".fog").is_visible()
    assert not board.locator(".route").is_visible()
    assert not any(covers(".heat path", 2, 2))


def test_the_prompt_and_the_reply_of_each_turn_stay_text(on_the_drawn_maze):
    page = on_the_drawn_maze
    page.fill("#scrub", "2")
    rules, prompt, *reply = page.locator(".message pre").all_text_contents()
    assert rules == "The rules."
    assert "(0, 2)" in prompt
    assert reply[0].startswith("Hm ")
    assert reply[1:] == ["move({})", "Moved.", f"reply 2 {MARKUP}"]
    assert page.locator("script").count() == 2
    assert page.locator("img:not(.plots img)").count() == 0
    assert page.inner_text(".command") == MARKUP
    titles = page.locator(".results tbody .agent").evaluate_all("all => all.map(one => one.title)")
    assert MARKUP in titles


def test_filters(visit, report):
    page = visit(report)
    assert page.locator("#games button").count() == 13
    page.select_option("#label-filter", "stuck at a wall")
    assert "hard" in page.inner_text("#game-title")
    assert page.locator("#games button").count() == 2
    assert page.locator(".badge").first.inner_text() == "stuck at a wall"
    page.select_option("#agent-filter", label="dfs")
    assert page.is_visible("#no-game")
    assert not page.is_visible("#stage")


def test_tabs_and_plots(visit, report):
    page = visit(report)
    assert page.locator(".results:visible b").nth(1).inner_text() == "1.00"
    page.get_by_role("button", name="Score").click()
    assert page.locator(".results:visible b").nth(1).inner_text() == f"{1 + 0.5 * 10 / 14:.2f}"
    page.locator("#failures .tabs button").first.click()
    assert "2 of 2 failed: 2 stuck at a wall" in page.locator(".outcomes:visible").inner_text()
    assert page.locator(".matrix:visible .better").count() == 1  # two mazes prove nothing
    widths = page.locator(".plots img").evaluate_all("all => all.map(one => one.naturalWidth)")
    assert len(widths) == 5
    assert all(widths)


@pytest.mark.parametrize("width", [360, 800, 1280])
def test_nothing_spills_out_of_the_page(visit, report, width):
    page = visit(report)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_team_and_a_text_game(visit, tmp_path):
    task = MazeTask("hard", episodes=1, num_agents=2, moves="cell", collisions="none")
    runs = [evaluate(["bfs", Script("S", chatter)], task), evaluate(Script("?U", chatter), Lamp())]
    page = visit(write_report(runs, tmp_path))
    page.select_option("#tier-filter", label="hard")
    page.fill("#scrub", "100")
    maze = task.mazes[0]
    assert tiles(page) == ["{},{}".format(*tile) for tile in (maze.goals[0], maze.starts[1])]
    assert page.inner_text(".status") == "1 of 2 have arrived"
    assert "seat 2: script" in page.inner_text("#chats .title")
    page.get_by_label("Seat").select_option("0")
    assert page.inner_text(".status").startswith("Solved in")

    page.select_option("#tier-filter", label="lamp")
    page.fill("#scrub", "2")
    story = ["The lamp is <off>.", "unusable reply", "The lamp is at 0.", "UP", "The lamp is at 1."]
    assert page.locator("#plays pre").all_inner_texts() == story
    assert "reply 2" in page.inner_text("#chats")
