"""The lines of a reply, each parted into its list number, its label and its steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from llm_adapter.replies.choices import DECORATION, Choices
from llm_adapter.replies.steps import is_filler, merged, runs

_POSITION = re.compile(
    r"[(\[] {0,2}(?:row:? ?)?-?\d{1,6} {0,2}, {0,2}(?:col(?:umn)?:? ?)?-?\d{1,6} {0,2}[)\]]", re.I
)
_MARKUP = re.compile(r"```\w{0,20}|</\w{1,20}>|(?<=\]),(?= ?\")")
_OPENS_AN_ANSWER = re.compile(r"<(?:answer|route)>|\\boxed\{", re.I)
_LATEX = re.compile(r"\\(?:text\w{0,2}|math\w{2})\b")
_ARROW = re.compile(r"-{0,2}[-=]>|[\u2192\u21d2\u2794\u27a1]|\\(?:rightarrow|to)\b")
_IS = re.compile(r"\b(route|path|answer|plan) (?:is|would be) (?=[^\n.]{1,40},)", re.I)
_ITEM = re.compile(
    r"[ \t*>#|]{0,8}(?:(?:step |move )?(?P<number>\d{1,6})(?:\**[.):]| \|| [-\u2013] )"
    r"|(?:step|move) (?P<bare>\d{1,6})\W*$)|[ \t]{0,8}[-*\u2022] ",
    re.I,
)
_BARE_NUMBERS = re.compile(r"^1 [^\n]*\n2 [^\n]*\n3 ", re.M)
_INNER_NUMBER = re.compile(r"(?<![^\s,])(?:step |move )?\d{1,6}[.):] (?=\S)", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[^\s\d])")
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_SEPARATOR = re.compile(r"[,;]|\b(?:then|and|followed by)\b", re.I)
_ELLIPSIS = re.compile(r", ?(?:\.\.\.|\u2026)")
_TOTAL = re.compile(r"\((?:total +)?([0-9]{1,6}) (?:moves|steps|turns)[ a-z]{0,20}\)\W{0,4}$", re.I)
_ASIDE = re.compile(r"\W*(?:which|where|because|since|reaching|arriving|that|this|it)\b", re.I)
_SENTENCE = re.compile(
    r"\b(?:i|you|we|this|that|it|is|are|will|should|note|hope|total|steps|moves|route|path)\b", re.I
)
_HEADING = re.compile(r" {0,4}(?:#{1,6} [^:]{1,80}|\*\*[^:*]{1,80}\*\* *)")

_ROUTE_LABEL = re.compile(r"\b(?:route|answer)(?: is| would be)?[*_`'\" ]{0,4}:", re.I)
_ENDS_IN_ROUTE = re.compile(r"\b(?:route|answer)(?: is| would be)?$")
_FINAL = re.compile(r"\b(?:final|corrected|revised)\b")
_NOUN = re.compile(r"\b(?:route|path|plan|directions|moves|actions|steps|solution|sequence|list)\b")
_PART = re.compile(r"\b(?:part|leg|phase|segment)\b")
_WORKING = re.compile(r"\b(?:let|plan|trace|find|work)\b.* route")
_NO_ROUTE = re.compile(
    r"\b(?:(?:possible|available|valid|open)(?! route| path)"
    r"|draft|try|tried|attempt|wrong|bad|failed|not|options?"
    r"|alternative|alternatively|another|previous|last|so far|example|neighbou?rs|reverse[d]?"
    r"|backwards?|explanation|breakdown|verify|verification|check|reason|note)\b"
)


class Label(IntEnum):
    """How surely the words before a colon announce the route."""

    OTHER_THING = -1
    NONE = 0
    LOOSE = 1
    ROUTE = 2


@dataclass(frozen=True, kw_only=True)
class Line:
    """A line, or a sentence of one."""

    text: str
    opens: bool  # whether it is its line's first sentence
    style: str  # "numbered", "bulleted" or "plain"
    number: int | None
    after_gap: bool
    label: Label | None  # None if there is no lead-in
    steps: list[str]  # as written, whether they can be read or not
    readable: list[bool]

    @property
    def is_item(self) -> bool:
        return self.style != "plain"

    @property
    def is_pure(self) -> bool:
        return bool(self.steps) and all(self.readable)

    @property
    def is_remark(self) -> bool:
        """Whether it is a sentence about the route, and no action that is not on offer yet."""
        about = self.label is not None or _SENTENCE.search(self.text)
        return not self.steps or (not self.readable[0] and bool(about))


def lines_of(text: str, offered: Choices) -> Iterator[Line]:
    """The lines that hold any word."""
    text = _MARKUP.sub("\n", _OPENS_AN_ANSWER.sub("\nRoute: ", _LATEX.sub("", text)))
    text = _IS.sub(r"\1: ", _ARROW.sub(",", _POSITION.sub(" ", text)))
    if _BARE_NUMBERS.search(text):
        text = re.sub(r"(?m)^(\d{1,6}) ", r"\1. ", text)
    after_gap = False
    for line in text.splitlines():
        if not line.strip(DECORATION + "-|"):
            after_gap = True
            continue
        style, number = "plain", None
        if item := _ITEM.match(line):
            digits = item["number"] or item["bare"]
            style, number = ("numbered", int(digits)) if digits else ("bulleted", None)
            line = line[item.end() :]
        elif _HEADING.fullmatch(line) and not offered.pattern.search(line):
            line += ":"
        if number == 1 or re.search(r"(?i): ?(?:step |move )?1[.):] ", line):
            line = _INNER_NUMBER.sub(", ", line)
        for place, sentence in enumerate(_SENTENCE_END.split(_BRACKETS.sub(_closed, line))):
            label, body = _label_and_body(sentence, offered)
            steps = _steps(body, offered)
            yield Line(
                text=sentence,
                opens=not place,
                style=style,
                number=number,
                after_gap=after_gap,
                label=label,
                steps=steps,
                readable=[bool(runs(step, offered)) for step in steps],
            )
            after_gap = False


def _closed(brackets: re.Match[str]) -> str:
    """A remark in brackets, with nothing left in it that would split a line."""
    return _SEPARATOR.sub(" ", re.sub(r"[.!:]", " ", brackets[0]))


def _label_and_body(sentence: str, offered: Choices) -> tuple[Label | None, str]:
    label = None
    if found := list(_ROUTE_LABEL.finditer(sentence)):
        label, sentence = _label(sentence[: found[-1].end()]), sentence[found[-1].end() :]
    lead, colon, body = sentence.rpartition(":")
    if not colon:
        return label, sentence
    if offered.pattern.search(lead):
        again = merged(run for step in _steps(body, offered) for run in runs(step, offered))
        if again and [run[0] for run in again] == [run[0] for run in runs(lead, offered)]:
            return label, body  # "Down twice: DOWN, DOWN"
        if label is not None or runs(lead, offered) or _label(lead) == Label.NONE:
            return label, sentence
    return _label(lead) if label is None else label, body


def _label(lead: str) -> Label:
    clause = re.split(r"[,.;]", lead[-200:].lower())[-1]
    words = " ".join(re.findall(r"[^\W_]+", clause)[-8:])
    if _FINAL.search(words) and _NOUN.search(words):
        return Label.ROUTE
    if _NO_ROUTE.search(words):
        return Label.OTHER_THING
    if _ENDS_IN_ROUTE.search(words) and not _WORKING.search(words):
        return Label.ROUTE
    return Label.LOOSE if _NOUN.search(words) and not _PART.search(words) else Label.NONE


def _steps(text: str, offered: Choices) -> list[str]:
    parts = (part.strip() for part in _SEPARATOR.split(_ELLIPSIS.sub(", etc etc,", text)))
    steps = [part for part in parts if runs(part, offered) or not is_filler(part)]
    while len(steps) > 1 and _ASIDE.match(steps[-1]):
        steps.pop()
    if len(steps) > 1 and (total := _TOTAL.search(steps[-1])) and "(" not in steps[-2]:
        bare = [*steps[:-1], steps[-1][: total.start()].rstrip()]  # "UP, UP, LEFT (3 moves)"
        if int(total[1]) == sum(count for step in bare for _, count in runs(step, offered)):
            return bare
    return steps
