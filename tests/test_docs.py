"""The examples of these pages run, in order, and print what the `text` block after them shows."""

import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from gridnav.cli import main
from gridnav.evaluation.experiment_config import Comparison
from gridnav.evaluation.sweeps import entrants_of

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["environment", "teams", "agents", "formats", "python"])
def test_a_pages_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", (DOCS / f"{page}.md").read_text(), re.M | re.S)
    assert "python" in dict(blocks)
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
                result = CliRunner().invoke(main, [*arguments, "--episodes=5"])
                assert (program, result.exit_code) == ("gridnav", 0), result.output
        elif language == "toml":
            assert [entrants_of(one) for one in Comparison.parse(tomllib.loads(source)).agents]
        printed = capsys.readouterr().out


def test_the_readmes_example(capsys):
    (source,) = re.findall(r"```python\n(.*?)```", (DOCS.parent / "README.md").read_text(), re.S)
    exec(source, {})
    assert capsys.readouterr().out == "[1.0, 0.0]\n"


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))])
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
