"""The little English that is read in a reply that marks no answer.

A clause commits to a choice only if all its words up to the choice are known here. So an unknown
wording, which may be a negation or a memory, gives no move and never a wrong one.
"""

import re

from llm_adapter.replies.choices import Choices
from llm_adapter.replies.steps import COUNT

WINDOW = 200  # characters read beside a mark or a choice, which keeps the time linear

_WALL = r"(?:wall(?:s|ed)?|blocked|dead[ -]ends?|invalid|wrong|impossible)"
_IS_A_WALL = rf"(?:'s| is| was| hits?| would hit| leads to)(?: an?)? {_WALL}\b"
_NOT = r"n't\b|\b(?:not|cannot|never|avoid|instead of|rather than)\b"
_VERB = r"(?:go|move|head|step|walk|turn|proceed|continue|take|try|choose|pick|start by)"
_DOING = r"(?:going|moving|heading)"
_LEAD = r"(?:(?:okay|and|now|first(?! move| step| action)|instead|this (?:turn|time)|i think) )*"
_WILL = (
    r"(?:(?:i|we|you)(?: ll| will| should| must|(?: m| am) going to)|let s|let me)(?: now| just)?"
)
_NOUN = (
    r"(?:(?:my|the|final|next|chosen|best|correct|right|optimal|recommended|only|open) )*"
    r"(?:action|answer|move|choice|direction|step|decision|output|best)(?: to take| this turn)?"
)
_IS = r"(?:is(?: going to be)?|(?:will|should|would) be)"
_FILLER = rf"(?: (?:{_VERB}|{_DOING}|{COUNT}|to|back|the|action|steps?|tiles?|opening|on))*"

# These match the words of a clause, as `clause` gives them.
LABEL = re.compile(rf"{_LEAD}(?:{_NOUN}(?: {_IS})?|step \d+|(?:{_WILL}|i) {_VERB}(?: with)?)")
_STATEMENT = re.compile(
    rf"{_LEAD}(?:{_WILL}|(?:i|we) {_VERB}|i a?m {_DOING}|{_NOUN} {_IS}){_FILLER}"
)
_ORDER = re.compile(rf"(?:{_LEAD}(?:{_VERB}|{_DOING}){_FILLER})?")

_SENTENCE_END = re.compile(r"[.!;\n]|\?(?!\.)|\b(?:so|but|therefore|thus|hence)\b", re.I)
_NOT_NOW = re.compile(
    r"[\W\d_]*(?:if|when|unless|suppose|option|alternatively|otherwise|or|earlier|previous(?:ly)?"
    r"|last|once|maybe|perhaps|then|later|afterwards?|eventually|after(?! (?:analy|check|look))"
    r"|finally(?!, the)|from there|next turn|next,|before|th(?:at|is) leads"
    r"|(?:on|in|at) (?:turn|step) \d+)(?!\w)",
    re.I,
)
_RETRACTION = re.compile(
    r"(?:^|[.!?,;\u2013\u2014\u2026])[ *_(]{0,4}(?:(?:but|oh|hmm),? )?"
    r"(?:(?:wait|actually|oops|correction|on second thought|scratch that)\b|no[,.!])",
    re.I | re.M,
)
_DISOWNS = re.compile(
    rf"(?:{_NOT}|\b(?:if|tried|considered|went|moved|chose|was|previous|last|example)\b)"
    rf"(?: (?:{_VERB}|{_DOING}|i|to|action))*[ *`:\n]*\Z",
    re.I,
)
_REJECTS = re.compile(
    rf"[*_`'\"]*(?:,? (?:which|but that|but it))?"
    rf"(?:{_IS_A_WALL}| is(?: not|n't)\b|[ (:=>\u2013\u2014\u2192-]+(?:a )?{_WALL}(?! ?\w))",
    re.I,
)
_RULES_OUT = re.compile(rf"{_NOT}|\b{_WALL}\b", re.I)
_ENDS_AN_ANSWER = re.compile(
    r"[*_`'\"$#)\]} \u201d]*(?:[^\w ?*`'\"$#)\]}\u201d]|\Z|(?-i:[A-Z][a-z]|I )|(?:to|towards?"
    rf"|because|since|as|so|which|now|next|first|again|instead|from|into|by|and|for|{COUNT})\b)",
    re.I,
)
_JOINS = re.compile(
    r"(?:[^\w\n.!;(\u2013\u2014]|_|\b(?:or|and|then|maybe|go|move|to|the)\b){1,16}", re.I
)
_IS_BEST = re.compile(r"[*_`'\"]* is (?:the )?(?:best|correct)\b", re.I)
_HEDGES = re.compile(rf"\?|\b(?:if|unless|or|later|eventually)\b|{_RULES_OUT.pattern}", re.I)
_INTERJECTION = re.compile(r"\A\W*Right(?:, (?=so|let|I )| now\b|[.!] (?=Let|So))")
_REASON = re.compile(r"\b(?:because|since|as)\b", re.I)


