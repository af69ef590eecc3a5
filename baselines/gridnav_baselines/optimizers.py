"""Muon, which teaches the recurrent networks several times as fast as Adam."""

from collections.abc import Iterable
from typing import Any

import torch

_LEAST_SIDE = 8  # thinner matrices are heads, which do better with Adam


def optimizers(parameters: Iterable[Any]) -> dict[str, tuple[Any, list[Any]]]:
    """Muon for the weight matrices and Adam for the rest, by name, each with its parameters."""
    matrices: list[Any] = []
    others: list[Any] = []
    for weights in parameters:
        wide = weights.ndim == 2 and min(weights.shape) >= _LEAST_SIDE
        (matrices if wide else others).append(weights)
    found: dict[str, tuple[Any, list[Any]]] = {"adam": (torch.optim.Adam(others), others)}
    if matrices:
        muon = torch.optim.Muon(
            matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )
        found["muon"] = muon, matrices
    return found
