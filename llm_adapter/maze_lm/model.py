"""maze-lm while it is trained: a stock Llama whose token vectors are sums of shared parts.

A row of the picture shares a part with every row that has the same tile in the same column, and
a cell's tokens share parts for the cell, its row and its column. So a rare token is learned along
with the common ones. The sums are saved as ordinary tables.
"""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from torch import nn

from llm_adapter.backends.weights import without_progress_bars
from llm_adapter.maze_lm import vocabulary
from llm_adapter.maze_lm.config import Network
from llm_adapter.maze_lm.forward import Forward, causal
from llm_adapter.trained import CONTEXT

_SPREAD = 0.05  # of the first weights
_ROPE_THETA = 1000.0

Chat = tuple[list[int], list[int]]  # the tokens of a prompt and of its reply


class _SharedParts(nn.Module):
    """A table with a row for each token: the sum of its parts, added to its row in `start`."""

    def __init__(
        self, tokens: Sequence[vocabulary.Parts], width: int, start: torch.Tensor | None
    ) -> None:
        super().__init__()
        names = list(itertools.chain.from_iterable(tokens))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        lengths = torch.tensor(list(map(len, tokens)))
        self._parts = torch.tensor([numbers[name] for name in names])
        self._offsets, self._scales = lengths.cumsum(0) - lengths, lengths[:, None] ** -0.5
        self.sums = nn.EmbeddingBag(len(numbers), width, mode="sum")
        nn.init.normal_(self.sums.weight, std=_SPREAD if start is None else 0)
        self._start = 0 if start is None else start[: len(tokens)].detach().clone()

    def forward(self) -> Any:
        return self._start + self.sums(self._parts, self._offsets) * self._scales


class Model(nn.Module):
    """The Llama, its tokenizer, and the parts from which its input and output tables are made.

    No reply holds any but the first `reply_tokens` tokens. So all the others have one output
    vector between them, and the model's probabilities have one last column for them all.
    """

    def __init__(self, llama: Any, *, with_walks: bool, trained: bool) -> None:
        super().__init__()
        tokens, replies = vocabulary.all_tokens(with_walks), vocabulary.reply_tokens(with_walks)
        self.llama, self.tokenizer = llama, vocabulary.make_tokenizer(with_walks)
        self.reply_tokens, self.other_tokens = len(replies), len(tokens) - len(replies)
        self.with_walks = with_walks
        self.end = list(tokens).index(vocabulary.END)
        tables = [table.requires_grad_(False).weight for table in self._tables()]
        inputs, outputs = tables if trained else (None, None)
        width = llama.config.hidden_size
        self.inputs = _SharedParts(list(tokens.values()), width, inputs)
        self.outputs = _SharedParts([*replies.values(), ("other",)], width, outputs)
        self.log_counts = torch.tensor([0.0] * len(replies) + [math.log(self.other_tokens)])

    @classmethod
    def new(cls, network: Network, *, with_walks: bool) -> Self:
        """A model with random weights."""
        tokens = list(vocabulary.all_tokens(with_walks))
        shape: dict[str, Any] = {
            "vocab_size": len(tokens),
            "hidden_size": network.width,
            "intermediate_size": network.mlp,
            "num_hidden_layers": network.layers,
            "num_attention_heads": network.heads,
            "max_position_embeddings": CONTEXT,
            "rope_parameters": {"rope_type": "default", "rope_theta": _ROPE_THETA},
            "initializer_range": _SPREAD,
            "bos_token_id": None,
            "eos_token_id": tokens.index(vocabulary.END),
        }
        llama: Any = transformers.LlamaForCausalLM
        return cls(llama(transformers.LlamaConfig(**shape)), with_walks=with_walks, trained=False)

    @classmethod
    def load(cls, checkpoint: Path) -> Self:
        """A model that was saved from `standalone`."""
        with without_progress_bars():
            llama: Any = transformers.LlamaForCausalLM.from_pretrained(checkpoint)
        with_walks = llama.config.vocab_size == len(vocabulary.all_tokens(True))
        return cls(llama, with_walks=with_walks, trained=True)

    def _tables(self) -> tuple[Any, Any]:
        return self.llama.model.embed_tokens, self.llama.lm_head

    def tokenised(self, texts: Sequence[str]) -> list[list[int]]:
        """The tokens of each text."""
        return list(self.tokenizer(list(texts), add_special_tokens=False).input_ids)

    def forward_pass(self) -> Forward:
        """The forward pass of the weights as they are now."""
        return Forward(self.llama, self.inputs(), self.outputs())

    def log_probabilities(self, forward: Forward, chats: Sequence[Chat]) -> Any:
        """A row for each token of each reply: what the model expected in that token's place."""
        rows = [prompt + reply[:-1] for prompt, reply in chats]
        lengths = torch.tensor(list(map(len, rows)))
        places = torch.cat(list(map(torch.arange, lengths.tolist())))
        tokens = torch.tensor(list(itertools.chain.from_iterable(rows)))
        states = forward.states(tokens, places, causal(lengths.tolist()))
        firsts = torch.tensor([len(prompt) - 1 for prompt, _ in chats]).repeat_interleave(lengths)
        states = states.index_select(0, (places >= firsts).nonzero()[:, 0])
        return (forward.logits(states) + self.log_counts).log_softmax(1)

    def columns(self, chats: Sequence[Chat]) -> torch.Tensor:
        """For each row of `log_probabilities`, the column of the token that was written."""
        tokens = torch.tensor([token for _, reply in chats for token in reply])
        return tokens.clamp(max=self.reply_tokens)

    @torch.no_grad()
    def standalone(self) -> Any:
        """The Llama with its tables filled in, so that it needs none of this code."""
        outputs = self.outputs()
        others = outputs[-1].expand(self.other_tokens, -1)
        self.llama.model.embed_tokens.weight.copy_(self.inputs())
        self.llama.lm_head.weight.copy_(torch.cat([outputs[:-1], others]))
        return self.llama
