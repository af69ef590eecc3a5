"""The one action that a reply gives."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llm_adapter.replies import prose
from llm_adapter.replies.choices import DECORATION, Choices, compiled
from llm_adapter.replies.prose import WINDOW, before
from llm_adapter.replies.reasoning import answer_text
from llm_adapter.replies.tool_calls import json_or_none

_UNMARKED = 20_000  # characters at a reply's end in which an unmarked answer is looked for

_KEY = r"(?:(?:final|next|chosen|best)[_ ]?)?(?:action|answer|move|direction)"
_MARK = re.compile(
    rf"(?P<tag><(?:answer|action|move)>|\\boxed\{{)|(?P<key>[\"']{_KEY}[\"'] ?:)"
    r"|(?P<label>(?<![a-z])(?:action|answer)(?: is)?[*_` ]{0,4}[:=\uff1a])|#action#"
    r"|#(?=(?P<hashes>[^#\n]{1,200})#)",
    re.I,
)
_RUN_ON = re.compile(r"\b(?!previous|last|first)[a-z]+ (?:Action|Answer)\W*\Z")
_COLON = re.compile(r"(?<=[^\W_])[*_`'\" ]{0,4}[:=\uff1a]")
_WORDS = re.compile(r"(?!action\Z)[^\W\d_][\w' -]*\w", re.I)
_IN_TAG = re.compile(r"(.*?)(?:</\w*>?|\}|\Z)", re.S)
_IN_JSON = re.compile(r"""\s*(?:["'](.*?)["'](?!\w)|\[([^\]]*)\])?""")
_ON_LINE = re.compile(rf"(?:[{re.escape(DECORATION)}]*\n)?([^\n]*)")
_ONLY_JOINS = re.compile(r"(?:[\W\d_]|\b(?:or|and|then|next|step)\b)*", re.I)


class _Answer(NamedTuple):
    """A place where a reply answers. Its choice is None if the answer is not on offer."""

    start: int
    end: int
    choice: str | None


def parse_action(reply: str | None, choices: Sequence[str]) -> str | None:
    """Read the choice that a model's reply gives.

    Reasoning in `<think>` tags is ignored. The first of these that the reply has decides:

    1. The last marked answer, even a bad one: `#X#`, `Action: X`, `<answer>`, `\\boxed`, JSON.
       An explanation after it changes nothing.
    2. A choice alone on a line, or after a label such as `Next move:`.
    3. The one choice that a plain sentence commits to, as in "I will go down".

    Args:
        reply: What the model wrote.
        choices: The actions on offer.

    Returns:
        One of `choices`, or None if the reply gives none or leaves doubt.

    Examples:
        >>> llm_adapter.parse_action("Action: DOWN\\nUp is a wall.", ["UP", "DOWN"])
        'DOWN'
    """
    return read_action(reply or "", tuple(choices), finished=True)


def read_action(reply: str, choices: tuple[str, ...], *, finished: bool) -> str | None:
    """`parse_action`, but a reply that was cut off must begin with its answer."""
    text, offered = answer_text(reply), compiled(choices)
    if not finished and not _begins_with_answer(text, offered):
        return None
    if choice := offered.exactly(text):
        return choice
    fields = json_or_none(text.strip("`").removeprefix("json"))
    for key, given in reversed(fields.items() if isinstance(fields, dict) else ()):
        if re.fullmatch(_KEY, key, re.I):  # the other fields are reasoning
            return prose.value(given[:WINDOW], offered) if isinstance(given, str) else None
    marks = _marks(text, offered)
    if (mark := next(marks, None)) is None:
        return _unmarked(text[-_UNMARKED:], offered)
    earlier = next(marks, mark)
    is_rival = earlier.choice not in (None, mark.choice) and text[earlier.start] == text[mark.start]
    if is_rival and _ONLY_JOINS.fullmatch(text, earlier.end, mark.start):  # "#UP# or #LEFT#"
        return None
    rest = text[mark.end :][-_UNMARKED:]
    is_changed = prose.retracted(rest) and _unmarked(rest, offered) not in (None, mark.choice)
    return None if is_changed else mark.choice


def _begins_with_answer(text: str, offered: Choices) -> bool:
    """If not, the answer in a cut-off reply may be a draft in a thought, or half of a command."""
    if prose.retracted(text) or offered.may_go_on(text):
        return False
    lead = prose.words(re.split(r"[:=]", text[:WINDOW])[0])
    is_marked = any(not prose.words(text[: one.start]) for one in _marks(text[:WINDOW], offered))
    return bool(is_marked or prose.LABEL.fullmatch(lead) or offered.exactly(text))


def _marks(text: str, offered: Choices) -> Iterator[_Answer]:
    """Each marked answer, last first."""
    for mark in reversed(list(_MARK.finditer(text))):
        start, end = mark.span()
        if inner := mark["hashes"]:
            # Other # signs belong to a maze or a heading.
            is_worded = text[start - 1 : start] != "#" and _WORDS.fullmatch(inner)
            end += len(inner) + 1
            if (is_worded or offered.exactly(inner)) and not prose.is_disowned(text, start, end):
                yield _Answer(start, end, prose.value(inner, offered))
            continue
        if mark["label"]:
            lead = before(text, end - 1)
            if not (_RUN_ON.search(lead) or prose.LABEL.fullmatch(prose.clause(lead) or "")):
                continue
        form = _IN_TAG if mark["tag"] else _IN_JSON if mark["key"] else _ON_LINE
        yield _answer(text, start, end, form, offered)


def _answer(text: str, start: int, end: int, form: re.Pattern[str], offered: Choices) -> _Answer:
    given = form.match(text[end : end + WINDOW + offered.longest])
    assert given
    held = "".join(given.groups(""))
    return _Answer(start, end + given.end(), prose.value(held.strip(), offered))


def _unmarked(text: str, offered: Choices) -> str | None:
    """The choice on which the labels, the lone lines and any later sentence agree."""
    text = text[prose.retracted(text) :]
    stated = [*_labels(text, offered), *_lone_lines(text, offered)]
    if not stated:
        return prose.conclusion(text, offered)
    choices = {answer.choice for answer in stated}
    choices.add(prose.conclusion(text[max(stated).end :], offered) or stated[0].choice)
    return choices.pop() if len(choices) == 1 else None


def _labels(text: str, offered: Choices) -> Iterator[_Answer]:
    """Each label such as `Next move:`, unless a sentence with no answer follows it."""
    for colon in _COLON.finditer(text):
        if prose.LABEL.fullmatch(prose.clause(before(text, colon.start())) or ""):
            answer = _answer(text, *colon.span(), _ON_LINE, offered)
            given = text[colon.end() : answer.end]
            if answer.choice or (0 < len(given.split()) < 3 and not offered.pattern.search(given)):
                yield answer


def _lone_lines(text: str, offered: Choices) -> Iterator[_Answer]:
    for line in re.finditer(r"^(?! *[-*] |Right[.,!]$).+", text, re.M):
        if (choice := offered.exactly(line[0])) and not prose.is_disowned(text, *line.span()):
            yield _Answer(*line.span(), choice)
