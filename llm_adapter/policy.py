"""A strategy and a back end, joined into a policy."""

import dataclasses
import hashlib
import json
import time
from collections.abc import Generator, Sequence
from typing import Any

import gridnav
from llm_adapter import images, legacy, user_code
from llm_adapter.agent_parts import Parts
from llm_adapter.backends.backend import Backend, Message, Reply, Request
from llm_adapter.forecast import forecast
from llm_adapter.options import AgentOptions
from llm_adapter.replies import RULES_VERSION
from llm_adapter.replies.reasoning import MAX_REPLY_CHARACTERS
from llm_adapter.strategies import STRATEGIES
from llm_adapter.strategies.strategy import Steps, Strategy

_CHARACTERS_A_TOKEN = 3
_MOST_COUNTED_CALLS = 1_000


class LanguagePolicy(gridnav.Policy):
    """Plays a batch of turns side by side, so that their calls reach the back end together."""

    team_aware = True
    spends_tokens = True

    def __init__(self, backend: Backend, options: AgentOptions, parts: Parts | None = None) -> None:
        self.backend = backend
        self._parts = parts or Parts(STRATEGIES[options.strategy])
        self._strategy, self._what = self._parts.strategy, f"the strategy {options.strategy}"
        self.options = options = self._strategy.settle(options)
        self.encoding = "places" if options.notes or options.compact else self._strategy.encoding
        self.text_style = gridnav.TextStyle(
            spaced=options.spaced, neighbours=options.neighbours, origin=options.origin or 0
        )
        self.text_form = self._parts.form(self.text_style)
        self.batch_size, self.concurrency = backend.batch_size, backend.concurrency
        self._waits_for_batches = backend._waits_for_batches
        self.lacks_price = options.input_price is None

    __setstate__ = legacy.restore_policy

    def check(self, setting: gridnav.Setting) -> None:
        form = "image" if self._parts.image else "text_form"
        if self.text_form and setting.game != "maze":
            raise gridnav.GridnavError(f"{form} shows a maze, and {setting.game} has none")
        if self.text_form and not self._strategy._shows_observation(setting):
            raise gridnav.GridnavError(
                f"{self._what} shows only what look lists in this view, so {form} would do "
                "nothing; set a view_radius, or choose another strategy"
            )
        if self.encoding not in setting.encodings:
            if self.encoding != self._strategy.encoding:
                raise gridnav.GridnavError(
                    f"notes and compact describe positions, and {setting.game} has none"
                )
            raise gridnav.GridnavError(
                f"the strategy {self.options.strategy} moves between positions, and {setting.game} "
                "has none; use basic, react1, react2 or plan"
            )

    def legend(self, setting: gridnav.Setting) -> str:
        return images.legend(setting) if self._parts.image else ""

    def load(self) -> None:
        self.backend.load()
        self.needs_gpu = self.backend.needs_gpu

    def describe(self) -> dict[str, Any]:
        own = set(self._strategy.Options.model_fields)
        elsewhere = {"prompts", "origin", "spaced", "neighbours", *own}
        wording = json.dumps(self.options.prompts, sort_keys=True)
        backend, parts = self.backend.describe(), self._parts.describe()
        if self.options.strategy != "tools":
            backend.pop("tool_wording", None)
        if "source" in backend and "source" in parts:
            parts["source"] += f" {backend['source']}"
        if own:
            parts["strategy_options"] = self.options.model_dump(mode="json", include=own)
        elsewhere |= {name for name in ("notes", "compact") if not getattr(self.options, name)}
        return {
            **backend,
            **self.options.model_dump(exclude=elsewhere, exclude_none=True),
            **parts,
            "prompts": hashlib.sha256(wording.encode()).hexdigest()[:16],
        }

    def identity(self) -> gridnav.Identity:
        parts, code = self._parts, self.backend._own_code()
        code |= {"strategy": parts.strategy} | (
            {"text_form": parts.text_form} if parts.text_form else {}
        )
        return gridnav.Identity.of(self.describe(), code, vouched=self.backend._describes_itself)

    def software_versions(self) -> dict[str, str]:
        return {"reply_rules": str(RULES_VERSION), **self.backend._rules()}

    def waiting_note(self) -> str:
        return self.backend.status()

    def start(self, briefing: gridnav.Briefing) -> Strategy:
        with user_code.naming(self._what):
            return self._strategy(self.options, briefing)

    def forecast(
        self, turn: gridnav.Turn, turns: tuple[int, int], stored_calls: int
    ) -> gridnav.Forecast | None:
        strategy: Strategy = turn.memory
        with user_code.naming(self._what):
            each, assumption = strategy.calls_per_turn(), ""
        play = self.begin(turn)
        if not isinstance(first := self.advance(turn, play, None), Request):
            return None
        if each is None:
            steps = (self.advance(turn, play, Reply()) for _ in range(_MOST_COUNTED_CALLS))
            ends = (at for at, step in enumerate(steps, 1) if not isinstance(step, Request))
            if not (count := next(ends, 0)):
                return None
            each = count, count
            assumption = (
                f" The strategy has no calls_per_turn(), so each turn is taken to make {count}, "
                "as the first does when every reply is empty."
            )
        return forecast(
            self.backend.as_sent(self.to_send(first)),
            self.options,
            calls_in_all=strategy._call_range(turns, each),
            stored_calls=stored_calls,
            reply_limit=self.backend.reply_limit(),
            assumption=assumption,
        )

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        plays = [self.begin(turn) for turn in turns]
        spent = [gridnav.Usage() for _ in turns]
        decisions: dict[int, gridnav.Decision] = {}
        replies: dict[int, Reply | None] = dict.fromkeys(range(len(turns)))
        while replies:
            requests: dict[int, Request] = {}
            for index, reply in replies.items():
                step = self.advance(turns[index], plays[index], reply)
                if isinstance(step, Request):
                    requests[index] = step
                else:
                    decisions[index] = step
            replies = {}
            for index, (reply, usage) in self._answers(turns, requests).items():
                replies[index] = reply
                spent[index] += usage
        return [
            dataclasses.replace(
                decisions[index],
                usage=spent[index] if spent[index].calls else None,
                transcript=turn.memory.conversation.take_transcript(),
            )
            for index, turn in enumerate(turns)
        ]

    def begin(self, turn: gridnav.Turn) -> Steps:
        """The strategy's play of one turn, for `advance`."""
        with user_code.naming(self._what):
            play = turn.memory.play(turn)
        if not isinstance(play, Generator):
            raise gridnav.GridnavError(
                f"play() of {self._what} must be a generator, as in: reply = yield self.request()"
            )
        return play

    def advance(
        self, turn: gridnav.Turn, play: Any, reply: Reply | None
    ) -> Request | gridnav.Decision:
        """Give a strategy its reply, and take its next request or its decision."""
        if reply and reply.ending == "overflow":
            note = f"the prompt outgrew the model's context: {reply.error}"
            return gridnav.Decision(kind="give_up", note=note.rstrip(": "))
        with user_code.naming(self._what):
            try:
                step, due = play.send(reply), "yield an llm_adapter.Request"
                if isinstance(step, Request):
                    strategy: Strategy = turn.memory
                    return strategy._numbered(step)
            except StopIteration as ended:
                step, due = ended.value, "return a gridnav.Decision"
                if isinstance(step, gridnav.Decision):
                    return step
        raise gridnav.GridnavError(f"play() of {self._what} must {due}, not {step!r:.80}")

    def to_send(self, request: Request) -> Request:
        """The request as a model gets it."""
        return images.with_images(request) if self._parts.image else request

    def _answers(
        self, turns: Sequence[gridnav.Turn], requests: dict[int, Request]
    ) -> dict[int, tuple[Reply, gridnav.Usage]]:
        """Each request's reply: from its episode's journal if it is there, or else newly bought."""
        journals = {index: turns[index].memory.briefing.journal for index in requests}
        answers = {
            index: (Reply(**found[0]), found[1])
            for index, request in requests.items()
            if (found := journals[index].replay([request.messages, request.tools]))
        }
        unanswered = [index for index in requests if index not in answers]
        sent = [self.to_send(requests[index]) for index in unanswered]
        began = time.perf_counter()
        bought = self.backend.complete(sent) if sent else []
        seconds = (time.perf_counter() - began) / max(1, len(bought))
        never_fits = None
        for index, whole in zip(unanswered, bought, strict=True):
            if whole.ending == "overflow" and requests[index].number == 1:
                never_fits = whole  # not journalled: with a larger context, it is asked again
                continue
            reply, usage = answers[index] = sound(whole), self._usage(whole, seconds)
            estimate = self._estimate(requests[index], reply) if usage.unmetered_calls else None
            journals[index].record(_as_json(reply), usage, estimate=estimate)
            self.answered(turns[index], requests[index], whole)
        if never_fits:
            said = f" ({never_fits.error})" if never_fits.error else ""
            raise gridnav.TooLargeError(
                f"the first prompt of an episode doesn't fit the model's context{said}. Lower "
                "max_tokens, give the model a longer context, or play smaller mazes"
            )
        return dict(sorted(answers.items()))

    def answered(self, turn: gridnav.Turn, request: Request, reply: Reply) -> None:
        """See each call. Training keeps them."""

    def finish(self, turn: gridnav.Turn) -> list[Message]:
        strategy: Strategy = turn.memory
        with user_code.naming(self._what):
            strategy.finish(turn)
        return strategy.conversation.take_transcript()

    def close(self) -> None:
        self.backend.close()

    def _usage(self, reply: Reply, seconds: float) -> gridnav.Usage:
        unmetered = reply.input_tokens is None or reply.output_tokens is None
        return gridnav.Usage(
            calls=1,
            input_tokens=reply.input_tokens or 0,
            output_tokens=reply.output_tokens or 0,
            cached_tokens=reply.cached_tokens,
            cache_write_tokens=reply.cache_write_tokens,
            reasoning_tokens=reply.reasoning_tokens,
            latency=seconds,
            # A prompt that was refused as too long was never read, so it cost nothing.
            unmetered_calls=int(unmetered and reply.ending != "overflow"),
            truncated_prompts=int(reply.prompt_truncated),
            answered_by=tuple(f"{key}={value}" for key, value in reply.answered_by.items()),
        ).priced(vars(self.options))

    def _estimate(self, request: Request, reply: Reply) -> gridnav.Usage:
        """What a cap is charged for a call that reported no tokens, so that it still stops."""
        read, written = (
            len(json.dumps(part)) // _CHARACTERS_A_TOKEN
            for part in ([request.messages, request.tools], _as_json(reply))
        )
        read += self._parts.image * images.count_images(request) * images.IMAGE_TOKENS[1]
        usage = gridnav.Usage(calls=1, unmetered_calls=1, input_tokens=read, output_tokens=written)
        return usage.priced(vars(self.options))


def _as_json(reply: Reply) -> dict[str, Any]:
    """The parts of a reply that play depends on."""
    parts = ("text", "tool_calls", "extras", "ending", "error")
    return {name: value for name in parts if (value := getattr(reply, name))}


def sound(reply: Reply) -> Reply:
    """The reply as text that can be sent on and stored: of bounded size, and valid Unicode."""
    parts = json.dumps([reply.text, reply.tool_calls, reply.extras], ensure_ascii=False)
    if len(parts) > MAX_REPLY_CHARACTERS:
        note = f"a reply of over {MAX_REPLY_CHARACTERS:,} characters was dropped"
        return Reply(ending="cut_off", extras={"note": note})
    text, tool_calls, extras = json.loads(parts.encode(errors="replace"))
    extras |= {"error": reply.error} if reply.error else {}
    return dataclasses.replace(reply, text=text, tool_calls=tool_calls, extras=extras)
