"""A reply without the model's private reasoning."""

import re

MAX_REPLY_CHARACTERS = 10_000_000

_NAME = r"(?:seed:)?(?:think|thinking|thought|reasoning|scratchpad)"
_CHANNEL = r"\|(?:start\|>assistant<\|)?channel"
_TAG = re.compile(  # with one first character for all, a long trace is skipped quickly
    rf"[<\[\u25c1](?:(?P<opens>\|?(?:begin_of_|start_)?{_NAME}\|?[>\]\u25b7]"
    rf"|{_CHANNEL}(?:\|>analysis|\|>commentary|>thought))"
    rf"|(?:/\|?|\|/|\|end_(?:of_)?){_NAME}\|?[>\]\u25b7]|channel\|>"
    rf"|{_CHANNEL}\|>final(?: ?<\|constrain\|>\w{{1,20}})?<\|message\|>)",
    re.I,
)
_ANSWER_TOKEN = re.compile(r"<(/?)\|(/?)(action|answer|move|route)\|>", re.I)
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,40}>|<\w{1,40}\|>|</s>|<end_of_turn>|<eos>")


def without_reasoning(reply: str) -> str:
    """The text outside reasoning blocks and channels, or none of a reply past the size limit.

    A block that never closes runs to the end. One that never opens began in the prompt.
    """
    if len(reply) > MAX_REPLY_CHARACTERS:
        return ""
    reply = reply.replace("assistantfinal", "</think>")  # gpt-oss, without its special tokens
    kept: list[str] = []
    start, inside = 0, False
    for tag in _TAG.finditer(reply):
        closes = not tag["opens"]
        if closes and not inside:
            kept.clear()
        elif not inside:
            kept.append(reply[start : tag.start()])
        start, inside = tag.end(), not closes
    return "\n".join(kept if inside else [*kept, reply[start:]]).strip()


def answer_text(reply: str) -> str:
    """What is read of a reply: no reasoning, no special tokens, and one kind of apostrophe."""
    text = _ANSWER_TOKEN.sub(r"<\1\2\3>", without_reasoning(reply))
    return _SPECIAL_TOKEN.sub("\n", text).replace("\u2019", "'").replace("\r\n", "\n").strip()
