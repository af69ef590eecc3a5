"""Draw docs/images/twins.png, which explains twins with the first pair of depth 7 on hard.

python -m benchmarks.pictures.twins
"""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import gridnav

OUT = Path(__file__).parents[2] / "docs" / "images" / "twins.png"
STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]
NAMES = ["UP", "DOWN", "LEFT", "RIGHT"]
BLUE, GREEN, ORANGE = "#2f6fde", "#12956f", "#f59e0b"


def draw(axes: Axes, pair: gridnav.Twins, side: int) -> None:
    maze, move = pair.mazes[side], pair.moves[side]
    axes.imshow(maze.walls, cmap=ListedColormap(["white", "#283245"]))
    route = [maze.starts[0]]
    for down, right in (STEPS[action] for action in maze.route()):
        route.append((route[-1][0] + down, route[-1][1] + right))
    rows, cols = zip(*route, strict=True)
    axes.plot(cols, rows, color=GREEN, alpha=0.45, linewidth=3)
    (row, col), (down, right) = route[0], STEPS[move]
    axes.arrow(col, row, right, down, width=0.25, head_width=0.75, head_length=0.6, color=GREEN)
    for (row, col), is_wall in ((pair.walls[side], True), (pair.walls[1 - side], False)):
        corner = col - 0.45, row - 0.45
        axes.add_patch(Rectangle(corner, 0.9, 0.9, color=ORANGE, fill=is_wall, linewidth=2))
    for letter, (row, col) in (("S", route[0]), ("G", route[-1])):
        disc = {"boxstyle": "circle,pad=0.15", "color": BLUE}
        axes.text(col, row, letter, ha="center", va="center", color="w", weight="bold", bbox=disc)
    axes.set_title(f"Only {NAMES[move]} leads to the goal", fontsize=11)
    axes.set_axis_off()


def main() -> None:
    (pair,) = gridnav.twins(1, depth=7, split="val")
    figure = Figure(figsize=(6.6, 3.8), layout="constrained")
    for side, axes in enumerate(figure.subplots(1, 2)):
        draw(axes, pair, side)
    figure.supxlabel("One wall (orange) has moved, 7 tiles from the start S.", fontsize=11)
    figure.savefig(OUT, dpi=110)


if __name__ == "__main__":
    main()
