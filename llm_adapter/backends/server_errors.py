"""Whose fault a server's error is: an outage, the user's mistake, or the model's doing."""

import dataclasses
import enum
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from llm_adapter.backends.backend import Reply


class Fault(enum.Enum):
    """What an error means for the run."""

    # Outages. The episode is not scored, and is played again on resuming.
    RATE_LIMIT = enum.auto()  # waited out
    BUSY = enum.auto()  # retried a few times
    QUOTA = enum.auto()  # retried only if the server says when
    ABANDONED = enum.auto()  # not retried, since the server began a reply and may charge for it
    # The user's mistake. The run stops.
    MISTAKE = enum.auto()
    # The model's doing. Never retried, since a second try would flatter the model.
    OVERFLOW = enum.auto()
    CUT_OFF = enum.auto()
    UNUSABLE = enum.auto()


MODELS_DOING = (Fault.OVERFLOW, Fault.CUT_OFF, Fault.UNUSABLE)


@dataclass(frozen=True)
class Complaint:
    """What a server said. `codes` are the error's code and type, or the reply's finish reason."""

    status: int
    text: str
    codes: frozenset[str] = frozenset()


class Outcome(NamedTuple):
    """What came of one try: a reply to play, or else a `fault`, and what was `said` of it."""

    reply: Reply = Reply()
    fault: Fault | None = None
    said: str = ""
    advice: str = ""
    retry_after: float | None = None


class Rule(NamedTuple):
    """A row of the table. It applies if the status, a code and the wording all fit."""

    fault: Fault
    statuses: Container[int] = range(1000)
    codes: str = ""
    wording: str = ""
    advice: str = ""

    def fits(self, complaint: Complaint) -> bool:
        return (
            complaint.status in self.statuses
            and (not self.codes or not complaint.codes.isdisjoint(self.codes.split()))
            and re.search(self.wording, complaint.text, re.I) is not None
        )


_REFUSED = (200, 400, 413, 422)  # some servers send an error with the status of a success
_FAILED = range(500, 1000)
_NO_CREDIT = "The account has no credit left"
_OVER_QUOTA = (
    "That is the account's rate limit, and no fault of the model. If one request is over the "
    "limit, waiting won't help: raise the limit, or lower history or max_tokens"
)

