"""The likelihood of replies, with each prefix that they share read only once.

Maze prompts are much alike, and GRPO's groups have the same one. So a batch becomes a tree of
tokens, which the model reads as one sequence under a mask that lets a token see its ancestors.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

# Attention's cost grows with the square of a tree's size, and a GPU wants much work at once.
_CPU_TREE, _GPU_TREE = 256, 2048
# Models that take any mask, and know a token's place from `position_ids` alone.
_TREE_MODELS = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


class Call(NamedTuple):
    """The tokens of a prompt, and those of the model's reply."""

    prompt: Sequence[int]
    reply: Sequence[int]


class Likelihood(NamedTuple):
    """For each token of a reply, its log-probability and the entropy of what it was drawn from."""

    log_probs: torch.Tensor
    entropies: torch.Tensor


class _Tree:
    def __init__(self) -> None:
        self.nodes: dict[tuple[int, int], int] = {}  # by parent and token; the root is -1
        self.replies: dict[int, list[int]] = {}  # by call, the node before each token

    def add(self, index: int, call: Call) -> None:
        path = [-1]
        for token in [*call.prompt, *call.reply[:-1]]:
            path.append(self.nodes.setdefault((path[-1], token), len(self.nodes)))
        self.replies[index] = path[-len(call.reply) :]

    def inputs(self, model: Any) -> dict[str, torch.Tensor]:
        inputs = {"input_ids": torch.tensor([[token for _, token in self.nodes]])}
        if len(self.replies) > 1:
            sees = torch.eye(len(self.nodes), dtype=torch.bool)
            for (parent, _), node in self.nodes.items():
                if parent >= 0:
                    sees[node] |= sees[parent]
            mask = torch.zeros(sees.shape, dtype=model.dtype)
            mask.masked_fill_(~sees, torch.finfo(model.dtype).min)
            inputs |= {"attention_mask": mask[None, None], "position_ids": sees.sum(1)[None] - 1}
        return {name: tensor.to(model.device) for name, tensor in inputs.items()}


def likelihoods(model: Any, calls: Sequence[Call], temperature: float = 1) -> list[Likelihood]:
    """Each call's likelihood. Logits are computed only where a reply's token follows."""
    found: dict[int, Likelihood] = {}
    size = _CPU_TREE if model.device.type == "cpu" else _GPU_TREE
    for tree in _trees(calls, size if _reads_trees(model) else 0):
        wanted = sorted({node for nodes in tree.replies.values() for node in nodes})
        keep = torch.tensor(wanted, device=model.device)
        logits = model(**tree.inputs(model), use_cache=False, logits_to_keep=keep).logits[0]
        if len(logits) > len(wanted):  # a model that doesn't know logits_to_keep
            logits = logits[keep]
        log_probs = (logits.float() / temperature).log_softmax(-1)
        entropies = -(log_probs.exp() * log_probs).sum(-1)
        row_of = {node: row for row, node in enumerate(wanted)}
        rows = [row_of[node] for nodes in tree.replies.values() for node in nodes]
        tokens = [token for index in tree.replies for token in calls[index].reply]
        lengths = list(map(len, tree.replies.values()))
        parts = map(
            Likelihood, log_probs[rows, tokens].split(lengths), entropies[rows].split(lengths)
        )
        found.update(zip(tree.replies, parts, strict=True))
    return [found[index] for index in range(len(calls))]


def _reads_trees(model: Any) -> bool:
    layers = DynamicCache(config=model.config).layers
    full = all(type(layer) is DynamicLayer for layer in layers)
    return full and model.config.model_type in _TREE_MODELS


def _trees(calls: Sequence[Call], size: int) -> Iterator[_Tree]:
    tree = _Tree()
    for index in sorted(range(len(calls)), key=lambda index: list(calls[index].prompt)):
        tree.add(index, calls[index])
        if len(tree.nodes) >= size:
            yield tree
            tree = _Tree()
    if tree.nodes:
        yield tree
