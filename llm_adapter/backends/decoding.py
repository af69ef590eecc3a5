"""Two ways to run a model: our batches, and transformers' own `generate`, a prompt at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import torch
import transformers

from llm_adapter.backends.chat_template import Tokens
from llm_adapter.backends.prefix_cache import PrefixCache


class Draft(Protocol):
    """A reply that is being written."""

    prompt: Tokens
    new: Tokens
    room: int  # the most tokens that it can come to

    def is_over(self) -> bool: ...


# From one row of logits, the next token of each of these drafts, by their numbers.
Pick = Callable[[torch.Tensor, Sequence[int]], list[int]]


class BatchDecoder:
    """The fast path."""

    def __init__(self, model: Any, batch_size: int) -> None:
        self._cache, self._batch_size = PrefixCache(model, 2 * batch_size), batch_size

    def write(self, drafts: Sequence[Draft], pick: Pick) -> None:
        """Write each draft to its end."""
        # Replies to one prompt share a row of the batch for as long as they agree.
        rows = _grouped((tuple(draft.prompt), index) for index, draft in enumerate(drafts))
        batch = self._cache.read([drafts[row[0]].prompt for row in rows.values()])
        while True:
            going = []
            for number, row in enumerate(rows.values()):
                for index, token in zip(row, pick(batch.logits[number, -1], row), strict=True):
                    drafts[index].new.append(token)
                    if not drafts[index].is_over():
                        going.append(((number, token), index))
            if not going:
                return
            before, rows = list(range(len(rows))), _grouped(going)
            if (kept := [number for number, _ in rows]) != before:
                batch.keep(kept)
            batch = self._cache.extend(batch, [token for _, token in rows])

    def prepare(self, prompts: Sequence[Tokens]) -> None:
        """Read the prompts whose endings are about to be scored."""
        self._cache.read(prompts)

    def logits(self, prompt: Tokens, endings: Sequence[Tokens]) -> Iterable[torch.Tensor]:
        """For each ending, the logits before each of its tokens, and after the last."""
        for first in range(0, len(endings), self._batch_size):
            some = endings[first : first + self._batch_size]
            last = max(map(len, some)) + 1
            batch = self._cache.read([prompt + one for one in some], last=last, remember=False)
            for ending, logits in zip(some, batch.logits, strict=True):
                yield logits[-len(ending) - 1 :]


class PlainDecoder:
    """The same methods for any architecture: no padding, and nothing kept between calls.

    `images` are a vision model's further inputs, for the one prompt that it is then given.
    """

    def __init__(
        self, model: Any, ends: list[int], images: Mapping[str, torch.Tensor] | None = None
    ) -> None:
        self._model, self._ends, self._images = model, ends, images or {}

    def write(self, drafts: Sequence[Draft], pick: Pick) -> None:
        for index, draft in enumerate(drafts):
            self._write(draft, index, pick)

    def prepare(self, prompts: Sequence[Tokens]) -> None:
        pass

    def logits(self, prompt: Tokens, endings: Sequence[Tokens]) -> Iterable[torch.Tensor]:
        for ending in endings:
            last = len(ending) + 1
            output = self._model(
                **self._inputs(prompt + ending), use_cache=False, logits_to_keep=last
            )
            yield output.logits[0, -last:].float()

    def _write(self, draft: Draft, index: int, pick: Pick) -> None:
        def choose(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            draft.new += pick(logits[0], [index])
            chosen = torch.full_like(logits, -torch.inf)
            chosen[0, draft.new[-1]] = 0
            return chosen

        def is_over(tokens: torch.Tensor, logits: Any, **_: Any) -> torch.Tensor:
            return torch.tensor([draft.is_over()], device=tokens.device)

        settings = transformers.GenerationConfig(
            max_new_tokens=draft.room,
            eos_token_id=self._ends or None,
            pad_token_id=next(iter(self._ends), None),
            # What is not set here would come from the model's own defaults.
            do_sample=False,
            num_beams=1,
            num_return_sequences=1,
            repetition_penalty=1.0,
            no_repeat_ngram_size=0,
            min_length=0,
        )
        self._model.generate(
            **self._inputs(draft.prompt),
            generation_config=settings,
            logits_processor=[choose],
            stopping_criteria=[is_over],
        )

    def _inputs(self, tokens: Tokens) -> dict[str, torch.Tensor]:
        ids = torch.tensor([tokens], device=self._model.device)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        for name, value in self._images.items():
            if name.endswith("token_type_ids"):  # a ranked ending is text, which has type 0
                value = torch.nn.functional.pad(value, (0, len(tokens) - value.shape[1]))
            dtype = self._model.dtype if value.is_floating_point() else value.dtype
            inputs[name] = value.to(ids.device, dtype)
        return inputs


def _grouped(pairs: Iterable[tuple[tuple[int, ...], int]]) -> dict[tuple[int, ...], list[int]]:
    groups: dict[tuple[int, ...], list[int]] = {}
    for key, index in pairs:
        groups.setdefault(key, []).append(index)
    return groups
