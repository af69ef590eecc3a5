"""A reply without the model's private reasoning."""

import re

MAX_REPLY_CHARACTERS = 10_000_000

_TAG = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning|scratchpad)[>\]]", re.I)


def without_reasoning(reply: str) -> str:
    """The text outside `<think>` blocks, or none of a reply that is past the size limit.

    A block that never closes runs to the end. One that never opens began in the prompt.
    """
    if len(reply) > MAX_REPLY_CHARACTERS:
        return ""
    kept: list[str] = []
    start, inside = 0, False
    for tag in _TAG.finditer(reply):
        closes = bool(tag[1])
        if closes and not inside:
            kept.clear()
        elif not inside:
            kept.append(reply[start : tag.start()])
        start, inside = tag.end(), not closes
    return "\n".join(kept if inside else [*kept, reply[start:]]).strip()
