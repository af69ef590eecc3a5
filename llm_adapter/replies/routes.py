"""A whole route in one reply."""

import re
from collections.abc import Iterator

from llm_adapter.replies.choices import Choices, compiled, undecorated
from llm_adapter.replies.prose import WINDOW, clause, retracted, words
from llm_adapter.replies.reasoning import answer_text
from llm_adapter.replies.route_lines import Block, blocks_of
from llm_adapter.replies.steps import Runs, expand, moves_of, runs

__all__ = ["expand", "parse_route"]

_MARK = re.compile(
    r"<(?:answer|route)>|\\boxed\{|^#+ route$"
    r"|(?P<label>route|answer|(?:final|corrected) (?:path|moves))(?: is)?[*_`'\" ]{0,4}:",
    re.I | re.M,
)
_LEADS_A_MARK = re.compile(
    r"(?:(?:\d+|so|the|my|here i?s|final|correct(?:ed)?|shortest|best)\b ?)*"
)
_NAMES_A_ROUTE = re.compile(r"\b(?:route|path|plan|directions|moves|solution|sequence)\b", re.I)
_NAMES_ANOTHER_THING = re.compile(
    r"\b(?:(?:possible|available|valid|open)(?! route| path| sequence)|options?|neighbou?rs|draft"
    r"|try|tried|attempt|wrong|not|alternative|another|previous|so far|example|reversed?"
    r"|backwards?|explanation|breakdown|verification|check|reason|note)\b",
    re.I,
)
_GIVES_UP = re.compile(
    r"\bno (?:\w+ )?(?:route|path)\b|\bimpossible\b|^that .{0,20}(?:wall|blocked|dead end)", re.I
)
_GOES_ON = re.compile(r"\W*(?:then|next|and|finally|from there)\b", re.I)
_SENTENCE = re.compile(r"\b(?:i|you|we|this|that|it|is|are)\b|[:!?(]", re.I)
_NOTE = re.compile(r"[@:=(\u2013\u2014]| - ")


def parse_route(reply: str, choices: tuple[str, ...], *, finished: bool = True) -> list[str]:
    """The steps of a route, as written: a later one may not be on offer yet.

    The route is the last marked one. Without a mark, it is alone on its line, or a list with one
    move an item. A reply that was cut off must begin with a mark and a whole line of moves.
    """
    text, offered = answer_text(reply), compiled(choices)
    marks = _marks(text)
    if (mark := next(marks, None)) is None:
        return _unmarked(blocks_of(text, offered), offered) if finished else []
    after = text[mark.end() :] if finished else text[mark.end() :].rpartition("\n")[0]
    if not (blocks := blocks_of(after, offered)):
        return []
    route, *rest = blocks
    if not finished:
        begins = _LEADS_A_MARK.fullmatch(words(text[: [mark, *marks][-1].start()]))
        has_ended = (rest or after.endswith(("\n", ":"))) and not route.lines[0].endswith(",")
        if not (begins and route.is_one_line and has_ended) or retracted(text):
            return []
    if _NAMES_ANOTHER_THING.search(route.label) or _is_left_in_doubt(route, rest, offered):
        return []
    return _steps(route, offered)


def _marks(text: str) -> Iterator[re.Match[str]]:
    """Each mark, last first. After an unknown word, as in "Another route:", there is none."""
    end = len(text)
    while end > 0:  # a line at a time, so that a long search before the route is not read
        start = text.rfind("\n", 0, end) + 1
        for mark in reversed(list(_MARK.finditer(text, start, end))):
            lead = clause(text[max(start, mark.start() - WINDOW) : mark.start()])
            is_run_on = mark["label"] == "Route" and not _NAMES_ANOTHER_THING.search(lead or "")
            is_plain = lead is not None and _LEADS_A_MARK.fullmatch(lead)
            if is_plain or is_run_on or not mark["label"]:
                yield mark
        end = start - 1


