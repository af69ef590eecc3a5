"""A strategy and a back end, joined into a policy."""

import dataclasses
import hashlib
import json
import time
from collections.abc import Sequence
from typing import Any

import gridnav
from llm_adapter.backends.backend import Backend, Message, Reply, Request
from llm_adapter.options import AgentOptions
from llm_adapter.replies.reasoning import MAX_REPLY_CHARACTERS
from llm_adapter.strategies import STRATEGIES
from llm_adapter.strategies.strategy import Strategy


class LanguagePolicy(gridnav.Policy):
    """Plays a batch of turns side by side, so that their calls reach the back end together."""

    team_aware = True
    spends_tokens = True

    def __init__(self, backend: Backend, options: AgentOptions) -> None:
        self.backend = backend
        self._strategy = STRATEGIES[options.strategy]
        self.options = options = self._strategy.settle(options)
        self.encoding = "places" if options.notes or options.compact else self._strategy.encoding
        self.text_style = gridnav.TextStyle(
            spaced=options.spaced, neighbours=options.neighbours, origin=options.origin or 0
        )
        self.batch_size, self.concurrency = backend.batch_size, backend.concurrency
        self.lacks_price = options.input_price is None

    def check(self, setting: gridnav.Setting) -> None:
        if self.encoding not in setting.encodings:
            if self.encoding != self._strategy.encoding:
                raise gridnav.GridnavError(
                    f"notes and compact describe positions, and {setting.game} has none"
                )
            raise gridnav.GridnavError(
                f"the strategy {self.options.strategy} moves between positions, and {setting.game} "
                "has none; use basic, react1, react2 or plan"
            )

    def load(self) -> None:
        self.backend.load()

    def describe(self) -> dict[str, Any]:
        elsewhere = {"prompts", "origin", "spaced", "neighbours"}
        wording = json.dumps(self.options.prompts, sort_keys=True)
        return {
            **self.backend.describe(),
            **self.options.model_dump(exclude=elsewhere, exclude_none=True),
            "prompts": hashlib.sha256(wording.encode()).hexdigest()[:16],
        }

    def start(self, briefing: gridnav.Briefing) -> Strategy:
        return self._strategy(self.options, briefing)

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        plays = [turn.memory.play(turn) for turn in turns]
        spent = [gridnav.Usage() for _ in turns]
        decisions: dict[int, gridnav.Decision] = {}
        replies: dict[int, Reply | None] = dict.fromkeys(range(len(turns)))
        while replies:
            requests: dict[int, Request] = {}
            for index, reply in replies.items():
                if reply and reply.ending == "overflow":
                    note = "the prompt outgrew the model's context"
                    decisions[index] = gridnav.Decision(kind="give_up", note=note)
                    continue
                try:
                    requests[index] = plays[index].send(reply)
                except StopIteration as ended:
                    decisions[index] = ended.value
            began = time.perf_counter()
            answers = self.backend.complete(list(requests.values())) if requests else []
            seconds = time.perf_counter() - began
            replies = {}
            for index, answer in zip(requests, answers, strict=True):
                spent[index] += self._usage(answer, seconds / len(answers))
                replies[index] = _sound(answer)
                self.answered(turns[index], requests[index], answer)
        return [
            dataclasses.replace(
                decisions[index],
                usage=spent[index] if spent[index].calls else None,
                transcript=turn.memory.conversation.take_transcript(),
            )
            for index, turn in enumerate(turns)
        ]

    def answered(self, turn: gridnav.Turn, request: Request, reply: Reply) -> None:
        """See each call. Training keeps them."""

    def finish(self, turn: gridnav.Turn) -> list[Message]:
        strategy: Strategy = turn.memory
        strategy.finish(turn)
        return strategy.conversation.take_transcript()

    def close(self) -> None:
        self.backend.close()

    def _usage(self, reply: Reply, seconds: float) -> gridnav.Usage:
        read, written = reply.input_tokens or 0, reply.output_tokens or 0
        cost = None
        if self.options.input_price is not None and reply.input_tokens is not None:
            prices = self.options.input_price, self.options.output_price or 0
            cost = (read * prices[0] + written * prices[1]) / 1e6
        return gridnav.Usage(
            calls=1, input_tokens=read, output_tokens=written, latency=seconds, cost=cost
        )


def _sound(reply: Reply) -> Reply:
    """The reply as text that can be sent on and stored: of bounded size, and valid Unicode."""
    parts = json.dumps([reply.text, reply.tool_calls, reply.extras], ensure_ascii=False)
    if len(parts) > MAX_REPLY_CHARACTERS:
        note = f"a reply of over {MAX_REPLY_CHARACTERS:,} characters was dropped"
        return Reply(ending="cut_off", extras={"note": note})
    text, tool_calls, extras = json.loads(parts.encode(errors="replace"))
    return dataclasses.replace(reply, text=text, tool_calls=tool_calls, extras=extras)
