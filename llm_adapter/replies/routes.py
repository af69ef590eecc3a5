"""A whole route in one reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from llm_adapter.replies.choices import Choices, compiled, undecorated
from llm_adapter.replies.prose import retracted
from llm_adapter.replies.reasoning import answer_text
from llm_adapter.replies.route_lines import Label, Line, lines_of
from llm_adapter.replies.steps import expand, merged, runs

__all__ = ["expand", "parse_route"]

_ASKED_FOR = re.compile(r"^[ *#]{0,8}route[* ]{0,4}:", re.I | re.M)
# After a retraction, the rest of its line and of its list only mend a route that is void.
_REST_OF_A_ROUTE = re.compile(r"\A(?![^\n]*(?::|<answer>|\\boxed))[^\n]*(?:\n *[-*] [^\n]*)*")
_GOES_ON = re.compile(r"\W*(?:then|next|and|finally|after|from there)\b", re.I)
_ASIDES = 4  # lines between two items of a numbered list


@dataclass
class _Block:
    """Lines that give one route, with the label above them, and how many lines follow."""

    label: Label
    lines: list[Line]
    lines_after: int

    @property
    def steps(self) -> list[str]:
        return [step for line in self.lines for step in line.steps]

    @property
    def is_one_line(self) -> bool:
        return len(self.lines) == 1 and not self.lines[0].is_item and len(self.steps) > 1


def parse_route(reply: str, choices: tuple[str, ...], *, finished: bool = True) -> list[str]:
    """The steps of a route, as written: a later one may not be on offer yet.

    The route is the last one under `Route:`, or else under a label such as `Path:`, or else the
    reply's only list of moves. In a reply that was cut off, other text must follow the route.
    """
    text, offered = answer_text(reply), compiled(choices)
    if cut := retracted(text):
        text = _REST_OF_A_ROUTE.sub("", text[cut:], count=1)
    text = text[max((found.start() for found in _ASKED_FOR.finditer(text)), default=0) :]
    block = _chosen(list(_blocks(list(lines_of(text, offered)), offered)))
    if block is None or not (finished or (block.label > Label.NONE and block.lines_after > 1)):
        return []
    if block.label < Label.ROUTE and len(choices) > 2 and _is_the_menu(block, choices):
        return []
    steps = _said_once(block, offered)
    return steps if any(" " in choice for choice in choices) else _moves_only(steps, offered)


def _said_once(block: _Block, offered: Choices) -> list[str]:
    """The steps, but those of the first line alone if the other lines only repeat them."""
    first = block.lines[0].steps
    ours, rest = (
        merged(run for step in steps for run in runs(step, offered))
        for steps in (first, block.steps[len(first) :])
    )
    return first if len(ours) > 1 and ours == rest else block.steps


def _moves_only(steps: list[str], offered: Choices) -> list[str]:
    """In a game of one-word moves, drop a closing remark, and refuse any other phrase.

    The moves after a phrase that can't be read would be played from the wrong place.
    """
    phrases = {step for step in steps if not (runs(step, offered) or undecorated(step).isalpha())}
    while steps and steps[-1] in phrases and not offered.pattern.search(steps[-1]):
        steps.pop()
    return [] if phrases.intersection(steps) else steps


def _is_the_menu(block: _Block, choices: tuple[str, ...]) -> bool:
    return [compiled(choices).exactly(step) for step in block.steps] == list(choices)


def _chosen(blocks: list[_Block]) -> _Block | None:
    blocks = [block for block in blocks if block.label != Label.OTHER_THING]
    if not blocks:
        return None
    last, best = blocks[-1], max(reversed(blocks), key=lambda block: block.label)
    first = last.lines[0]
    is_whole = first.number in (None, 0, 1) and not _GOES_ON.match(first.text)
    is_announced = last.label > Label.NONE or (first.label is None and not last.lines_after)
    sums_up = last.is_one_line and first.is_pure and is_whole and is_announced
    if best.label == Label.NONE:
        return last if sums_up or (len(blocks) == 1 and is_whole) else None
    return last if sums_up and best.lines[0].is_item else best


def _blocks(lines: list[Line], offered: Choices) -> Iterator[_Block]:
    label, at, in_other_list = Label.NONE, 0, False
    while at < len(lines):
        line = lines[at]
        if line.label:
            is_other = Label.OTHER_THING in (label, line.label)
            label = line.label if is_other else max(label, line.label)
        if not line.is_item or (line.opens and line.number == 1) or line.label:
            in_other_list = False
        # Under a label, the first step may be one that is not on offer.
        if line.is_pure or (label > Label.NONE and any(line.readable[:2])):
            taken, at = _extent(lines, at, offered)
            yield _Block(Label.OTHER_THING if in_other_list else label, taken, len(lines) - at)
            label = Label.NONE
            continue
        in_other_list |= line.is_item and bool(line.steps)  # its later items are no whole route
        if line.steps and (label < Label.NONE or offered.pattern.search(line.text)):
            label = Label.NONE
        at += 1


def _extent(lines: list[Line], start: int, offered: Choices) -> tuple[list[Line], int]:
    """The lines of the route that begins at `start`, and the place after its last."""
    first = lines[start]
    taken, item, end = [first], first, start + 1
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if not line.opens:
            belongs = line.is_item or not line.label
        elif not item.is_item:
            belongs = not line.is_item and _continues(first, taken[-1], line, at == end)
        elif item.number is None:
            belongs = (line.style == "bulleted" or not line.steps) and not line.label
        elif line.number is not None:
            belongs = line.number > item.number or (
                line.number == item.number and not line.after_gap
            )
        else:
            belongs = at - end < _ASIDES and not (line.label and line.after_gap)
        if not belongs:
            break
        if line.style != item.style:
            continue
        item = line
        goes_on = _GOES_ON.match(line.text) and offered.pattern.search(line.text)
        if (line.is_item and line.opens) or goes_on or not line.is_remark:
            if not line.is_item:  # a remark in the middle may hide a move
                taken += [one for one in lines[end:at] if offered.pattern.search(one.text)]
            taken.append(line)
            end = at + 1
    return taken, end


def _continues(first: Line, above: Line, line: Line, is_next: bool) -> bool:
    """Whether a line that is no list item goes on with the route."""
    if line.label or (line.label is not None and first.label != Label.NONE):
        return False
    is_wrapped = above.text.rstrip().endswith(",")
    a_step_a_line = len(above.steps) == len(line.steps) == 1
    is_sentence = line.text.rstrip().endswith((".", "!")) and not above.text.rstrip().endswith(".")
    if line.is_pure:
        is_comment = is_sentence and len(line.steps) == 1 and " " in line.steps[0]
        is_near = is_next and (a_step_a_line or not (line.after_gap or is_comment))
        return is_near or is_wrapped or bool(_GOES_ON.match(line.text))
    is_step = (a_step_a_line and not is_sentence) or is_wrapped or _GOES_ON.match(line.text)
    return not line.steps or (bool(is_step) and not line.after_gap)
