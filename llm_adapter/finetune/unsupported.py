"""What training can't do, refused before any weights are loaded."""

import contextlib
import os

import peft
import torch
import transformers
from transformers.utils.peft_utils import find_adapter_config_file

import gridnav
from llm_adapter.finetune.config import TuningConfig


def check_supported(config: TuningConfig) -> None:
    """Raise if the run would need several GPUs, or a mixture of experts' auxiliary loss."""
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise gridnav.GridnavError(
            "training in several processes is not supported; run gridnav train llm by itself, "
            "without torchrun or accelerate launch"
        )
    if config.device != "cpu" and (gpus := torch.cuda.device_count()) > 1:
        raise gridnav.GridnavError(
            f"training on several GPUs is not supported, and {gpus} are visible; "
            "choose one, as with CUDA_VISIBLE_DEVICES=0"
        )
    if config.method != "sft" and _balances_experts(config):
        raise gridnav.GridnavError(
            f"{config.model} is a mixture-of-experts model, and GRPO here doesn't support their "
            "load-balancing loss; choose a dense model, or set trl.router_aux_loss_coef = 0"
        )


def _balances_experts(config: TuningConfig) -> bool:
    """Whether TRL would ask our forward pass for the routers' loss."""
    source, revision = config.source(), config.agent_options().revision
    with contextlib.suppress(OSError, ValueError):  # loading the model explains these
        if find_adapter_config_file(source, revision=revision):
            adapter = peft.PeftConfig.from_pretrained(source, revision=revision)
            source, revision = str(adapter.base_model_name_or_path), adapter.revision
        model = transformers.AutoConfig.from_pretrained(
            source, revision=revision, trust_remote_code=False
        ).get_text_config()
        weight = config.trl.get("router_aux_loss_coef", getattr(model, "router_aux_loss_coef", 0))
        return hasattr(model, "output_router_logits") and bool(weight)
    return False
