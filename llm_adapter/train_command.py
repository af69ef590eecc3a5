"""`gridnav train llm`."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import gridnav
from llm_adapter.checkpoints import DESCRIPTION, training_run
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.demonstrations import as_json_lines, demonstrations
from llm_adapter.maze_lm.config import RlConfig, ScratchConfig

_PRESET = "llm-sft"
_ADVICE = """You can try:
  - more --steps, or another learning rate;
  - another --seed, and report this one as a failure;
  - for RL, which learns from successes: a nearer goal_distance or another --model."""

_Config = TuningConfig | ScratchConfig | RlConfig
_KINDS: dict[str, type[_Config]] = {"scratch": ScratchConfig, "rl": RlConfig}


@click.command()
@click.option("--config", metavar="FILE", help=f"TOML file or preset.  [default: {_PRESET}]")
@click.option("--out", type=Path, metavar="DIR", help="The run's folder.  [default: in runs/]")
@click.option(
    "--model", help="Replaces the config's model: a Hub name, a folder, a run or a shipped model."
)
@click.option("--seed", type=int, help="Replaces the config's seed.")
@click.option("--steps", type=int, help="Replaces the config's number of optimiser steps.")
@click.option("--resume", is_flag=True, help="Resume from the last checkpoint in --out.")
@click.option("--export", type=Path, metavar="FILE", help="Only write the chats, as JSON Lines.")
@click.option(
    "--allow-test-split",
    is_flag=True,
    help="Allow fine-tuning on test mazes. Every table then marks the agent as trained on test.",
)
def llm(
    *,
    config: str | None,
    out: Path | None,
    resume: bool,
    export: Path | None,
    allow_test_split: bool,
    **overrides: Any,
) -> None:
    """Train a language model: from scratch, with RL, or by fine-tuning with SFT or GRPO.

    The model plays the val split at intervals. The run keeps its best checkpoint and its last.

    \b
    Examples:
      gridnav train llm --config maze-lm --out runs/my-lm
      gridnav train llm --config maze-lm-rl --out runs/my-rl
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
        kind = _KINDS.get(str(values.get("method")).strip().lower(), TuningConfig)
        parsed: _Config = kind.parse(values | given, source=config or "")
        if allow_test_split and kind is not TuningConfig:
            raise gridnav.GridnavError(
                f"--allow-test-split does nothing here: {parsed.method} always uses the train split"
            )
        if export:
            _export(parsed, export, allow_test_split)
        else:
            _train(parsed, out, resume, allow_test_split)


def _export(config: _Config, path: Path, allow_test_split: bool) -> None:
    if path.exists():
        raise gridnav.GridnavError(f"{path} exists; give --export a new file")
    if config.method == "scratch":
        text = "".join(importlib.import_module("llm_adapter.maze_lm.batches").json_lines(config))
    elif config.method == "sft":
        data = config.training_data(allow_test=allow_test_split)
        for notice in data.notices:
            click.echo(f"Notice: {notice}.", err=True)
        config = config.model_copy(update={"env": data.env})
        text = as_json_lines(demonstrations(config, config.agent_options()))
    else:
        raise gridnav.GridnavError(
            f"--export needs a config for sft or scratch, not {config.method}"
        )
    gridnav.write_atomically(path, text)
    click.echo(f"Wrote {len(text.splitlines()):,} chats to {path}")


def _train(config: _Config, out: Path, resume: bool, allow_test_split: bool) -> None:
    env = config.env if isinstance(config, TuningConfig) else None
    if env is not None and not all(map(importlib.util.find_spec, ("trl", "peft"))):
        raise gridnav.GridnavError(
            "fine-tuning needs trl and peft; in gridnav's folder, run: pip install '.[finetune]'"
        )
    # Both are read when their libraries load. The trainer would spread over every GPU in sight.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    package = "maze_lm" if env is None else "finetune"
    train = importlib.import_module(f"llm_adapter.{package}.training").train
    click.echo(f"Training in {out}", err=True)
    typed = shlex.join(["gridnav", *sys.argv[1:]])
    allowed = {"allow_test_split": True} if allow_test_split else {}
    try:
        best = train(config, out, resume=resume, command=typed, **allowed)
    except KeyboardInterrupt:
        again = ["gridnav", "train", "llm", "--resume", "--out", str(out)]
        click.echo(f"\nResume with: {shlex.join(again)}", err=True)
        raise
    view = str((env or {}).get("view", "full"))
    compare = shlex.join(["gridnav", "compare", "--agent", f"hf:{out}", "--view", view])
    click.echo(f"Best checkpoint on val: {best}")
    is_aimless = config.method == "scratch" and config.trace in ("walk", "random")
    if not is_aimless and (failure := training_run(out).failure()):
        click.echo(f"Warning: {failure}. See {out / 'curve.png'}.\n{_ADVICE}", err=True)
    else:
        click.echo(f"Evaluate it on test with:\n  {compare}")
