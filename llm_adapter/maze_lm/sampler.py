"""Many replies to each of many prompts, drawn from the model at temperature 1.

A prompt is read once for all its samples, and a reply that has ended costs nothing more.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch

from llm_adapter.maze_lm.forward import Forward, causal
from llm_adapter.maze_lm.model import Model

_compiled: Any = numba.njit(fastmath={"reassoc", "contract"})


@torch.inference_mode()
def sample(
    model: Model, prompts: Sequence[list[int]], *, samples: int, max_tokens: int, seed: int
) -> list[list[int]]:
    """`samples` replies to the first prompt, then to the second, and so on.

    A reply's last token is the end token, unless it was cut off at `max_tokens`.
    """
    forward, draws = model.forward_pass(), torch.Generator().manual_seed(seed)
    replies = np.full((len(prompts) * samples, max_tokens), -1)
    cache = _Cache(forward, len(replies), max(map(len, prompts)) + max_tokens)
    states, unfinished = cache.read_prompts(prompts), np.arange(len(replies))
    for place in range(max_tokens):
        tokens = replies[unfinished, place] = _draw(model, forward.logits(states), draws).numpy()
        going = tokens != model.end
        if not going.any() or place + 1 == max_tokens:
            break
        unfinished = unfinished[going]
        states = cache.read_tokens(unfinished, tokens[going])
    return [reply[reply >= 0].tolist() for reply in replies]


def _draw(model: Model, logits: torch.Tensor, draws: torch.Generator) -> torch.Tensor:
    totals = (logits + model.log_counts).softmax(1).cumsum(1)
    points = torch.rand(len(totals), 1, generator=draws) * totals[:, -1:]
    columns = torch.searchsorted(totals, points)[:, 0]
    others = torch.randint(model.other_tokens, columns.shape, generator=draws)
    return columns + others * (columns == model.reply_tokens)


class _Cache:
    """The keys and values of what each row has read, in the order that the kernels run through."""

    def __init__(self, forward: Forward, rows: int, capacity: int) -> None:
        self._forward, self._lengths = forward, np.zeros(rows, int)
        shape = len(forward.layers), rows, forward.heads
        keys, values = _memory((2, *shape, capacity * forward.size))
        self._keys = keys.reshape(*shape, forward.size, capacity)
        self._values = values.reshape(*shape, capacity, forward.size)

    def read_prompts(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        """The state from which each row's first token is drawn."""
        lengths, samples = list(map(len, prompts)), len(self._lengths) // len(prompts)
        self._lengths[:] = np.repeat(lengths, samples)

        def attend(layer: int, *parts: torch.Tensor) -> torch.Tensor:
            pieces = zip(parts[1].split(lengths), parts[2].split(lengths), strict=True)
            for number, (keys, values) in enumerate(pieces):
                rows = slice(number * samples, (number + 1) * samples)
                self._keys[layer, rows, :, :, : len(keys)] = keys.permute(1, 2, 0)
                self._values[layer, rows, :, : len(keys)] = values.transpose(0, 1)
            return causal(lengths)(layer, *parts)

        tokens = torch.tensor(list(itertools.chain.from_iterable(prompts)))
        states = self._forward.states(tokens, torch.cat(list(map(torch.arange, lengths))), attend)
        return states[(np.cumsum(lengths) - 1).repeat(samples)]

    def read_tokens(self, rows: Any, tokens: Any) -> torch.Tensor:
        """The states after these rows have each read one more token."""
        places, each_part = self._lengths[rows], tuple(range(self._forward.size))
        self._lengths[rows] += 1

        def attend(layer: int, *parts: torch.Tensor) -> torch.Tensor:
            queries, keys, values = (part.numpy() for part in parts)
            scores = _scores(queries, keys, self._keys[layer], rows, places, each_part)
            weights = torch.from_numpy(scores).softmax(2).numpy()
            return torch.from_numpy(_mixed(weights, values, self._values[layer], rows, places))

        return self._forward.states(torch.from_numpy(tokens), torch.from_numpy(places), attend)


@functools.lru_cache(maxsize=1)
def _memory(shape: tuple[int, ...]) -> Any:
    """Kept for the next call, since the first write to new memory is slow."""
    return np.empty(shape, np.float32)


@_compiled  # type: ignore[untyped-decorator]
def _scores(queries: Any, new: Any, keys: Any, rows: Any, places: Any, each_part: Any) -> Any:
    """Store the new keys, and score every key. A tuple's length is a constant to the compiler."""
    size, heads = len(each_part), queries.shape[1]
    scores = np.full((len(rows), heads, places.max() + 1), -np.inf, np.float32)
    query, scale = np.empty(size, np.float32), np.float32(size**-0.5)
    for at in range(len(rows)):
        row, last = rows[at], places[at]
        for head in range(heads):
            for part in range(size):
                keys[row, head, part, last] = new[at, head, part]
                query[part] = queries[at, head, part] * scale
            for place in range(last + 1):
                total = np.float32(0)
                for part in range(size):
                    total += query[part] * keys[row, head, part, place]
                scores[at, head, place] = total
    return scores


@_compiled  # type: ignore[untyped-decorator]
def _mixed(weights: Any, new: Any, values: Any, rows: Any, places: Any) -> Any:
    """Store the new values, and sum all the values by their weights."""
    mixed = np.zeros(new.shape, np.float32)
    for at in range(len(rows)):
        row, last = rows[at], places[at]
        for head in range(new.shape[1]):
            for part in range(new.shape[2]):
                values[row, head, last, part] = new[at, head, part]
            for place in range(last + 1):
                weight = weights[at, head, place]
                for part in range(new.shape[2]):
                    mixed[at, head, part] += weight * values[row, head, place, part]
    return mixed
