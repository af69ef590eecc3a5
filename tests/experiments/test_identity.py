"""What changes no move never replays a run, and what does is refused."""

import importlib
import json
import os
import random
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import gridnav
import llm_adapter
from commands import command, every_form, json_rows
from gridnav.storage import legacy
from llm_adapter.replies import RULES_VERSION
from scripted_server import ScriptedServer, completion, error, perfect_player

pytestmark = pytest.mark.usefixtures("without_plots")
QUICK = "compare", "--tier", "easy", "--episodes", 2, "--out", "out"


@pytest.fixture
def server():
    with ScriptedServer(perfect_player) as running:
        yield running


@pytest.mark.parametrize("named", ["", ",name=mine"])
def test_no_spelling_of_the_same_agent_pays_again(server, named):
    (first,) = json_rows(*QUICK, "--agent", server.spec() + named)
    with ScriptedServer(perfect_player) as elsewhere:
        for spec in [
            server.spec(timeout=5, max_retries=1, concurrency=2),
            server.spec(strategy="Basic", history=5, hint="false", notes="false", extra_body="{}"),
            server.spec(base_url=server.url + "/"),
            f"OpenAI:scripted, api-key-env = none, base_url = {server.url}",
            elsewhere.spec(base_url=elsewhere.url.replace("127.0.0.1", "localhost")),
        ]:
            (row,) = json_rows(*QUICK, "--agent", spec + named)
            assert row["score"] == 1.5
        assert len(server.requests) + len(elsewhere.requests) == first["total_calls"]
    assert len(list(Path("out").rglob("run.json"))) == 1


def test_cost_comes_from_the_latest_prices(server):
    (row,) = json_rows(*QUICK, "--agent", server.spec())
    assert row["cost"] is row["total_cost"] is None
    calls = row["total_calls"]
    for price in (1, 3):
        (row,) = json_rows(*QUICK, "--agent", server.spec(input_price=price, output_price=10))
        assert row["total_cost"] == pytest.approx(calls * (100 * price + 100) / 1e6)
    assert json_rows(*QUICK, "--agent", server.spec())[0]["cost"] == row["cost"]
    assert gridnav.Results.load("out").rows()[0]["cost"] == row["cost"]
    assert len(server.requests) == calls


def test_a_new_name_is_a_new_run_and_is_never_taken_for_the_unnamed_one(server):
    for spec in (server.spec(name="openai:scripted"), server.spec(name="b"), server.spec()):
        (row,) = json_rows(*QUICK, "--agent", spec)
    assert len(server.requests) == 3 * row["total_calls"]


def test_one_model_on_two_local_servers_is_two_runs(server):
    with ScriptedServer(lambda body: "UP") as other:
        for _ in range(2):
            rows = json_rows(*QUICK, "--agent", server.spec(), "--agent", other.spec())
            assert [row["score"] for row in rows] == [1.5, 0]
        assert len(other.requests) == rows[1]["total_calls"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"temperature": 0.5}, "decoding.temperature was not set and is now 0.5"),
        ({"history": 2}, "history was 5 and is now 2"),
        ({"prompts": '{"unusable": "No."}'}, "its prompts changed"),
        ({"base_url": "http://127.0.0.1:9/other"}, "base_url was 'localhost/v1' and is now"),
    ],
)
def test_what_changes_play_is_refused_before_any_call(server, change, message):
    (row,) = json_rows(*QUICK, "--agent", server.spec(name="mine"))
    for dry in ((), ("--dry-run",)):
        said = command(*QUICK, *dry, "--agent", server.spec(name="mine", **change), status=2).stderr
        assert message in said
        assert "a new name= or --out" in said
    assert len(server.requests) == row["total_calls"]


def test_another_server_from_the_environment_is_refused(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    command(*QUICK, "--agent", "openai:scripted,api_key_env=none")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/other")
    said = command(*QUICK, "--agent", "openai:scripted,api_key_env=none", status=2).stderr
    assert "base_url was" in said


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("https://a.example/v1", "https://A.example:443/v1/", True),
        ("http://[::1]:1/v1", "http://127.0.0.1:2/v1", True),
        ("https://a.example/v1", "https://b.example/v1", False),
        ("http://node:8000/v1", "http://node:8001/v1", False),
        ("http://node:8000/v1", "http://localhost:8000/v1", False),
    ],
)
def test_which_addresses_are_one_server(first, second, same):
    changes = gridnav.Identity({"base_url": first}).changes(gridnav.Identity({"base_url": second}))
    assert all(change.kind == "address" for change in changes) == same


