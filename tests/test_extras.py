"""The extras, with the versions that `pyproject.toml` and `constraints.txt` install."""

import asyncio

import pytest
from inspect_ai.model import get_model

from scripted_server import ScriptedServer


@pytest.mark.parametrize("name", ["openai/gpt-5", "anthropic/claude-x", "google/gemini-x"])
def test_inspect_accepts_the_providers_package(name):
    with ScriptedServer(str) as server:
        assert str(get_model(name, base_url=server.url, api_key="none", memoize=False)) == name


def test_inspect_reaches_a_compatible_server():
    with ScriptedServer(lambda _: "UP") as server:
        model = get_model("ollama/scripted", base_url=server.url, api_key="none", memoize=False)
        assert asyncio.run(model.generate("Which way?")).completion == "UP"
