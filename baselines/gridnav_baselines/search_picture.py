"""A picture of a latch network's state over its iterations."""

import io
from pathlib import Path
from typing import Any

import click
import numpy as np

import gridnav

_PANELS = 4
_WALL, _FLOOR = (0.2, 0.2, 0.23), (1.0, 1.0, 1.0)
_MOST_TILES_WITH_ARROWS = 45  # a side


@click.command(context_settings={"show_default": True})
@click.option(
    "--agent",
    default="ppo-sparse",
    metavar="SPEC",
    help="An agent whose network is of kind latch: ppo-sparse, or your own as rllib:RUN.",
)
@click.option(
    "--tier", default="10", help="The size of the maze: easy, medium, hard, N or ROWSxCOLS."
)
@click.option(
    "--generator",
    multiple=True,
    default=["wilson", "scatter"],
    help="The algorithm that generates the maze. Each one gets a row of the picture.",
)
@click.option(
    "--seed", default=42, help="The random seed of the maze, which comes from the val split."
)
@click.option(
    "--out", type=Path, default="search.png", metavar="FILE", help="The PNG file to write."
)
def show_search(agent: str, tier: str, generator: tuple[str, ...], seed: int, out: Path) -> None:
    """Draw how a recurrent network's state spreads through a maze, and the moves that it gives.

    \b
    Example:
      python baselines/show_search.py --tier 10 --out search.png
    """
    with gridnav.exit_on_error():
        from matplotlib.figure import Figure

        from gridnav_baselines.networks.latch import LatchNetwork

        network = getattr(gridnav.make_policy(agent), "network", None)
        if not isinstance(network, LatchNetwork) or not network.actor.config.recurrent:
            raise gridnav.GridnavError("the agent must be a recurrent network of kind latch")
        figure = Figure(figsize=(3 * _PANELS, 3.2 * len(generator)), layout="constrained")
        rows = figure.subplots(len(generator), _PANELS, squeeze=False)
        for panels, name in zip(rows, generator, strict=True):
            maze = gridnav.suite(1, seed=seed, maze_sizes=tier, generator=name, split="val")[0]
            _draw_row(panels, agent, maze)
            panels[0].set_ylabel(name, parse_math=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        gridnav.write_atomically(out, picture.getvalue())
    click.echo(f"Wrote {out}")


def _draw_row(panels: Any, agent: str, maze: gridnav.Maze) -> None:
    """Colour is the iteration at which a tile's state left 0. Arrows are the greedy moves."""
    from matplotlib import colormaps

    from gridnav_baselines.hooks import run_with_hook

    lit_at = np.zeros(maze.walls.shape, int)

    def note(iteration: int, state: Any) -> None:
        lit_at[(lit_at == 0) & state.any(axis=2)] = iteration

    run_with_hook(agent, maze, note)
    last = max(_PANELS, lit_at.max())
    for number, axes in enumerate(panels, 1):
        iterations = round(last * number / _PANELS)
        moves = run_with_hook(gridnav.make_policy(agent, iterations=iterations), maze).argmax(2)
        lit = (lit_at > 0) & (lit_at <= iterations)
        colours = np.where(maze.walls[..., None], _WALL, _FLOOR)
        colours[lit] = colormaps["spring"](lit_at[lit] / last)[:, :3] * 0.6 + 0.4
        axes.imshow(colours)
        if max(lit.shape) <= _MOST_TILES_WITH_ARROWS:
            lit[maze.goals[0]] = False
            offsets = np.array(list(gridnav.MOVES.values()))[moves[lit]]
            arrows = (*np.nonzero(lit)[::-1], *offsets.T[::-1])  # x before y
            axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1.5, pivot="mid", width=0.005)
        axes.plot(*maze.goals[0][::-1], marker="*", color="tab:blue", markersize=13)
        axes.set(title=f"{iterations} iterations", xticks=[], yticks=[])
