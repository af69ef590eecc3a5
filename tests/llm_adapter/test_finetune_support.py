"""What training refuses. The models here are configs with no weights, so none can train."""

import peft
import pytest
import torch
import transformers
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.sft_trainer import SFTTrainer

import gridnav
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.training import train
from llm_adapter.finetune.unsupported import check_supported


def config(model, **changes):
    return TuningConfig.parse({"method": "grpo", "model": str(model), "steps": 1} | changes)


@pytest.mark.parametrize("kind", [transformers.MixtralConfig, transformers.Qwen3MoeConfig])
def test_grpo_refuses_a_mixture_of_experts(tmp_path, kind):
    kind().save_pretrained(model := tmp_path / "model")
    peft.LoraConfig(base_model_name_or_path=str(model)).save_pretrained(tmp_path / "adapter")
    for source in (model, tmp_path / "adapter"):
        with pytest.raises(gridnav.GridnavError, match="is a mixture-of-experts model"):
            train(config(source), tmp_path / "run")
    assert not (tmp_path / "run").exists()
    check_supported(config(model, trl={"router_aux_loss_coef": 0}))
    check_supported(config(model, method="sft", data={"teacher": "dfs"}))


def test_several_gpus_or_processes_are_refused(tmp_path, monkeypatch):
    transformers.LlamaConfig().save_pretrained(model := tmp_path / "model")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(gridnav.GridnavError, match=r"several GPUs .* 2 are visible"):
        train(config(model), tmp_path / "run")
    check_supported(config(model, device="cpu"))
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(gridnav.GridnavError, match="several processes"):
        train(config(model, device="cpu"), tmp_path / "run")


def test_trl_has_the_private_methods_that_we_override():
    assert hasattr(GRPOTrainer, "_get_per_token_logps_and_entropies")
    for trainer in (GRPOTrainer, SFTTrainer):
        assert hasattr(trainer, "_send_telemetry")
        assert hasattr(trainer, "_save_checkpoint")
