"""Short names, what a plot draws, which tier comes first, and the config in a plan."""

import json
import tomllib
from xml.etree import ElementTree

import pytest
from PIL import Image

import gridnav
import llm_adapter
from gridnav import MazeTask, evaluate
from gridnav.analysis.behaviour import behaviour
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.analysis.statistics import Estimate
from gridnav.experiments.stored_config import config_text
from gridnav.report import drawing
from gridnav.report.findings import Findings
from gridnav.report.short_names import short_names
from scripted_runs import Outage

AT = ",base_url=http://localhost:8000/v1"


@pytest.mark.parametrize(
    "expected",
    [
        {f"openai:org/Llama-3.1-{n}B-Instruct{AT}": f"Llama-3.1-{n}B-Instruct" for n in (8, 70)},
        {f"openai:m,base_url=http://host{n}/v1": f"m server {n}" for n in (1, 2)},
        {"lookahead,depth=12,heuristic=false": "lookahead depth=12 heuristic=false"},
        {"openai:m,base_url=http://h": "m", "astar": "astar"},
        {f"rllib:runs/a-long-experiment/seed{n}/best": f"seed{n}/best" for n in (1, 2)},
        {
            f"openai:org/Llama-8B,strategy=plan{AT}": "Llama-8B strategy=plan",
            f"openai:org/Qwen3-32B,strategy=react2{AT},input_price=1": "Qwen3-32B strategy=react2",
        },
        {
            f"SmolLM2-135M-Instruct hint=true history={n} temperature={t} spaced=true": (
                f"SmolLM2-135M-Instruct history={n} temperature={t}"
            )
            for n in (0, 5)
            for t in (0, 1)
        },
        {
            f"hf:a-very-long-name-of-a-{n}b-model-that-was-tuned-for-chat": (
                f"a-very-lon…-of-a-{n}b-model-that-w…"
            )
            for n in (1, 7)
        },
        {f"openai:a{AT} + openai:b{AT}": "a + b", f"openai:b{AT} + bfs": "b + bfs"},
        {f"openai:m{AT},timeout={n}": f"m ({n})" for n in (1, 2)},
    ],
)
def test_a_short_name_keeps_the_part_that_differs(expected):
    assert short_names(expected) == expected


def test_a_paper_gets_short_names_and_data_the_whole_ones(tmp_path, without_plots):
    names = [f"openai:meta-llama/Llama-3.1-{size}B-Instruct{AT}" for size in (8, 70)]
    agents = [
        {"spec": one, "name": name} for one, name in zip(("bfs", Outage(1)), names, strict=True)
    ]
    results = gridnav.ladder(agents, episodes=2, max_size=3, out=tmp_path, quiet=True)
    for text in (results.to_latex(), results.to_markdown(), (tmp_path / "tables.tex").read_text()):
        assert "://" not in text
        assert "Llama-3.1-8B-Instruct " in text
        assert "Llama-3.1-70B-Instruct has no result" in text
    assert "<li>Llama-3.1-70B-Instruct has no result" in (tmp_path / "report.html").read_text()
    assert 'data-metric="optimal" >' in (tmp_path / "report.html").read_text()
    assert f"{names[0]}, called Llama-3.1-8B-Instruct" in results.method()
    assert results.table()["agent"].tolist() == names
    assert f"{names[1]} has no result" in (tmp_path / "ladder.csv").read_text()


def test_a_ladder_opens_at_the_size_at_which_its_agents_differ_most():
    results = gridnav.ladder(["astar", "random"], episodes=4, max_size=8, quiet=True)
    findings = Findings.of(Leaderboard.of(results.runs))
    assert len(findings.on(findings.leaderboard.tiers[-1])) == 1
    assert [cell.values("optimal").mean() for cell in findings.on(findings.tiers[-1])] == [1, 0]


def test_a_plot_of_one_size_has_a_whole_legend_its_own_markers_and_no_pile(tmp_path):
    names = {f"{n}": f"agent {n} " + "W" * 50 * (n == 3) for n in range(16)}
    points = {name: [(6, Estimate(1, 0.9, 1))] for name in names}
    looks = drawing.Looks(names, points)
    assert len({(one.marker()["marker"], one.marker().get("mfc")) for one in looks.values()}) == 16
    with drawing.style():
        axes = drawing.lines(points, looks)
        xs = sorted({one.get_transform().transform((6, 1))[0] for one in axes.lines})
        plot = drawing.finish(axes, "name", "title", looks)
    assert len(xs) == 16
    assert xs[1] - xs[0] > 15
    plot.save(tmp_path / "plot.png")
    with Image.open(tmp_path / "plot.png").convert("L") as picture:
        edges = (picture.width - 3, 0, *picture.size), (0, picture.height - 3, *picture.size)
        assert [picture.crop(edge).getextrema() for edge in edges] == [(255, 255)] * 2


