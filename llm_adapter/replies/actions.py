"""The one action that a reply gives."""

import itertools
import re
from collections.abc import Iterator, Sequence

from llm_adapter.replies import prose
from llm_adapter.replies.choices import DECORATION, Choices, compiled
from llm_adapter.replies.prose import WINDOW, Answer, before
from llm_adapter.replies.reasoning import answer_text
from llm_adapter.replies.tool_calls import json_or_none

_UNMARKED = 20_000  # characters at a reply's end in which an unmarked answer is looked for

_KEY = r"(?:(?:final|next|chosen|best)[_ ]?)?(?:action|answer|move|direction)"
_JSON_KEY = re.compile(_KEY, re.I)
_MARK = re.compile(
    r"<(?P<tag>answer|action|move)>|(?P<box>\\boxed\{)"
    rf"|(?P<key>[\"']{_KEY}[\"'] ?:)"
    r"|(?P<label>(?<![a-z])(?:action|answer)(?: is)?[*_` ]{0,4}[:=\uff1a]|#action#)"
    r"|#(?=(?P<hashes>[^#\n]{1,200})#)",
    re.I,
)
_COLON = re.compile(r"(?<=[a-zA-Z])[*_`'\" ]{0,4}[:=\uff1a]")
_PICTURE = re.compile(r"[.SGA@?\s]*")
_WORDS = re.compile(r"[^\W\d_][\w' -]*\w")
_JSON_VALUE = re.compile(r"""\s*(?:(["'])(.*?)\1(?!\w)|\[([^\]]*)\])""")
_FIRST_LINE = re.compile(rf"(?:[{re.escape(DECORATION)}]*\n)?([^\n]*)")
_ONLY_JOINS = re.compile(r"(?:[\W\d_]|\b(?:or|and|then|next|step)\b)*", re.I)
_BULLET = re.compile(r"\s*[-*] ")


def parse_action(reply: str | None, choices: Sequence[str]) -> str | None:
    """Read the choice that a model's reply gives.

    Reasoning in `<think>` tags is ignored, and so is all before a retraction such as "Wait".
    Then the first of these that the reply has decides, unless later text gives another choice:

    1. The last marked answer, even a bad one: `#X#`, `Action: X`, `<answer>`, `\\boxed`, JSON.
    2. A choice alone on a line, or after a label such as `Next move:`.
    3. The one choice that the prose commits to, as in "I will go down".

    Args:
        reply: What the model wrote.
        choices: The actions on offer.

    Returns:
        One of `choices`, or None if the reply gives none or leaves doubt.

    Examples:
        >>> llm_adapter.parse_action("Up is a wall, so I go down.", ["UP", "DOWN"])
        'DOWN'
    """
    return read_action(reply or "", tuple(choices), finished=True)


def read_action(reply: str, choices: tuple[str, ...], *, finished: bool) -> str | None:
    """`parse_action`, but a reply that was cut off needs a mark or a label, or only the choice."""
    text, offered = answer_text(reply), compiled(choices)
    if choice := offered.exactly(text):
        return choice
    for answer in _json_answers(text, offered):
        return answer
    text = text[prose.retracted(text) :]
    marks = _marks(text, offered)
    if mark := next(marks, None):
        earlier = next(marks, None)
        is_alike = earlier and text[earlier.start] == text[mark.start]
        if is_alike and _ends_a_list(text, mark, earlier):
            return None
        return _unless_changed(mark.choice, text[mark.end :][-_UNMARKED:], offered)
    text = text[-_UNMARKED:]
    if finished and (choice := _last_line(text, offered)):
        return choice
    stated = [*_labels(text, offered), *(_lone_lines(text, offered) if finished else ())]
    if len({answer.choice for answer in stated}) == 1:
        return _unless_changed(stated[0].choice, text[max(stated).end :], offered)
    is_prose = finished and not any(_labels(text, offered))
    return prose.conclusion(text, offered) if is_prose else None


def _unless_changed(choice: str | None, rest: str, offered: Choices) -> str | None:
    """The choice, unless the rest of the reply answers with another."""
    rest = f"(answered) {rest}"  # so that its first words don't pass for the start of a sentence
    later = (find(rest, offered) for find in (_labels, _lone_lines, prose.commitments))
    return choice if all(one.choice in (choice, None) for one in itertools.chain(*later)) else None


