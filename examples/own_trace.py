"""Your own demonstrations for a language model that is trained from scratch.

gridnav train llm --config own_trace.toml
"""

import gridnav


def backward(maze, rng):
    """Write a shortest route from the goal to the start, and then play it from the start."""
    (row, col), steps = maze.starts[0], []
    for action in maze.route("cell"):
        move, (down, right) = list(gridnav.MOVES.items())[action]
        steps.append((f" ({row},{col}) {move}", move))
        row, col = row + 2 * down, col + 2 * right
    trace = f"\n({row},{col}):" + "".join(note for note, _ in reversed(steps))
    route = "".join(f"{note}, {move}," for note, move in steps)
    return f"<think>{trace}\n</think>\nRoute:{route}"
