"""docs/trainers.md: its Python examples, the dataset in `datasets`, and real steps in plain TRL."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import datasets
import pytest
from safetensors.numpy import load_file

import llm_adapter
from commands import json_rows

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "trainers.md").read_text()


def test_the_examples_print_what_the_page_shows(capsys):
    examples, names = re.findall(r"```python\n([^`]*)```\s+```text\n([^`]*)```", PAGE), {}
    assert len(examples) == 2
    for source, printed in examples:
        exec(source, names)
        assert capsys.readouterr().out == printed


@pytest.mark.parametrize("options", [{"split": "val"}, {"strategy": "tools"}, {"image": True}])
def test_datasets_loads_the_rows_unchanged(options, tmp_path):
    rows, file = llm_adapter.dataset(3, **options), tmp_path / "rows.jsonl"
    assert datasets.Dataset.from_list(rows, on_mixed_types="use_json").to_list() == rows
    file.write_text("\n".join(map(json.dumps, rows)))
    assert datasets.Dataset.from_json(str(file), cache_dir=tmp_path).to_list() == rows


def test_trl_trains_a_model_that_gridnav_then_plays(tmp_path, monkeypatch, capsys):
    commands = re.search(r"^python (examples/trl_grpo.*?)#.*\ngridnav (.*)", PAGE, re.M).groups()
    (script, steps, model), compare = map(shlex.split, commands)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script, steps, str(ROOT / model)])
    runpy.run_path(str(ROOT / script), run_name="__main__")
    log = capsys.readouterr().out
    rewards, gradients = (
        [float(value) for value in re.findall(rf"'{name}': '(.*?)'", log)]
        for name in ("reward", "grad_norm")
    )
    assert len(rewards) == int(steps)
    assert max(rewards) > 1
    assert max(gradients) > 0
    before, after = (
        load_file(Path(one, "model.safetensors")) for one in (ROOT / model, "runs/trl")
    )
    assert all((before[name] != after[name]).any() for name in before)
    (row,) = json_rows(*compare, "--tier=easy", "--episodes=4")
    assert row["reached_goal"] > 0.5
