"""What comes of a reply, by the ordinary parser and rules."""

import functools

import gridnav
from llm_adapter.backends.backend import Reply
from llm_adapter.finetune.rewards import is_direct, planned_moves
from llm_adapter.replies.reasoning import answer_text
from llm_adapter.scoring import score


def outcome(maze: gridnav.Maze, reply: str, *, finished: bool) -> dict[str, float]:
    """The scores of the episode in which the strategy `plan` gets this one reply."""
    return dict(_played(maze, answer_text(reply), finished))


@functools.lru_cache(maxsize=64)  # the samples of one maze often have the same route
def _played(maze: gridnav.Maze, answer: str, finished: bool) -> dict[str, float]:
    scores = score(maze, Reply(text=answer, ending="finished" if finished else "cut_off"))
    return scores | {"direct": scores["reached_goal"] and is_direct(scores, planned_moves(answer))}