def test_a_models_folder_is_the_same_however_it_is_spelled():
    def stored(policy):
        return legacy.identity(gridnav.Identity({"policy": policy}), 2, "")

    shutil.copytree(Path(llm_adapter.__file__).with_name("weights") / "maze-lm", "models/a")
    first, second = (
        gridnav.make_policy(f"hf:{path}").identity() for path in ("./models/a/", "models/a")
    )
    assert not first.changes(second)
    assert not stored("hf:./models/a/").changes(stored("hf:models/a"))
    assert stored("hf:models/a").changes(stored("hf:models/b"))


def test_a_server_on_another_port_that_cannot_be_told_is_named_in_every_form(server):
    json_rows(*QUICK, "--agent", server.spec())
    with ScriptedServer(lambda body: "UP") as other:
        results = gridnav.compare(other.spec(), tiers="easy", episodes=3, out="out", quiet=True)
    remark = f"episodes 0-1 of easy came from the server at {server.url}, and gridnav can't tell"
    forms = every_form(results, "out")
    assert all(remark in text.replace("[address]", server.url) for text in forms)
    assert "://" not in results.to_latex() + Path("out/tables.tex").read_text()
    back = gridnav.compare(server.spec(), tiers="easy", episodes=3, out="out", quiet=True)
    (caveat,) = back.caveats()
    assert f"episodes 2 of easy came from the server at {other.url}" in caveat


def test_a_server_on_another_port_is_asked_what_it_serves():
    def serving(weights):
        return ScriptedServer(perfect_player, models=[{"id": "scripted", "root": weights}])

    with (
        serving("/models/a") as first,
        serving("/models/a") as again,
        serving("/models/b") as other,
    ):
        command(*QUICK, "--agent", first.spec(name="mine"))
        assert "came from" not in command(*QUICK, "--agent", again.spec(name="mine")).stdout
        refusal = command(*QUICK, "--agent", other.spec(name="mine"), status=2).stderr
    assert "serves.weights was '/models/a' and is now '/models/b'" in refusal
    assert not again.requests + other.requests


def test_a_run_records_what_answered():
    names = iter(["model-a", "model-b"])

    def respond(body):
        response = completion(perfect_player(body))
        response.body.update(model=next(names), provider="Acme", system_fingerprint="fp_1")
        return response

    with ScriptedServer(respond) as server:
        command(*QUICK, "--agent", server.spec(strategy="plan", concurrency=1))
    results = gridnav.Results.load("out")
    assert "reported model=model-a, provider=Acme, fingerprint=fp_1" in results.method()
    assert "came from several models: model=model-a, model=model-b." in results.caveats()[0]


def test_each_call_has_its_own_seed_which_a_rerun_repeats(server):
    def seeds(seed):
        server.requests.clear()
        gridnav.compare(
            server.spec(seed=seed, strategy="plan"), tiers=3, episodes=2, repeats=3, quiet=True
        )
        return {request["seed"] for request in server.requests}

    assert len(first := seeds(7)) == 6
    assert seeds(7) == first
    assert not seeds(8) & first


def test_a_run_that_holds_nothing_gives_way():
    with ScriptedServer(lambda body: error(400) if "seed" in body else "UP") as server:
        command(*QUICK, "--agent", server.spec(name="mine", seed=1), status=2)
        command(*QUICK, "--agent", server.spec(name="mine"))


AGENT = """
import gridnav
from my_rules import MOVE

def make(patience=3):
    return gridnav.Policy.from_function(lambda observation: MOVE)
"""


def own_agent(spec="py:my_edited:make", *flags, agent=AGENT, rules='MOVE = "UP"', status=0):
    Path("my_edited.py").write_text(agent)
    Path("my_rules.py").write_text(rules)
    try:
        return command(*QUICK, "--agent", spec, *flags, status=status)
    finally:
        del sys.modules["my_edited"], sys.modules["my_rules"]


