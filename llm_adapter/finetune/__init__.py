"""`gridnav train llm`: SFT and GRPO with LoRA, on TRL and PEFT."""
