"""What passes between a strategy and a back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call to a model.

    `choices` is set when the reply should be one of them and nothing else. `stop` ends a reply
    early and `seed` drives sampling, both only where the model runs in this process.
    """

    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    choices: tuple[str, ...] = ()
    stop: str = ""
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A model's answer. `ending` is `overflow` if the prompt did not fit, and there is none.

    `tool_calls` are in OpenAI's format, and `extras` are further fields of the message, such as
    its reasoning. Tokens are None if the back end doesn't count them. `token_ids` are the
    tokens written, where the model runs in this process.
    """

    text: str = ""
    tool_calls: Sequence[dict[str, Any]] = ()
    extras: dict[str, Any] = field(default_factory=dict)
    ending: Literal["finished", "cut_off", "overflow"] = "finished"
    input_tokens: int | None = None
    output_tokens: int | None = None
    token_ids: Sequence[int] = ()


class Backend(ABC):
    """A model. It can be pickled, and is then loaded again where it arrives."""

    batch_size = 1
    concurrency = 1

    def load(self) -> None:  # noqa: B027
        """Get ready, if not yet ready."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """All that affects its replies, as JSON. Called after `load`."""

    @abstractmethod
    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        """One reply for each request. Raises gridnav.ServiceError in an outage."""

    def close(self) -> None:  # noqa: B027
        """Release what `load` took."""
