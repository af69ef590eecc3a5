"""Layers that treat a maze alike however it is turned or mirrored."""

import torch
from torch import Tensor, nn

# Where UP, DOWN, LEFT and RIGHT go under each of the square's eight symmetries.
_TURNS = torch.tensor(
    [[*vertical, *horizontal] for vertical in ((0, 1), (1, 0)) for horizontal in ((2, 3), (3, 2))]
)
DIRECTIONS = torch.cat([_TURNS, _TURNS.roll(2, dims=1)])
# The same for the four diagonals, each numbered 2 * (is it down) + (is it right).
_PAIRS = DIRECTIONS[:, [[0, 2], [0, 3], [1, 2], [1, 3]]].sort().values
DIAGONALS = 2 * _PAIRS[..., 0] + _PAIRS[..., 1] - 2
SCALAR = torch.zeros(8, 1, dtype=torch.long)


def joined(*parts: Tensor) -> Tensor:
    """How features that lie side by side are permuted, given how each part is."""
    starts = torch.tensor([0] + [part.shape[1] for part in parts]).cumsum(0)
    return torch.cat([part + start for part, start in zip(parts, starts, strict=False)], dim=1)


def product(outer: Tensor, inner: Tensor) -> Tensor:
    """How a flattened table is permuted, given how its rows and its columns are."""
    return (outer[:, :, None] * inner.shape[1] + inner[:, None, :]).flatten(1)


class TiedMatrix(nn.Module):
    """A weight matrix, in which the entries that a symmetry exchanges are one weight.

    `inputs` and `outputs` have a row for each symmetry, which says where it sends each feature.
    Without `tied`, it is a plain matrix.
    """

    _images: Tensor

    def __init__(self, inputs: Tensor, outputs: Tensor, *, std: float, tied: bool) -> None:
        super().__init__()
        images = product(outputs, inputs)[: None if tied else 1]
        self.register_buffer("_images", images, persistent=False)
        drawn = std * torch.randn(images.shape[1])[images.amin(0)]
        self.weight = nn.Parameter(drawn.view(outputs.shape[1], -1))

    def forward(self) -> Tensor:
        """(inputs, outputs). The mean gives the entries of one weight the same gradient."""
        return self.weight.flatten()[self._images].mean(0).view_as(self.weight).T
