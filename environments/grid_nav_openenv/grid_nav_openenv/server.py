"""`llm_adapter.TextEnv` behind OpenEnv's server. Each client has its own env."""

import functools
import uuid
from collections.abc import Mapping
from typing import Any

import fastapi
import pydantic
import uvicorn
from openenv.core import env_server

import gridnav
import llm_adapter


class MazeAction(env_server.Action):
    """One reply of the model."""

    reply: Any = pydantic.Field(
        description="The model's text, or its chat message. Anything else uses up the turn."
    )
    cut_off: bool = pydantic.Field(False, description="Whether the reply reached its token limit.")


class MazeObservation(env_server.Observation):
    """What the model is sent next."""

    messages: list[dict[str, Any]] = pydantic.Field(description="All the messages of the call.")
    tools: list[dict[str, Any]] = pydantic.Field(description="The tools to offer with them.")
    scores: dict[str, float] = pydantic.Field({}, description="Empty until the episode ends.")


class GridNavEnvironment(env_server.Environment):
    """The options are the server's, since some of them name files or code."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        self._env = llm_adapter.TextEnv(**options)
        self._state = env_server.State()

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        maze: str | None = None,
        **others: Any,
    ) -> MazeObservation:
        """Start an episode on the seed's maze, or on the maze in a picture."""
        if others:  # OpenEnv would drop them in silence
            raise gridnav.GridnavError(
                f"reset takes seed, maze and episode_id, not {next(iter(others))!r:.80}; "
                "give other options when you start the server"
            )
        state = env_server.State(episode_id=episode_id or str(uuid.uuid4()))
        messages = self._env.reset(seed=seed, maze=maze)
        self._state = state
        return MazeObservation(messages=messages, tools=self._env.tools)

    def step(self, action: MazeAction) -> MazeObservation:
        """Play one reply."""
        messages, reward, done, scores = self._env.step(_reply(action))
        self._state.step_count += 1
        return MazeObservation(
            messages=messages, tools=self._env.tools, scores=scores, reward=reward, done=done
        )

    @property
    def state(self) -> Any:
        """The episode's id, and its number of replies."""
        return self._state


def _reply(action: MazeAction) -> Any:
    if isinstance(action.reply, str) and not action.cut_off:
        return action.reply
    message = action.reply if isinstance(action.reply, dict) else {"content": action.reply}
    ending = {"finish_reason": "length"} if action.cut_off else {}
    return {"role": "assistant", **message, **ending}


def serve(options: Mapping[str, Any], *, host: str, port: int, max_clients: int) -> None:
    """Run the server. It has none of the web pages that OpenEnv's `create_app` adds."""
    app = fastapi.FastAPI(title="grid-nav-openenv", docs_url=None, redoc_url=None)
    env_server.HTTPEnvServer(
        functools.partial(GridNavEnvironment, options),
        MazeAction,
        MazeObservation,
        max_concurrent_envs=max_clients,
        env_name="grid-nav",
    ).register_routes(app)
    uvicorn.run(app, host=host, port=port)
