"""The chats that maze-lm learns from. Each step has new mazes, fixed by the seed and the step."""

import random

import gridnav
from llm_adapter.maze_lm import traces
from llm_adapter.maze_lm.config import ScratchConfig
from llm_adapter.maze_lm.vocabulary import ANSWER, END, QUESTION


def chats(config: ScratchConfig, step: int) -> list[tuple[str, str]]:
    """One step's prompts and replies. Every kind of trace gets the same mazes."""
    draws = random.Random(f"{config.seed} {step}")
    seeds = [(draws.getrandbits(62), draws.getrandbits(62)) for _ in config.mazes]
    found = []
    for kind, (seed, other_seed) in zip(config.mazes, seeds, strict=True):
        mazes = kind.draw(seed=seed)
        replies = list(map(traces.search, mazes))
        if config.trace == "none":
            replies = [([], route) for _, route in replies]
        elif config.trace == "other-maze":  # sizes are dealt in turn, so the sizes match
            others = map(traces.search, kind.draw(seed=other_seed))
            replies = [(other[0], own[1]) for other, own in zip(others, replies, strict=True)]
        elif config.trace == "random":
            replies = [traces.random_reply(maze, draws) for maze in mazes]
        for maze, reply in zip(mazes, replies, strict=True):
            found.append((prompt(maze), traces.reply_text(*reply) + END))
    return found


def prompt(maze: gridnav.Maze) -> str:
    """What the chat template makes of an episode's first messages."""
    return f"{QUESTION}{str(maze).replace('S', '@')}\nYou are at {maze.starts[0]}.\n{ANSWER}"
