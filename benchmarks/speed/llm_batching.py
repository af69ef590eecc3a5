"""Turns per second of `hf:`, against one plain `generate` call a turn on the same prompts.

The prompts are those of `basic` along shortest routes, so no two are the same and the memory of
whole prompts never helps. Both sides decode greedily with the same weights and token limit.
"""

import argparse
import time

import torch

import gridnav
import llm_adapter
from llm_adapter.backends.backend import Request
from tests.scripted_server import shortest_route


def record_prompts(tier, episodes, turns, history):
    """For each turn, every episode's messages."""
    prompts = []

    def teacher(messages):
        prompts.append(messages)
        return shortest_route(messages)[0]

    task = gridnav.MazeTask(tier, episodes=episodes, split="val")
    run = gridnav.evaluate(llm_adapter.from_function(teacher, history=history), task)
    played = iter(prompts)
    routes = [[next(played) for _ in record.seats[0].kinds] for record in run.records]
    distinct = {str(prompt): turn for route in routes for turn, prompt in enumerate(route)}
    by_text = {str(prompt): prompt for prompt in prompts}
    return [[by_text[text] for text, at in distinct.items() if at == turn] for turn in range(turns)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tier", default="medium")
    parser.add_argument("--episodes", type=int, default=16)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--max-tokens", type=int, default=8)
    parser.add_argument("--history", nargs="+", default=["0", "5", "all"])
    options = parser.parse_args()
    for history in options.history:
        rounds = record_prompts(options.tier, options.episodes, options.turns, history)
        backend = gridnav.make_policy(f"hf:{options.model}", max_tokens=options.max_tokens).backend
        model, tokenizer = backend.model.weights.model, backend.model.weights.tokenizer
        model.generate(torch.ones(1, 8, dtype=torch.long, device=model.device), max_new_tokens=2)

        # Round by round, so that a change in the machine's load falls on both.
        batched = plain = same = 0
        for prompts in filter(None, rounds):
            began = time.perf_counter()
            replies = backend.complete([Request(messages=prompt) for prompt in prompts])
            batched += time.perf_counter() - began
            began = time.perf_counter()
            for prompt, reply in zip(prompts, replies, strict=True):
                inputs = tokenizer.apply_chat_template(
                    prompt, add_generation_prompt=True, return_tensors="pt"
                ).to(model.device)
                output = model.generate(
                    **inputs, max_new_tokens=options.max_tokens, do_sample=False
                )
                new = output[0, inputs["input_ids"].shape[1] :]
                same += tokenizer.decode(new, skip_special_tokens=True) == reply.text
            plain += time.perf_counter() - began
        turns = sum(map(len, rounds))
        print(
            f"history={history}: {turns / batched:.2f} turns a second against {turns / plain:.2f}, "
            f"{plain / batched:.1f} times; {same} of {turns} replies are the same"
        )


if __name__ == "__main__":
    main()
