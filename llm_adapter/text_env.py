"""An episode in chat messages, for a caller that runs the model itself."""

import contextlib
import copy
import hashlib
from collections.abc import Generator, Sequence
from numbers import Integral
from typing import Any

import gridnav
from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.tools_as_text import with_tool_calls
from llm_adapter.policy import LanguagePolicy
from llm_adapter.scoring import counts
from llm_adapter.text_inputs import (
    GENERATING,
    RULES,
    SOURCE,
    AnyReply,
    as_maze,
    as_reply,
    only,
    prompting,
    refuse,
)

Step = tuple[list[Message], float, bool, dict[str, float]]


class TextEnv:
    """An environment whose observations are chat messages, and whose actions are replies.

    It sends the messages that `gridnav.compare` would send, and gives the same replies the same
    scores. One step is one call to the model, which can be less or more than one move.

    Args:
        task: A task to play in place of the env's own mazes, such as a `gridnav.TwinsTask`.
        **options: The options of a strategy, such as `strategy`, `history` and `image`. Without a
            task, also those of `gridnav.EnvKeywords` that choose one agent's mazes and rules, such
            as `maze_sizes`, `split`, `max_turns` and `view`. The default split is `train`.

    Attributes:
        maze (gridnav.Maze | None): The maze in play, or None with a task. Don't show it to a model.
        max_turns (int): The episode's turn limit.
        tools (list[dict]): The tools to offer with the latest messages, in OpenAI's format.

    Raises:
        GridnavError: If an option is unknown or wrong, or the task has several agents.

    Examples:
        >>> env = llm_adapter.TextEnv(strategy="basic")
        >>> messages = env.reset(maze="S.G")
        >>> messages, reward, done, info = env.step("RIGHT")
        >>> messages, reward, done, info = env.step("I go right again.")
        >>> reward, done, info["turns"]
        (1.5, True, 2)
    """

    def __init__(self, task: gridnav.Task | None = None, **options: Any) -> None:
        self._policy = prompting(options, source="TextEnv")
        self._rules = only(options, RULES)
        self._source: gridnav.Task | gridnav.MazeEnv
        if task is None:
            if options.get("mazes"):
                refuse(options, GENERATING, "TextEnv is given its mazes")
            self._source = gridnav.MazeEnv(**self._rules, **only(options, SOURCE))
        elif isinstance(task, gridnav.Task) and task.setting.num_agents == 1:
            refuse(options, (*RULES, *SOURCE), "TextEnv plays the task as it is")
            self._source = task
        else:
            raise gridnav.GridnavError(f"give a gridnav.Task for one agent, not {task!r:.80}")
        self._policy.check(self._source.setting)
        self.maze: gridnav.Maze | None = None
        self.max_turns = 0
        self.tools: list[dict[str, Any]] = []
        self._calls: Generator[Request, Reply, Step] | None = None

    def reset(
        self,
        *,
        seed: int | None = None,
        maze: gridnav.Maze | str | None = None,
        episode: int | None = None,
    ) -> list[Message]:
        """Start an episode. With no argument, it is played on the next maze.

        Args:
            seed: Chooses the maze. It is the maze that `gridnav.MazeEnv` gives for this seed.
            maze: A maze to play instead, or its picture.
            episode: The number of the task's episode, from 0. Give it if the env has a task.

        Returns:
            The first messages for the model, in OpenAI's format.

        Raises:
            GridnavError: If an argument is wrong, or does not apply to this env.
        """
        if isinstance(self._source, gridnav.MazeEnv):
            if episode is not None:
                raise gridnav.GridnavError("episode is for a TextEnv with a task; give a seed")
            task = self._maze_task(self._source, seed, maze)
            messages, self.maze = self._start(task, 0), task.mazes[0]
            return messages
        count = len(self._source)
        if seed is not None or maze is not None or episode not in range(count):
            raise gridnav.GridnavError(
                f"this TextEnv has a task, so give only episode, a number from 0 to {count - 1}"
            )
        return self._start(self._source, int(episode or 0))

    def step(self, reply: AnyReply) -> Step:
        """Play the model's reply. A reply that holds no move uses up a turn.

        Args:
            reply: The model's text, its chat message, a `Reply`, or a server's chat completion or
                HTTP response. A text counts as finished, and so does a message unless its
                `finish_reason` is `length`. In a text, `<tool_call>` blocks are read as tool calls.

        Returns:
            messages: All the messages for the next call, not only the new ones.
            reward: 0 during the episode, and its `score` at the end.
            done: Whether the episode has ended.
            info: Empty during the episode. At the end it has the scores, as `score` returns them.

        Raises:
            GridnavError: If no episode is under way, `reply` has none of these forms, or the server
                refused the request.
            ServiceError: If the server's response reports an outage. The turn is not used.
        """
        if isinstance(reply, str):
            reply = with_tool_calls(Request(messages=(), tools=self.tools), Reply(text=reply))
        return self._send(as_reply(reply))

    def give_up(self) -> Step:
        """End the episode where the agent stands, as when a trainer's token limit is reached.

        Returns:
            The same four values as the last `step` of an episode.
        """
        return self._send(Reply(ending="overflow"))

    def close(self) -> None:
        """Drop the episode that is under way, if there is one."""
        if self._calls:
            self._calls.close()
        self._calls, self.tools = None, []

    def _maze_task(
        self, mazes: gridnav.MazeEnv, seed: int | None, given: gridnav.Maze | str | None
    ) -> gridnav.MazeTask:
        if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
            raise gridnav.GridnavError(f"a seed is a whole number from 0 up, not {seed!r:.80}")
        maze, rules = None if given is None else as_maze(given), dict(self._rules)
        if maze is None or seed is not None:
            mazes.reset(seed=None if seed is None else int(seed))
            if maze in (None, drawn := mazes.maze):  # its limit comes from the generator's size
                maze, rules["max_turns"] = drawn, mazes.max_turns
        return gridnav.MazeTask(mazes=[maze] if maze else [], seed=int(seed or 0), **rules)

    def _start(self, task: gridnav.Task, number: int) -> list[Message]:
        episode = task.start(number, [self._policy])  # if it raises, the old episode goes on
        self.close()
        self.max_turns = episode.max_turns
        # As the runner derives it, so that a strategy which draws at random draws the same.
        digest = hashlib.sha256(f"policy {task.seed} {task.seed_number(number)} 0".encode())
        briefing = gridnav.Briefing(
            instructions=episode.instructions(0),
            max_turns=episode.max_turns,
            seed=int.from_bytes(digest.digest()[:4]) >> 1,
            setting=task.setting,
        )
        self._calls = _calls(self._policy, episode, briefing)
        messages, _, done, _ = self._send(None)
        if done:
            raise gridnav.GridnavError("the strategy ended the episode without asking the model")
        return messages

    def _send(self, reply: Any) -> Step:
        if (calls := self._calls) is None:
            raise gridnav.GridnavError("no episode is under way; call reset() first")
        self._calls, self.tools = None, []  # and so they stay, if the strategy raises
        try:
            request = calls.send(reply)
        except StopIteration as ended:
            last: Step = ended.value
            return last
        self._calls, self.tools = calls, copy.deepcopy(list(request.tools))
        return copy.deepcopy(list(request.messages)), 0.0, False, {}


