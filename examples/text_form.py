"""A text form of your own: the maze as JSON.

python text_form.py [MODEL]
gridnav compare --agent openai:MODEL,text_form=py:text_form:as_json
"""

import json
import sys

import numpy as np

import gridnav
from gridnav import Channel

MOVES = [Channel.UP, Channel.DOWN, Channel.LEFT, Channel.RIGHT]


def as_json(tensor):
    """Where the agent and the goal are, and the open moves of each position in sight."""
    ways = {
        f"{row},{col}": [move.name for move in MOVES if not tensor[row, col, move]]
        for row, col in np.argwhere(tensor[..., Channel.VISIBLE])
    }
    you, goal = (np.argwhere(tensor[..., one])[0].tolist() for one in (Channel.AGENT, Channel.GOAL))
    return json.dumps({"you": you, "goal": goal, "open": {at: ways[at] for at in ways if ways[at]}})


if __name__ == "__main__":
    model = sys.argv[1] if sys.argv[1:] else "hf:HuggingFaceTB/SmolLM2-135M-Instruct,rank=true"
    agents = [
        {"spec": model, "name": "picture", "history": 0},
        {"spec": model, "name": "json", "history": 0, "text_form": as_json},
    ]
    gridnav.compare(agents, tiers=["easy"], episodes=3, max_turns=20).show()
