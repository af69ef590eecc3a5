"""The arms of the experiment in docs/maze-lm-results.md: training one, and what is kept of it."""

import collections
import shlex
import statistics
import sys
from pathlib import Path

import torch
import transformers

import gridnav
import llm_adapter
from llm_adapter.checkpoints import Description, training_run
from llm_adapter.maze_lm.config import RlConfig, ScratchConfig
from llm_adapter.maze_lm.habits import habits
from llm_adapter.maze_lm.traces import CLOSING, OPENING
from llm_adapter.maze_lm.training import train
from llm_adapter.maze_lm.walks import SKILLS

# Every control has the same CPU time for RL, so none is stopped by its steps.
SHORT = {"steps": 10**6, "cpu_minutes": 4, "validation": {"every": 10**6, "episodes": 10}}


def without(*skills):
    return {"skills": [one for one in SKILLS if one not in skills]}


# Each arm's title, its changes to the preset maze-lm-base, and its changes to maze-lm-rl.
ARMS = {
    "full": ("`maze-lm-rl`", {}, {}),
    "short": ("The same recipe", {}, SHORT),
    "grpo": ("GRPO's advantage", {}, SHORT | {"advantage": "grpo"}),
    "score": ("The episode's score as the reward", {}, SHORT | {"reward": "score"}),
    "no-notes": ("A base that ignores its notes", without("notes"), SHORT),
    "no-goal": ("A base that never names the goal", without("goal"), SHORT),
    "no-trace": ("A base that writes no walk", {"skills": ["goal"]}, SHORT),
}
DEPTHS = 16, 24
transformers.utils.logging.disable_progress_bar()


def run_arm(out, arm, seed, *, split, mazes=200, pairs=100):
    """Train what isn't trained yet, play it, and return all that the tables need."""
    _, of_base, of_rl = ARMS[arm]
    base = _trained(ScratchConfig, "maze-lm-base", of_base, seed, out, arm if of_base else "all")
    after = _trained(RlConfig, "maze-lm-rl", of_rl | {"model": str(base)}, seed, out, arm)
    found = {"arm": arm, "seed": seed, "split": split}
    for stage, run in {"base": base, "rl": after}.items():
        best, last = training_run(run).best(), training_run(run).checkpoints()[-1]
        about = Description.read(last)
        found[stage] = {
            "config": {key: value for key, value in about.config.items() if key != "model"},
            "history": [point.model_dump(exclude_none=True) for point in about.history],
            "chosen_step": Description.read(best).history[-1].steps,
        }
        if stage == "rl" or arm == "full":
            found[stage] |= _played(best, split, mazes, pairs, every_test=arm == "full")
    return found


def _trained(kind, preset, changes, seed, out, name):
    run = Path(out, f"{preset}-{name}-{seed}")
    config = kind.parse(gridnav.read_config(preset) | changes | {"seed": seed})
    command = shlex.join(["python", "-m", "benchmarks.studies.maze_lm_rl", *sys.argv[1:]])
    train(config, run, resume=training_run(run).exists(), command=command)
    return run


def _played(checkpoint, split, mazes, pairs, *, every_test):
    """`solved` has a digit for each maze or pair of twins, in order, for the paired tests."""
    policy = gridnav.make_policy(f"hf:{checkpoint}")

    def play(task):
        return list(gridnav.Results([gridnav.evaluate(policy, task)]).trajectories())

    hard = play(gridnav.MazeTask("hard", episodes=mazes, split=split))
    replies = [one.transcript[-1]["content"] for one in hard]
    solved = {
        "hard": [one.metrics["reached_goal"] for one in hard],
        "optimal": [one.metrics["optimal"] for one in hard],
    }
    for depth in DEPTHS:
        task = gridnav.TwinsTask(kind="goal", depth=depth, pairs=pairs, split=split)
        right = [one.metrics["score"] for one in play(task)]
        solved[f"twins-{depth}"] = list(map(min, right[::2], right[1::2]))
    if every_test:
        for tier in ("easy", "medium"):
            played = play(gridnav.MazeTask(tier, episodes=mazes, split=split))
            solved[tier] = [one.metrics["reached_goal"] for one in played]
        traces = [reply.partition(CLOSING)[0] for reply in replies]
        suite = [one.maze for one in hard]
        solved["blank"] = _after_traces(checkpoint, suite, [OPENING] * len(suite))
        solved["swapped"] = _after_traces(checkpoint, suite, traces[1:] + traces[:1])
    values = collections.defaultdict(list)
    for one, reply in zip(hard, replies, strict=True):
        for name, value in habits(one.maze, reply).items():
            values[name].append(value)
    return {
        "solved": {name: "".join(str(int(one)) for one in row) for name, row in solved.items()},
        "habits": {name: statistics.fmean(row) for name, row in values.items()},
        "first_reply": replies[0],
    }


@torch.inference_mode()
def _after_traces(checkpoint, mazes, traces):
    """Whether the model reaches each goal when it has to write its route after a given trace."""
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint, padding_side="left")
    chats = [llm_adapter.prompt(maze, strategy="plan") for maze in mazes]
    prompts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    texts = [prompt + trace + CLOSING for prompt, trace in zip(prompts, traces, strict=True)]
    routes = []
    for first in range(0, len(texts), 25):
        inputs = tokenizer(texts[first : first + 25], padding=True, return_tensors="pt")
        written = model.generate(**inputs, max_new_tokens=50)  # as many cells as the turns allow
        routes += tokenizer.batch_decode(
            written[:, inputs.input_ids.shape[1] :], skip_special_tokens=True
        )
    return [
        llm_adapter.score(maze, f"Route:{route}")["reached_goal"]
        for maze, route in zip(mazes, routes, strict=True)
    ]
