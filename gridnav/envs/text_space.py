"""The Gymnasium space of text observations."""

import string
from collections.abc import Iterator, Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

from gridnav.envs.options import Setting
from gridnav.envs.text import TextStyle


class MazeText(spaces.Text):
    """A Text space that works in `AsyncVectorEnv`'s shared memory."""


def text_space(setting: Setting, style: TextStyle) -> spaces.Text:
    """A space that holds every text of this setting."""
    positions = max((height + 1) * (width + 1) for height, width in setting.shapes)
    longest = 200 + 80 * setting.num_agents + positions * (100 if style.neighbours else 8)
    return MazeText(longest, charset=string.ascii_letters + string.digits + "#.@?(),:- \n")


class _SharedTexts(Sequence[str]):
    """The texts that are in shared memory now. A copy of it is a tuple.

    `AsyncVectorEnv` reads its memory once, before the first reset, and expects a live view. For a
    plain Text space Gymnasium gives it strings, so every observation would be that first blank.
    """

    def __init__(self, space: MazeText, shared_memory: Any, n: int = 1) -> None:
        self._space, self._memory, self._count = space, shared_memory, n

    def __iter__(self) -> Iterator[str]:
        read: Any = read_from_shared_memory.dispatch(spaces.Text)
        yield from (read(self._space, self._memory, self._count))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __deepcopy__(self, _: object) -> tuple[str, ...]:
        return tuple(self)


read_from_shared_memory.register(MazeText, _SharedTexts)  # type: ignore[arg-type]
