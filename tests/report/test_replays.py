"""The replay viewer in a real browser, on one report that is opened from its file."""

import re

import pytest

import llm_adapter
from gridnav import MazeTask, evaluate
from scripted_runs import Lamp, Script, _LampEpisode, drawn, report_without_plots

MAZE = drawn("####### #S....# #####.# #G....# #######")
ROUTE = (
    "Route: (1,1) RIGHT, RIGHT, (1,3) RIGHT, RIGHT, (1,5) DOWN, DOWN, (3,5) LEFT, LEFT, "
    "(3,3) LEFT, LEFT,"
)
REPLIES = {
    "search": "<think>\n(3,1): (3,3) LEFT\n(3,3): (3,5) LEFT\n(3,5): (1,5) DOWN\n</think>\n"
    + ROUTE,
    "walk": "<think>\nGoal: (3,1)\n(3,3): (1,3) DOWN (1,1) RIGHT start (1,3) seen (9,9) UP"
    "\n</think>\nRoute: (1,1) RIGHT, RIGHT,",
    "prose": "<think>(1,1): I start here.</think> Going down is blocked.\nRoute: RIGHT x3, UP",
}


class SilentLamp(Lamp):
    """Like TextWorldExpress, it shows its last answer again after a lost turn."""

    def start(self, index, policies):
        return _SilentEpisode(index)


class _SilentEpisode(_LampEpisode):
    def step(self, decisions):
        super().step(decisions)
        if decisions[0].choice is None:
            self.seen[-1] = self.seen[-2]


def planner(reply, **options):
    return llm_adapter.from_function(lambda _: reply, strategy="plan", **options)


def talker(letters, name):
    def say(turn, seen):
        return [
            {"role": "user", "content": seen},
            {"role": "assistant", "content": f"{name} {turn}"},
        ]

    return Script(letters, say)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    small, large = MazeTask("small", mazes=[MAZE]), MazeTask(32, episodes=1, max_turns=3)
    team = MazeTask("hard", episodes=2, num_agents=2, max_turns=20)
    runs = [
        *(evaluate(planner(reply), small, name=name) for name, reply in REPLIES.items()),
        evaluate(talker("R?R", "reply"), small, name="stepwise"),
        *(evaluate(agent, large) for agent in ("bfs", "dfs", "greedy", "astar")),
        evaluate(planner("Route: UP"), MazeTask(20, episodes=1), name="reader"),
        evaluate([talker("U", "first"), talker("D", "second")], team, name="a & b"),
        evaluate("bfs", team),
        evaluate(talker("U?U", "reply"), SilentLamp(), name="player"),
    ]
    return report_without_plots(runs, tmp_path_factory.mktemp("report"))


@pytest.fixture
def watch(visit, report):
    def watch(agent, width=1280):
        page = visit(report)
        page.set_viewport_size({"width": width, "height": 800})
        page.select_option("#agent-filter", label=agent)
        return page

    return watch


def place(page):
    shown = [page.inner_text(part) for part in ("#game-title", "#turn", "#plays")]
    return [*shown, page.input_value("#agent-filter"), page.is_checked("#show-heat")]


def test_the_address_leads_to_the_same_maze_agent_seat_and_turn(watch, visit, report):
    page = watch("a & b")
    page.locator("#games button").nth(1).click()
    page.get_by_label("Seat").select_option("1")
    page.uncheck("#show-heat")
    page.fill("#scrub", "17")
    page.wait_for_url(re.compile("turn=17"))
    before, address = place(page), "#" + page.url.partition("#")[2]
    assert "second 16" in before[2]
    assert "first" not in before[2]
    page.reload()
    assert place(page) == before
    assert abs(page.locator("#viewer").bounding_box()["y"]) < 400
    visit(report, "#replays?game=none&turn=x&seat=-1").locator("#no-place").wait_for()
    visit(report, address).locator("#no-place").wait_for(state="hidden")
    assert place(page) == before


def test_a_filter_or_a_layer_keeps_the_place(watch):
    page = watch("a & b")
    page.locator("#games button").nth(1).click()
    page.fill("#scrub", "9")
    title, prompt = page.inner_text("#game-title"), page.locator(".messages").first
    prompt.evaluate("pane => { pane.style.height = '60px'; pane.scrollTop = 30 }")
    page.uncheck("#show-route")
    assert prompt.evaluate("pane => pane.scrollTop") == 30
    for name, value in (
        ("agent", "all"),
        ("tier", title.partition(", episode")[0]),
        ("label", "wrong route"),
        ("label", "any"),
    ):
        page.select_option(f"#{name}-filter", label=value)
    assert (page.inner_text("#game-title"), page.input_value("#scrub")) == (title, "9")


def marked(page):
    """The text before the mark, and the mark."""
    before = page.locator("mark").evaluate("mark => mark.previousSibling?.textContent ?? ''")
    return before, page.inner_text("mark")