def test_an_edited_agent_is_refused_but_a_comment_or_a_written_default_is_not():
    own_agent()
    own_agent(agent=f"# A remark.\n{AGENT}\n\n")
    own_agent("py:my_edited.py:make,patience=3")
    assert len(list(Path("out").rglob("run.json"))) == 1
    for edit in ({"agent": AGENT.replace(": MOVE", ": 1")}, {"rules": 'MOVE = "DOWN"'}):
        refusal = own_agent(**edit, status=2).stderr
        assert "its Python code, or a value that the code uses, changed" in refusal
        assert "run.json" not in refusal
    own_agent("py:my_edited:make", "--allow-edits", rules='MOVE = "DOWN"')
    caveat = "episodes 0-1 of easy were played before its code was edited"
    assert caveat in gridnav.Results.load("out").caveats()[0]


def test_a_file_that_is_mended_beside_a_notebook_plays_as_it_now_is(monkeypatch):
    def success(out):
        return gridnav.compare("py:my_mended:make", tiers=3, episodes=2, out=out).rows()[0]["score"]

    Path("my_mended.py").write_text("from my_choice import make")
    Path("my_choice.py").write_text("import gridnav\nmake = lambda: gridnav.make_policy('random')")
    assert success("first") < 1.5
    Path("my_choice.py").write_text("import gridnav\nmake = lambda: gridnav.make_policy('astar' )")
    with pytest.raises(gridnav.GridnavError, match="Python code"):
        success("first")
    assert success("second") == 1.5
    del sys.modules["my_mended"], sys.modules["my_choice"]  # as a restart does
    assert success("second") == 1.5


def test_a_file_of_the_same_name_in_a_new_working_folder_plays_as_itself(tmp_path, monkeypatch):
    source = "import gridnav\nmake = lambda: gridnav.make_policy('{}')"
    for spec in ("astar", "bfs"):
        (tmp_path / spec).mkdir()
        (tmp_path / spec / "my_moved.py").write_text(source.format(spec))
    for spec in ("astar", "bfs", "astar"):
        monkeypatch.chdir(tmp_path / spec)
        assert gridnav.import_object("my_moved:make")().name == spec
    del sys.modules["my_moved"]


def test_code_that_was_loaded_before_an_edit_is_not_taken_for_the_edited_code():
    source = (
        "import gridnav\nWAY = 'UP'\nmake = lambda: gridnav.Policy.from_function(lambda _: WAY)"
    )
    Path("my_stale.py").write_text(source)
    sys.path.append(str(Path.cwd()))
    importlib.import_module("my_stale")
    Path("my_stale.py").write_text(source.replace("UP", "DOWN"))
    command(*QUICK, "--agent", "py:my_stale:make")
    del sys.modules["my_stale"]
    command(*QUICK, "--agent", "py:my_stale:make", status=2)
    del sys.modules["my_stale"]


def test_a_generator_that_is_mended_beside_a_notebook_gives_its_new_mazes():
    source = (
        "import numpy as np\ndef make(rng, rows, cols):\n"
        "    walls = np.ones((7, 7), bool)\n    walls[1:-1, 1:-1] = False\n"
        "    walls[2, 2] = False\n    return walls"
    )
    options = {"tiers": 3, "episodes": 1, "generator": "py:my_walls:make", "split": "all"}
    walls = []
    for out, text in (("first", source), ("second", source.replace("2] = False", "2] = True"))):
        Path("my_walls.py").write_text(text)
        walls.append(next(gridnav.compare("bfs", **options, out=out).trajectories()).maze.walls)
    assert (walls[0][2, 2], walls[1][2, 2]) == (False, True)
    with pytest.raises(gridnav.GridnavError, match="other settings"):
        gridnav.compare("bfs", **options, out="first")
    del sys.modules["my_walls"]


def styled(tensor, style):
    return f"{tensor.shape} in style {style}"


def first_of(ways, observation):
    return str(ways[0])


def saying(move):
    return lambda messages: move


class Walker(gridnav.Policy):
    def __init__(self, way):
        self.way, self.turns = way, 0

    def act(self, turns):
        self.turns += len(turns)
        return [gridnav.Decision(self.way) for _ in turns]


class Parrot(llm_adapter.Backend):
    def __init__(self, text):
        self.text = text

    def complete(self, requests):
        return [llm_adapter.Reply(text=self.text) for _ in requests]


