"""The report in a real browser."""

import pytest

import gridnav
from gridnav import MazeTask, Usage, evaluate
from scripted_runs import Lamp, Outage, Script, drawn, play, report_without_plots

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
    return gridnav.Results(runs).write_report(tmp_path_factory.mktemp("report"))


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
    assert page.locator(".status").first.inner_text() == "Turn 14: LEFT\nSolved in 14 turns"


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
    page.fill("#scrub", "3")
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
    page = visit(report_without_plots(runs, tmp_path))
    page.select_option("#tier-filter", label="hard")
    page.fill("#scrub", "100")
    maze = task.mazes[0]
    assert tiles(page) == ["{},{}".format(*tile) for tile in (maze.goals[0], maze.starts[1])]
    assert page.inner_text(".status") == "1 of 2 has arrived"
    assert "seat 2: script" in page.inner_text(".chats .title")
    page.get_by_label("Seat").select_option("0")
    assert "\nSolved in" in page.inner_text(".status")

    page.select_option("#tier-filter", label="lamp")
    page.fill("#scrub", "2")
    story = ["The lamp is <off>.", "unusable reply", "The lamp is at 0.", "UP", "The lamp is at 1."]
    assert page.locator(".shown pre").all_inner_texts() == story
    assert "reply 1" in page.inner_text(".chats")
    assert page.inner_text("#game-task") == "Turn it <up>."


def test_the_page_opens_with_who_searches_and_shows_a_failed_pair(visit, tmp_path):
    agents = ["astar", "bfs", "lookahead,depth=4", "wall-follower"]
    results = gridnav.compare(
        agents, tiers="hard", episodes=20, split="val", probe=True, quiet=True
    )
    page = visit(results.write_report(tmp_path))
    assert page.locator("#finding p").all_inner_texts() == [
        "On wall twins of hard, the horizon is at least 15 for astar and bfs; at least 3, and "
        "under 7, for lookahead,depth=4; under 3 for wall-follower.",
        "On hard, astar scores 1.50, and can't be told apart from bfs.",
    ]
    assert page.title().startswith("astar, bfs, wall-follower and 1 more on hard, wall twins of")
    first, second = gridnav.twins(1, depth=7, split="val")[0].walls
    shown = page.locator(".twins:visible .moved").evaluate_all(
        "all => all.map(one => [one.y.baseVal.value, one.x.baseVal.value])"
    )
    assert shown == [list(first), list(second)]
    assert page.locator(".twins:visible .right").count() == 2
    assert page.locator(".twins:visible .wrong").count() == 1
    page.get_by_label("Whose pair").select_option(label="wall-follower, on wall twins of hard")
    assert "at depth 3" in page.locator("[data-pair]:visible").inner_text()
    links = page.locator(".links a").evaluate_all("all => all.map(one => one.getAttribute('href'))")
    assert {"results.csv", "twins.csv", "plots/both-right-by-depth.pdf"} <= set(links)
    assert all((tmp_path / link).is_file() for link in links)
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_incomplete_result_shows_no_mean_and_is_not_tested(visit, tmp_path):
    task = MazeTask("hard", episodes=6)
    runs = [evaluate(agent, task) for agent in (Outage(3), "bfs", "dfs")]
    page = visit(report_without_plots(runs, tmp_path))
    assert page.locator(".results:visible b").all_inner_texts()[2:] == ["incomplete"]
    assert page.locator(".matrix tbody .agent").all_inner_texts() == ["bfs", "dfs"]
    assert "Episodes are missing for Outage" in page.inner_text("#finding")
    assert "incomplete" in page.inner_text("#failures")


def test_each_count_of_failures_leads_to_such_a_replay(visit, report):
    page = visit(report)
    page.locator("#failures .tabs button").first.click()
    links = page.locator(".outcomes:visible a").all()
    assert len(links) >= 2
    for link in links:
        label = link.inner_text().partition(" ")[2]
        link.click()
        assert page.locator(".badge").first.inner_text() == label
        assert page.locator("#plays").evaluate("node => node.getBoundingClientRect().top < 900")


@pytest.mark.parametrize("control", ["#speed", "#show-heat", "#agent-filter", "#replays h2"])
def test_the_arrow_keys_step_after_a_click_on_anything(on_the_drawn_maze, control):
    page = on_the_drawn_maze
    page.locator("#viewer").scroll_into_view_if_needed()
    page.focus(control) if page.locator(f"select{control}").count() else page.click(control)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#turn") == "turn 2 of 20"
    assert (page.input_value("#speed"), page.input_value("#agent-filter")) == ("8", "")