# The first row that fits decides.
RULES = (
    # By code.
    Rule(Fault.QUOTA, codes="insufficient_quota", advice=_NO_CREDIT),
    Rule(Fault.QUOTA, [413], "rate_limit_exceeded", advice=_OVER_QUOTA),
    Rule(Fault.QUOTA, [429], wording="^request too large", advice=_OVER_QUOTA),
    Rule(Fault.RATE_LIMIT, [429]),
    Rule(Fault.RATE_LIMIT, codes="rate_limit_exceeded rate_limit_error"),
    Rule(Fault.OVERFLOW, codes="context_length_exceeded exceed_context_size_error"),
    Rule(Fault.CUT_OFF, codes="length model_length max_tokens max_tokens_exceeded repetition"),
    Rule(Fault.UNUSABLE, codes="tool_use_failed output_parse_failed function_call_filter"),
    Rule(Fault.UNUSABLE, codes="content_filter content_policy_violation invalid_prompt refusal"),
    Rule(Fault.ABANDONED, [200], "error abort insufficient_system_resource"),
    # By status. Wording counts only where a server is known to use that status for another fault.
    Rule(
        Fault.MISTAKE,
        [*_REFUSED, 404, 500, 501],
        wording=r"\bsupport image input|image input is not supported|not a multimodal model"
        "|image_url is only supported|At most 0 image",
        advice="{model} takes no images there. Choose a vision model, or leave out image=true",
    ),
    Rule(
        Fault.MISTAKE,
        [400, 404],
        wording="v1/responses",
        advice="That needs OpenAI's Responses API. Use inspect:openai/{model}, with these options",
    ),
    Rule(
        Fault.MISTAKE,
        [404],
        wording="can handle the requested parameters",
        advice="No provider of {model} takes all of the agent's options. Leave one out",
    ),
    Rule(Fault.QUOTA, [402], advice=_NO_CREDIT),
    Rule(Fault.BUSY, [408, 409]),
    Rule(Fault.MISTAKE, [401], advice="Check the key, and the variable that api_key_env names"),
    Rule(Fault.UNUSABLE, [403], wording="input was flagged"),
    Rule(Fault.MISTAKE, [403], advice="Check that the key may use {model}"),
    Rule(
        Fault.MISTAKE,
        [404],
        advice="Check the model's name, {model}, and base_url, which often ends in /v1",
    ),
    Rule(
        Fault.UNUSABLE,
        [*_REFUSED, 500],
        wording="error parsing tool call|tool call parsing failed|^XML syntax error"
        "|^Failed to parse (?:input at pos|tool call)",
    ),
    Rule(
        Fault.MISTAKE,
        [*_REFUSED, 500],
        wording=r"\b(?:system|developer)\W{1,3}(?:role|message|prompt|instruction)s?\b.{0,40}"
        r"(?:\bnot|n't|unsupported)\b|(?:not|n't|\bun) ?(?:support|allow|accept).{0,40}\bsystem\b"
        "|roles must alternate",
        advice="If the model takes no system message, give system_role=false, which puts that "
        "text in the first user message",
    ),
    Rule(Fault.MISTAKE, [500], wording="requires --jinja", advice="Start the server with --jinja"),
    Rule(Fault.BUSY, _FAILED),
    # By wording, where the status says only that the request was refused.
    Rule(Fault.QUOTA, _REFUSED, wording="credit balance|API usage limits", advice=_NO_CREDIT),
    Rule(Fault.QUOTA, _REFUSED, wording="rate.limit|(?:per|each) minute", advice=_OVER_QUOTA),
    Rule(Fault.CUT_OFF, _REFUSED, wording="output limit was reached"),
    Rule(
        Fault.OVERFLOW,
        _REFUSED,
        wording="context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|max_model_len"
        "|maximum (?:allowed )?(?:model|prompt|input) length|exceeds the maximum number of tokens"
        "|input tokens exceed|reduce the length of the messages"
        r"|max_tokens must be at least 1, got (?:-|0)",
    ),
    Rule(
        Fault.MISTAKE,
        [413],
        wording="<html",
        advice="A proxy limits the size of a request. Raise its limit, or lower history",
    ),
    Rule(Fault.OVERFLOW, [413]),
    Rule(Fault.ABANDONED, [200]),
    Rule(Fault.MISTAKE, advice="Check the model's name and the agent's options"),
)


def rule_for(complaint: Complaint) -> Rule:
    """The row of the table that sorts this complaint."""
    return next(rule for rule in RULES if rule.fits(complaint))


def is_fault(finish_reason: str) -> bool:
    """Whether the table knows this finish reason. Any other is a reply's normal end."""
    return any(finish_reason in rule.codes.split() for rule in RULES)


def outcome_of(reply: Reply, complaint: Complaint | None, model: str) -> Outcome:
    """Sort a server's answer."""
    if complaint is None:
        return Outcome(reply)
    rule = rule_for(complaint)
    if rule.fault in MODELS_DOING:
        return Outcome(scored(reply, rule.fault, complaint))
    said = f"answered {complaint.status}: {complaint.text}"
    return Outcome(fault=rule.fault, said=said, advice=rule.advice.format(model=model))


def scored(reply: Reply, fault: Fault, complaint: Complaint) -> Reply:
    """The reply for a fault that is the model's doing."""
    if fault is Fault.CUT_OFF:
        came_as_error = complaint.status != 200
        error = complaint.text if came_as_error else ""
        return dataclasses.replace(reply, ending="cut_off", error=error)
    # What a filter left of a reply is kept, and never read as the answer.
    left = {"unfinished": reply.text} if reply.text else {}
    return dataclasses.replace(
        reply,
        text="",
        tool_calls=(),
        extras=reply.extras | left,
        ending="overflow" if fault is Fault.OVERFLOW else "finished",
        error=complaint.text,
    )
