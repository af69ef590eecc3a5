"""How far does a reasoning model search, for a given number of thinking tokens?

    python examples/reasoning_study.py              # a scripted model, whose true depths are known
    python examples/reasoning_study.py openai:MODEL,input_price=2,output_price=8

It climbs goal twins at each reasoning effort, tests the differences, and saves two figures.
"""

import random
import re
import sys
from collections import deque
from pathlib import Path

import gridnav
import llm_adapter

TRUE_DEPTHS = {"low": 12, "medium": 26, "high": 50}
TOKENS_A_TILE = 40


class ScriptedReasoner(llm_adapter.Backend):
    """Searches the picture from the start, to about the depth of its effort. Then it guesses."""

    def __init__(self, effort):
        self.depth = TRUE_DEPTHS[effort]

    def complete(self, requests):
        return [self.answer(request) for request in requests]

    def answer(self, request):
        prompt = request.messages[-1]["content"]
        rows = re.findall(r"^[#.SG@]{3,}$", prompt, re.M)
        tiles = {(y, x): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}
        start = next(place for place, tile in tiles.items() if tile in "S@")
        luck = random.Random(request.seed)  # the same in both twins
        limit = self.depth * luck.lognormvariate(0, 0.3)
        first_moves, waiting, move = {start: None}, deque([(start, 0)]), None
        while waiting and not move:
            here, steps = waiting.popleft()
            for name, (down, right) in gridnav.MOVES.items():
                there = here[0] + down, here[1] + right
                if steps + 1 <= limit and tiles[there] != "#" and there not in first_moves:
                    first_moves[there] = first_moves[here] or name
                    waiting.append((there, steps + 1))
                    move = first_moves[there] if tiles[there] == "G" else move
        move = move or luck.choice(sorted(filter(None, set(first_moves.values()))))
        thinking = TOKENS_A_TILE * len(first_moves)
        return llm_adapter.Reply(
            text=f"Action: {move}",
            input_tokens=len(prompt),
            output_tokens=thinking + 3,
            reasoning_tokens=thinking,
        )


def scripted(reasoning_effort):
    return llm_adapter.from_backend(
        ScriptedReasoner(reasoning_effort), input_price=2, output_price=8
    )


def main(spec="py:__main__:scripted", out=Path("runs/reasoning")):
    sweep = {"spec": spec, "sweep": {"reasoning_effort": list(TRUE_DEPTHS)}}
    results = gridnav.probe(sweep, kind="goal", climb=True, max_cost=50, out=out)
    table = results.table().groupby("reasoning_effort", sort=False)
    print(table[["half_depth", "half_depth_low", "half_depth_high"]].first().round(1))
    print(results.differences("half_depth")[["first", "second", "difference", "corrected_p"]])
    plots = results.plots("half_depth")
    plots["half-depth-by-reasoning-effort"].save(out / "by-effort.pdf")
    plots["half-depth-by-reasoning-tokens"].save(out / "by-tokens.pdf")


if __name__ == "__main__":
    main(*sys.argv[1:2])
