"""The examples of these pages run, in order, and print what the `text` block after them shows."""

import importlib
import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from gridnav.cli import main
from gridnav.experiments.agents import line_up
from gridnav.experiments.options import Config

DOCS = Path(__file__).parents[1] / "docs"
RUNNABLE = [
    *("agents", "environment", "formats", "own-agent", "own-generator", "own-task"),
    *("maze-lm", "python", "replies", "teams", "twins"),
]
PAGES = [DOCS.parent / "README.md", DOCS.parent / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (DOCS / f"{page}.md").read_text(), re.M | re.S)


def run_gridnav(arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    yield
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_the_tutorial_word_for_word(working_folder, capsys):
    (_, install), *blocks = blocks_of("tutorial")
    assert "pip install" in install  # the one step that is left out
    printed = ""
    for language, source in blocks:
        if language == "python":
            Path(re.match(r"# (\w+\.py)\n", source)[1]).write_text(source)
        elif language == "text":
            assert [line.rstrip() for line in printed.splitlines()][: source.count("\n")] == (
                source.splitlines()
            )
        elif source.startswith("python "):
            runpy.run_path(source.split()[1], run_name="__main__")
            printed = capsys.readouterr().out
        else:
            program, *arguments = shlex.split(source)
            assert program == "gridnav"
            printed = run_gridnav(arguments)
    files = re.findall(r"`((?:runs/[\w/-]+|mine)\.\w+)`", (DOCS / "tutorial.md").read_text())
    assert files
    assert [file for file in files if not Path(file).exists()] == []


@pytest.mark.parametrize("page", RUNNABLE)
def test_a_pages_examples(page, working_folder, capsys):
    blocks = blocks_of(page)
    assert "python" in dict(blocks)
    if page == "maze-lm":  # its commands train for minutes
        blocks = [block for block in blocks if block[0] != "sh"]
    names, printed = {"__name__": page}, None
    for language, source in blocks:
        if language == "python":
            if file := re.match(r"# (\w+\.py)\n", source):
                Path(file[1]).write_text(source)
            exec(source, names)
        elif language == "text" and printed:
            assert printed == source
        elif language == "sh":
            for program, *arguments in map(shlex.split, source.splitlines()):
                assert program == "gridnav"
                run_gridnav(arguments if "generate" in arguments else [*arguments, "--episodes=5"])
        elif language == "toml":
            assert line_up({"agents": Config.parse(tomllib.loads(source)).agents})
        printed = capsys.readouterr().out


def test_the_readmes_example(capsys):
    (source,) = re.findall(r"```python\n(.*?)```", (DOCS.parent / "README.md").read_text(), re.S)
    exec(source, {})
    assert capsys.readouterr().out == "[1.0, 0.0]\n"


def test_the_api_reference_lists_every_public_name():
    public = [
        f"{package}.{name}"
        for package in ("gridnav", "gridnav_baselines", "gridnav_inspect", "llm_adapter")
        for name in importlib.import_module(package).__all__
        if not name.startswith("__")
    ]
    assert sorted(re.findall(r"^::: (.*)", (DOCS / "api.md").read_text(), re.M)) == sorted(public)


def test_the_index_links_to_every_page():
    linked = re.findall(r"\]\(([\w-]+\.md)\)", (DOCS / "index.md").read_text())
    assert {"index.md", *linked} == {page.name for page in DOCS.glob("*.md")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
