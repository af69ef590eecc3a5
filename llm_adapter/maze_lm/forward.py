"""A Llama's forward pass on a flat list of tokens, in as few operations as it takes.

It computes what transformers does. A model this small would spend most of its time there on
padding, and on the overhead of each operation.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

# From a layer's number and (tokens, heads, size) queries, keys and values, to what was attended to.
Attention = Callable[[int, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


class Forward:
    """The pass of the weights as they are now. Gradients reach the Llama's own parameters."""

    def __init__(self, llama: Any, inputs: torch.Tensor, outputs: torch.Tensor) -> None:
        config = llama.config
        self.heads, self.size = config.num_attention_heads, config.head_dim
        self._inputs, self._outputs = inputs, outputs * llama.model.norm.weight
        self._epsilon = config.rms_norm_eps
        self._averaging = torch.full((config.hidden_size, 1), 1 / config.hidden_size)
        self.layers = [self._matrices(layer) for layer in llama.model.layers]
        places = torch.arange(config.max_position_embeddings)
        angles = places[:, None, None] * llama.model.rotary_emb.inv_freq
        self._turns = torch.polar(torch.ones_like(angles), angles)

    def _matrices(self, layer: Any) -> tuple[torch.Tensor, ...]:
        """With the norms' gains multiplied in, and the pairs that rotate side by side."""
        attention, mlp = layer.self_attn, layer.mlp
        first, second = layer.input_layernorm.weight, layer.post_attention_layernorm.weight
        rotating = torch.cat([attention.q_proj.weight, attention.k_proj.weight])
        rotating = rotating.unflatten(0, (-1, 2, self.size // 2)).transpose(1, 2).flatten(0, 2)
        return (
            *(rotating * first, attention.v_proj.weight * first, attention.o_proj.weight),
            *(mlp.gate_proj.weight * second, mlp.up_proj.weight * second, mlp.down_proj.weight),
        )

    def states(self, tokens: torch.Tensor, places: torch.Tensor, attend: Attention) -> torch.Tensor:
        """The last layer's output for each token. `places` count from each sequence's start."""
        states, turns = functional.embedding(tokens, self._inputs), self._turns[places]
        for number, (rotating, value, output, gate, up, down) in enumerate(self.layers):
            normed = self._normed(states)
            pairs = (normed @ rotating.T).view(len(tokens), 2 * self.heads, -1, 2)
            rotated = torch.view_as_real(torch.view_as_complex(pairs) * turns).flatten(2)
            queries, keys = rotated.chunk(2, dim=1)
            attended = attend(number, queries, keys, (normed @ value.T).view(keys.shape))
            states = states.addmm(attended.flatten(1), output.T)
            normed = self._normed(states)
            states = states.addmm(functional.silu(normed @ gate.T) * (normed @ up.T), down.T)
        return states

    def logits(self, states: torch.Tensor) -> Any:
        """A score for each row of `outputs`."""
        return self._normed(states) @ self._outputs.T

    def _normed(self, states: torch.Tensor) -> Any:
        return states * ((states * states) @ self._averaging + self._epsilon).rsqrt()


def causal(lengths: list[int]) -> Attention:
    """The attention of whole sequences of these lengths, which lie end to end."""

    def attend(_: int, *parts: torch.Tensor) -> torch.Tensor:
        pieces = (part.transpose(0, 1)[None].split(lengths, 2) for part in parts)
        attended = [
            functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            for queries, keys, values in zip(*pieces, strict=True)
        ]
        return torch.cat([one[0].transpose(0, 1) for one in attended])

    return attend
