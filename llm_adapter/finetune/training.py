"""A fine-tuning run, from top to bottom."""

from pathlib import Path
from typing import Any

import click
import torch
import transformers

import gridnav
from llm_adapter.checkpoints import Description, find_start, training_run
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.grpo import grpo_trainer
from llm_adapter.finetune.sft import sft_trainer
from llm_adapter.finetune.trainable_model import TrainableModel
from llm_adapter.finetune.unsupported import check_supported
from llm_adapter.policy import LanguagePolicy

_LIBRARIES = ("gridnav", "trl", "peft", "transformers", "torch")


def train(
    config: TuningConfig,
    out: Path,
    *,
    resume: bool = False,
    allow_test_split: bool = False,
    command: str = "",
) -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    run = training_run(out)
    run.check(config, resume=resume)  # before the model loads
    check_supported(config)
    if resume and (saved := run.checkpoints()):
        # A run goes on as it began, and one whose checkpoints don't say began with no guard.
        allow_test_split |= run.read(saved[-1]).get("uses_test", True)
    data = config.training_data(allow_test=allow_test_split)
    for notice in data.notices:
        click.echo(f"Notice: {notice}.", err=True)
    if config.threads:
        torch.set_num_threads(config.threads)
    trainee = TrainableModel(config)
    sampled = config.model_copy(update={"env": data.env})
    trainer = (sft_trainer if config.method == "sft" else grpo_trainer)(sampled, trainee, out)
    keeper = _Keeper(config, run, trainee, data)
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(keeper)
    with run.open(config, resume=resume, command=command, libraries=_LIBRARIES) as done:
        if not done:
            keeper.validate(0)
        if done < config.steps:
            trainer.train(resume_from_checkpoint=str(run.checkpoints()[-1]) if done else None)
    return run.best()


class _Keeper(transformers.TrainerCallback):
    """Has the trainer save when a validation is due, and makes a checkpoint of what it saves."""

    def __init__(
        self, config: TuningConfig, run: gridnav.TrainingRun, trainee: TrainableModel, data: Any
    ) -> None:
        self._config, self._run, self._trainee, self._data = config, run, trainee, data
        self._earlier = Description.read(start) if (start := find_start(config.model)) else None

    def validate(self, steps: int) -> None:
        with self._trainee.playing() as backend:
            policy = LanguagePolicy(backend, self._trainee.options)
            self._run.validate(policy, self._data.val_tasks, steps)

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        logs = {f"train/{name}": value for name, value in given["logs"].items()}
        self._run.trained(state.global_step, logs)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        steps, config = state.global_step, self._config
        control.should_save = steps % config.validation.every == 0 or steps >= config.steps

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.validate(state.global_step)
        description = Description.of(
            self._run,
            self._config,
            self._trainee.options,
            earlier=self._earlier,
            uses_test=self._data.uses_test,
        )
        self._run.keep(Path(args.output_dir, f"checkpoint-{state.global_step}"), description)
