"""Where is a decision carried? Patch one twin's activations into the other, and draw the effect.

    python patch_twins.py [PICTURE.png]

An effect of 0 means that the first move stays the same, and 1 that it becomes the other twin's.
"""

import sys

import numpy as np
import torch
import transformers
from matplotlib.figure import Figure

import gridnav
import gridnav_baselines
import llm_adapter

(PAIR,) = gridnav.twins(1, depth=15, tier="hard", split="val")
SOURCE, TARGET = PAIR.mazes
TRACE_TOKENS = 8  # how many of the last tokens before the route are patched


def network_effects():
    """For each tile of ppo-sparse: the effect of giving it the source's state throughout."""
    agent = gridnav.make_policy("ppo-sparse,iterations=60")
    theirs, ours = PAIR.moves

    def preference(maze, hook=None):
        logits = gridnav_baselines.run_with_hook(agent, maze, hook)[maze.starts[0]]
        return logits[theirs] - logits[ours]

    states = {}
    whole, none = preference(SOURCE, states.__setitem__), preference(TARGET)
    effects = np.full(TARGET.walls.shape, np.nan)
    for tile in map(tuple, np.argwhere(~(SOURCE.walls & TARGET.walls))):

        def patch(iteration, state, tile=tile):
            state[tile] = states[iteration][tile]
            return state

        effects[tile] = (preference(TARGET, patch) - none) / (whole - none)
    return effects


@torch.no_grad()
def model_effects():
    """For each layer and token of maze-lm: the effect of giving it the source's residual stream."""
    folder = gridnav.shipped_folder("maze-lm")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def played(maze):
        """The tokens up to the route, the route's first token, and the length of the prompt."""
        chat = llm_adapter.prompt(maze, strategy="plan")
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        tokens = model.generate(**inputs, max_new_tokens=128, do_sample=False)[0].tolist()
        route = tokens.index(tokenizer.convert_tokens_to_ids("\n</think>\nRoute:")) + 1
        return tokens[:route], tokens[route], inputs["input_ids"].shape[1]

    (source, theirs, prompt), (target, ours, _) = played(SOURCE), played(TARGET)

    def preference(tokens):
        logits = model(torch.tensor([tokens])).logits[0, -1]
        return float(logits[theirs] - logits[ours])

    # The traces differ in length, so their tokens are counted from the end.
    places = [*range(prompt), *range(-TRACE_TOKENS, 0)]
    streams = model(torch.tensor([source]), output_hidden_states=True).hidden_states
    whole, none = preference(source), preference(target)
    effects = np.zeros((len(model.model.layers), len(places)))
    for number, layer in enumerate(model.model.layers):
        for column, place in enumerate(places):

            def patch(_, inputs, number=number, place=place):
                inputs[0][0, place] = streams[number][0, place]

            with layer.register_forward_pre_hook(patch):
                effects[number, column] = (preference(target) - none) / (whole - none)
    return effects, [" ".join(tokenizer.decode([source[place]]).split()) for place in places]


def main(path="patching.png"):
    on_tiles, (on_tokens, tokens) = network_effects(), model_effects()
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[1, 2])
    colours = {"cmap": "RdBu_r", "vmin": -1, "vmax": 1}
    left.imshow(on_tiles, **colours)
    left.set(title="ppo-sparse: one tile is patched", facecolor="0.25", xticks=[], yticks=[])
    for mark, (row, col) in zip("SGab", TARGET.starts + TARGET.goals + PAIR.walls, strict=True):
        left.text(col, row, mark, ha="center", va="center", weight="bold")
    left.set_xlabel("a: a wall only in the source\nb: a wall only in the target")
    picture = right.imshow(on_tokens, aspect="auto", origin="lower", **colours)
    right.set(title="maze-lm: one token is patched", ylabel="before layer")
    right.set_yticks(range(len(on_tokens)), range(1, len(on_tokens) + 1))
    right.set_xticks(range(len(tokens)), tokens, rotation=90, family="monospace", size=8)
    right.axvline(len(tokens) - TRACE_TOKENS - 0.5, color="black")
    figure.colorbar(picture, label="effect on the first move")
    figure.savefig(path, dpi=90)
    return on_tiles, on_tokens, tokens


if __name__ == "__main__":
    main(*sys.argv[1:])
