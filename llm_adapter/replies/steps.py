"""The steps in a line of a route. Each is a choice, perhaps with a count and a remark."""

import functools
import itertools
import re
from collections.abc import Iterable

from llm_adapter.replies.choices import Choices

_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_COUNTS = {"once": 1, "twice": 2} | {word: at for at, word in enumerate(_NUMBERS.split(), 1)}
COUNT = rf"(?:x?[0-9]{{1,4}}x?|{'|'.join(_COUNTS)})"

_COUNT = re.compile(rf"(?<![^\W_]){COUNT}(?![^\W_])", re.I)
_TIMES = re.compile(r"[x\u00d7*] ?(?=[0-9])", re.I)
_FILLER = re.compile(
    r"\b(?:i|we|you|will|ll|go|move|head|walk|take|turn|continue|back|again|more|steps?|moves"
    r"|times?|tiles?|cells?|spaces?|squares?|x|by|for|a|the|first|next|now|finally|from|there"
    r"|to|at|position|s|g|start|goal|end|reach(?:ed)?|arrive|done)\b",
    re.I,
)
_REMARK = re.compile(
    r"[(:=\u2013\u2014]| - "
    r"|\b(?:to|towards?|into|through|along|which|because|since|reaching)\b",
    re.I,
)
# A remark that makes a step longer than one move, or takes it back.
_UNCLEAR = re.compile(
    r"\b(?:until|all the way|repeat\w*)\b|\?|^\W*(?:hits? )?(?:a )?(?:wall|blocked)\W*$", re.I
)
# A number that counts no single move: "to row 3", "step 2", or "(UP, LEFT) x3".
_OTHER_NUMBER = re.compile(rf"\b(?:to|at|row|column|step) \d|\d[.:)] +\w|[)\]] *{COUNT}\b", re.I)
_SEPARATOR = re.compile(r",|;|\b(?:[Tt]hen|THEN|and|AND|followed by)\b")
_EXPLAINS = re.compile(r"\b(?:which|where|because|since|as|reaching)\b|[=\u2013\u2014]| - ")
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_TOTAL = re.compile(r"\([a-z: ]{0,12}(\d{1,6}) (?:moves|steps|turns)[ a-z]{0,20}\)\W{0,4}$", re.I)

Runs = tuple[tuple[str, int], ...]


def steps_of(line: str, offered: Choices) -> list[str]:
    """The steps of a line, without the explanation or the total that may end it."""
    line = re.sub(r", ?(?:\.\.\.|\u2026)", ", so on,", line)
    line = _BRACKETS.sub(lambda one: _EXPLAINS.sub(" ", _SEPARATOR.sub(" ", one[0])), line)
    parts = _SEPARATOR.split(line)
    if aside := _EXPLAINS.search(line):
        head, tail = line[: aside.start()], _SEPARATOR.split(line[aside.end() :])
        is_a_route = len(parts) > 1 or len(runs(head, offered)) > 1
        if is_a_route and not any(runs(part, offered) for part in tail):
            parts = _SEPARATOR.split(head)
    steps = [part for part in map(str.strip, parts) if runs(part, offered) or not is_filler(part)]
    if len(steps) > 1 and (total := _TOTAL.search(steps[-1])):
        bare = [*steps[:-1], steps[-1][: total.start()].rstrip()]  # "UP, UP, LEFT (3 moves)"
        return bare if int(total[1]) == sum(n for _, n in moves_of(bare, offered)) else steps
    return steps


def moves_of(steps: Iterable[str], offered: Choices) -> Runs:
    """The moves of some steps, with neighbouring runs of one choice added up."""
    found = (run for step in steps for run in runs(step, offered))
    grouped = itertools.groupby(found, key=lambda run: run[0])
    return tuple((choice, sum(count for _, count in alike)) for choice, alike in grouped)


def expand(step: str, offered: Choices) -> list[str]:
    """The choices that a step stands for: `UP`, `go up twice`, `UP x3`, `UP UP LEFT`; or none."""
    return [choice for choice, count in runs(step, offered) for _ in range(count)]


def is_filler(text: str) -> bool:
    """Whether a text has only words that add nothing to a route, as in "from S" and "the goal"."""
    return not re.search(r"[^\W_]", _FILLER.sub("", text))


@functools.lru_cache(maxsize=256)
def runs(step: str, offered: Choices) -> Runs:
    """Each choice of a step with its count, or nothing if the step can't be read."""
    if choice := offered.exactly(step):
        return ((choice, 1),)
    step = _TIMES.sub(" x", step)
    first = offered.pattern.search(step)
    if not first or _OTHER_NUMBER.search(step) or _UNCLEAR.search(step):
        return ()
    remark = _REMARK.search(step, first.end())
    head, tail = (step[: remark.start()], step[remark.start() :]) if remark else (step, "")
    if _UNCLEAR.search(tail) or _plain(tail, offered):  # the remark has moves of its own
        return ()
    return _plain(step if _COUNT.search(tail) else head, offered)  # "DOWN (2 steps)"


def _plain(text: str, offered: Choices) -> Runs:
    """Read a text that has only choices, counts and filler."""
    gaps = offered.pattern.sub("\0", text.replace("\0", " ")).split("\0")
    counts = [_COUNT.findall(gap) for gap in gaps]  # before each choice, and after the last
    if len(gaps) < 2 or max(map(len, counts)) > 1 or (counts[0] and counts[-1]):
        return ()
    counts = counts[:-1] if counts[0] else counts[1:]
    # In "UP 2 LEFT" the count may belong to either.
    is_unclear = not all(counts) and any(count and count[0][0] != "x" for count in counts)
    numbers = [_number(count[0]) if count else 1 for count in counts]
    if is_unclear or not all(numbers) or not is_filler(_COUNT.sub(" ", " ".join(gaps))):
        return ()
    return tuple(zip(map(offered.named, offered.mentions(text)), numbers, strict=True))


def _number(count: str) -> int:
    digits = count.strip("xX")
    return int(digits) if digits.isdecimal() else _COUNTS.get(count.casefold(), 0)
