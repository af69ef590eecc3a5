"""A reply cut into blocks: each is a list, a column of moves, or one sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from llm_adapter.replies.choices import Choices
from llm_adapter.replies.steps import is_filler, runs, steps_of

_POSITION = re.compile(r"[(\[] ?(?:row:? ?)?-?\d{1,6} ?, {0,2}(?:col\w{0,3}:? ?)?-?\d{1,6} ?[)\]]")
_BREAK = re.compile(r"```\w{0,20}|</\w{1,20}>|\],(?= ?\")")
_ARROW = re.compile(r"--?>|=>|\u2192|\u21d2|\u2794|\u27a1|\\rightarrow|\\to\b|\\text\w{0,2}")
_ITEM = re.compile(
    r"[ \t*>#|]{0,8}(?:step |move )?(\d{1,6})(?:\**[.):]| [|\u2013-] )"
    r"|[ \t]{0,8}[-*\u2022] ",
    re.I,
)
_BARE_NUMBERS = re.compile(r"^1 .*\n2 .*\n3 ", re.M)
_LIST_IN_A_LINE = re.compile(r"^ *(?:step )?1[.):] .*", re.I | re.M)
_NEXT_ITEM = re.compile(r"(?<=\S)(?<!step),? (?=(?:step )?\d{1,6}[.):] \w)", re.I)
_HEADING = re.compile(r"#{1,6} [^:]{1,80}|\*\*[^:*]{1,80}\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[^\s\d])")


@dataclass(slots=True)
class Block:
    """Lines that belong together, and their steps as written, which may not be readable."""

    lines: list[str]
    steps: list[str]
    label: str  # the words before a colon, on its first line or on the line above
    first: int | None  # the number of a list's first item, or 0 for a bullet
    last: int | None
    after_gap: bool
    is_led_in: bool  # whether the label is on its first line

    @property
    def is_one_line(self) -> bool:
        return len(self.lines) == 1 < len(self.steps) and self.first is None


def blocks_of(text: str, offered: Choices) -> list[Block]:
    """The blocks that hold any step."""
    blocks: list[Block] = []
    heading = ""
    for line, is_indented in _lines(text, offered):
        above = blocks[-1] if blocks and not heading else None
        if above and above.last is not None and is_indented:
            if line.steps and all(runs(step, offered) for step in line.steps):
                above.steps.append("more moves under an item")  # which makes the list unclear
        elif not line.steps:
            heading = f"{heading} {line.label}".strip()[-200:]
        elif above and _continues(above, line, offered):
            above.lines += line.lines
            above.steps += line.steps
            above.last = line.last
        else:
            line.label, heading = f"{heading} {line.label}".strip(), ""
            blocks.append(line)
    return blocks


def _continues(above: Block, line: Block, offered: Choices) -> bool:
    are_steps = all(runs(step, offered) for step in (above.steps[-1], line.steps[0]))
    if above.last is not None and line.first is not None:
        is_near = not line.after_gap or (are_steps and not line.first)
        return line.first > above.last > 0 or (line.first == above.last and is_near)
    if above.last is not None or line.first is not None or line.label:
        return False
    is_remark = " " in line.lines[0] and line.lines[0][-1] in ".!" and above.lines[-1][-1] != "."
    is_column = len(above.steps) == len(above.lines) and len(line.steps) == 1 and not is_remark
    is_open = offered.has_phrases and not line.after_gap  # its commands may not be on offer yet
    return (is_column or above.lines[-1].endswith(",")) and (are_steps or is_open)


def _lines(text: str, offered: Choices) -> Iterator[tuple[Block, bool]]:
    """Each sentence, and whether it is under an item. A position becomes `@`: it is no count."""
    text = _ARROW.sub(",", _POSITION.sub(" @ ", _BREAK.sub("\n", text)))
    text = _LIST_IN_A_LINE.sub(lambda line: _NEXT_ITEM.sub("\n", line[0]), text)
    if _BARE_NUMBERS.search(text):
        text = re.sub(r"(?m)^(\d{1,6}) ", r"\1. ", text)
    after_gap, margin = False, None  # the indent of the list that is open
    for line in text.splitlines():
        if not re.search(r"[^\W_]", line):
            after_gap = True
            continue
        item, indent = _ITEM.match(line), len(line) - len(line.lstrip())
        number = int(item[1] or 0) if item else None
        is_indented = margin is not None and indent > margin + 1 and not number
        if not is_indented:
            margin = indent if item else None
        line = line[item.end() if item else 0 :].strip()
        line += ":" if _HEADING.fullmatch(line) and not offered.pattern.search(line) else ""
        for sentence in _SENTENCE_END.split(line):
            label, colon, body = sentence.partition(":")
            has_steps = runs(label.partition(",")[0], offered)
            if not colon or has_steps or (is_filler(label) and body.strip("* ")):
                label, body = "", sentence
            steps = steps_of(body, offered)
            yield (
                Block([body.strip()], steps, label, number, number, after_gap, bool(label)),
                is_indented,
            )
            number, after_gap, is_indented = None, False, is_indented or bool(item)
