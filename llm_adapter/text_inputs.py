"""What a trainer hands to `TextEnv`, `prompt` and `score`: options, a maze and a reply."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pydantic

import gridnav
from llm_adapter.agent_parts import sort_options
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.backends.completions import read_response
from llm_adapter.backends.server_errors import Fault, rule_for, scored
from llm_adapter.options import FormOptions
from llm_adapter.policy import LanguagePolicy, sound

RULES = ("max_turns", "moves", "view", "view_radius")
GENERATING = sorted(gridnav.SuiteKeywords.__optional_keys__ - {"num_agents"})
SOURCE = ("mazes", *GENERATING)

# gridnav's envs check these values. They are listed so that a misspelled key is matched with them.
_ENV_FIELDS: dict[str, Any] = dict.fromkeys((*RULES, *SOURCE), (Any, None))
_Options: type[FormOptions] = pydantic.create_model("Options", __base__=FormOptions, **_ENV_FIELDS)


class HttpResponse(Protocol):
    """A response of `requests` or `httpx`."""

    @property
    def status_code(self) -> int: ...
    @property
    def text(self) -> str: ...


_Json = Mapping[str, Any] | pydantic.BaseModel
AnyReply = str | Reply | _Json | Sequence[_Json] | HttpResponse | None


class _Caller(Backend):
    """Stands for the model of whoever steps the env."""

    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        raise NotImplementedError


def prompting(options: Mapping[str, Any], *, source: str) -> LanguagePolicy:
    """The agent that the options describe, without a model."""
    _, shared, parts = sort_options(_Options, options, source=source)
    if shared.input_price is not None:
        raise gridnav.GridnavError(f"{source} calls no model, so it takes no prices")
    return LanguagePolicy(_Caller(), shared, parts)


def only(options: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """Those of the options that have one of these keys."""
    return {key: options[key] for key in keys if key in options}


def refuse(options: Mapping[str, Any], keys: Sequence[str], reason: str) -> None:
    """Raise if one of these keys is given."""
    for key in only(options, keys):
        raise gridnav.GridnavError(f"{reason}, so it takes no {key}")


def as_maze(given: gridnav.Maze | str) -> gridnav.Maze:
    """A maze for one agent, from itself or from its `str`."""
    if isinstance(given, gridnav.Maze):
        if len(given.starts) > 1:
            raise gridnav.GridnavError(f"give a maze for one agent, not {len(given.starts)}")
        return given
    rows = given.split() if isinstance(given, str) else []
    tiles = "".join(rows)
    if len(set(map(len, rows))) != 1 or tiles.replace("#", "").replace(".", "") not in ("SG", "GS"):
        raise gridnav.GridnavError(
            "give a gridnav.Maze, or its picture: rows of equal length, in which # is wall and . "
            f"is floor, with one start S and one goal G; not {given!r:.80}"
        )
    walls = np.frombuffer(tiles.encode(), np.uint8).reshape(len(rows), -1) == ord("#")
    start, goal = (divmod(tiles.index(mark), len(rows[0])) for mark in "SG")
    return gridnav.Maze(walls, (start,), (goal,))


def as_reply(given: Any) -> Reply:
    """The reply as the runner would take it. A message or a response is read as by `openai:`."""
    if isinstance(given, list | tuple) and len(given) == 1:  # a completion in TRL's form
        given = given[0]
    if isinstance(given, pydantic.BaseModel):
        given = given.model_dump(mode="json", exclude_unset=True, warnings=False)
    if given is None or isinstance(given, str):
        given = Reply(text=given or "")
    elif isinstance(given, Mapping) and given.keys() & {"role", "content", "tool_calls"}:
        given = _of_message(given)
    elif isinstance(given, Mapping) and "choices" in given:
        given = _of_response(200, json.dumps(dict(given)))
    elif hasattr(given, "status_code"):
        given = _of_response(given.status_code, given.text)
    if not isinstance(given, Reply) or not isinstance(given.text, str):
        raise gridnav.GridnavError(
            "a reply is a text, one chat message, a chat completion, an HTTP response or an "
            f"llm_adapter.Reply, not {given!r:.80}"
        )
    return sound(given)


def _of_message(message: Mapping[str, Any]) -> Reply:
    """A malformed message is the model's doing, so it is read as an empty reply."""
    reply, _ = read_response(200, json.dumps({"choices": [{"message": dict(message)}]}))
    is_cut_off = message.get("finish_reason") == "length"
    return dataclasses.replace(reply, ending="cut_off") if is_cut_off else reply


def _of_response(status: int, body: str) -> Reply:
    reply, complaint = read_response(status, body)
    if complaint is None:
        return reply
    fault = rule_for(complaint).fault
    if fault in (Fault.OVERFLOW, Fault.CUT_OFF, Fault.UNUSABLE):
        return scored(reply, fault, complaint)
    kind = gridnav.GridnavError if fault is Fault.MISTAKE else gridnav.ServiceError
    raise kind(f"the server answered {complaint.status}: {complaint.text}")
