"""A whole route in one reply."""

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


def parse_route(reply: str, choices: tuple[str, ...]) -> list[str]:
    """The steps of a route, as written: a later one may not be on offer yet.

    The route is what follows the last `Route:` that names a choice, or else the last run of lines
    that hold nothing but choices.
    """
    offered = compiled(choices)
    text = _NUMBERING.sub("", _POSITION.sub("", without_reasoning(reply)))
    sections = _LABEL.split(text)
    for section in reversed(sections[1:]):
        lines = [line for line in section.splitlines() if line.strip(DECORATION)]
        if lines and any(expand(step, offered) for step in _steps(lines[0])[:2]):
            # One line is the whole route if it has several steps; else there is a step a line.
            whole = len(_steps(lines[0])) > 1 and not (len(lines) > 1 and _bare(lines[1], offered))
            return _steps(lines[0] if whole else "\n".join(lines))
    run: list[str] = []
    for line in reversed(sections[-1].splitlines()):
        if _bare(line, offered):
            run.append(line)
        elif run and line.strip(DECORATION):
            break
    return _steps("\n".join(reversed(run)))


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