def test_a_plans_reply_stays_with_its_step_marked(watch):
    page = watch("search")
    page.fill("#scrub", "6")
    before, step = marked(page)
    assert (before.endswith("RIGHT, (1,5) DOWN, "), step) == (True, "DOWN")
    assert page.text_content("[data-role=assistant] pre") == REPLIES["search"]
    page.select_option("#agent-filter", label="prose")
    page.fill("#scrub", "3")
    assert marked(page) == ("RIGHT, RIGHT, ", "RIGHT")
    assert page.text_content("[data-role=assistant] pre") == REPLIES["prose"]
    assert (page.get_attribute("#scrub", "min"), page.is_visible("#show-trace")) == ("0", False)


def test_a_wrong_route_is_called_so_with_the_whole_reason(watch):
    page = watch("prose", width=360)
    page.fill("#scrub", "5")
    assert page.inner_text(".badge") == "wrong route"
    assert page.inner_text(".status").splitlines() == [
        "Turn 4: UP, hit a wall",
        "Wrong route after 4 turns: its route ended before the goal",
    ]
    assert page.locator(".status").evaluate("text => text.scrollWidth <= text.clientWidth")


def test_an_unusable_reply_is_shown_at_its_own_turn(watch):
    page = watch("stepwise")
    page.fill("#scrub", "2")
    assert page.inner_text(".status") == "Turn 2: unusable reply"
    assert page.inner_text("[data-role=assistant] pre") == "reply 1"


def drawn_trace(page):
    """The tiles that the trace found, its open passages, those through walls, and its cursor."""
    return page.evaluate("""() => {
        const grid = new Grid(data.games.find((game) => game.title.startsWith("small")).maze);
        const part = (name) => document.querySelector(`.trace .${name}`);
        const tiles = [...Array(35).keys()].map((at) => [Math.floor(at / 7), at % 7]);
        const on = (name, test) => tiles.filter((tile) =>
            part(name)?.[test](new DOMPoint(...grid.centre(tile)))).map(String);
        const between = (name) => on(name, "isPointInStroke").filter((tile) => /[024]/.test(tile));
        return [on("found", "isPointInFill"), between("open"), between("through"),
            on("cursor", "isPointInFill")];
    }""")


def test_a_search_spreads_on_the_maze_as_it_is_written(watch):
    page = watch("search")
    assert (page.inner_text("#turn"), drawn_trace(page)) == ("trace 0 of 6", [[], [], [], []])
    for _ in range(4):
        page.click("#step")
    assert drawn_trace(page) == [["3,1", "3,3", "3,5"], ["3,2", "3,4"], [], ["3,5"]]
    assert marked(page) == ("<think>\n(3,1): (3,3) LEFT\n(3,3): ", "(3,5) LEFT")
    assert page.inner_text("[data-role=assistant] pre").endswith("(3,5) LEFT")
    assert page.get_attribute(".walker", "data-tile") == "1,1"
    page.fill("#scrub", "1")
    assert drawn_trace(page)[1:] == [["2,5", "3,2", "3,4"], [], []]
    page.uncheck("#show-trace")
    assert drawn_trace(page) == [[], [], [], []]


def test_a_walk_is_drawn_with_its_step_through_a_wall(watch):
    page = watch("walk")
    cursors = []
    for _ in range(7):
        page.click("#step")
        cursors += drawn_trace(page)[3]
    assert cursors == ["3,1", "3,3", "1,3", "1,1", "1,1", "1,3", "1,3"]
    assert drawn_trace(page)[:3] == [["1,1", "1,3", "3,3"], ["1,2"], ["2,3"]]


@pytest.mark.parametrize("width", [360, 1280])
def test_the_rows_of_a_large_picture_never_wrap(watch, width):
    picture = watch("reader", width).locator("[data-role=user] .picture")
    rows = picture.text_content().splitlines()
    assert [len(row) for row in rows[:41]] == [41] * 41
    height, line, spills = picture.evaluate(
        "one => [one.clientHeight, parseFloat(getComputedStyle(one).lineHeight), "
        "one.scrollWidth > one.clientWidth]"
    )
    assert (round(height / line), spills) == (len(rows), False)


def test_one_agent_gets_a_large_board_and_none_has_the_goals_colour(watch):
    page = watch("dfs")
    assert page.locator(".board").count() == 1
    assert page.locator(".walker circle").bounding_box()["width"] > 15
    for colour in page.evaluate("data.agents.map(([, colour]) => colour)"):
        red, green, blue = bytes.fromhex(colour[1:])
        assert green <= max(red, blue)


def test_a_lost_turn_gets_no_answer_and_the_story_leaves_the_reply_free(watch):
    page = watch("player", width=360)
    page.fill("#scrub", "2")
    story = page.locator(".shown .messages :is(pre, small)").all_inner_texts()
    assert story[2:] == ["The lamp is at 1.", "unusable reply", "No new answer from the game."]
    page.locator("[data-role=assistant]").evaluate("reply => reply.scrollIntoView()")
    above, below = (page.locator(part).bounding_box() for part in (".shown", ".chats"))
    assert above["y"] + above["height"] <= below["y"]
