"""One step of a route: a choice, perhaps with a count and a remark."""

import functools
import itertools
import re
from collections.abc import Iterable

from llm_adapter.replies.choices import Choices

_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_COUNTS = {"once": 1, "twice": 2, "thrice": 3} | {
    word: count for count, word in enumerate(_NUMBERS.split(), 1)
}
COUNT = rf"(?:[x\u00d7]?[0-9]{{1,4}}x?|{'|'.join(_COUNTS)})"

_COUNT = re.compile(rf"(?<![^\W_]){COUNT}(?![^\W_])", re.I)
_FILLER = re.compile(
    r"\b(?:i|we|you|will|ll|go|move|head|walk|take|turn|continue|proceed|back|again|more|another"
    r"|steps?|moves|times?|tiles?|cells?|spaces?|squares?|units?|rows?|columns?|x|by|for|a|the"
    r"|first|next|now|finally|lastly|so|after that|from|there|here|to|at|is|are|position"
    r"|s|g|start(?:ing)?|begin|goal|end|exit|reach(?:ed|ing)?|arrive|done)\b",
    re.I,
)
_WORD = re.compile(r"[^\W_]")
_REMARK = re.compile(
    r"[(:\u2013\u2014]| - "
    r"|\b(?:to|towards?|into|onto|through|along|which|because|since|reaching)\b",
    re.I,
)
_NOT_ONE_STEP = re.compile(
    r"n't\b|\b(?:not|until|all the way|repeat\w*|blocked|wrong|invalid|or)\b|\d|\?"
    r"|^\W*(?:hits? )?(?:a )?wall\W*$",
    re.I,
)
# A number that counts no single move: "to row 3", or "(UP, LEFT) x3".
_OTHER_NUMBER = re.compile(rf"\b(?:to|at|from) (?:row |column )?\d|[)\]] *{COUNT}\b", re.I)
_TIMES = re.compile(r"[x\u00d7*] ?(?=[0-9])", re.I)

Runs = tuple[tuple[str, int], ...]


def expand(step: str, offered: Choices) -> list[str]:
    """The choices that a step stands for: `UP`, `go up twice`, `UP x3`, `UP UP LEFT`; or none."""
    return [choice for choice, count in runs(step, offered) for _ in range(count)]


def is_filler(text: str) -> bool:
    """Whether a text has only words that add nothing to a route, as in "from S" and "the goal"."""
    return not _WORD.search(_FILLER.sub("", text))


@functools.lru_cache(maxsize=256)
def runs(step: str, offered: Choices) -> Runs:
    """Each choice of a step with its count, or nothing if the step can't be read."""
    if choice := offered.exactly(step):
        return ((choice, 1),)
    step = _TIMES.sub(" x", step)
    first = offered.pattern.search(step)
    if not first or _OTHER_NUMBER.search(step) or "?" in step:
        return ()
    remark = _REMARK.search(step, first.end())
    head, tail = (step[: remark.start()], step[remark.start() :]) if remark else (step, "")
    found, again = _plain(head, offered), _plain(tail, offered)
    if again:  # "down twice (DOWN, DOWN)" says it twice, and "down (LEFT)" is unclear
        return found if merged(found) == merged(again) else ()
    if _COUNT.search(tail) and is_filler(_COUNT.sub("", tail)):  # "DOWN (2 steps)"
        return _plain(step, offered)
    if _NOT_ONE_STEP.search(tail) or (_COUNT.search(tail) and not _COUNT.search(head)):
        return ()
    return found


def _plain(text: str, offered: Choices) -> Runs:
    """Read a text that has only choices, counts and filler."""
    choices: list[str] = []
    counts: list[list[str]] = []  # before each choice, and after the last
    start = 0
    for mention in [*offered.mentions(text), None]:
        gap = text[start : mention.start() if mention else None]
        if not is_filler(_COUNT.sub(" ", gap)) or re.search(r"\b(?:is|are)\b", gap, re.I):
            return ()
        counts.append(_COUNT.findall(gap))
        if mention:
            choices.append(offered.named(mention))
            start = mention.end()
    if not choices or max(map(len, counts)) > 1 or (counts[0] and counts[-1]):
        return ()
    counts = counts[:-1] if counts[0] else counts[1:]
    # In "UP 2 LEFT" the count may belong to either.
    if not all(counts) and any(count and count[0][0] != "x" for count in counts):
        return ()
    numbers = [_number(count[0]) if count else 1 for count in counts]
    return tuple(zip(choices, numbers, strict=True)) if all(numbers) else ()


def _number(count: str) -> int:
    digits = count.strip("xX\u00d7")
    return int(digits) if digits.isdecimal() else _COUNTS.get(count.casefold(), 0)


def merged(found: Iterable[tuple[str, int]]) -> Runs:
    """The same moves, with neighbouring runs of one choice added up."""
    grouped = itertools.groupby(found, key=lambda run: run[0])
    return tuple((choice, sum(count for _, count in alike)) for choice, alike in grouped)
