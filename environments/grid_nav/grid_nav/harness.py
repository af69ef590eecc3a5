"""`llm_adapter.TextEnv`, playing through the endpoint at which verifiers records a rollout."""

from typing import Any

import openai
import verifiers.v1 as vf

import gridnav
import llm_adapter
from grid_nav.taskset import GridNavData, Trace

_RETRIES = 6  # verifiers leaves them to the harness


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
        env = _text_env(data)
        messages, done = env.reset(maze=data.prompt_text), False
        client = openai.AsyncOpenAI(base_url=endpoint, api_key=secret, max_retries=_RETRIES)
        try:
            while not done:
                messages, _, done, scores = env.step(await _ask(client, messages, env.tools))
        finally:
            # verifiers scores a rollout that one of its limits stopped. It discards a failed one.
            trace.info["gridnav"] = scores if done else env.give_up()[-1] | {"gave_up": 0}
            await client.close()
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


def _text_env(data: GridNavData) -> llm_adapter.TextEnv:
    options = data.env_options | data.policy_options
    if data.system_prompt is not None:
        options["prompts"] = {**options.get("prompts", {}), "system": data.system_prompt}
    return llm_adapter.TextEnv(**options)


async def _ask(client: openai.AsyncOpenAI, messages: Any, tools: Any) -> Any:
    """A completion or an error's response. verifiers sets the model and the sampling options."""
    try:
        return await client.chat.completions.create(
            model="rollout", messages=messages, tools=tools or openai.omit
        )
    except openai.APIStatusError as error:
        return error.response