@pytest.mark.parametrize(
    "make",
    [
        lambda way: gridnav.Policy.from_function(
            (lambda _: "UP") if way == "UP" else lambda _: "DOWN"
        ),
        lambda way: gridnav.Policy.from_function(saying(way)),
        lambda way: gridnav.Policy.from_function(partial(first_of, np.array([way]))),
        lambda way: llm_adapter.from_function(saying(way)),
        lambda way: llm_adapter.from_function(saying("UP"), text_form=partial(styled, style=way)),
        lambda way: llm_adapter.from_backend(Parrot(way)),
        Walker,
    ],
)
def test_code_that_differs_or_holds_other_values_is_another_agent(make):
    def play(agent):
        return gridnav.compare(agent, tiers=3, episodes=2, max_turns=2, out="out", quiet=True)

    first = play(agent := make("UP")).rows()
    assert play(agent).rows() == play(make("UP")).rows() == first
    with pytest.raises(gridnav.GridnavError, match="a value that the code uses, changed"):
        play(make("DOWN"))


WITH_SETS = """
import dataclasses, functools, re, gridnav, numpy as np

@dataclasses.dataclass
class Rule:
    ways: set = dataclasses.field(default_factory=set)

    @property
    def first(self):
        return min(self.ways)

    @staticmethod
    @functools.cache
    def pattern():
        return re.compile("a")

rule = Rule({"UP", "DOWN", "LEFT"})
found = gridnav.Policy.from_function(lambda x: np.any(x) in {"a", "b"} or rule.first).identity()
print(found.digests, found.opaque)
"""