@pytest.mark.parametrize(("moves", "radius"), [("tile", 1), ("tile", 2), ("cell", 1)])
def test_the_shade_is_what_the_agents_pictures_left_unseen(visit, tmp_path, moves, radius):
    task = MazeTask("hard", episodes=1, view="local", view_radius=radius, moves=moves)
    results = gridnav.Results([evaluate("dfs", task)])
    pictures = [text.splitlines()[:13] for text in next(results.trajectories()).texts[:6]]
    page = visit(report_without_plots(results.runs, tmp_path))
    page.fill("#scrub", "5")
    shown = page.evaluate("""() => {
        const grid = new Grid(data.games[0].maze), known = document.querySelector("clipPath path");
        return data.games[0].maze.walls.map((tiles, row) => [...tiles].map((_, col) =>
            known.isPointInFill(new DOMPoint(...grid.centre([row, col])))));
    }""")
    tiles = range(13)
    seen = [[any(one[y][x] not in "?G" for one in pictures) for x in tiles] for y in tiles]
    assert shown == seen


def test_a_team_mate_out_of_sight_is_faded(visit, tmp_path):
    maze = gridnav.Maze([[False] * 9], [(0, 0), (0, 4)], [(0, 7), (0, 8)])
    task = MazeTask(mazes=[maze], view="local", view_radius=1, max_turns=4)
    page = visit(report_without_plots([evaluate([Script("R"), Script("S")], task)], tmp_path))
    assert page.locator(".unseen").count() == 0
    page.get_by_label("Seat").select_option("0")
    assert page.locator(".walker.unseen").count() == 1
    page.fill("#scrub", "3")
    assert page.locator(".unseen").count() == 0


@pytest.mark.parametrize("width", [360, 1280])
def test_the_maze_stays_in_view_beside_long_transcripts(visit, tmp_path, width):
    task = MazeTask("hard", episodes=1, num_agents=5, max_turns=3)
    page = visit(report_without_plots([evaluate(Script("S", chatter), task)], tmp_path))
    page.set_viewport_size({"width": width, "height": 700})
    page.locator(".chat").nth(3).scroll_into_view_if_needed()
    board = page.locator(".board").bounding_box()
    assert 0 <= board["y"] <= 700 - board["height"]


def test_large_mazes_share_a_row_and_a_maze_without_walls_has_an_edge(visit, tmp_path):
    task = MazeTask(32, episodes=1, max_turns=5)
    page = visit(
        report_without_plots(
            [evaluate(a, task) for a in ("bfs", "dfs", "greedy", "astar")], tmp_path
        )
    )
    assert len({board.bounding_box()["y"] for board in page.locator(".board").all()}) == 1
    assert page.locator(".board .edge").count() == 4


def test_labels_are_true_of_the_episode(visit, tmp_path):
    page = visit(report_without_plots([play("S.G", "!L", max_turns=3)], tmp_path))
    assert page.inner_text("#heat-key").split() == [
        "visits:",
        "1",
        "2",
        "3\N{EN DASH}4",
        "5\N{EN DASH}8",
        "9+",
    ]
    page.fill("#scrub", "1")
    assert page.inner_text(".status") == "Turn 1: an illegal move"
    page.fill("#scrub", "3")
    assert page.inner_text(".status") == "Turn 3: an illegal move\nOut of turns after 3"


def test_settings_say_whose_they_are_and_long_specs_stay_apart(visit, tmp_path):
    specs = [f"hf:some-organisation/a-model-7b,strategy=react2,history={n}" for n in (0, 5)]
    runs = [
        evaluate("dfs", MazeTask("easy", episodes=2, view=view), name=name)
        for name, view in zip(specs, ("full", "local"), strict=True)
    ]
    page = visit(report_without_plots(runs, tmp_path))
    names = ["a-model-7b history=0", "a-model-7b history=5"]
    assert page.locator(".results:visible .agent").all_inner_texts() == names
    assert page.locator(".settings h4").all_inner_texts()[:2] == [
        f"easy (view=full)\n{names[0]}",
        f"easy (view=local)\n{names[1]}",
    ]
    assert "compared only on the tiers that both played" in page.inner_text(".notes")
