"""Finding the choices on offer in a text."""

import functools
import re
from collections.abc import Iterator

DECORATION = " \t\r\n*_`'\"$#.!,;:()[]{}<>\u201c\u201d\u2018\u2019\u3002"
_ARTICLES = ("the", "a", "an")
_LATEX = re.compile(r"\\(?:text\w{0,2}|math\w{2}|boxed)\b|\\(?=[\[\]()])")


def undecorated(text: str) -> str:
    """`text` without the quotes, brackets, Markdown, LaTeX and punctuation around it."""
    return _LATEX.sub("", text).strip(DECORATION)


class Choices:
    """Matches choices as whole words, in any letter case, with or without articles."""

    def __init__(self, choices: tuple[str, ...]) -> None:
        self._verbatim = set(choices)
        self._choices = sorted(filter(str.split, choices), key=len, reverse=True)
        self.longest = max(map(len, choices), default=0)
        self.count, self.has_phrases = len(choices), any(" " in choice for choice in choices)
        gap = rf"[\s_]{{1,8}}(?:(?:{'|'.join(_ARTICLES)})\s)?"
        groups = (
            gap.join(re.escape(word).replace("'", "['\u2019]") for word in choice.split())
            for choice in self._choices
        )
        either = "|".join(f"({group})" for group in groups) or "(?!)"
        self.pattern = re.compile(rf"(?<![^\W_])(?<!\w-)(?:{either})(?![^\W_]|-\w)", re.I)

    def named(self, match: re.Match[str]) -> str:
        """The choice that a match of `pattern` names."""
        return match[0] if match[0] in self._verbatim else self._choices[(match.lastindex or 1) - 1]

    def exactly(self, text: str) -> str | None:
        """The choice that `text` is, but for decoration."""
        match = self.pattern.fullmatch(text.strip()) or self.pattern.fullmatch(undecorated(text))
        return self.named(match) if match else None

    def may_go_on(self, text: str) -> bool:
        """Whether `text` ends with the first words of a longer choice."""
        starts = (one[:at] for one in self._choices for at, sign in enumerate(one) if sign == " ")
        return text.lower().endswith(tuple(start.lower() for start in starts))

    def mentions(self, text: str) -> Iterator[re.Match[str]]:
        """Every place at which `text` names a choice."""
        return self.pattern.finditer(text)


compiled = functools.lru_cache(maxsize=256)(Choices)
