"""Batched forward passes that never compute a remembered prefix again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from llm_adapter.backends.chat_template import Tokens

_MAX_BYTES = 2**31
_CHUNK = 512  # tokens in a pass, whose attention mask has this many rows for each sequence
_TEMPLATE_TAIL = 8  # tokens
_WORTH_A_PASS = 32  # tokens; a forward pass costs about so many, however short it is


@dataclass(frozen=True, eq=False)
class _Entry:
    tokens: Any  # a NumPy array
    states: list[torch.Tensor]  # each layer's keys, then its values: (heads, tokens, width)


@dataclass
class Batch:
    """Sequences that have been read. `logits` are those after each one's last few tokens."""

    logits: torch.Tensor
    cache: Any
    mask: torch.Tensor

    def keep(self, rows: list[int]) -> None:
        """Drop all other rows. A row that is named twice is copied."""
        index = torch.tensor(rows, device=self.mask.device)
        self.cache.reorder_cache(index)
        self.logits, self.mask = self.logits[index], self.mask[index]


class PrefixCache:
    """Runs a model, and remembers the keys and values of the latest `size` sequences.

    Rows are padded on the left. Only a model with full attention in every layer keeps the states
    of a whole prefix, so others get plain batches.
    """

    def __init__(self, model: Any, size: int) -> None:
        self._model, self._size = model, size
        self._entries: list[_Entry] = []
        layers = DynamicCache(config=model.config).layers
        self._reuses = all(type(layer) is DynamicLayer for layer in layers)

    def read(self, sequences: Sequence[Tokens], *, last: int = 1, remember: bool = True) -> Batch:
        """Run the model over the sequences, with logits after each of the `last` tokens."""
        if self._reuses and len(sequences) > 1:
            shared = sequences[0][: min(_common(sequences[0], other) for other in sequences) - last]
            if len(shared) - self._longest_prefix(shared)[1] >= _WORTH_A_PASS:
                self.read([shared])
        found = [self._longest_prefix(tokens[:-last]) for tokens in sequences]
        width = max(
            len(tokens) - known for tokens, (_, known) in zip(sequences, found, strict=True)
        )
        lengths = torch.tensor([len(tokens) for tokens in sequences], device=self._model.device)
        total = int(lengths.max())
        mask = (torch.arange(total, device=lengths.device) >= total - lengths[:, None]).long()
        new = [[0] * (width - len(tokens)) + tokens[-width:] for tokens in sequences]
        cache = None
        if total > width:
            spans = [max(0, len(tokens) - width) for tokens in sequences]
            cache = _stack([entry for entry, _ in found], spans)
        done = 0
        for end in range(width - max(_CHUNK, last), 0, -_CHUNK)[::-1]:
            chunk = [row[done:end] for row in new]
            cache, done = self._forward(chunk, mask[:, : total - width + end], cache, 1).cache, end
        batch = self._forward([row[done:] for row in new], mask, cache, last)
        if self._reuses and remember:
            self._remember(sequences, batch.cache)
        return batch

    def extend(self, batch: Batch, tokens: Tokens) -> Batch:
        """Add one token to each row."""
        mask = torch.nn.functional.pad(batch.mask, (0, 1), value=1)
        return self._forward([[token] for token in tokens], mask, batch.cache, 1)

    def _forward(self, new: list[Tokens], mask: torch.Tensor, cache: Any, last: int) -> Batch:
        output = self._model(
            input_ids=torch.tensor(new, device=mask.device),
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -len(new[0]) :],
            cache=cache,
            use_cache=True,
            # As an index, which copies: a slice leaves a strided input that is slow on a CPU.
            logits_to_keep=torch.arange(-last, 0, device=mask.device),
        )
        return Batch(output.logits[:, -last:].float(), output.cache, mask)

    def _longest_prefix(self, tokens: Tokens) -> tuple[_Entry | None, int]:
        wanted = np.array(tokens)
        matches = ((entry, _common(wanted, entry.tokens)) for entry in reversed(self._entries))
        return max(matches, key=lambda match: match[1], default=(None, 0))

    def _remember(self, sequences: Sequence[Tokens], cache: Any) -> None:
        states = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        for row, tokens in enumerate(sequences):
            entry = _Entry(
                np.array(tokens), [part[row, :, -len(tokens) :].clone() for part in states]
            )
            self._entries = [old for old in self._entries if not _replaces(entry, old)]
            self._entries = [*self._entries, entry][-self._size :]
        sizes = [sum(part.nbytes for part in entry.states) for entry in self._entries]
        while sum(sizes) > _MAX_BYTES and len(sizes) > 1:
            del sizes[0], self._entries[0]


def _replaces(new: _Entry, old: _Entry) -> bool:
    """Whether the conversation has gone on from `old`.

    Some chat templates end a prompt with a few tokens that later prompts don't repeat.
    """
    lost = len(old.tokens) - _common(old.tokens, new.tokens)
    return lost == 0 or (lost <= _TEMPLATE_TAIL and len(new.tokens) > len(old.tokens) + lost)


def _common(first: Any, second: Any) -> int:
    """The length of the prefix that two sequences share."""
    length = min(len(first), len(second))
    differing = np.flatnonzero(np.not_equal(first[:length], second[:length]))
    return int(differing[0]) if len(differing) else length


def _stack(entries: Sequence[_Entry | None], spans: Sequence[int]) -> DynamicCache:
    """A cache whose rows hold the first `span` tokens of each entry, padded on the left."""
    total = max(spans)
    stacked = []
    for index, like in enumerate(next(entry for entry in entries if entry).states):
        part = like.new_zeros(len(entries), like.shape[0], total, like.shape[2])
        for row, (entry, span) in enumerate(zip(entries, spans, strict=True)):
            if entry and span:
                part[row, :, -span:] = entry.states[index][:, :span]
        stacked.append(part)
    return DynamicCache(zip(stacked[::2], stacked[1::2], strict=True))
