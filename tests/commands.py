"""The `gridnav` command, run in this process."""

import csv
import json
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
