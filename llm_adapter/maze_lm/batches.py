"""The chats that maze-lm imitates. Each step has new mazes, fixed by the seed and the step."""

import functools
import itertools
import json
import random
from collections.abc import Iterator
from typing import Any

import gridnav
from llm_adapter import text_env, user_code
from llm_adapter.maze_lm import traces, vocabulary, walks
from llm_adapter.maze_lm.config import ScratchConfig
from llm_adapter.maze_lm.vocabulary import ANSWER, END, QUESTION


def demonstrations(config: ScratchConfig, step: int) -> list[tuple[gridnav.Maze, str]]:
    """One step's mazes and replies. Every kind of trace gets the same mazes."""
    draws = random.Random(f"{config.seed} {step}")
    seeds = [(draws.getrandbits(62), draws.getrandbits(62)) for _ in config.mazes]
    found: list[tuple[gridnav.Maze, str]] = []
    for kind, (seed, other_seed) in zip(config.mazes_at(step), seeds, strict=True):
        mazes = kind.draw(seed=seed)
        # Sizes are dealt in turn, so the other mazes have the same sizes.
        others = kind.draw(seed=other_seed) if config.trace == "other-maze" else mazes
        found += [
            (maze, _reply(config, step, maze, other, draws))
            for maze, other in zip(mazes, others, strict=True)
        ]
    return found


def _reply(
    config: ScratchConfig, step: int, maze: gridnav.Maze, other: gridnav.Maze, draws: random.Random
) -> str:
    if user_code.is_own(config.trace):
        return _own_reply(config, maze, draws)
    if config.trace == "walk":
        return walks.reply(maze, draws, config.skills, short=step <= config.short_steps)
    if config.trace == "random":
        return traces.reply_text(*traces.random_reply(maze, draws))
    trace, route = traces.search(maze)
    if config.trace == "other-maze":
        trace, _ = traces.search(other)
    return traces.reply_text([] if config.trace == "none" else trace, route)


def _own_reply(config: ScratchConfig, maze: gridnav.Maze, draws: random.Random) -> str:
    what, function = f"the trace {config.trace}", user_code.resolve(config.trace)
    with user_code.naming(what):
        reply = function(maze, draws)
    if not isinstance(reply, str):
        raise gridnav.GridnavError(f"{what} gave {reply!r:.80}, not the text of a reply")
    tokenizer, known = _reader()
    cut = tokenizer(reply, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    pairs = zip(cut.input_ids, cut.offset_mapping, strict=True)
    for is_known, run in itertools.groupby(pairs, lambda pair: pair[0] in known):
        if not is_known:
            spans = [span for _, span in run]
            raise gridnav.GridnavError(
                f"{what} wrote {reply[spans[0][0] : spans[-1][1]]!r:.80} after "
                f"{reply[: spans[0][0]][-30:]!r}, and no reply may hold that text; "
                "docs/maze-lm.md lists the tokens"
            )
    if len(cut.input_ids) >= config.max_tokens:
        raise gridnav.GridnavError(
            f"{what} wrote {len(cut.input_ids) + 1} tokens, with the one that ends a reply, and "
            f"max_tokens is {config.max_tokens}"
        )
    return reply


@functools.cache
def _reader() -> tuple[Any, range]:
    """The tokenizer, and the tokens that may stand in a reply before its end."""
    return vocabulary.make_tokenizer(True), range(1, len(vocabulary.reply_tokens(True)))


def chats(config: ScratchConfig, step: int) -> list[tuple[str, str]]:
    """One step's prompts and replies, as the chat template writes them."""
    return [(prompt(maze), reply + END) for maze, reply in demonstrations(config, step)]


def prompt(maze: gridnav.Maze) -> str:
    """What the chat template makes of an episode's first messages."""
    return f"{QUESTION}{str(maze).replace('S', '@')}\nYou are at {maze.starts[0]}.\n{ANSWER}"


def json_lines(config: ScratchConfig) -> Iterator[str]:
    """Every chat of the run, with the messages that any model would be sent."""
    env = text_env.TextEnv(strategy="plan", maze_sizes="hard")
    for step in range(1, config.steps + 1):
        for maze, reply in demonstrations(config, step):
            messages = [*env.reset(maze=maze), {"role": "assistant", "content": reply}]
            yield json.dumps({"messages": messages}) + "\n"
