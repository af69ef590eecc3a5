"""The agent `maze-lm`: the shipped model, which says in advance what it can't read."""

import gridnav
from llm_adapter.agents import shipped
from llm_adapter.maze_lm.config import CONTEXT
from llm_adapter.policy import LanguagePolicy

_BESIDE_THE_PICTURE = 32  # tokens


class MazeLmPolicy(LanguagePolicy):
    """So that a default comparison leaves it out, and is not stopped by it."""

    def check(self, setting: gridnav.Setting) -> None:
        super().check(setting)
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


def maze_lm(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """Make the agent. It takes the options of `hf:`."""
    return shipped(spec, MazeLmPolicy)
