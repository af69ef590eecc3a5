"""A game as an MCP server on standard input and output."""

from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

import gridnav
from gridnav.cli.mcp_game import Game

_INSTRUCTIONS = (
    "Play a series of episodes. Call observe to get the rules and the first view of an episode, "
    "and then move until the episode is over. Go on until every episode has been played. You have "
    "one try at each."
)
_ACTION = {"type": "string", "description": "One of the actions that the last answer listed."}


def _tool(name: str, description: str, **properties: Any) -> types.Tool:
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return types.Tool(name=name, description=description, input_schema=schema)


_TOOLS = [
    _tool("observe", "Shows the rules, and what you see now. It begins each episode, and is free."),
    _tool("move", "Takes one action, which uses a turn, and shows the result.", action=_ACTION),
    _tool("give_up", "Ends the episode where you stand. You can't come back to it."),
]


def serve(game: Game) -> None:
    """Serve until the client disconnects.

    This is the SDK's low-level server, which passes a malformed call on. The game must see it,
    since it costs a turn.
    """

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_TOOLS)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        text, is_error = await anyio.to_thread.run_sync(
            game.call, call.name, call.arguments or {}, limiter=in_order
        )
        content = types.TextContent(type="text", text=text)
        return types.CallToolResult(content=[content], is_error=is_error)

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    in_order = anyio.CapacityLimiter(1)  # moves that are sent together are played as they came
    server: Server[Any] = Server(
        "gridnav",
        version=gridnav.__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    anyio.run(run)
