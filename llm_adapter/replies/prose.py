"""The English in which a model commits to a choice, rules one out, or takes an answer back.

A clause commits only if all its words up to the choice are known here. So an unknown wording,
which may be a negation or a memory, gives no move and never a wrong one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from llm_adapter.replies.choices import Choices, undecorated
from llm_adapter.replies.steps import COUNT

WINDOW = 200  # characters read beside a mark or a choice, which keeps the time linear

_BLOCKED = r"(?:wall(?:s|ed)?|blocked|dead[ -]ends?|invalid|wrong|impossible|fail(?:s|ed))"
_IS_BLOCKED = (
    r"(?:(?:'s| is| was| would be| hits?| would hit| leads? (?:in)?to| runs into)"
    rf"(?: also)?(?: an?)? {_BLOCKED}"
    r"| (?:fail(?:s|ed)|(?:doesn't|does not|didn't|won't) work))\b"
)
_THAT = r"(?:that|this|it)(?: (?:tile|cell|way|move|route|path))?"
_RETRACTION = re.compile(
    r"(?:^|[.!?,;\u2013\u2014\u2026]|- )[ *_(]{0,4}(?:(?:but|oh|hmm|no),? )?"
    r"(?:wait\b(?! for)|actually\b|oops\b|on second thought|scratch that|correction\b|no[,.!]"
    r"|let me (?:reconsider|rethink|redo|try again))"
    rf"|(?:^|[.!?] |\bbut |\bhmm,? |\bhowever, ){_THAT}{_IS_BLOCKED}",
    re.I | re.M,
)
_SECOND_THOUGHT = re.compile(rf"\b(?:but|however|hmm+)\b|\b(?:{_THAT}|which){_IS_BLOCKED}", re.I)

_LEAD = (
    r"(?:(?:ok|okay|well|and|now|for now|first|instead|this turn|this time|i think|i believe"
    r"|i guess|that means|this means|to reach the goal) )*"
)
_VERB = (
    r"(?:go|move|head|step|walk|turn|proceed|continue|take|try|choose|pick|select|play|do|explore"
    r"|backtrack|(?:start|begin) (?:by|with))"
)
_DOING = r"(?:going|moving|heading|choosing|taking|trying)"
_FILLER = (
    rf"(?: (?:{_VERB}|{_DOING}|{COUNT}|to|towards?|with|now|back|the|a|action|of|steps?|tiles?"
    r"|cells?|opening|passage|corridor|path|on|my))*"
)
_ADVERB = r"(?: (?:now|just|first|instead|therefore))?"
_WILL = (
    rf"(?:(?:i|we|you){_ADVERB}(?:'ll| will| shall| should| must|(?:'m| am|'re| are) going to"
    rf"| (?:have|choose|decide|have decided) to)|let's|let us|let me){_ADVERB}"
)
_WHICH = (
    r"(?:(?:my|the|our|your|final|next|chosen|selected|best|correct|right|optimal|recommended"
    r"|only(?: open| valid| available)?|logical) )*"
)
_NOUN = (
    r"(?:action|answer|move|choice|direction|option|step|decision|command|best|conclusion)"
    r"(?: (?:to take|to make|now|here|(?:for )?this turn))?"
)
_IS = r"(?:is(?: going to be)?|(?:will|should|would|must) be)"
_SUBJECT = re.compile(
    rf"{_LEAD}(?:{_WILL}|(?:i|we){_ADVERB} {_VERB}|(?:i'm|i am){_ADVERB} {_DOING}"
    rf"|{_WHICH}{_NOUN} {_IS}){_FILLER}"
)
_IMPERATIVE = re.compile(rf"{_LEAD}(?:{_VERB}|{_DOING}){_FILLER}")
_LABEL = re.compile(rf"{_LEAD}(?:{_WHICH}{_NOUN}(?: {_IS})?|(?:{_WILL}|i) {_VERB}(?: with)?)")
_RUN_ON_MARK = re.compile(r"\b(?!previous|last|first)[a-z]+ (?:Action|Answer)\W*\Z")
_IS_BEST = re.compile(
    r"[*_`'\"]* is (?:the |my )?(?:best|correct|optimal|only (?:option|choice|(?:open|valid) \w+))"
    r"(?: (?:move|choice|option|action))?(?: here| now)?(?:[.!,\n]| because| since| as|\Z)",
    re.I,
)

_SENTENCE_END = re.compile(r"[.!?;\n]|\b(?:so|but|therefore|thus|hence)\b", re.I)
_CLAUSE_END = re.compile(rf"[,:\u2013\u2014]| - |{_SENTENCE_END.pattern}", re.I)
_OTHER_CASE = re.compile(
    r"[\W\d_]*(?:if|when|unless|suppose|option|alternatively|otherwise|or|earlier|previous"
    r"|previously|last)\b",
    re.I,
)
_NOT_NOW = re.compile(
    rf"{_OTHER_CASE.pattern}|[\W\d_]*(?:once|maybe|perhaps|then|later|afterwards?|eventually"
    r"|after(?! (?:analy|check|consider|examin|look|review))|finally|from there|next turn|next(?=,)"
    r"|before|(?:on |in |at )?(?:turn|step) \d+)\b",
    re.I,
)
_LEADS_ON = re.compile(rf"\W*{_THAT} (?:will )?(?:lead|take|bring|get)s?\b", re.I)
_NEGATION = r"n't\b|\b(?:not|cannot|never|avoid|instead of|rather than)\b"
_DISOWNS = re.compile(
    rf"(?:{_NEGATION}|\b(?:if|tried|went|moved|chose|was|previous|last|example)\b)"
    rf"(?: (?:{_VERB}|{_DOING}|i|to|action))*[ *`:]*\Z",
    re.I,
)
_OBSTACLE = re.compile(rf"\b{_BLOCKED}\b", re.I)
_REJECTS = re.compile(
    rf"[*_`'\"]*(?:,? which)?(?:{_IS_BLOCKED}| is(?: not|n't)\b"
    rf"|[ (:=>\u2013\u2014\u2192-]+(?:hit )?(?:a )?{_BLOCKED} ?(?:[).,\n]|\Z))",
    re.I,
)
_RULES_OUT = re.compile(rf"{_NEGATION}|\b{_BLOCKED}\b", re.I)
_ENDS_AN_ANSWER = re.compile(
    r"[*_`'\"$#)\]} \u201d]*(?:[.!,;(\n\u2013\u2014\u2700-\u2bff\U0001f000-\U0001faff]|- |\Z"
    r"|(?:to|towards?|because|since|as|so|now|"
    rf"next|first|again|instead|from|into|by|and|for|through|in order|action|this turn|{COUNT})\b)",
    re.I,
)
_JOINS = re.compile(
    r"(?:[^\w\n]|_){0,8}?(?:[,/|>\u2192]|\b(?:or|and|then)\b)"
    r"(?:[\W_]|\b(?:or|and|then|maybe|go|move|to|the)\b){0,16}",
    re.I,
)
_DOUBTS = re.compile(
    r"[^.!\n]*\?|[^.!\n]{0,40}\b(?:if|unless|or|later|eventually|afterwards?|last turn)\b", re.I
)
_AND = re.compile(r"\b(?:and|yet|though|although)\b", re.I)
_REASON = re.compile(r"\b(?:because|since|as)\b", re.I)
_LIST_ITEM = re.compile(r"(?:^|\n) *(?:[-*\u2022]|\d+[.)]) [^\n]*\Z")
_WORDS = re.compile(r"[^\W_]+(?:'\w+)?")


class Answer(NamedTuple):
    """A place where a reply answers. Its choice is None if the answer is not on offer."""

    start: int
    end: int
    choice: str | None


def before(text: str, place: int) -> str:
    return text[max(0, place - WINDOW) : place]


def retracted(text: str) -> int:
    """How many characters at the start of a text are taken back, as by "Wait" or "Actually"."""
    return max((found.end() for found in _RETRACTION.finditer(text)), default=0)


def ends_in_label(lead: str, *, is_mark: bool = False) -> bool:
    """Whether a text ends in a label for this turn's answer, such as "my next move"."""
    if (_OTHER_CASE if is_mark else _NOT_NOW).match(_SENTENCE_END.split(lead)[-1]):
        return False
    is_run_on = is_mark and _RUN_ON_MARK.search(lead)
    return bool(is_run_on or _LABEL.fullmatch(_words(_CLAUSE_END.split(lead)[-1])))


