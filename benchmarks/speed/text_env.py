"""How many replies `llm_adapter.score` and `TextEnv` take a second, on one core.

python -m benchmarks.speed.text_env
"""

import statistics
import time

import gridnav
import llm_adapter

MAZES, REPEATS = 500, 7
REASONING = (
    "I am at the start, and the goal is far away. The corridor to the left is a dead end, so I "
    "follow the other one, and turn at each corner until I reach G.\n\n"
)


def rate(play, cases):
    """The median number of replies in a second of CPU time. `play` returns how many it took."""
    play(*cases[0])  # compiles the engine
    rates = []
    for _ in range(REPEATS):
        began = time.process_time()
        replies = sum(play(*case) for case in cases)
        rates.append(replies / (time.process_time() - began))
    return statistics.median(rates)


def score(maze, reply):
    assert llm_adapter.score(maze, reply, strategy="plan")["score"] == 1.5
    return 1


def main():
    mazes = gridnav.suite(MAZES, maze_sizes="hard", split="val")
    routes = {str(maze): [list(gridnav.MOVES)[move] for move in maze.route()] for maze in mazes}
    replies = [(maze, f"Route: {', '.join(route)}") for maze, route in routes.items()]
    env = llm_adapter.TextEnv(strategy="basic")

    def episode(maze, route):
        env.reset(maze=maze)
        assert sum(env.step(move)[1] for move in route) == 1.5
        return len(route)

    print(f"{MAZES} hard mazes; a route has {statistics.mean(map(len, routes.values())):.1f} moves")
    for name, play, cases in [
        ("score, a route", score, replies),
        ("score, reasoning and a route", score, [(a, REASONING + b) for a, b in replies]),
        ("TextEnv.step, a move", episode, list(routes.items())[:50]),
    ]:
        print(f"{name}: {rate(play, cases):,.0f} replies a second")


if __name__ == "__main__":
    main()
