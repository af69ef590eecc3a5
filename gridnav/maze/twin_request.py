"""What the compiled search for a pair of twins, of either kind, is asked to find."""

import numpy as np

from gridnav.maze.kernel import kernel
from gridnav.maze.moves import OFFSETS, Position

# `reach` is the depth in cells, rounded down, and `budget` bounds the work. `moves` are the right
# first moves. `slant` is the sign that the function `slant` must give, or 0 for any.
WANTED = np.dtype(
    [
        *((name, np.int64) for name in ("generator", "rows", "cols", "reach", "forks")),
        *((name, np.int64) for name in ("first_tenth", "last_tenth", "budget", "slant")),
        ("moves", np.int64, 2),
    ]
)


@kernel
def slant(wanted: np.record, first: Position, second: Position) -> int:
    """Above 0 if two places lie as the two first moves point, and below 0 if they are swapped."""
    ahead, other = OFFSETS[wanted.moves[0]], OFFSETS[wanted.moves[1]]
    down = (first[0] - second[0]) * (ahead[0] - other[0])
    return int(down + (first[1] - second[1]) * (ahead[1] - other[1]))