def is_disowned(text: str, start: int, end: int) -> bool:
    """Whether the words beside a span negate it, recall it, or call it a wall."""
    return bool(_DISOWNS.search(before(text, start)) or _REJECTS.match(text[end : end + WINDOW]))


def commitments(text: str, offered: Choices) -> Iterator[Answer]:
    """Each place where a sentence says which choice is played now."""
    listed = -1
    for mention in offered.mentions(text):
        start, end = mention.span()
        in_a_list, after = start == listed, text[end : end + WINDOW]
        joint = _JOINS.match(after)
        if joint and offered.pattern.match(text, end + joint.end()):
            in_a_list, listed = True, end + joint.end()
        if not in_a_list and _commits(before(text, start), mention[0], after):
            yield Answer(start, end, offered.named(mention))


def conclusion(text: str, offered: Choices) -> str | None:
    """The one choice that a text commits to, if nothing after that puts it in doubt."""
    settled = max((doubt.end() for doubt in _SECOND_THOUGHT.finditer(text)), default=0)
    found = [answer for answer in commitments(text, offered) if answer.start >= settled]
    if len({answer.choice for answer in found}) != 1:
        return None
    _, end, choice = found[-1]
    # The rest of its own sentence gives reasons, unless it goes on to a consequence.
    own, *later = _SENTENCE_END.split(text[end:])
    consequence = "" if _REASON.search(own) else "".join(_AND.split(own)[1:])
    doubted = any(_doubts(sentence, choice, offered) for sentence in [consequence, *later])
    return None if doubted else choice


