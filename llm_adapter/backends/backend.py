"""What passes between a strategy and a back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call to a model.

    Args:
        messages: Chat messages in OpenAI's format. With `image=true`, the content of a message that
            has an image is a list of `text` and `image_url` parts.
        tools: The tools on offer, in OpenAI's format.
        choices: Set when the reply should be one of these and nothing else.
        stop: A text at which the reply may end early.
        seed: A seed for sampling. Each call has its own, which is the same in a rerun.
        number: The call's place in its episode, from 1. The policy sets this and `seed`.
    """

    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    choices: tuple[str, ...] = ()
    stop: str = ""
    seed: int = 0
    number: int = 0


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A model's answer. `ending` is `overflow` if the prompt did not fit, and there is none.

    `tool_calls` are in OpenAI's format, and `extras` are further fields of the message, such as
    its reasoning. Tokens are None if the back end doesn't count them. Cached tokens are part of
    the input, and reasoning tokens part of the output. `token_ids` are the tokens written, where
    the model runs in this process. `error` is the server's own text, if the reply came as an
    error. `prompt_truncated` says that the server dropped part of the prompt without telling.
    """

    text: str = ""
    tool_calls: Sequence[dict[str, Any]] = ()
    extras: dict[str, Any] = field(default_factory=dict)
    ending: Literal["finished", "cut_off", "overflow"] = "finished"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    token_ids: Sequence[int] = ()
    error: str = ""
    prompt_truncated: bool = False


class Backend(ABC):
    """A model that answers requests. `llm_adapter.from_backend` makes a policy of it.

    On a cluster it is pickled, and is then loaded again where it arrives.

    Example:
        class Stubborn(llm_adapter.Backend):
            def complete(self, requests):
                reply = llm_adapter.Reply(text="DOWN", input_tokens=90, output_tokens=1)
                return [reply for _ in requests]
    """

    batch_size = 1
    """The most requests that one `complete` call takes."""
    concurrency = 1
    """How many threads may call `complete` at once."""
    needs_gpu = False
    """Whether a cluster should give it a GPU. It is read after `load`."""

    def load(self) -> None:  # noqa: B027
        """Get ready, if not yet ready."""

    def describe(self) -> dict[str, Any]:
        """All that affects its replies, as JSON, with no secret in it. Called after `load`."""
        return {}

    @abstractmethod
    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        """One reply for each request. Raises gridnav.ServiceError in an outage."""

    def as_sent(self, request: Request) -> dict[str, Any]:
        """A request as the model would get it, with `messages` among its keys. Calls nobody."""
        tools = {"tools": list(request.tools)} if request.tools else {}
        return {"messages": list(request.messages), **tools}

    def reply_limit(self) -> int | None:
        """The most tokens that a reply can have, if that is known."""
        return None

    def status(self) -> str:
        """A few words for the progress bar while calls are held up, and otherwise none."""
        return ""

    def close(self) -> None:  # noqa: B027
        """Release what `load` took."""
