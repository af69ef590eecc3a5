"""`gridnav train llm`."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import gridnav
from llm_adapter.checkpoints import DESCRIPTION
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.demonstrations import as_json_lines, demonstrations
from llm_adapter.maze_lm.config import ScratchConfig

_PRESET = "llm-sft"

_Config = TuningConfig | ScratchConfig


@click.command()
@click.option("--config", metavar="FILE", help=f"TOML file or preset.  [default: {_PRESET}]")
@click.option("--out", type=Path, metavar="DIR", help="The run's folder.  [default: in runs/]")
@click.option("--model", help="Replaces the config's model: a Hub name, a folder or a run.")
@click.option("--seed", type=int, help="Replaces the config's seed.")
@click.option("--steps", type=int, help="Replaces the config's number of optimiser steps.")
@click.option("--resume", is_flag=True, help="Resume from the last checkpoint in --out.")
@click.option("--export", type=Path, metavar="FILE", help="Only write the SFT data, as JSON Lines.")
def llm(
    *, config: str | None, out: Path | None, resume: bool, export: Path | None, **overrides: Any
) -> None:
    """Train a language model: from scratch, or by fine-tuning with SFT or GRPO.

    The model plays the val split at intervals. The run keeps its best checkpoint and its last.

    \b
    Examples:
      gridnav train llm --config maze-lm --out runs/my-lm
      gridnav train llm --config llm-sft --model HuggingFaceTB/SmolLM2-360M-Instruct
    """
    given = {name: value for name, value in overrides.items() if value is not None}
    with gridnav.exit_on_error():
        name, seed = Path(config or _PRESET).stem, given.get("seed")
        run = gridnav.TrainingRun.choose(out, DESCRIPTION, name=name, seed=seed, resume=resume)
        out = run.folder
        values = run.config() if resume and not config else gridnav.read_config(config or _PRESET)
        if "algorithm" in values:
            raise gridnav.GridnavError(f"{config or out} is for gridnav train ppo or dqn")
        kind = ScratchConfig if _is_from_scratch(values) else TuningConfig
        parsed: _Config = kind.parse(values | given, source=config or "")
        if isinstance(parsed, TuningConfig) and parsed.env.get("split", "train") != "train":
            click.echo(f"Warning: this trains on the {parsed.env['split']} split.", err=True)
        if export:
            _export(parsed, export)
        else:
            _train(parsed, out, resume)


def _is_from_scratch(values: dict[str, Any]) -> bool:
    return str(values.get("method")).strip().lower() == "scratch"


def _export(config: _Config, path: Path) -> None:
    if config.method != "sft":
        raise gridnav.GridnavError(f"--export needs a config for sft, not {config.method}")
    if path.exists():
        raise gridnav.GridnavError(f"{path} exists; give --export a new file")
    found = demonstrations(config, config.agent_options())
    gridnav.write_atomically(path, as_json_lines(found))
    click.echo(f"Wrote {len(found):,} chats to {path}")


def _train(config: _Config, out: Path, resume: bool) -> None:
    if config.method != "scratch" and not all(map(importlib.util.find_spec, ("trl", "peft"))):
        raise gridnav.GridnavError(
            "fine-tuning needs trl and peft; in gridnav's folder, run: pip install '.[finetune]'"
        )
    # Both are read when their libraries load. The trainer would spread over every GPU in sight.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    package = "maze_lm" if config.method == "scratch" else "finetune"
    train = importlib.import_module(f"llm_adapter.{package}.training").train
    click.echo(f"Training in {out}", err=True)
    try:
        best = train(config, out, resume=resume, command=shlex.join(["gridnav", *sys.argv[1:]]))
    except KeyboardInterrupt:
        again = ["gridnav", "train", "llm", "--resume", "--out", str(out)]
        click.echo(f"\nResume with: {shlex.join(again)}", err=True)
        raise
    view = "full" if config.method == "scratch" else str(config.env.get("view", "full"))
    compare = shlex.join(["gridnav", "compare", "--agent", f"hf:{out}", "--view", view])
    click.echo(f"Best checkpoint on val: {best}\nEvaluate it on test with:\n  {compare}")
