"""Fine-tuning by SFT and GRPO, on TRL and PEFT."""
