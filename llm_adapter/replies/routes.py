"""A whole route in one reply."""

import itertools
import re

from llm_adapter.replies.choices import DECORATION, Choices, compiled
from llm_adapter.replies.reasoning import without_reasoning

_LABEL = re.compile(
    r"\b(?:route|plan|path|answer)(?: is)?[*_`'\" ]{0,4}:|<(?:answer|route)>|\\boxed\{", re.I
)
_POSITION = re.compile(r"\(\s{0,4}\d{1,6}\s{0,4},\s{0,4}\d{1,6}\s{0,4}\)")
_NUMBERING = re.compile(
    r"^[ \t*>-]{0,8}(?:(?:step |move )?\d{1,6}[.):]|- )|```\w{0,20}|</\w{1,20}>", re.I | re.M
)
_SEPARATOR = re.compile(r"[,;\n\u2192]|\. |[-=]>|\b(?:then|and)\b", re.I)
_COUNT_WORDS = {"once": 1, "twice": 2} | {
    word: count
    for count, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
    )
}
_COUNT = re.compile(rf"(?<!\d)\d{{1,4}}(?!\d)|\b(?:{'|'.join(_COUNT_WORDS)})\b", re.I)
_FILLER = re.compile(
    r"\b(?:go|move|head|walk|steps?|times?|tiles?|cells?|to|reach|the|goal|first|finally|x)\b", re.I
)
_WORD = re.compile(r"[^\W_]")


def parse_route(reply: str, choices: tuple[str, ...], *, finished: bool = True) -> list[str]:
    """The steps of a route, as written: a later one may not be on offer yet.

    The route is what follows the last `Route:` that names a choice, or else the last run of lines
    that hold nothing but choices. In a reply that was cut off, other text must follow the route.
    """
    offered = compiled(choices)
    text = _NUMBERING.sub("", _POSITION.sub("", without_reasoning(reply)))
    sections = _LABEL.split(text)
    for section in reversed(sections[1:]):
        lines = section.lstrip(DECORATION).splitlines()
        if lines and any(expand(step, offered) for step in _steps(lines[0])[:2]):
            end = _end_of_route(lines, offered)
            is_whole = finished or any(map(_steps, lines[end:-1]))
            return _steps("\n".join(lines[:end])) if is_whole else []
    run: list[str] = []
    for line in reversed(sections[-1].splitlines() if finished else []):
        if _bare(line, offered):
            run.append(line)
        elif run and line.strip(DECORATION):
            break
    return _steps("\n".join(reversed(run)))


def _end_of_route(lines: list[str], offered: Choices) -> int:
    """Other text ends a route, but in a list of a step a line it must follow an empty line."""
    a_step_a_line = len(_steps(lines[0])) == 1
    for number, (above, line) in enumerate(itertools.pairwise(lines), 1):
        if _steps(line) and not (a_step_a_line and _steps(above)) and not _bare(line, offered):
            return number
    return len(lines)


def expand(step: str, offered: Choices) -> list[str]:
    """The choices that a step stands for: `UP`, `go up twice`, `UP x3`, `UP UP LEFT`; or none."""
    if choice := offered.exactly(step):
        return [choice]
    named = [offered.named(mention) for mention in offered.mentions(step)]
    rest = offered.pattern.sub(" ", step.partition("(")[0] if len(named) == 1 else step)
    if not named or _WORD.search(_FILLER.sub("", _COUNT.sub(" ", rest))):
        return []
    counts = [
        _COUNT_WORDS.get(count.casefold()) or _number(count) for count in _COUNT.findall(step)
    ]
    if not counts:
        return named
    return named * counts[0] if len(named) == len(counts) == 1 else []


def _number(count: str) -> int:
    return int(count) if count.isdecimal() else 0


def _steps(text: str) -> list[str]:
    return [step.strip() for step in _SEPARATOR.split(text) if step.strip(DECORATION)]


def _bare(line: str, offered: Choices) -> bool:
    steps = _steps(line)
    return bool(steps) and all(expand(step, offered) for step in steps)