def _doubts(sentence: str, choice: str | None, offered: Choices) -> bool:
    """Whether a later sentence does more than rule out other choices, or look ahead."""
    if (_NOT_NOW.match(sentence) or _LEADS_ON.match(sentence)) and not _RULES_OUT.search(sentence):
        return False
    for clause in sentence.split(","):
        named = {offered.named(mention) for mention in offered.mentions(clause)}
        if not named and _OBSTACLE.search(clause) and "other" not in clause:
            return True
        if choice in named if _RULES_OUT.search(clause) else named - {choice}:
            return True
    return False


def value(text: str, offered: Choices) -> str | None:
    """The choice in what follows a label: `UP`, `move up`, `UP (the left is a wall)`."""
    if choice := offered.exactly(text):
        return choice
    text = undecorated(text)
    found = list(commitments(text, offered))
    if len({answer.choice for answer in found}) != 1 or _RETRACTION.search(text, found[-1].end):
        return None
    return found[-1].choice


def _commits(lead: str, choice: str, after: str) -> bool:
    clause, sentence = _CLAUSE_END.split(lead)[-1], _SENTENCE_END.split(lead)[-1]
    if _NOT_NOW.match(sentence) or _DOUBTS.match(after) or _REJECTS.match(after):
        return False
    words = _words(clause)
    if not words and _IS_BEST.match(after):
        return True
    if not _ENDS_AN_ANSWER.match(after):
        return False
    if _SUBJECT.fullmatch(words) or (words == "i" and " " in choice):  # "I take the coat"
        return True
    if ":" in sentence or _LIST_ITEM.search(lead):  # one of several options or steps
        return False
    if words:
        return bool(_IMPERATIVE.fullmatch(words))
    is_sentence = not _words(sentence) and after.lstrip("*`").startswith((".", "!"))
    is_alone = not _words(lead) or (is_sentence and not lead.rstrip().endswith(":"))
    return is_alone and not (choice in ("Right", "right") and after[:1] in ",.!" and _words(after))


def _words(text: str) -> str:
    return " ".join(_WORDS.findall(text.lower()))
