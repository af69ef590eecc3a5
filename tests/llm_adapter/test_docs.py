"""The examples in the pages on language models, and the presets that they name."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from gridnav.experiments.agents import Agent
from llm_adapter.backends.architectures import FAST_MODEL_TYPES, FAST_ROPE_TYPES
from llm_adapter.strategies import STRATEGIES
from scripted_server import ScriptedServer, depth_first_player, perfect_player

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join((DOCS / f"{page}.md").read_text() for page in ("llms", "strategies", "backends"))


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES, re.S)


def compare(*arguments):
    result = CliRunner().invoke(main, ["compare", *arguments, "--episodes", "1", "--json"])
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(("number", "score"), [(0, 1.5), (1, 0)])
def test_python_examples(number, score, capsys, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ScriptedServer(perfect_player) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        exec(blocks("python")[number].replace("http://localhost:8000/v1", server.url), {})
    assert float(capsys.readouterr().out) == score


def test_the_config_with_its_own_prompts(tmp_path):
    (config,) = blocks("toml")
    path = tmp_path / "terse.toml"
    with ScriptedServer(perfect_player) as server:
        path.write_text(config.replace("openai:gpt-6-luna", server.spec()))
        (row,) = compare(str(path), "--tier", "easy")
    assert row["score"] == 1.5
    assert server.requests[0]["messages"][0]["content"].endswith("Answer with one word.")


def test_every_prompt_is_listed():
    names = {name for strategy in STRATEGIES.values() for name in strategy.wording}
    assert [name for name in names if f"`{name}`" not in PAGES] == []


def test_the_models_on_the_fast_path_are_listed():
    for names in (FAST_MODEL_TYPES, FAST_ROPE_TYPES):
        assert f"| {', '.join(f'`{name}`' for name in sorted(names))} |" in PAGES


def test_another_model_gets_the_studys_setting():
    with ScriptedServer(depth_first_player) as server:
        rows = compare("look-move", "--agent", server.spec(strategy="look-move"), "--agent", "dfs")
    assert [row["reached_goal"] for row in rows[::4]] == [1, 1]
    system, opening = server.requests[0]["messages"]
    assert opening["content"] == "You are at (4, 4). The goal is at (1, 1)."
    assert "100 calls" in system["content"]
    assert "A*" in system["content"]


@pytest.mark.parametrize(
    ("preset", "strategies"),
    [("look-move", ["look-move"]), ("twc-react", ["basic", "react1", "react2"])],
)
def test_the_presets_models_can_be_made(preset, strategies, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    tables = [agent for agent in gridnav.read_config(preset)["agents"] if isinstance(agent, dict)]
    assert [Agent.parse(table).policies[0].options.strategy for table in tables] == strategies
