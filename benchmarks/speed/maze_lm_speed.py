"""Episodes a CPU second of RL on one tiny model: the method `rl`, and TRL's GRPO.

    python -m benchmarks.speed.maze_lm_speed [STEPS]

Both start from the same model. A step samples 8 replies to each of 32 hard mazes, scores them, and
makes one update of all the weights, at a rate too low to change the replies' lengths. Each way is
timed between the end of its first step and the end of its last, so loading and validation are out.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import gridnav
from benchmarks.markdown_tables import head, row
from llm_adapter.finetune import training as with_trl
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.maze_lm import training as our_own
from llm_adapter.maze_lm.config import RlConfig

MAZES, SAMPLES, RATE = 32, 8, 1e-9


def speed(train, config):
    ends = {}
    with tempfile.TemporaryDirectory() as folder:
        note = lambda _, step, __: ends.setdefault(step, time.process_time())  # noqa: E731
        with mock.patch.object(gridnav.TrainingRun, "trained", note):
            train(config, Path(folder))
    last = config.steps - 1  # TRL validates before it logs its last step
    return (last - 1) * MAZES * SAMPLES / (ends[last] - ends[1])


def compare(model, steps):
    shared = {"model": model, "steps": int(steps), "threads": 1, "reward": "score"}
    shared["validation"] = {"episodes": 1, "tiers": ["easy"]}
    trl = {"num_generations": SAMPLES, "per_device_train_batch_size": MAZES * SAMPLES}
    grpo = {"method": "grpo", "weights": "all", "device": "cpu", "env": {"maze_sizes": "hard"}}
    grpo |= {"data": {"episodes": MAZES * int(steps)}, "trl": trl | {"learning_rate": RATE}}
    rl = {"method": "rl", "mazes": [{"count": MAZES}], "samples": SAMPLES, "learning_rate": RATE}
    rl |= {"advantage": "grpo", "trained_samples": MAZES * SAMPLES}
    slow = speed(with_trl.train, TuningConfig.parse(shared | grpo))
    fast = speed(our_own.train, RlConfig.parse(shared | rl))
    return f"`{model}`", round(slow), round(fast), f"{fast / slow:.1f}"


def main(steps=8):
    rows = [compare(model, steps) for model in ("maze-lm-base", "maze-lm-rl")]
    head("Episodes a CPU second", "Model", "`grpo`, through TRL", "`rl`", "Ratio")
    for cells in rows:
        row(*cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