def _is_left_in_doubt(route: Block, rest: list[Block], offered: Choices) -> bool:
    """Whether later moves may be a correction, or the rest of a route that was interrupted."""
    if not any(retracted(block.lines[0]) for block in rest):
        if route.is_one_line:
            return any(_goes_on(route, block, offered) for block in rest[:1])
        rest = [block for block in rest if block.first != 1]
    moves = moves_of(route.steps, offered)
    return any(
        (route.last and block.first == route.last + 1)
        or (_may_be_a_route(block, offered) and not _repeats(block, moves, offered))
        for block in rest
    )


def _goes_on(above: Block, block: Block, offered: Choices) -> bool:
    """Whether a line may have more moves of the route above it."""
    is_next = _GOES_ON.match(block.lines[0]) and _may_be_a_route(block, offered)
    is_near = not block.after_gap and block.first is None and (above.label or not block.label)
    is_bare = all(map(offered.exactly, block.steps)) and _may_be_a_route(block, offered)
    is_more = is_next or (is_near and is_bare)
    return bool(is_more) and not _repeats(block, moves_of(above.steps, offered), offered)


def _repeats(block: Block, moves: Runs, offered: Choices) -> bool:
    return len(block.steps) > 1 and moves_of(block.steps, offered) == moves


def _steps(block: Block, offered: Choices) -> list[str]:
    """The steps, or none if one is unclear. A word that is not on offer costs only its turn."""
    steps = block.steps[:]
    while steps and _SENTENCE.search(steps[-1]) and not offered.pattern.search(steps[-1]):
        steps.pop()  # a closing remark
    for step in set(steps):
        is_word = undecorated(step).isalpha() and not retracted(step)
        if not (
            runs(step, offered) or is_word or (offered.has_phrases and not _SENTENCE.search(step))
        ):
            return []
    return steps if any(runs(step, offered) for step in steps[:2]) else []


def _may_be_a_route(block: Block, offered: Choices) -> bool:
    is_readable = all(runs(step, offered) for step in block.steps)
    return is_readable and not _NAMES_ANOTHER_THING.search(block.label)


def _unmarked(blocks: list[Block], offered: Choices) -> list[str]:
    """A route on the last line, or else the only route since the last change of mind."""
    found: list[Block] = []
    for block in blocks:
        if retracted(block.lines[0]) or _GIVES_UP.search(block.lines[0]):
            found.clear()
        elif _may_be_a_route(block, offered):
            found.append(block)
        elif found and _GOES_ON.match(block.lines[0]) and offered.pattern.search(block.lines[0]):
            found.clear()
    found = [block for block in found if not _is_a_survey(block, offered)]
    if not found:
        return []
    last = found[-1]
    is_last_line = last is blocks[-1] and last.is_one_line
    if not is_last_line and len({moves_of(one.steps, offered) for one in found}) > 1:
        return []
    return last.steps if _stands_alone(last) and (last.steps[1:] or len(blocks) == 1) else []


def _is_a_survey(block: Block, offered: Choices) -> bool:
    """A legend, or a survey of the neighbours, names each move once: all of them, or with notes."""
    moves = moves_of(block.steps, offered)
    is_noted = len(moves) == offered.count > 2 or any(map(_NOTE.search, block.lines))
    is_noted |= bool(block.label) and not _NAMES_A_ROUTE.search(block.label)
    return is_noted and sum(count for _, count in moves) == len(dict(moves))


def _stands_alone(block: Block) -> bool:
    """Whether a block is a line or a list of moves only, and no part of a sentence or of a list."""
    if block.first is not None:
        return block.first < 2 and len(block.steps) == len(block.lines)
    line = block.lines[0]
    is_part = _GOES_ON.match(line) or (":" in line and not _NAMES_A_ROUTE.search(line))
    is_named = not block.is_led_in or _NAMES_A_ROUTE.search(block.label)
    return bool(is_named and not is_part)
