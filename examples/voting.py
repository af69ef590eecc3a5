"""A strategy of your own: self-consistency voting.

python voting.py [MODEL]
gridnav compare --agent openai:MODEL,temperature=0.7,strategy=py:voting:Voting,votes=9
"""

import sys
from collections import Counter

import pydantic

import gridnav
import llm_adapter


class Voting(llm_adapter.Strategy):
    """Samples several replies to one prompt, and plays the move that most of them give."""

    class Options(gridnav.Options):
        votes: int = pydantic.Field(default=5, ge=1)

    def play(self, turn):
        self.show(turn)
        replies = []
        for _ in range(self.options.votes):
            replies.append((yield self.request(choices=turn.choices)))
        tally = Counter(self.read(turn, reply) for reply in replies)
        tally[None] = 0  # an unusable reply has no vote
        return self.decide(turn, max(replies, key=lambda reply: tally[self.read(turn, reply)]))

    def calls_per_turn(self):
        return self.options.votes, self.options.votes


if __name__ == "__main__":
    model = sys.argv[1] if sys.argv[1:] else "hf:HuggingFaceTB/SmolLM2-135M-Instruct,rank=true"
    voters = {"spec": model, "strategy": Voting, "votes": [1, 5], "temperature": 1, "history": 0}
    gridnav.compare([voters], tiers=["easy"], episodes=3, max_turns=20).show()