def _calls(
    policy: LanguagePolicy, episode: gridnav.Episode, briefing: gridnav.Briefing
) -> Generator[Request, Reply, Step]:
    """Yields each call of an episode, is sent its reply, and returns the last step."""
    with contextlib.closing(episode):
        strategy, kinds = policy.start(briefing), []
        while episode.active:
            turn = gridnav.Turn(strategy, *episode.observe(0))
            play, reply = policy.begin(turn), None
            while isinstance(step := policy.advance(turn, play, reply), Request):
                reply = yield policy.to_send(step)
            _check(step, turn.choices)
            episode.step({0: step})
            kinds.append(step.kind)
        policy.finish(gridnav.Turn(strategy, *episode.observe(0)))
        scores = counts(kinds) | _scores(episode)
    return list(policy.to_send(strategy.request()).messages), scores["score"], True, scores


def _scores(episode: Any) -> dict[str, float]:
    """A maze's outcome holds only facts, and the engine has its scores."""
    outcome = episode.outcome(0)
    if "scores" in outcome:
        return dict(outcome["scores"])
    return {"optimal_steps": outcome["optimal_steps"], **episode.world.scores(0, 0)}


def _check(decision: gridnav.Decision, choices: Sequence[str]) -> None:
    if decision.choice not in (choices if decision.kind == "choice" else [None]):
        raise gridnav.GridnavError(
            f"the strategy chose {decision.choice!r:.80}, which is not one of {', '.join(choices)}"
        )


def prompt(maze: gridnav.Maze | str, **options: Any) -> list[Message]:
    """Return the first messages that an agent with these options is sent in a maze.

    Args:
        maze: The maze, or its picture.
        **options: The options of a strategy, and `max_turns`, `moves`, `view` and `view_radius`.
            The default strategy is `basic`. For a prompt that `score` can judge, give `plan`.

    Returns:
        Chat messages in OpenAI's format. The tools of the strategy `tools` are in `TextEnv.tools`.

    Raises:
        GridnavError: If the maze or an option is wrong.

    Examples:
        >>> [message["role"] for message in llm_adapter.prompt("S.G", strategy="plan")]
        ['system', 'user']
    """
    refuse(options, (*SOURCE, "task"), "prompt is given its maze")
    maze = as_maze(maze)
    return TextEnv(mazes=[maze], **options).reset(maze=maze)
