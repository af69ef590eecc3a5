"""A teacher's episodes, as the prompts that the model would have been sent in them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium

import gridnav
from llm_adapter.backends.backend import Backend, Message, Reply, Request
from llm_adapter.backends.tools_as_text import plain_messages
from llm_adapter.finetune.config import Data, TuningConfig
from llm_adapter.finetune.rationales import Reasoner
from llm_adapter.options import AgentOptions
from llm_adapter.policy import LanguagePolicy


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    """One turn: the call, the teacher's reply, and the actions in `maze` that led up to it."""

    request: Request
    reply: str
    maze: gridnav.Maze
    actions: tuple[int, ...]

    def messages(self) -> list[Message]:
        """The prompt."""
        return plain_messages(self.request)


class _Prompter(Backend):
    """Gives the reply that it was handed, and keeps the request."""

    reply = ""
    request = Request(messages=())

    def describe(self) -> dict[str, Any]:
        return {}

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        (self.request,) = requests
        return [Reply(text=self.reply)]


def make_env(config: TuningConfig) -> Any:
    """The env of the config, in which a failed reply has an action of its own."""
    options = {"maze_sizes": "easy", "reward": "shaped", **config.env, "extra_actions": True}
    return gymnasium.make("gridnav/Maze-v0", **options).unwrapped


def demonstrations(config: TuningConfig, options: AgentOptions) -> list[Demonstration]:
    """Every turn of the teacher's, or with `distinct` each prompt with its commonest reply."""
    assert config.data.teacher
    task, env = config.training_task(), make_env(config)
    run = gridnav.evaluate(config.data.teacher, task)
    for record in run.records:
        if record.error:
            raise gridnav.ServiceError(f"the teacher could not play: {record.error}")
    found = [
        example
        for maze, record in zip(task.mazes, run.records, strict=True)
        for example in _replay(env, maze, record.seats[0].choices, options, config.data)
    ]
    if not found:
        raise gridnav.GridnavError(f"the teacher {config.data.teacher} made no move to learn from")
    return _distinct(found) if config.data.distinct else found


def _replay(
    env: Any, maze: gridnav.Maze, choices: Sequence[str | None], options: AgentOptions, data: Data
) -> Iterator[Demonstration]:
    """Play the teacher's moves through the model's own policy, which so makes every prompt."""
    prompter = _Prompter()
    player = gridnav.Player(LanguagePolicy(prompter, options), env.setting)
    reasons = Reasoner(notes=bool(options.notes), read_picture=data.read_picture)
    reasoner = gridnav.Player(reasons, env.setting)
    observation, _ = env.reset(options={"maze": maze})
    actions: list[int] = []
    for choice in filter(None, choices):  # a turn without a move left the teacher where it was
        prompter.reply = choice
        if options.strategy == "react1":
            reasoner.act(observation)
            prompter.reply = f"{reasons.text}\n#{choice}#"
        action = player.act(observation)
        yield Demonstration(
            request=prompter.request, reply=prompter.reply, maze=maze, actions=tuple(actions)
        )
        actions.append(action)
        observation, *_ = env.step(action)


def _distinct(found: Sequence[Demonstration]) -> list[Demonstration]:
    by_prompt: dict[str, list[Demonstration]] = {}
    for example in found:
        by_prompt.setdefault(json.dumps(example.messages()), []).append(example)
    chosen = []
    for alike in by_prompt.values():
        ((reply, _),) = Counter(example.reply for example in alike).most_common(1)
        chosen.append(next(example for example in alike if example.reply == reply))
    return chosen


def as_json_lines(found: Sequence[Demonstration]) -> str:
    """A chat for each example, which ends with the teacher's reply."""
    chats = ([*one.messages(), {"role": "assistant", "content": one.reply}] for one in found)
    return "".join(json.dumps({"messages": chat}) + "\n" for chat in chats)
