"""maze-lm's tokens, its tokenizer and its chat template."""

import itertools
from collections.abc import Iterator
from typing import Any

import tokenizers
import transformers

import gridnav
from llm_adapter.maze_lm import traces, walks
from llm_adapter.maze_lm.config import SIDES
from llm_adapter.trained import CONTEXT

QUESTION, ANSWER, END = "<|user|>", "<|assistant|>", "<|end|>"

# The model is trained on one game with one question, so the fixed wording would tell it nothing.
_CHAT_TEMPLATE = '''\
{%- for message in messages %}
    {%- set text = message.content %}
    {%- if message.role == "assistant" %}
        {{- "<|assistant|>" + text + "<|end|>" }}
    {%- elif 'Observation: """\\n' in text %}
        {{- "<|user|>" + text.split('Observation: """\\n')[1].split('"""')[0] }}
    {%- elif not text.startswith("You are in a maze.") %}
        {{- "<|user|>" + text }}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ "<|assistant|>" }}{% endif %}
'''

Parts = tuple[str, ...]  # names for the pieces of a token's text, which other tokens share

_TILES = range(1, 2 * SIDES[-1], 2)
_CELLS = list(itertools.product(_TILES, _TILES))


def reply_tokens(with_walks: bool) -> dict[str, Parts]:
    """The tokens of replies, which come first in the vocabulary."""
    tokens: dict[str, Parts] = {text: (text,) for text in (END, traces.OPENING, traces.CLOSING)}
    for cell in _CELLS:
        tokens[traces.expanded_text(cell)] = _parts("expanded", cell)
        for move in gridnav.MOVES:
            if (step := traces.Step(cell, move)).target in _CELLS:
                tokens[traces.found_text(step)] = _parts("found", cell, move)
                tokens[traces.route_text(step)] = _parts("route", cell, move)
    if with_walks:
        tokens[walks.START] = (walks.START,)
        for cell in _CELLS:
            tokens[walks.goal_text(cell)] = _parts("goal", cell)
            tokens[walks.seen_text(cell)] = _parts("seen", cell)
    return tokens


def all_tokens(with_walks: bool) -> dict[str, Parts]:
    """Every token, in order, with its parts. The 256 bytes spell out any other text."""
    tokens = reply_tokens(with_walks) | {text: (text,) for text in (QUESTION, ANSWER)}
    tokens |= {f"You are at {cell}.\n": _parts("start", cell) for cell in _CELLS}
    for row in itertools.chain.from_iterable(map(_rows, SIDES)):
        tokens[f"{row}\n"] = _tiles(row)
    return tokens | {f"<0x{byte:02X}>": ("byte",) for byte in range(256)}


def make_tokenizer(with_walks: bool) -> Any:
    """The tokenizer, which cuts a text into as few tokens as it can. Bytes spell the rest."""
    tokens = all_tokens(with_walks)
    pieces = [(text, -1.0) for text in tokens]
    cutter = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, len(tokens) - 1, True))
    cutter.decoder = tokenizers.decoders.ByteFallback()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=cutter,
        eos_token=END,
        pad_token=END,
        extra_special_tokens=[QUESTION, ANSWER],
        chat_template=_CHAT_TEMPLATE,
        model_max_length=CONTEXT,
    )


def _parts(kind: str, cell: traces.Position, move: str = "") -> Parts:
    shared = kind, f"cell {cell}", f"row {cell[0]}", f"column {cell[1]}"
    return *shared, *filter(None, [move]), f"{kind} {cell} {move}"


def _tiles(row: str) -> Parts:
    return tuple(f"{tile} in column {col}" for col, tile in enumerate(row))


def _rows(side: int) -> Iterator[str]:
    """Every row that a picture with so many cells across can have at the start of an episode."""
    for gaps in itertools.product("#.", repeat=side):
        yield f"#{'#'.join(gaps)}#"
    for cells in itertools.product(".@G", repeat=side):
        if cells.count("@") < 2 and cells.count("G") < 2:
            for gaps in itertools.product("#.", repeat=side - 1):
                yield "#" + "".join(map(str.__add__, cells, (*gaps, "#")))
