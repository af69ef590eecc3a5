"""maze-lm while it is trained: a stock Llama whose token vectors are sums of shared parts.

A row of the picture shares a part with every row that has the same tile in the same column, and
a cell's tokens share parts for the cell, its row and its column. So a rare token is learned along
with the common ones. The sums are saved as ordinary tables.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import nn

from llm_adapter.backends.weights import has_native_bfloat16
from llm_adapter.maze_lm import vocabulary
from llm_adapter.maze_lm.config import CONTEXT, Network

_SPREAD = 0.05  # of the first weights
_ROPE_THETA = 1000.0
_CHUNK = 8  # chats of like length that are padded together
_PAD_TO = 8  # tokens; bfloat16 kernels are compiled anew for each shape

Chat = tuple[list[int], list[int]]  # the tokens of a prompt and of its reply


class _SharedParts(nn.Module):
    """A table with a row for each token."""

    def __init__(self, tokens: Sequence[vocabulary.Parts], width: int) -> None:
        super().__init__()
        names = list(itertools.chain.from_iterable(tokens))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        lengths = torch.tensor(list(map(len, tokens)))
        self._parts = torch.tensor([numbers[name] for name in names])
        self._offsets, self._scales = lengths.cumsum(0) - lengths, lengths[:, None] ** -0.5
        self.sums = nn.EmbeddingBag(len(numbers), width, mode="sum")
        nn.init.normal_(self.sums.weight, std=_SPREAD)

    def forward(self) -> Any:
        return self.sums(self._parts, self._offsets) * self._scales


class Model(nn.Module):
    """The Llama, and the parts from which its input and output tables are made."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        tokens, replies = vocabulary.all_tokens(), vocabulary.reply_tokens()
        end = list(tokens).index(vocabulary.END)
        shape: dict[str, Any] = {
            "vocab_size": len(tokens),
            "hidden_size": network.width,
            "intermediate_size": network.mlp,
            "num_hidden_layers": network.layers,
            "num_attention_heads": network.heads,
            "max_position_embeddings": CONTEXT,
            "rope_parameters": {"rope_type": "default", "rope_theta": _ROPE_THETA},
            "initializer_range": _SPREAD,
            "attn_implementation": "eager",  # on a CPU, the fused kernel's backward pass is slower
            "bos_token_id": None,
            "eos_token_id": end,
        }
        self.llama: Any = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape))
        self.llama.model.embed_tokens.requires_grad_(False)
        self.llama.lm_head.requires_grad_(False)
        self.inputs = _SharedParts(list(tokens.values()), network.width)
        # No reply holds any other token, so all the others have one output vector between them.
        self.outputs = _SharedParts([*replies.values(), ("other",)], network.width)
        self._others = len(tokens) - len(replies)
        self._counts = torch.tensor([0.0] * len(replies) + [math.log(self._others)])

    def loss(self, chats: Sequence[Chat]) -> torch.Tensor:
        """The mean cross-entropy of the replies' tokens."""
        table = self.inputs()
        chats = sorted(chats, key=lambda chat: len(chat[0]) + len(chat[1]))
        chunks = (chats[first : first + _CHUNK] for first in range(0, len(chats), _CHUNK))
        states = torch.cat([self._before_reply_tokens(chunk, table) for chunk in chunks])
        targets = torch.tensor([token for _, reply in chats for token in reply])
        return nn.functional.cross_entropy(states @ self.outputs().T + self._counts, targets)

    def _before_reply_tokens(self, chats: Sequence[Chat], table: torch.Tensor) -> Any:
        """The hidden states from which the replies' tokens are predicted."""
        rows = [prompt + reply[:-1] for prompt, reply in chats]
        width = math.ceil(max(map(len, rows)) / _PAD_TO) * _PAD_TO
        tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows])
        with torch.autocast("cpu", enabled=has_native_bfloat16()):
            vectors = nn.functional.embedding(tokens, table)
            hidden = self.llama.model(inputs_embeds=vectors, use_cache=False).last_hidden_state
        starts = torch.tensor([[len(prompt) - 1] for prompt, _ in chats])
        ends, places = torch.tensor([[len(row)] for row in rows]), torch.arange(width)
        return hidden[(starts <= places) & (places < ends)].float()

    @torch.no_grad()
    def standalone(self) -> Any:
        """The Llama with its tables filled in, so that it needs none of this code."""
        outputs = self.outputs()
        others = outputs[-1].expand(self._others, -1)
        self.llama.model.embed_tokens.weight.copy_(self.inputs())
        self.llama.lm_head.weight.copy_(torch.cat([outputs[:-1], others]))
        return self.llama
