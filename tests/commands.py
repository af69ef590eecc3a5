"""The `gridnav` command, run in this process."""

import csv
import html
import json
import re
from pathlib import Path

from click.testing import CliRunner

from gridnav.cli import main


def command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def json_rows(*arguments, status=0):
    return json.loads(command(*arguments, "--json", status=status).stdout)


def csv_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def every_form(results, out):
    """Each way in which results are shown or exported, as text without escapes or line breaks."""
    files = [
        path
        for name in ("results.csv", "twins.csv", "ladder.csv")
        if (path := Path(out, name)).exists()
    ]
    files += [Path(out, name) for name in ("report.html", "report.md", "tables.tex")]
    texts = [str(results), results.to_latex(), results.to_markdown(), results.method()]
    texts += [results._repr_html_(), " ".join(row["caveats"] for row in results.rows())]
    texts += [path.read_text("utf-8") for path in files]
    return [" ".join(re.sub(r"\\(?=\W|_)", "", html.unescape(text)).split()) for text in texts]
