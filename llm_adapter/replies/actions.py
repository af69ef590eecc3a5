"""The one action that a reply gives."""

import re
from collections.abc import Iterator, Sequence

from llm_adapter.replies.choices import DECORATION, Choices, compiled, undecorated
from llm_adapter.replies.reasoning import without_reasoning
from llm_adapter.replies.tool_calls import json_or_none

_WINDOW = 200  # characters read beside a marker or a mention, which keeps the time linear
_PROSE = 4000  # characters at a reply's end in which an unmarked answer is looked for

_MARKER = re.compile(
    r"(?P<tag><(?:answer|action|move)>)|(?P<box>\\boxed\{)"
    r"|(?P<label>(?<![a-z])(?:(?P<strong>action|answer)|move|direction|choice|decision|command|best)"
    r"(?:[*_`'\"# ]{0,4}[:=\uff1a]|(?<=#action)#))"
    r"|#(?=(?P<hashes>[^#\n]{1,200})#)",
    re.I,
)
_JSON_KEY = re.compile(r"(?:(?:final|next|chosen|best)_?)?(?:action|answer|move)", re.I)
_PICTURE = re.compile(r"[.SGA@?\s]*")
_WORDS = re.compile(r"[^\W\d_][\w' -]*\w")
_OPENS_A_STATEMENT = re.compile(
    r"(?:^|[\n.!?{,])[\W\d_]*(?:(?:my|the|final|next|chosen|best)[ _]){0,2}\Z", re.I
)
_NOT_THIS_TURN = re.compile(
    r"\b(?:last|previous|prior|earlier|possible|available|alternative|invalid)[ _]\Z", re.I
)
_QUOTED = re.compile(r"""(["'])(.*?)\1\s*(?:[,}]|\Z)""")

_CLAUSE_END = re.compile(r"[.!?;,:\n]|\b(?:so|but|therefore|thus|hence)\b", re.I)
_COMMITS = re.compile(
    r"(?:\b(?:go|move|head|step|walk|turn|proceed|continue|take|try|choose|pick|select|play|"
    r"i|will|shall|should|must|let's|(?:am|i'm) \w+ing|(?:need|want|going|have|choose) to|"
    r"(?:answer|action|move|choice|direction|option|step) (?:is|will be|should be|would be))|'ll"
    r"|^\W*(?:mov|go|head)ing)"
    r"(?: (?:to|with|now|the|action|of|one|step|tile|cell)){0,3}\W*\Z",
    re.I,
)
_HEDGES = re.compile(
    r"n't\b|\b(?:not|no|cannot|never|unable|impossible|avoid|if|unless|whether|when|either|or|"
    r"can|could|may|might|maybe|perhaps|tried|last|previous|then|after|later|eventually|than|"
    r"instead of)\b",
    re.I,
)
_ENDS_AN_ANSWER = re.compile(
    r"[*_`'\"$)\]} \u201d]*(?:[.!,;(\n\u2013\u2014]|- |\Z|(?:to|towards?|because|since|as|so|now|"
    r"next|first|again|instead|from|into|by|one|and|for|through|in order|action)\b)",
    re.I,
)
_JOINS = re.compile(
    r"[\W_]{0,8}?(?:[,/|]|\b(?:or|and|then)\b)(?:[\W_]|\b(?:or|and|then|maybe|go|move)\b){0,16}",
    re.I,
)
_ASKS = re.compile(r"[^.!\n]*\?")
_RETRACTS = re.compile(r"\b(?:wait|actually|on second thought)\b|\bno[,.!]", re.I)


def parse_action(reply: str | None, choices: Sequence[str]) -> str | None:
    """The choice that a reply gives, or None if it gives none or leaves doubt.

    Reasoning in `<think>` tags is ignored. Then the first of these rules that applies decides:

    1. The last marked answer, even a bad one: `#X#`, `Action: X`, `<answer>`, `\\boxed`, JSON.
    2. A choice alone on the last line, unless that ends a list.
    3. The one choice that the prose commits to, as in "I will go down".
    """
    return read_action(reply or "", tuple(choices), finished=True)


