"""A copy of examples/ as the working folder."""

import contextlib
import shutil
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


@contextlib.contextmanager
def working_in_examples(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    try:
        yield folder
    finally:
        for path in folder.glob("*.py"):
            sys.modules.pop(path.stem, None)
