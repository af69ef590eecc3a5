"""A paid model that solves about half of the mazes, and a warm process to play it in."""

import hashlib
import json
import re

import gridnav
import llm_adapter.backends.server  # noqa: F401
from scripted_server import MOVES, depth_first_player, perfect_player, shortest_route

# A process that is forked from here starts with the client and the kernels loaded.
gridnav.evaluate("bfs", gridnav.MazeTask("easy", episodes=1, num_agents=2))
gridnav.evaluate("bfs", gridnav.MazeTask("easy", episodes=1))


def erratic_player(body):
    """Gives the same answer to the same request, in any strategy, and often a poor one."""
    chance = hashlib.sha256(json.dumps(body["messages"]).encode()).digest()[0]
    if chance % 7 == 0:
        return "Let me think."
    if "look" in body["messages"][0]["content"]:
        return depth_first_player(body)
    moves = [list(MOVES)[(chance >> shift) % 4] for shift in (0, 2)]
    asks_for_a_route = '"Route:"' in body["messages"][-1]["content"]
    return f"Route: {', '.join(moves)}" if asks_for_a_route else f"#{moves[0]}#"


def half_solver(body):
    """Solves the mazes that start in the upper half, and stays on one wall in the others."""
    picture = re.findall(r"^[#.SG@]{3,}$", body["messages"][-1]["content"], re.M)
    start = next(row for mark in "S@" for row, tiles in enumerate(picture) if mark in tiles)
    if start < len(picture) // 2:
        return perfect_player(body)
    return "I am lost." if shortest_route(body["messages"]) else ""


def play(spec, options, out):
    return gridnav.evaluate(spec, gridnav.MazeTask("hard", **options), out=out)
