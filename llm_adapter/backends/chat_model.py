"""A causal language model that generates replies, or ranks the choices."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from llm_adapter.backends.architectures import takes_fast_path
from llm_adapter.backends.backend import Message, Reply, Request
from llm_adapter.backends.chat_template import Tokens, chat_prompt, tokens_of
from llm_adapter.backends.content import image_urls
from llm_adapter.backends.decoding import BatchDecoder, PlainDecoder
from llm_adapter.backends.local_options import LocalOptions
from llm_adapter.backends.reasoning_models import has_reasoning, is_for_reasoning, opens_reasoning
from llm_adapter.backends.vision import Vision
from llm_adapter.backends.weights import Weights
from llm_adapter.replies.reasoning import without_reasoning

# Default limits on a reply's tokens: for an action alone, for any other, and with reasoning.
_BRIEF, _FREE, _THINKING = 64, 1024, 8192

_Decoder = BatchDecoder | PlainDecoder


class ChatModel:
    """Decodes by its options alone: the model's own sampling defaults are not used."""

    def __init__(
        self,
        weights: Weights,
        options: LocalOptions,
        image_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.weights = weights
        self._vision = None if image_options is None else Vision(weights.processor, image_options)
        model, tokenizer = weights.model, weights.tokenizer
        self._options, self._tokenizer = options, tokenizer
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", 2**62)
        ends = model.generation_config.eos_token_id
        ends = [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.ends = sorted({end for end in ends if end is not None})
        self.decoder = (
            BatchDecoder(model, options.batch_size)
            if takes_fast_path(model)
            else PlainDecoder(model, self.ends)
        )
        thinks = is_for_reasoning(str(tokenizer.chat_template))
        self._brief = options.max_tokens or (_THINKING if thinks else _BRIEF)
        self._free = options.max_tokens or (_THINKING if thinks else _FREE)
        self.longest_reply: int = min(options.max_tokens or _THINKING, self.context)

    def describe(self) -> dict[str, Any]:
        """The weights and the decoding."""
        chosen = {"temperature", "top_p", "seed", "rank", "template_options"}
        return {
            "weights": self.weights.digests,
            "dtype": str(self.weights.model.dtype).removeprefix("torch."),
            "decoding": self._options.model_dump(include=chosen)
            | {"max_tokens": {"action": self._brief, "other": self._free}},
            **(self._vision.describe() if self._vision else {}),
        }

    def prompt(self, messages: Sequence[Message]) -> str:
        """The messages in the model's chat template."""
        if self._vision:
            return self._vision.prompt(messages, **self._options.template_options)
        return chat_prompt(self._tokenizer, messages, **self._options.template_options)

    @torch.inference_mode()
    def answer(self, asked: Sequence[tuple[str, Request]]) -> list[Reply]:
        """A reply to each prompt."""
        if self._vision:
            return [self._answer_with_images(self._vision, *one) for one in asked]
        return self._answer(self.decoder, asked, [tokens_of(self._tokenizer, p) for p, _ in asked])

    def _answer_with_images(self, vision: Vision, prompt: str, request: Request) -> Reply:
        urls = image_urls(request.messages)
        tokens, images = (
            vision.inputs(prompt, urls) if urls else (tokens_of(self._tokenizer, prompt), {})
        )
        decoder = PlainDecoder(self.weights.model, self.ends, images)
        return self._answer(decoder, [(prompt, request)], [tokens])[0]

    def _answer(
        self, decoder: _Decoder, asked: Sequence[tuple[str, Request]], prompts: Sequence[Tokens]
    ) -> list[Reply]:
        replies: dict[int, Reply] = {}
        ranked, drafts = {}, {}
        for index, ((prompt, request), tokens) in enumerate(zip(asked, prompts, strict=True)):
            choices = request.choices if self._options.rank else ()
            endings = [tokens_of(self._tokenizer, choice) for choice in choices]
            if len(tokens) + max(map(len, endings), default=1) > self.context:
                error = (
                    f"a prompt of {len(tokens):,} tokens leaves no room for a reply in the model's "
                    f"context of {self.context:,}"
                )
                replies[index] = Reply(ending="overflow", error=error)
            elif endings:
                ranked[index] = tokens, endings
            else:
                limit = self._brief if request.choices else self._free
                drafts[index] = _Draft(self, prompt, tokens, request.stop, limit)
        if ranked:
            decoder.prepare([tokens for tokens, _ in ranked.values()])
        for index, (tokens, endings) in ranked.items():
            replies[index] = self._rank(decoder, tokens, endings, asked[index][1])
        if drafts:
            draws = [self._draws(asked[index][1]) for index in drafts]
            decoder.write(
                list(drafts.values()),
                lambda logits, numbers: self._pick(logits, [draws[one] for one in numbers]),
            )
            replies |= {index: draft.reply() for index, draft in drafts.items()}
        return [replies[index] for index in range(len(asked))]

    def _rank(
        self, decoder: _Decoder, prompt: Tokens, endings: list[Tokens], request: Request
    ) -> Reply:
        """Choose by the likelihood of each choice as the whole reply, its end included."""
        totals = []
        for ending, logits in zip(endings, decoder.logits(prompt, endings), strict=True):
            likelihoods = logits.log_softmax(-1)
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
        chances = (logits / self._options.temperature).softmax(-1)
        points, (most, likeliest) = [one.random() for one in draws], chances.max(0)
        if max(points) < float(most):  # the usual case, which needs no sorting
            return [int(likeliest)] * len(draws)
        chances, order = chances.sort(descending=True)
        running = chances.cumsum(0)
        kept = running[running - chances < self._options.top_p]
        return [int(order[torch.searchsorted(kept, kept[-1] * point)]) for point in points]


class _Draft:
    """A reply that is being written. One that turns out to reason gets a reasoning model's room."""

    def __init__(self, model: ChatModel, text: str, prompt: Tokens, stop: str, limit: int) -> None:
        self.prompt = prompt
        self.new: Tokens = []
        self.room: int = min(model.longest_reply, model.context - len(prompt))
        self._decode, self._ends = model.weights.tokenizer.decode, model.ends
        self._opening = "<think>" if opens_reasoning(text) else ""
        self._stop, self._limit = stop, limit

    def is_over(self) -> bool:
        if len(self.new) >= self.room or self._has_ended():
            return True
        return len(self.new) == self._limit and not has_reasoning(self._text())

    def reply(self) -> Reply:
        return Reply(
            text=self._text(),
            ending="finished" if self._has_ended() else "cut_off",
            input_tokens=len(self.prompt),
            output_tokens=len(self.new),
            token_ids=self.new,
        )

    def _has_ended(self) -> bool:
        if self.new[-1] in self._ends:
            return True
        if not self._stop or self._stop not in self._decode(self.new[-len(self._stop) :]):
            return False
        return self._stop.strip() in without_reasoning(self._text())

    def _text(self) -> str:
        written = self.new[:-1] if self.new[-1] in self._ends else self.new
        return f"{self._opening}{self._decode(written)}"