def test_of_many_agents_a_plot_draws_a_few_and_says_so():
    task, agents = MazeTask("hard", episodes=10), ["bfs"] * 25 + ["dfs", "greedy", "greedy"]
    runs = [evaluate(one, task, name=f"agent {at:02}") for at, one in enumerate(agents)]
    svg = gridnav.Results(runs).plots("optimal")["optimal-by-size"].svg
    texts = [text.strip() for text in ElementTree.fromstring(svg).itertext()]
    drawn = {text for text in texts if "agent" in text}
    assert len(drawn) == 10
    assert drawn > {"agent 00", "agent 25", "agent 26"}
    assert any(text.startswith("10 of 28 are drawn") for text in texts)


@pytest.mark.parametrize(
    ("reply", "options", "label"),
    [
        ("?", {"strategy": "plan", "max_calls": 1}, "unusable replies"),
        ("Route: UP", {"strategy": "plan", "replan": True, "max_calls": 2}, "out of calls"),
        ("Action: look", {"strategy": "look-move", "max_calls": 2}, "out of calls"),
    ],
)
def test_a_model_that_is_stopped_gets_the_reason_as_its_label(reply, options, label):
    policy = llm_adapter.from_function(lambda _: reply, **options)
    assert behaviour([evaluate(policy, MazeTask("hard", episodes=1))]).labels == [(label,)]


def test_a_prompt_that_outgrows_the_context_is_not_called_giving_up():
    class Small(llm_adapter.Backend):
        def describe(self):
            return {"model": "small"}

        def complete(self, requests):
            endings = ("overflow" if len(one.messages) > 2 else "finished" for one in requests)
            return [llm_adapter.Reply(text="UP", ending=ending) for ending in endings]

    run = evaluate(llm_adapter.from_backend(Small()), MazeTask("hard", episodes=1))
    assert behaviour([run]).labels == [("out of context",)]


def test_the_page_shows_the_config_and_the_options_and_stores_no_secret(tmp_path, without_plots):
    config = tmp_path / "study.toml"
    config.write_text("""
        # The old key was SECRET1
        tiers = "easy"
        agents = [
            "openai:m,api_key=SECRET2,max_tokens=9,api_key_env=MY_KEY",
            { spec = "openai:m", base_url = "https://me:SECRET3@h", h = { Api-Key = "SECRET4" } },
            { spec = "py:mine:Agent", name = "<b>mine", login = "SECRET5", depth = 3 },
            "py:mine:Agent,login=SECRET6",
            { spec = "openai:m", a = "Bearer SECRET7", prompts = { hint = "Say \\"é\\"\\n# now" } },
        ]
    """, "utf-8")  # fmt: skip
    out = tmp_path / "out"
    gridnav.compare("bfs", config=config, episodes=2, out=out, quiet=True)
    assert not [one for one in out.rglob("*.*") if b"SECRET" in one.read_bytes()]
    text = json.loads((out / "plans/1-compare.plan.json").read_text())["config"]
    assert tomllib.loads(text)["agents"][::2] == [
        "openai:m,api_key=(hidden),max_tokens=9,api_key_env=MY_KEY",
        {"spec": "py:mine:Agent", "name": "<b>mine", "login": "(hidden)", "depth": 3},
        {"spec": "openai:m", "a": "Bearer (hidden)", "prompts": {"hint": 'Say "é"\n# now'}},
    ]
    page = gridnav.Results.load(out).write_report(tmp_path / "again").read_text("utf-8")
    assert page == (out / "report.html").read_text("utf-8")
    assert "name = &#34;&lt;b&gt;mine&#34;" in page
    assert "<dt>episodes</dt><dd>2</dd>" in page


@pytest.mark.parametrize("preset", ["compare", "twc-react"])
def test_a_config_with_no_secret_is_stored_whole(preset):
    assert tomllib.loads(config_text(preset)) == gridnav.read_config(preset)
