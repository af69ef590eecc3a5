"""The arms of the experiment in docs/maze-lm-results.md, and their training.

An arm is a chain of training stages. The steps are set so that every arm takes about the same CPU
time. A stage validates only at its end, so no checkpoint is selected.
"""

import gridnav
from llm_adapter.checkpoints import Description, training_run
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.maze_lm.config import ScratchConfig


def sft(trace, steps):
    return gridnav.read_config("maze-lm") | {"trace": trace, "steps": steps}


def grpo(sizes, steps, learning_rate):
    values = gridnav.read_config("maze-lm-grpo") | {"steps": steps}
    values["env"]["maze_sizes"] = sizes
    values["trl"]["learning_rate"] = learning_rate
    return values


# Each stage's config, and the stage that it starts from.
STAGES = {
    "routes": (sft("none", 3000), None),
    "traces": (sft("search", 1700), None),
    "other-traces": (sft("other-maze", 1650), None),
    "short": (sft("search", 850), None),
    "short-grpo": (grpo("easy,medium,hard", 95, 3e-5), "short"),
    "format": (sft("random", 150), None),
    "format-easy": (grpo("easy", 55, 1.5e-4), "format"),
    "format-medium": (grpo("easy,medium", 30, 1.5e-4), "format-easy"),
    "format-grpo": (grpo("easy,medium,hard", 22, 1.5e-4), "format-medium"),
}
# The five arms, and the two starting points of GRPO.
ROWS = {
    "routes": "SFT on routes",
    "traces": "SFT on traces",
    "other-traces": "SFT on other mazes' traces",
    "short": "Short SFT",
    "short-grpo": "Short SFT, then GRPO",
    "format": "Format only",
    "format-grpo": "Format, then GRPO",
}


def folder(out, stage, seed):
    return out / "training" / f"{stage}-{seed}"


def train(out, stage, seed):
    """Train a stage, after those that it starts from. A finished stage is left as it is."""
    from llm_adapter.finetune import training as finetuning
    from llm_adapter.maze_lm import training as from_scratch

    values, earlier = STAGES[stage]
    values = values | {"seed": seed, "validation": {"every": values["steps"], "episodes": 5}}
    run = folder(out, stage, seed)
    resume = training_run(run).exists()
    if earlier:
        train(out, earlier, seed)
        config = TuningConfig.parse(values | {"model": str(folder(out, earlier, seed))})
        finetuning.train(config, run, resume=resume)
    else:
        from_scratch.train(ScratchConfig.parse(values), run, resume=resume)


def cpu_seconds(out, stage, seed):
    """Of a stage and those that it starts from."""
    own = Description.read(training_run(folder(out, stage, seed)).best()).history[-1].cpu_seconds
    earlier = STAGES[stage][1]
    return own + (cpu_seconds(out, earlier, seed) if earlier else 0)
