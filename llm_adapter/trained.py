"""A model that `gridnav train llm` made, which knows from its description what it can play."""

from typing import Any

import gridnav
from llm_adapter.checkpoints import Description
from llm_adapter.policy import LanguagePolicy

CONTEXT = 512  # tokens of a model that is trained from scratch
_BESIDE_THE_PICTURE = 32  # tokens


class TrainedPolicy(LanguagePolicy):
    """Says in advance what it can't read, so that a default comparison goes on without it."""

    from_scratch, trained_on_test = True, False

    def with_description(self, about: Description) -> "TrainedPolicy":
        """Take in what the checkpoint says of its training."""
        self.from_scratch, self.trained_on_test = about.is_from_scratch, about.has_seen_test
        return self

    def check(self, setting: gridnav.Setting) -> None:
        super().check(setting)
        if self.from_scratch:
            check_readable(setting)

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"trained_on_test": True} if self.trained_on_test else {})


def check_readable(setting: gridnav.Setting) -> None:
    """Raise unless a model that was trained from scratch can read the game."""
    rules = setting.game, setting.view, setting.moves, setting.num_agents
    if rules != ("maze", "full", "tile", 1):
        raise gridnav.GridnavError(
            "it was trained only for one agent in a maze, with the full view and tile moves"
        )
    for height, width in sorted(setting.shapes):
        if height * (width + 1) + _BESIDE_THE_PICTURE > CONTEXT:  # at a token for each byte
            raise gridnav.GridnavError(
                f"a picture of {height}x{width} tiles is too large for its {CONTEXT} tokens"
            )
