"""A causal language model that generates replies, or ranks the choices."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

import jinja2
import torch

from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.local import LocalOptions
from llm_adapter.backends.prefix_cache import PrefixCache, Tokens
from llm_adapter.backends.weights import Weights

# Default limits on a reply's tokens: for an action alone, for any other, and with reasoning.
_BRIEF, _FREE, _THINKING = 64, 1024, 8192


def chat_prompt(tokenizer: Any, messages: Sequence[Message], **template_options: Any) -> str:
    """The text that the model continues. Training must build its prompts with this too."""
    options = {"tokenize": False, "add_generation_prompt": True, **template_options}
    try:
        return str(tokenizer.apply_chat_template(list(messages), **options))
    except jinja2.TemplateError:  # the template takes no system message
        system, first, *rest = messages
        joined = {"role": "user", "content": f"{system['content']}\n\n{first['content']}"}
        return str(tokenizer.apply_chat_template([joined, *rest], **options))


def tokens_of(tokenizer: Any, text: str) -> Tokens:
    """A prompt's or a reply's tokens. The chat template has already added the special ones."""
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


class ChatModel:
    """Decodes by its options alone: the model's own sampling defaults are not used."""

    def __init__(self, weights: Weights, options: LocalOptions) -> None:
        self.weights = weights
        model, tokenizer = weights.model, weights.tokenizer
        self._options, self._tokenizer = options, tokenizer
        self._cache = PrefixCache(model, 2 * options.batch_size)
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", 2**62)
        ends = model.generation_config.eos_token_id
        ends = [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.ends = sorted({end for end in ends if end is not None})
        thinks = "<think>" in str(tokenizer.chat_template)
        self._brief = options.max_tokens or (_THINKING if thinks else _BRIEF)
        self._free = options.max_tokens or (_THINKING if thinks else _FREE)

    def describe(self) -> dict[str, Any]:
        """The weights and the decoding."""
        chosen = {"temperature", "top_p", "seed", "rank", "template_options"}
        return {
            "weights": self.weights.digests,
            "dtype": str(self.weights.model.dtype).removeprefix("torch."),
            "decoding": self._options.model_dump(include=chosen)
            | {"max_tokens": {"action": self._brief, "other": self._free}},
        }

    def prompt(self, messages: Sequence[Message]) -> str:
        """The messages in the model's chat template."""
        return chat_prompt(self._tokenizer, messages, **self._options.template_options)

    @torch.inference_mode()
    def answer(self, asked: Sequence[tuple[str, Request]]) -> list[Reply]:
        """A reply to each prompt."""
        replies = [Reply(ending="overflow")] * len(asked)
        ranked, generated = {}, {}
        for index, (prompt, request) in enumerate(asked):
            tokens = tokens_of(self._tokenizer, prompt)
            if self._options.rank and request.choices:
                endings = [tokens_of(self._tokenizer, choice) for choice in request.choices]
                if len(tokens) + max(map(len, endings)) <= self.context:
                    ranked[index] = tokens, endings
            elif len(tokens) < self.context:
                generated[index] = tokens
        if ranked:
            self._cache.read([tokens for tokens, _ in ranked.values()])
        for index, (tokens, endings) in ranked.items():
            replies[index] = self._rank(tokens, endings, asked[index][1])
        if generated:
            written = self._generate(list(generated.values()), [asked[i][1] for i in generated])
            for (index, tokens), new in zip(generated.items(), written, strict=True):
                replies[index] = self._reply(*asked[index], len(tokens), new)
        return replies

    def _generate(self, prompts: list[Tokens], requests: list[Request]) -> list[Tokens]:
        written: list[Tokens] = [[] for _ in prompts]
        draws = [self._draws(request) for request in requests]
        # Replies to one prompt share a row of the batch for as long as they agree.
        rows = _grouped((tuple(prompt), index) for index, prompt in enumerate(prompts))
        batch = self._cache.read([prompts[row[0]] for row in rows.values()])
        while True:
            going = []
            for number, row in enumerate(rows.values()):
                picks = self._pick(batch.logits[number, -1], [draws[index] for index in row])
                for index, token in zip(row, picks, strict=True):
                    new, request = written[index], requests[index]
                    new.append(token)
                    limit = self._brief if request.choices else self._free
                    room = min(limit, self.context - len(prompts[index]))
                    if len(new) < room and not self._has_ended(new, request.stop):
                        going.append(((number, token), index))
            if not going:
                return written
            before, rows = list(range(len(rows))), _grouped(going)
            if (kept := [number for number, _ in rows]) != before:
                batch.keep(kept)
            batch = self._cache.extend(batch, [token for _, token in rows])

    def _has_ended(self, new: Tokens, stop: str) -> bool:
        if new[-1] in self.ends:
            return True
        if not stop or stop not in self._tokenizer.decode(new[-len(stop) :]):
            return False
        text = self._tokenizer.decode(new)
        return "<think>" not in str(self._tokenizer.chat_template) or "</think>" in text

    def _reply(self, prompt: str, request: Request, read: int, new: Tokens) -> Reply:
        text = self._tokenizer.decode(new[:-1] if new[-1] in self.ends else new)
        return Reply(
            text=f"<think>{text}" if prompt.rstrip().endswith("<think>") else text,
            ending="finished" if self._has_ended(new, request.stop) else "cut_off",
            input_tokens=read,
            output_tokens=len(new),
            token_ids=new,
        )

    def _rank(self, prompt: Tokens, endings: list[Tokens], request: Request) -> Reply:
        """Choose by the likelihood of each choice as the whole reply, its end included."""
        totals = []
        for first in range(0, len(endings), self._options.batch_size):
            some = endings[first : first + self._options.batch_size]
            last = max(map(len, some)) + 1
            batch = self._cache.read(
                [prompt + ending for ending in some], last=last, remember=False
            )
            for ending, logits in zip(some, batch.logits, strict=True):
                likelihoods = logits[-len(ending) - 1 :].log_softmax(-1)
                total = likelihoods[range(len(ending)), ending].sum()
                totals.append(total + likelihoods[-1, self.ends].logsumexp(0))
        (best,) = self._pick(torch.stack(totals), [self._draws(request)])
        return Reply(
            text=request.choices[best],
            extras={"log_likelihoods": dict(zip(request.choices, map(float, totals), strict=True))},
            input_tokens=len(prompt),
            output_tokens=len(endings[best]) + 1,
        )

    def _draws(self, request: Request) -> random.Random:
        """Each request has its own stream, so that batching changes no draw."""
        return random.Random(f"{self._options.seed} {request.seed}")

    def _pick(self, logits: torch.Tensor, draws: Sequence[random.Random]) -> list[int]:
        """A token from each stream of draws."""
        if not self._options.temperature:
            return [int(logits.argmax())] * len(draws)
        chances, order = (logits / self._options.temperature).softmax(-1).sort(descending=True)
        running = chances.cumsum(0)
        kept = running[running - chances < self._options.top_p]
        return [int(order[torch.searchsorted(kept, kept[-1] * one.random())]) for one in draws]


def _grouped(pairs: Iterable[tuple[tuple[int, ...], int]]) -> dict[tuple[int, ...], list[int]]:
    groups: dict[tuple[int, ...], list[int]] = {}
    for key, index in pairs:
        groups.setdefault(key, []).append(index)
    return groups
