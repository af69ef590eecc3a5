"""How many twins can a rule with no search get right, if it is trained on twins?

    python -m benchmarks.studies.twins_shortcut [--split test] [--kind goal]

A rule scores each open move from a picture that is turned to face that move: the floor, dead ends
and forks around the start and around the goal, and where the goal lies. The learned rules are
fitted on `train` pairs. All pairs come in suites of 50, as `gridnav probe` plays them, since a
long suite of goal twins is better balanced than a short one.
"""

import argparse
import functools
from collections.abc import Callable

import numpy as np
import torch

import gridnav
from benchmarks.markdown_tables import head, row

SUITES = {
    "wall": {"hard": (3, 7, 15), "16": (15, 31, 63)},
    "goal": {"hard": (8, 16, 24), "16": (16, 32, 64)},
}
PAIRS, TRAIN_SUITES, SCORED_SUITES = 50, 50, 20
START_RADIUS, GOAL_RADIUS = 12, 3  # around the start, all of a hard maze
QUARTER_TURNS = (0, 2, -1, 1)  # that bring UP, DOWN, LEFT and RIGHT to the top
STEPS = np.array(list(gridnav.MOVES.values()))

Examples = tuple[torch.Tensor, ...]
Rule = Callable[[torch.Tensor], torch.Tensor]


def windows(planes: np.ndarray, centre: tuple[int, int], radius: int) -> np.ndarray:
    """A square of tiles, as each of the four moves faces it. Left and right count alike."""
    padded = np.pad(planes, ((0, 0), (radius, radius), (radius, radius)))
    (top, left), side = centre, 2 * radius + 1
    window = padded[:, top : top + side, left : left + side]
    turned = np.stack([np.rot90(window, turns, (1, 2)) for turns in QUARTER_TURNS])
    return (turned + turned[..., ::-1])[..., : radius + 1].reshape(4, -1)


def views(maze: gridnav.Maze) -> np.ndarray:
    """The features of each of the four moves. The first is how far ahead the goal lies."""
    (start,), (goal,) = maze.starts, maze.goals
    shut, is_goal = maze.wall_channels().sum(axis=2), np.zeros(maze.walls.shape, bool)
    is_goal[goal] = True
    planes = np.stack([~maze.walls, shut == 3, shut <= 1, is_goal]).astype(np.float32)
    line = np.subtract(goal, start) / START_RADIUS
    bearing = np.stack([STEPS @ line, abs(STEPS[:, ::-1] @ line)], axis=1).astype(np.float32)
    near = windows(planes, start, START_RADIUS), windows(planes[:3], goal, GOAL_RADIUS)
    return np.concatenate([bearing, *near], axis=1)


def examples(pairs: list[gridnav.Twins]) -> Examples:
    """Each twin's features, blocked moves and right move."""
    mazes = [maze for pair in pairs for maze in pair.mazes]
    blocked = [maze.wall_channels()[maze.starts[0]] > 0 for maze in mazes]
    right = [move for pair in pairs for move in pair.moves]
    return tuple(torch.tensor(np.array(part)) for part in (list(map(views, mazes)), blocked, right))


def logits(rule: Rule, features: torch.Tensor, blocked: torch.Tensor) -> torch.Tensor:
    return rule(features).squeeze(-1).masked_fill(blocked, -1e4)


def toward_the_goal(_: Examples) -> Rule:
    return lambda features: features[..., :1]


def linear(train: Examples) -> Rule:
    rule = torch.nn.Linear(train[0].shape[-1], 1, bias=False)
    torch.nn.init.zeros_(rule.weight)
    optimiser = torch.optim.LBFGS(rule.parameters(), max_iter=40)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = torch.nn.functional.cross_entropy(logits(rule, *train[:2]), train[2])
        value = value + 1e-3 * rule.weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return rule


def one_hidden_layer(train: Examples) -> Rule:
    torch.manual_seed(0)
    layers = torch.nn.Linear(train[0].shape[-1], 64), torch.nn.ReLU(), torch.nn.Linear(64, 1)
    rule = torch.nn.Sequential(*layers)
    optimiser = torch.optim.AdamW(rule.parameters(), lr=2e-3)
    for _ in range(15):
        for batch in torch.randperm(len(train[0])).split(100):
            features, blocked, right = (part[batch] for part in train)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits(rule, features, blocked), right).backward()
            optimiser.step()
    return rule


RULES = {"Toward the goal": toward_the_goal, "Linear": linear, "One hidden layer": one_hidden_layer}


def both_right(kind: str, tier: str, depth: int, split: str) -> list[float]:
    """Each rule's share of pairs with both moves right."""
    make = functools.partial(gridnav.twins, PAIRS, depth=depth, kind=kind, tier=tier)
    train, scored = (
        examples([pair for seed in range(suites) for pair in make(seed=seed, split=part)])
        for suites, part in ((TRAIN_SUITES, "train"), (SCORED_SUITES, split))
    )
    answers = (logits(fit(train), *scored[:2]).argmax(dim=1) for fit in RULES.values())
    return [(one == scored[2]).view(-1, 2).all(dim=1).float().mean().item() for one in answers]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["val", "test"], default="val")
    parser.add_argument("--kind", choices=list(SUITES), action="append")
    asked = parser.parse_args()
    torch.set_num_threads(1)
    head("Both right, with no search", "Twins", "Size", "Depth", *RULES)
    for kind in asked.kind or SUITES:
        for tier, depths in SUITES[kind].items():
            for depth in depths:
                shares = both_right(kind, tier, depth, asked.split)
                row(kind, tier, str(depth), *(f"{share:.2f}" for share in shares))