def test_the_digest_of_loaded_code_is_the_same_in_another_process():
    Path("my_sets.py").write_text(WITH_SETS)
    printed = {
        subprocess.check_output(
            [sys.executable, "my_sets.py"], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    (only,) = printed
    assert only.strip().endswith(b"()")


def test_code_that_cannot_be_told_resumes_only_under_a_name():
    stream = random.Random(0)
    policy = gridnav.Policy.from_function(lambda _: stream.randrange(4))
    first = gridnav.compare(policy, tiers=3, episodes=2, out="out", quiet=True).rows()
    with pytest.raises(
        gridnav.GridnavError, match=r"uses a Random object\. Give the agent a name="
    ):
        gridnav.compare(policy, tiers=3, episodes=2, out="out")
    named = {"spec": policy, "name": first[0]["agent"]}
    assert gridnav.compare(named, tiers=3, episodes=2, out="out", quiet=True).rows() == first


@pytest.fixture
def format_1(server):
    """A paid run as format 1 stored it, made from a new one."""
    (row,) = json_rows(*QUICK, "--agent", server.spec(input_price=1, output_price=2))
    (path,) = Path("out").rglob("run.json")
    header = json.loads(path.read_text())
    del header["labels"], header["policies"][0]["base_url"], header["task"]["generator"]
    del header["versions"][0]["reply_rules"]
    path.write_text(json.dumps(header | {"format": 1}))
    server.requests.clear()
    return row


def test_a_run_of_format_1_is_found_and_resumed(server, format_1):
    assert "rules" not in command(*QUICK, "--agent", server.spec()).stdout
    result = command(*QUICK, "--episodes", 3, "--agent", server.spec(history=5), "--json")
    assert (
        len(server.requests)
        == json.loads(result.stdout)[0]["total_calls"] - format_1["total_calls"]
    )
    assert f"different reply rules, versions 1 and {RULES_VERSION}" in result.stderr


def test_a_run_of_format_1_on_another_server_is_not_taken_for_this_one(server, format_1):
    (row,) = json_rows(*QUICK, "--dry-run", "--agent", server.spec(base_url=server.url + "/other"))
    assert (row["episodes"], row["stored_episodes"]) == (2, 0)


def test_a_run_records_the_version_of_the_reply_rules():
    run = gridnav.evaluate(llm_adapter.from_function(lambda _: "UP"), gridnav.MazeTask(episodes=1))
    assert run.header.versions[0]["reply_rules"] == str(RULES_VERSION)


def test_tiers_that_were_played_on_two_ports_say_so(server):
    with ScriptedServer(perfect_player) as other:
        for one, tier in ((server, "easy"), (other, "medium")):
            gridnav.compare(one.spec(), tiers=tier, episodes=1, out="out", quiet=True)
    for row in gridnav.Results.load("out").rows():
        assert f"medium on the server at {other.url}, and easy on {server.url}" in row["caveats"]


def test_teams_of_the_same_agents_in_other_numbers_stay_apart():
    for tier, seats in (
        ("medium", ["astar", "astar", "random"]),
        ("hard", ["astar", "random", "random"]),
    ):
        gridnav.compare(
            {"seats": seats}, tiers=tier, episodes=1, max_turns=2, out="out", quiet=True
        )
    assert len({row["agent"] for row in gridnav.Results.load("out").rows()}) == 2


@pytest.mark.parametrize(
    "source",
    [
        "import types; pkg = types.ModuleType('pkg'); pkg.sub = types.ModuleType('sub')\n"
        "pkg.sub.way = WAY; del WAY; f = lambda x: pkg.sub.way",
        "import functools; f = functools.singledispatch(lambda x, way=WAY: way)",
        "import functools\nclass Noisy:\n"
        "    def __init__(self, f, way): functools.update_wrapper(self, f); self.way = way\n"
        "    def __call__(self, x): return self.way\nf = Noisy(len, WAY)",
        "import collections; table = collections.defaultdict(lambda: WAY); f = lambda x: table[0]",
        "class Node:\n    def __lt__(self, other): return WAY\nf = lambda x: Node() < Node()",
        "def f(x): return f.way\nf.way = WAY",
        "table = {(row, 0): [0.5] for row in range(500)} | {0: WAY}; f = lambda x: table[0]",
    ],
)
def test_the_digest_follows_ordinary_code(source):
    def digests(way):
        exec(source, names := {"__name__": "notebook", "WAY": way})
        return gridnav.Policy.from_function(names["f"]).identity().digests

    assert digests("UP") == digests("UP") != digests("DOWN")


def test_what_cannot_be_read_or_is_imported_late_is_untold_and_no_crash():
    def late(observation, huge=10**5000):
        import scripted_runs  # noqa: F401

    opaque = gridnav.Policy.from_function(late).identity().opaque
    assert set(opaque) == {"an import of scripted_runs inside a function", "a int object"}


def weighted(weights):
    return gridnav.Policy.from_function(lambda _: int(weights[1000]))


def test_the_objects_among_a_factorys_options_count(monkeypatch):
    monkeypatch.setitem(sys.modules, "my_weights", sys.modules[__name__])
    agent = {"spec": "py:my_weights:weighted", "name": "mine"}
    options = {"tiers": 3, "episodes": 1, "max_turns": 1, "out": "out", "quiet": True}
    for _ in range(2):
        gridnav.compare(agent | {"weights": np.zeros(2000)}, **options)
    with pytest.raises(gridnav.GridnavError, match="a value that the code uses, changed"):
        gridnav.compare(agent | {"weights": np.eye(2000)[1000]}, **options)


def test_a_policy_that_has_learned_elsewhere_does_not_get_its_old_results():
    learner, task = Walker("UP"), gridnav.MazeTask(3, episodes=1, max_turns=2)
    for out in ("runs/val", "runs/val", None):
        gridnav.evaluate(learner, task, out=out)
    with pytest.raises(gridnav.GridnavError, match="changed while it played elsewhere"):
        gridnav.evaluate(learner, task, out="runs/val")


def remembering(observation, memo, way):
    return memo.setdefault((observation.tobytes(), way), way)


def test_agents_that_fill_one_cache_resume():
    for _ in range(2):
        memo = {}
        policies = [
            gridnav.Policy.from_function(partial(remembering, memo=memo, way=way)) for way in (0, 1)
        ]
        agents = [
            {"spec": policy, "name": name} for policy, name in zip(policies, "ab", strict=True)
        ]
        assert gridnav.compare(agents, tiers=3, episodes=1, out="out", quiet=True).complete
    assert not memo


def as_format_2(forget):
    for path in Path("out").rglob("run.json"):
        header = json.loads(path.read_text()) | {"format": 2}
        header["policies"][0].pop(forget, None)
        header["versions"][0].pop(forget, None)
        path.write_text(json.dumps(header))
    shutil.rmtree("out/plans")


def test_what_format_2_got_wrong_or_did_not_store_is_still_said_after_a_resume(server):
    for agent, forget, caveat in (
        (server.spec(seed=1), "seed_rules", "the same seed in every request"),
        (gridnav.Policy.from_function(saying("UP")), "digests", "with no hash of the code"),
    ):
        options = {"tiers": 3, "episodes": 1, "max_turns": 1, "repeats": 2, "out": "out"}
        gridnav.compare(agent, **options)
        as_format_2(forget)
        gridnav.compare(agent, **options)
        assert caveat in gridnav.Results.load("out").caveats()[0]
        shutil.rmtree("out")
