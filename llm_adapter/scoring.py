"""The scores of one reply that gives a whole route."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import gridnav
from llm_adapter.backends.backend import Reply
from llm_adapter.replies.choices import compiled
from llm_adapter.replies.routes import expand, parse_route
from llm_adapter.text_inputs import (
    RULES,
    SOURCE,
    AnyReply,
    as_maze,
    as_reply,
    only,
    prompting,
    refuse,
)

_MOVES = tuple(gridnav.MOVES)
_STAY, _GIVE_UP = 4, 6  # two of an env's extra actions
_MOST_KEPT_ENVS = 16

_kept = threading.local()


def score(maze: gridnav.Maze | str, reply: AnyReply, **options: Any) -> dict[str, float]:
    """Score one reply that gives a whole route, as the agent `strategy=plan,max_calls=1` is scored.

    Args:
        maze: The maze, or its picture.
        reply: The model's reply, in any form that `TextEnv.step` takes.
        **options: The options that `prompt` was given. Only `max_turns` and `moves` can change the
            scores.

    Returns:
        `score`, `reached_goal`, `path_efficiency`, `optimal`, `progress_metric` and
            `invalid_move_rate`, and the counts `optimal_steps`, `turns`, `unusable_replies`,
            `cut_off_replies` and `gave_up`. A route that ends before the goal counts as giving up.

    Raises:
        GridnavError: If the maze or an option is wrong, or the options allow more than one reply.

    Examples:
        >>> llm_adapter.score("S.G", "Route: RIGHT, RIGHT")["score"]
        1.5
        >>> llm_adapter.score("S.G", "Route: RIGHT")["progress_metric"]
        0.5
    """
    maze = as_maze(maze)
    env, kinds = _env_for(maze, options), []
    env.reset(options={"maze": maze})
    for action, kind in _decisions(as_reply(reply)):
        kinds.append(kind)
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            break
    del info["action_mask"]
    return info | counts(kinds)


def counts(kinds: Sequence[str]) -> dict[str, float]:
    """The counts of an episode's decisions, by the names that a run gives them."""
    return {
        "turns": len(kinds) - kinds.count("give_up"),
        "unusable_replies": kinds.count("unusable"),
        "cut_off_replies": kinds.count("cut_off"),
        "gave_up": kinds.count("give_up"),
    }


def _env_for(maze: gridnav.Maze, options: dict[str, Any]) -> gridnav.MazeEnv:
    """This thread's env for the maze's size. Making one takes as long as scoring a reply."""
    envs: dict[str, gridnav.MazeEnv] = vars(_kept)
    if (key := repr((maze.walls.shape, options))) not in envs:
        refuse(options, SOURCE, "score is given its maze")
        agent = prompting({"strategy": "plan", **options}, source="score").options
        if agent.strategy != "plan" or agent.replan or agent.max_calls not in (None, 1):
            raise gridnav.GridnavError(
                "score takes the one reply of strategy=plan; to play more replies, use TextEnv"
            )
        if len(envs) == _MOST_KEPT_ENVS:
            envs.clear()
        envs[key] = gridnav.MazeEnv(mazes=[maze], extra_actions=True, **only(options, RULES))
    return envs[key]


def _decisions(reply: Reply) -> Iterator[tuple[int, str]]:
    """The action and the kind of each decision that `Plan` makes from its only reply.

    Playing through `TextEnv` would write an observation for each move, which no one reads.
    """
    if reply.ending != "overflow":
        route = parse_route(reply.text, _MOVES, finished=reply.ending == "finished")
        if not route:
            yield _STAY, "cut_off" if reply.ending == "cut_off" else "unusable"
        for step in route:
            moves = [step] if step in _MOVES else expand(step, compiled(_MOVES))
            if not moves:
                yield _STAY, "unusable"
            for move in moves:
                yield _MOVES.index(move), "choice"
    yield _GIVE_UP, "give_up"
