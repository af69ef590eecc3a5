"""gridnav's `openai:` agent, playing through the endpoint at which verifiers records a rollout."""

import asyncio
import contextlib
import os
import threading
from collections import Counter
from concurrent.futures import Future
from typing import Any

import gymnasium
import verifiers.v1 as vf

import gridnav
from grid_nav.taskset import GridNavData, Trace

_KEY_VARIABLE = "GRID_NAV_ROLLOUT_API_KEY"
_GIVE_UP = 6  # the last of the env's extra actions


class GridNavHarness(vf.Harness[vf.HarnessConfig]):
    """The verifiers harness, which plays in this process with gridnav's own prompts and parser."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        """Play one maze with the model, and leave the scores on the trace. verifiers calls this.

        Args:
            ctx: The model and its client.
            trace: The record of the rollout.
            runtime: The sandbox, which is not used.
            endpoint: The URL at which verifiers records the model's calls.
            secret: The key for that URL.
            mcp_urls: Tool servers, which are not used.
            data: The maze and its options.

        Returns:
            A result with exit code 0.

        Raises:
            GridnavError: If the task is not from this taskset, or would train on the test split.
        """
        if not isinstance(data, GridNavData):
            raise gridnav.GridnavError("the grid-nav harness plays only the grid-nav taskset")
        if ctx.client.type == "train" and data.split in ("test", "all"):
            raise gridnav.GridnavError(
                f'split="{data.split}" would train on the test mazes; set split="train"'
            )
        with contextlib.closing(_connect(endpoint, secret, data)) as policy:
            await _play(policy, data, trace)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


def _connect(endpoint: str, secret: str, data: GridNavData) -> gridnav.Policy:
    options = dict(data.policy_options)
    if data.system_prompt is not None:
        options["prompts"] = {**options.get("prompts", {}), "system": data.system_prompt}
    # The agent takes a key only from a variable, and keeps it once loaded. Nothing here awaits, so
    # no other rollout can see this one's.
    os.environ[_KEY_VARIABLE] = secret
    try:
        # verifiers puts its own model and sampling options into each request.
        policy = gridnav.make_policy(
            "openai:rollout", base_url=endpoint, api_key_env=_KEY_VARIABLE, **options
        )
        policy.load()
    finally:
        os.environ[_KEY_VARIABLE] = ""
    return policy


async def _play(policy: gridnav.Policy, data: GridNavData, trace: Trace) -> None:
    """Play the maze, and leave its scores and counts on the trace."""
    env = gymnasium.make(
        "gridnav/Maze-v0", mazes=[data.maze()], extra_actions=True, **data.env_options
    )
    player = gridnav.Player(policy, env.get_wrapper_attr("setting"))
    observation, _ = env.reset()
    kinds: Counter[str] = Counter()
    ended = False
    try:
        while not ended:
            action = await _act(player, observation)
            kinds[player.decisions[-1].kind] += 1
            observation, _, terminated, truncated, info = env.step(action)
            ended = terminated or truncated
    finally:
        # verifiers scores a rollout that one of its limits stopped. It discards a failed one.
        if not ended:
            info = env.step(_GIVE_UP)[-1]
        trace.info["gridnav"] = _facts(info, kinds)


async def _act(player: gridnav.Player, observation: Any) -> int:
    """The player's action, from a thread of its own.

    A pool would cap the rollouts in flight, and would make Ctrl-C wait for a request's retries.
    """
    action: Future[int] = Future()
    action.set_running_or_notify_cancel()

    def act() -> None:
        try:
            action.set_result(player.act(observation))
        except Exception as error:
            action.set_exception(error)

    threading.Thread(target=act, daemon=True).start()
    return await asyncio.wrap_future(action)


def _facts(info: dict[str, Any], kinds: Counter[str]) -> dict[str, float]:
    return {name: float(value) for name, value in info.items() if name != "action_mask"} | {
        "turns": kinds.total() - kinds["give_up"],
        "unusable_replies": kinds["unusable"],
        "cut_off_replies": kinds["cut_off"],
        "gave_up": kinds["give_up"],
    }
