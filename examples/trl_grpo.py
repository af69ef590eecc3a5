"""Train a language model to write routes, with TRL's own GRPO trainer.

pip install '.[finetune]'
python examples/trl_grpo.py [STEPS [MODEL]]

On a CPU, the default model takes minutes for a step, and llm_adapter/weights/maze-lm a second.
"""

import os
import sys

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # or TRL reports the run to the Hub

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import llm_adapter


def reward(completions, maze, **_):
    """The score, and a little for progress, since a small model seldom reaches the goal."""
    scores = map(llm_adapter.score, maze, completions)
    return [s["score"] + 0.2 * s["progress_metric"] - 0.1 * s["unusable_replies"] for s in scores]


def train(steps=5, model="HuggingFaceTB/SmolLM2-135M-Instruct"):
    rows = llm_adapter.dataset(200, strategy="plan", maze_sizes="hard", split="train")
    config = GRPOConfig(
        output_dir="runs/trl",
        max_steps=int(steps),
        per_device_train_batch_size=8,
        num_generations=8,
        max_completion_length=128,
        learning_rate=1e-5,
        bf16=torch.cuda.is_available(),
        activation_checkpointing=False,
        logging_steps=1,
        report_to="none",
        save_strategy="no",
    )
    dataset = Dataset.from_list(rows, on_mixed_types="use_json")
    trainer = GRPOTrainer(model, reward_funcs=reward, args=config, train_dataset=dataset)
    trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    train(*sys.argv[1:])
