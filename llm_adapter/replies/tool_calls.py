"""Tool calls written as text, and their arguments."""

import json
import re
from typing import Any

from llm_adapter.replies.reasoning import without_reasoning

_LINE = r"^[ \t*#>`-]{0,8}"
_COLON = r"[*` ]{0,4}:"
_OBSERVATION = re.compile(rf"{_LINE}observation{_COLON}", re.I | re.M)
_NEXT_STEP = re.compile(rf"{_LINE}(?:observation|thought|final answer){_COLON}", re.I | re.M)
_ACTION = re.compile(
    rf"(?:{_LINE}|[.!] )action{_COLON}[\s*`'\"\[]{{0,16}}(\w{{0,64}})", re.I | re.M
)
_INPUT = re.compile(rf"action[ _]input{_COLON}[\s*`]{{0,16}}", re.I)
_FINAL = re.compile(rf"(?:{_LINE}|[.!] )final answer{_COLON}", re.I | re.M)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_PAIR = re.compile(r"[(\[] ?(-?\d{1,9}) ?, ?(-?\d{1,9}) ?[)\]]")


def first_step(reply: str) -> tuple[str, bool]:
    """A ReAct reply's first step, and whether it went on without waiting for the game's answer."""
    text = without_reasoning(reply)
    action = _ACTION.search(text)
    made_up = _NEXT_STEP.search(text, action.end()) if action else _OBSERVATION.search(text)
    return (text[: made_up.start()].rstrip(), True) if made_up else (text, False)


def written_call(step: str) -> tuple[str, str] | None:
    """The tool and the input of a ReAct step's last `Action:`, if it has one."""
    actions = list(_ACTION.finditer(step))
    if not actions:
        return None
    action = actions[-1]
    given = _INPUT.search(step, action.end())
    return action[1].lower(), step[(given or action).end() :].partition("\n")[0]


def is_final_answer(reply: str) -> bool:
    """Whether the model declares that it has finished."""
    return bool(_FINAL.search(without_reasoning(reply)))


def parse_position(given: Any) -> tuple[int, int] | None:
    """The one (row, col) in a text or a JSON value, or None."""
    if isinstance(given, str) and isinstance(value := json_or_none(given), dict):
        given = value
    if isinstance(given, dict):
        named = {key.lower(): value for key, value in given.items()}
        if "row" in named:
            given = [named["row"], named.get("col", named.get("column"))]
        elif len(named) == 1:
            return parse_position(json.dumps(*named.values())) if len(str(named)) < 200 else None
        else:
            return None
    text = str(given)[:200]
    if len(pairs := set(_PAIR.findall(text))) == 1:
        numbers = list(pairs.pop())
    else:
        numbers = _NUMBER.findall(text)
        if 0 <= text.lower().find("col") < text.lower().find("row"):
            numbers.reverse()
    if len(numbers) != 2 or not all(float(number).is_integer() for number in numbers):
        return None
    return int(float(numbers[0])), int(float(numbers[1]))


def json_or_none(text: str) -> Any:
    """The value of a JSON text, or None if it is not one."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
