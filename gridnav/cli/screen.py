"""A maze in play, drawn in the terminal."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from gridnav.maze.kernel import Array
from gridnav.maze.moves import Position
from gridnav.terminal import printable

# Each tile is two characters wide, which makes it square.
Glyph = tuple[str, str]

FOOTPRINT, UNSEEN = "*", "?"
_GLYPHS: dict[str, Glyph] = {
    "#": ("██", ""),
    ".": ("  ", ""),
    UNSEEN: ("░░", "dim"),
    "S": ("S ", "bold"),
    "G": ("G ", "bold reverse green"),
    "@": ("@ ", "bold reverse bright_blue"),
    FOOTPRINT: ("· ", "bright_blue"),
}
_IN_ASCII = str.maketrans("█░·", "#:.")
_NARROWEST_ASIDE = 30


@dataclass(frozen=True, kw_only=True)
class Frame:
    """`tiles` holds character codes, and `marks` are drawn over them. `focus` stays on screen."""

    heading: str
    tiles: Array
    focus: Position
    marks: Mapping[Position, Glyph] = field(default_factory=dict)
    status: str = ""
    aside: str = ""


class Screen:
    """Draws each frame over the last. Away from a terminal, it prints them one after another."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._live: Live | None = None
        self.animates = self._console.is_terminal and not self._console.is_dumb_terminal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # the terminal may be gone
            self.keep()

    def show(self, frame: Frame) -> None:
        """Draw a frame. One that is too large scrolls with its focus."""
        drawn = self._layout(frame)
        if not self.animates:
            self._console.print(drawn, "")
            return
        if self._live is None:
            self._live = Live(console=self._console, auto_refresh=False, vertical_overflow="crop")
            self._live.start()
        self._live.update(drawn, refresh=True)

    def keep(self) -> None:
        """Leave the last frame where it is, and draw the next below it."""
        if self._live:
            self._live.stop()
            self._live = None

    def say(self, message: str) -> None:
        """Print a line below the last frame."""
        self.keep()
        self._console.print(self._plain(message), soft_wrap=True)

    def _plain(self, text: str, style: str = "") -> Text:
        encoding = self._console.encoding
        return Text(printable(text).encode(encoding, "replace").decode(encoding), style)

    def _layout(self, frame: Frame) -> RenderableType:
        console = self._console
        heading, status = self._plain(frame.heading, "bold"), self._plain(frame.status)
        used = sum(len(text.wrap(console, console.width)) for text in (heading, status))
        height = max(3, console.height - used - 1)
        room = max(3, (console.width - (_NARROWEST_ASIDE + 2 if frame.aside else 0)) // 2)
        body: RenderableType = self._maze(frame, height, room)
        if frame.aside:
            across = 2 * min(room, frame.tiles.shape[1])
            lines = self._plain(frame.aside).wrap(console, max(1, console.width - across - 2))
            shown = list(lines)
            if self.animates and len(shown) > height:  # a reply ends with its answer
                shown = [shown[0], Text("...", "dim"), *shown[len(shown) - height + 2 :]]
            beside = Table.grid(Column(width=across + 2), Column())
            beside.add_row(body, Text("\n").join(shown))
            body = beside
        return Group(heading, body, status)

    def _maze(self, frame: Frame, height: int, width: int) -> Text:
        rows, cols = (
            _window(*sizes)
            for sizes in zip(frame.focus, (height, width), frame.tiles.shape, strict=True)
        )
        text = Text(no_wrap=True, overflow="crop")
        for row in rows:
            text.append("\n" * (row > rows[0]))
            for col in cols:
                glyph, style = frame.marks.get((row, col)) or _GLYPHS[chr(frame.tiles[row, col])]
                text.append(glyph, style or None)
        if self._console.options.ascii_only:
            text.plain = text.plain.translate(_IN_ASCII)
        return text


def _window(focus: int, room: int, size: int) -> range:
    first = max(0, min(focus - room // 2, size - room))
    return range(first, min(size, first + room))
