"""What GRPO samples: whole episodes under the config's reward, or single turns under shaping."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import gridnav
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.demonstrations import Demonstration, demonstrations, make_env
from llm_adapter.finetune.rewards import is_direct, planned_moves, reward_function
from llm_adapter.options import AgentOptions
from llm_adapter.policy import LanguagePolicy
from llm_adapter.replies.actions import read_action

_MOVES = tuple(gridnav.MOVES)
_ILLEGAL = 5  # the env's action for a move that is no move, which it treats as a wall hit


class Rollout(NamedTuple):
    """The calls that the model answered, and the reward that they earned together."""

    calls: list[tuple[Request, Reply]]
    reward: float


class Episodes:
    """Each training maze is a problem, which `gridnav.evaluate` plays and scores."""

    def __init__(self, config: TuningConfig, options: AgentOptions) -> None:
        self._config, self._options = config, options
        self._reward = reward_function(config.reward)
        self._suite = functools.lru_cache(1)(
            lambda **changes: config.training_task(**changes).mazes
        )

    def __len__(self) -> int:
        return len(self._suite())

    def play(self, backend: Backend, problems: Sequence[int], steps_done: int) -> list[Rollout]:
        """One episode for each problem."""
        env, curriculum = dict(self._config.env), self._config.curriculum
        final = env.pop("goal_distance", None)
        now = {"goal_distance": curriculum.goal_distance(final, steps_done)} if curriculum else {}
        suite = self._suite(**now)  # near goals may give fewer distinct mazes
        mazes = env["mazes"] = [suite[one % len(suite)] for one in problems]
        policy = _Recorded(backend, self._options)
        run = gridnav.evaluate(policy, gridnav.MazeTask(**env))
        rollouts = []
        for maze, calls, scores, record in zip(
            mazes, policy.calls.values(), run.metrics, run.records, strict=True
        ):
            moves: Sequence[str | None] = record.seats[0].choices
            if self._options.strategy == "plan":
                moves = [move for _, reply in calls for move in planned_moves(reply.text)]
            outcome = {**scores, "direct": is_direct(scores, moves)}
            text = "\n".join(reply.text for _, reply in calls)
            rollouts.append(
                Rollout(calls, self._reward(maze, text, outcome, self._config.token_price))
            )
        return rollouts


class _Recorded(LanguagePolicy):
    """Keeps each episode's calls, in the order in which the episodes start."""

    def __init__(self, backend: Backend, options: AgentOptions) -> None:
        super().__init__(backend, options)
        self.calls: dict[Any, list[tuple[Request, Reply]]] = {}

    def start(self, briefing: gridnav.Briefing) -> Any:
        memory = super().start(briefing)
        self.calls[memory] = []
        return memory

    def answered(self, turn: gridnav.Turn, request: Request, reply: Reply) -> None:
        self.calls[turn.memory].append((request, reply))


class Turns:
    """Each turn that the teacher met is a problem. What it did there is not used."""

    def __init__(self, config: TuningConfig, options: AgentOptions) -> None:
        self._env = make_env(config)
        self._demonstrations = demonstrations(config, options)

    def __len__(self) -> int:
        return len(self._demonstrations)

    def play(self, backend: Backend, problems: Sequence[int], steps_done: int) -> list[Rollout]:
        """One reply for each problem, with the env's reward for it."""
        asked = [self._demonstrations[problem] for problem in problems]
        requests = [dataclasses.replace(one.request, seed=seed) for seed, one in enumerate(asked)]
        return [
            Rollout([(request, reply)], self._reward(example, reply))
            for example, request, reply in zip(
                asked, requests, backend.complete(requests), strict=True
            )
        ]

    def _reward(self, example: Demonstration, reply: Reply) -> float:
        move = read_action(reply.text, _MOVES, finished=reply.ending == "finished")
        self._env.reset(options={"maze": example.maze})
        for action in example.actions:
            self._env.step(action)
        # If no answer cost less than a wall hit, the model would learn to give none.
        return float(self._env.step(_MOVES.index(move) if move else _ILLEGAL)[1])