def _json_answers(text: str, offered: Choices) -> list[str | None]:
    """The answers, last first, in a reply that is one JSON object. Other fields are reasoning."""
    fields = json_or_none(text.strip("`").removeprefix("json"))
    return [
        prose.value(value[: WINDOW + offered.longest], offered) if isinstance(value, str) else None
        for key, value in reversed(fields.items() if isinstance(fields, dict) else ())
        if _JSON_KEY.fullmatch(key)
    ]


def _marks(text: str, offered: Choices) -> Iterator[Answer]:
    """Each marked answer, last first."""
    for mark in reversed(list(_MARK.finditer(text))):
        start, end = mark.span()
        lead, after = before(text, start), text[end : end + WINDOW + offered.longest]
        if inner := mark["hashes"]:
            if _is_between_hashes(inner, lead, offered):
                end += len(inner) + 1
                if not prose.is_disowned(text, start, end):
                    yield Answer(start, end, prose.value(inner, offered))
        elif mark["key"]:
            given = _JSON_VALUE.match(after)
            choice = prose.value(given[2] or given[3] or "", offered) if given else None
            yield Answer(start, end + (given.end() if given else 0), choice)
        elif not mark["label"]:
            inner, *closing = after.partition("</" if mark["tag"] else "}")[:2]
            end += len(inner) + len(closing[0]) + len(mark["tag"] or "")
            yield Answer(start, end, prose.value(inner, offered))
        elif mark[0].startswith("#") or prose.ends_in_label(lead + mark[0][:-1], is_mark=True):
            yield _after_label(text, start, end, offered)


def _is_between_hashes(inner: str, lead: str, offered: Choices) -> bool:
    """Whether the text between two # signs is an answer, and no part of a maze or a heading."""
    if _PICTURE.fullmatch(inner):
        return bool(offered.exactly(inner)) and not lead.endswith(("#", "."))
    is_worded = _WORDS.fullmatch(inner) and not lead.endswith("#") and inner.lower() != "action"
    return bool(is_worded or offered.exactly(inner))


def _ends_a_list(text: str, mark: Answer, earlier: Answer | None) -> bool:
    """Whether a mark follows one of another choice with no word between, as in a route."""
    if earlier is None or earlier.choice in (None, mark.choice):
        return False
    return bool(_ONLY_JOINS.fullmatch(text[earlier.end : mark.start]))


def _after_label(text: str, start: int, end: int, offered: Choices) -> Answer:
    after = text[end : end + WINDOW + offered.longest]
    line = _FIRST_LINE.match(after)
    assert line
    return Answer(start, end + line.end(), prose.value(line[1], offered))


def _labels(text: str, offered: Choices) -> Iterator[Answer]:
    """Each label such as `Next move:`, unless a sentence with no answer follows it."""
    for colon in _COLON.finditer(text):
        if prose.ends_in_label(before(text, colon.start())):
            answer = _after_label(text, *colon.span(), offered)
            given = text[colon.end() : answer.end]
            if answer.choice or (0 < len(given.split()) < 3 and not offered.pattern.search(given)):
                yield answer


def _lone_lines(text: str, offered: Choices) -> Iterator[Answer]:
    start = 0
    for line in text.split("\n"):
        choice = None if _BULLET.match(line) else offered.exactly(line)
        is_interjection = line.strip() in ("Right.", "Right,", "Right!")
        if choice and not is_interjection and not _is_recalled(before(text, start)):
            yield Answer(start, start + len(line), choice)
        start += len(line) + 1


def _is_recalled(lead: str) -> bool:
    """Whether the line above is a heading such as `Last move:`."""
    lead = lead.rstrip("*_ \n")
    return lead.endswith(":") and prose.is_disowned(lead, len(lead), len(lead))


def _last_line(text: str, offered: Choices) -> str | None:
    """A choice alone on the last line, unless it ends a list."""
    lines = reversed(list(_lone_lines(text, offered)))
    last = next(lines, None)
    if last is None or text[last.end :].strip(DECORATION):
        return None
    return None if _ends_a_list(text, last, next(lines, None)) else last.choice
