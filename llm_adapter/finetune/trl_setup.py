"""What both of TRL's trainers are given."""

from pathlib import Path
from typing import Any

import torch

import gridnav
from llm_adapter.backends.weights import without_progress_bars
from llm_adapter.checkpoints import as_os_error, training_run
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.trainable_model import TrainableModel


class Overrides:
    """Goes before either of TRL's trainers."""

    def _send_telemetry(self) -> None:
        """TRL would report each run to the Hub."""

    def create_model_card(self, *_: Any, **__: Any) -> None:
        """TRL would write one outside the checkpoint."""

    def _save_checkpoint(self, *given: Any) -> None:
        with as_os_error(), without_progress_bars():
            super()._save_checkpoint(*given)  # type: ignore[misc]


def arguments(
    kind: Any, config: TuningConfig, trainee: TrainableModel, out: Path, **ours: Any
) -> Any:
    """TRL's config of this kind: `ours` and other defaults, then the config's `[trl]`."""
    values = {
        "output_dir": str(training_run(out).scratch),
        "max_steps": config.steps,
        "seed": config.seed,
        "use_cpu": trainee.model.device.type == "cpu",
        "bf16": trainee.model.dtype == torch.bfloat16,
        "fp16": trainee.model.dtype == torch.float16,
        "report_to": "none",
        "save_strategy": "no",
        "logging_steps": 1,
        "disable_tqdm": True,
        "activation_checkpointing": False,
        "dataloader_pin_memory": False,
        "remove_unused_columns": False,
        "learning_rate": 2e-4,
        **ours,
    }
    for key, value in config.trl.items():
        default = values.get(key, getattr(kind, key, None))
        if isinstance(default, int | float) and not isinstance(value, int | float):
            raise gridnav.GridnavError(f"trl.{key} takes a value like {default}, not {value!r:.80}")
    try:
        return kind(**values | config.trl)
    except (TypeError, ValueError) as error:
        raise gridnav.GridnavError(f"trl: {error}") from None
