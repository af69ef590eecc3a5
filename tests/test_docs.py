"""The examples of these pages run, in order, and print what the `text` block after them shows."""

import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from gridnav.cli import main
from gridnav.evaluation.comparison import Comparison, Entrant

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["environment", "teams", "agents", "formats"])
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
            assert [Entrant.parse(one) for one in Comparison.parse(tomllib.loads(source)).agents]
        printed = capsys.readouterr().out