def read_action(reply: str, choices: tuple[str, ...], *, finished: bool) -> str | None:
    """`parse_action`, but a reply that was cut off must be marked or be only the choice."""
    text, offered = without_reasoning(reply), compiled(choices)
    if choice := offered.exactly(text):
        return choice
    for answer in _json_answers(text, offered):
        return answer
    for answer in _marked_answers(text, offered):
        return answer
    if not finished:
        return None
    ending = text[-_PROSE:].replace("\u2019", "'")
    return _last_line(ending, offered) or _commitment(ending, offered)


def _json_answers(text: str, offered: Choices) -> list[str | None]:
    """The answers, last first, in a reply that is one JSON object. Other fields are reasoning."""
    fields = json_or_none(text.strip("`").removeprefix("json"))
    return [
        _value(value[: _WINDOW + offered.longest], offered) if isinstance(value, str) else None
        for key, value in reversed(fields.items() if isinstance(fields, dict) else ())
        if _JSON_KEY.fullmatch(key)
    ]


def _marked_answers(text: str, offered: Choices) -> Iterator[str | None]:
    """Each explicit answer, last first, with None for one that is not a choice."""
    for marker in reversed(list(_MARKER.finditer(text))):
        before = text[max(0, marker.start() - 40) : marker.start()]
        if inner := marker["hashes"]:
            if _PICTURE.fullmatch(inner) and before.endswith(("#", ".")):
                continue
            choice = offered.exactly(inner)
            worded = _WORDS.fullmatch(inner) and not _PICTURE.fullmatch(inner)
            if choice or (worded and not before.endswith("#") and inner.lower() != "action"):
                yield choice or _commitment(inner, offered)
            continue
        after = text[marker.end() : marker.end() + _WINDOW + offered.longest]
        if not marker["label"]:
            yield _value(after.partition("<" if marker["tag"] else "}")[0], offered)
        elif not _NOT_THIS_TURN.search(before):
            value = next((line for line in after.splitlines() if line.strip(DECORATION)), "")
            choice = _value(value, offered)
            # "The reason for this move: ..." is no answer, and "Action: JUMP" is a bad one.
            binding = marker["strong"] and ":" in marker[0] and _OPENS_A_STATEMENT.search(before)
            if choice or binding:
                yield choice


def _value(text: str, offered: Choices) -> str | None:
    quoted = _QUOTED.match(text.strip())
    if quoted and not offered.pattern.match(text.strip()[quoted.end() :].lstrip(DECORATION)):
        text = quoted[2]
    return offered.exactly(text) or _commitment(undecorated(text), offered)


def _last_line(text: str, offered: Choices) -> str | None:
    lines = [line.strip() for line in text.splitlines() if line.strip(DECORATION)]
    if not lines or lines[-1].startswith(("- ", "* ")):
        return None
    choice = offered.exactly(lines[-1])
    above = offered.exactly(lines[-2]) if len(lines) > 1 else None
    return choice if above in (None, choice) else None


def _commitment(text: str, offered: Choices) -> str | None:
    """The choice that the text says it will play, if it says so of just one."""
    if not offered.pattern.search(text):
        return None
    committed = set()
    settled = max((retraction.end() for retraction in _RETRACTS.finditer(text)), default=0)
    listed = -1
    for mention in offered.mentions(text):
        start, end = mention.span()
        before, after = text[max(0, start - _WINDOW) : start], text[end : end + _WINDOW]
        in_a_list = start == listed
        joint = _JOINS.match(after)
        if joint and offered.pattern.match(text, end + joint.end()):
            in_a_list, listed = True, end + joint.end()
        if in_a_list or start < settled or not _ENDS_AN_ANSWER.match(after):
            continue
        clause = _CLAUSE_END.split(before)[-1]
        alone = not clause.strip(DECORATION) and not before.rstrip(" *`'\"").endswith((",", ":"))
        doubted = _HEDGES.search(clause) or _ASKS.match(after)
        if (alone or _COMMITS.search(clause)) and not doubted:
            committed.add(offered.named(mention))
    return committed.pop() if len(committed) == 1 else None