def before(text: str, place: int) -> str:
    return text[max(0, place - WINDOW) : place]


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def clause(lead: str) -> str | None:
    """The words of a text's last clause, or None if its sentence is about another time or case."""
    sentence = _SENTENCE_END.split(lead)[-1]
    last = re.split(r"[,:\u2013\u2014]| - ", sentence)[-1]
    return None if _NOT_NOW.match(sentence) else words(last)


def retracted(text: str) -> int:
    """Where the last "Wait", "Actually" or the like ends, or 0."""
    return max((found.end() for found in _RETRACTION.finditer(text)), default=0)


def is_disowned(text: str, start: int, end: int) -> bool:
    """Whether the words beside a span negate it, recall it, or call it a wall."""
    return bool(_DISOWNS.search(before(text, start)) or _REJECTS.match(text[end : end + WINDOW]))


def value(text: str, offered: Choices) -> str | None:
    """The choice that a mark or a label holds: `UP`, `go up`, or `UP` and any explanation."""
    if choice := offered.exactly(text):
        return choice
    if first := offered.pattern.search(_INTERJECTION.sub("", text)):
        lead = re.sub(r"^(?:i want )?to ", "", words(first.string[: first.start()]))
        if (_ORDER.fullmatch(lead) or _STATEMENT.fullmatch(lead)) and _stands(first, offered):
            return offered.named(first)
    return conclusion(text, offered)


def conclusion(text: str, offered: Choices) -> str | None:
    """The one choice that a text commits to, if the rest only gives reasons or looks ahead."""
    opening = re.match(r"(?!Right)(.{1,80}?)(?:\.|,? because| x\d)", text)  # "UP, because"
    held = set(filter(None, [opening and offered.exactly(opening[1])]))
    for line in _INTERJECTION.sub("", text).replace(":\n", ": ").splitlines():
        is_option = bool(re.match(r" *(?:[-*\u2022]|\d+[.)]) ", line))
        for sentence in _SENTENCE_END.split(line.replace("?", "?.")):
            found = [one for one in offered.mentions(sentence) if _commits(one, is_option, offered)]
            held.update(map(offered.named, found))
            looks_ahead = _NOT_NOW.match(sentence) and not _RULES_OUT.search(sentence)
            for part in () if found or looks_ahead else sentence.split(","):
                others = set(map(offered.named, offered.mentions(part))) - held
                # "Left is a wall" is a reason. "It is a wall" and "Left is better" are doubts.
                if bool(others or "other" in part) != bool(_RULES_OUT.search(part)):
                    held.clear()
    return held.pop() if len(held) == 1 else None


def _commits(found: re.Match[str], is_option: bool, offered: Choices) -> bool:
    lead, after = before(found.string, found.start()), _after(found)
    said = clause(lead)
    if said is None or _HEDGES.search(_REASON.split(after)[0]) or not _stands(found, offered):
        return False
    if _STATEMENT.fullmatch(said) or (said == "i" and " " in found[0]):  # "I take the coat"
        return True
    if is_option or ":" in lead:
        return False
    return bool(_ORDER.fullmatch(said) if said else _IS_BEST.match(after))


def _stands(found: re.Match[str], offered: Choices) -> bool:
    """Whether what follows a choice leaves it an answer: not "up or left", "up is a wall"."""
    after = _after(found)
    joint = _JOINS.match(after)
    if joint and (other := offered.pattern.match(after, joint.end())):
        return bool(_REJECTS.match(after, other.end()))
    return bool(_ENDS_AN_ANSWER.match(after) or _IS_BEST.match(after)) and not _REJECTS.match(after)


def _after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + WINDOW]
