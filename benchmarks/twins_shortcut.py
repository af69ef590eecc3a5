"""How many twins can a rule with no search get right, if it is trained on twins?

    python benchmarks/twins_shortcut.py

The rule scores each open move by a weighted sum of the tiles around the start, turned to face that
move: floor, dead ends, forks and the goal. It is fitted on `train` pairs and scored on `val` pairs.
"""

import numpy as np
import torch

import gridnav

SUITES = [("hard", 3), ("hard", 7), ("hard", 15), ("16", 15), ("16", 31), ("16", 63)]
TRAIN_PAIRS, VAL_PAIRS = 2500, 400
RADIUS = 12  # all of a hard maze, wherever the start is
QUARTER_TURNS = (0, 2, -1, 1)  # that bring UP, DOWN, LEFT and RIGHT to the top


def views(maze: gridnav.Maze) -> np.ndarray:
    """The features of each of the four moves. Left and right of a move count alike."""
    shut, goal = maze.wall_channels().sum(axis=2), np.zeros(maze.walls.shape, bool)
    goal[maze.goals[0]] = True
    planes = np.stack([~maze.walls, shut == 3, shut <= 1, goal]).astype(np.float32)
    padded = np.pad(planes, ((0, 0), (RADIUS, RADIUS), (RADIUS, RADIUS)))
    (row, col), side = maze.starts[0], 2 * RADIUS + 1
    window = padded[:, row : row + side, col : col + side]
    turned = np.stack([np.rot90(window, turns, (1, 2)) for turns in QUARTER_TURNS])
    return (turned + turned[..., ::-1])[..., : RADIUS + 1].reshape(4, -1)


def examples(pairs: list[gridnav.Twins]) -> tuple[torch.Tensor, ...]:
    """Each twin's features, blocked moves and right move."""
    mazes = [maze for pair in pairs for maze in pair.mazes]
    blocked = [maze.wall_channels()[maze.starts[0]] > 0 for maze in mazes]
    right = [move for pair in pairs for move in pair.moves]
    return tuple(torch.tensor(np.array(part)) for part in (list(map(views, mazes)), blocked, right))


def both_right(tier: str, depth: int) -> float:
    train, val = (
        examples(gridnav.twins(count, depth=depth, tier=tier, split=split))
        for count, split in ((TRAIN_PAIRS, "train"), (VAL_PAIRS, "val"))
    )
    weights = torch.zeros(train[0].shape[-1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=40)

    def logits(features: torch.Tensor, blocked: torch.Tensor) -> torch.Tensor:
        return (features @ weights).masked_fill(blocked, -1e4)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = torch.nn.functional.cross_entropy(logits(*train[:2]), train[2])
        value = value + 1e-3 * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return (logits(*val[:2]).argmax(dim=1) == val[2]).view(-1, 2).all(dim=1).float().mean().item()


if __name__ == "__main__":
    torch.set_num_threads(1)
    for tier, depth in SUITES:
        print(f"{tier}, depth {depth}: both_right {both_right(tier, depth):.2f}", flush=True)
