"""What passes between a strategy and a back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call to a model.

    Attributes:
        messages: Chat messages in OpenAI's format. With `image=true`, the content of a message that
            has an image is a list of `text` and `image_url` parts.
        tools: The tools that the model may call, in OpenAI's format.
        choices: Set when the reply should be one of these texts and nothing else.
        stop: A text at which the reply may end early.
        seed: A seed for sampling. Each call has its own seed, which is the same in a rerun.
        number: The call's place in its episode, counted from 1. The policy sets this and `seed`.

    Examples:
        >>> request = llm_adapter.Request(messages=[{"role": "user", "content": "UP or DOWN?"}])
    """

    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    choices: tuple[str, ...] = ()
    stop: str = ""
    seed: int = 0
    number: int = 0


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A model's answer to one request.

    Attributes:
        text: What the model wrote.
        tool_calls: The model's tool calls, in OpenAI's format.
        extras: Further fields of the message, such as the model's reasoning.
        ending: `finished`, or `cut_off` if the reply reached its token limit, or `overflow` if the
            prompt did not fit the model's context, so that there is no reply.
        input_tokens: The tokens of the prompt, or None if the back end does not count them.
        output_tokens: The tokens of the reply, or None if the back end does not count them.
        cached_tokens: How many of the input tokens came from the server's cache.
        cache_write_tokens: How many of the input tokens were written to that cache.
        reasoning_tokens: How many of the output tokens were reasoning.
        token_ids: The tokens that were written, if the model runs in this process.
        error: The server's own text, if the reply came as an error.
        prompt_truncated: Whether the server silently dropped a part of the prompt.
        answered_by: What the server said of itself: its `model`, `provider` or `fingerprint`.

    Examples:
        >>> reply = llm_adapter.Reply(text="DOWN", input_tokens=90, output_tokens=1)
    """

    text: str = ""
    tool_calls: Sequence[dict[str, Any]] = ()
    extras: dict[str, Any] = field(default_factory=dict)
    ending: Literal["finished", "cut_off", "overflow"] = "finished"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    token_ids: Sequence[int] = ()
    error: str = ""
    prompt_truncated: bool = False
    answered_by: dict[str, str] = field(default_factory=dict)


class Backend(ABC):
    """A model that answers requests. Subclass it, and pass it to `llm_adapter.from_backend`.

    Only `complete` is required. On a cluster, each worker unpickles it and calls `load`.

    Examples:
        >>> class AlwaysDown(llm_adapter.Backend):
        ...     def complete(self, requests):
        ...         reply = llm_adapter.Reply(text="DOWN", input_tokens=90, output_tokens=1)
        ...         return [reply for _ in requests]
    """

    batch_size = 1
    """The most requests that one `complete` call takes."""
    concurrency = 1
    """How many threads may call `complete` at once."""
    needs_gpu = False
    """Whether a cluster should give it a GPU. It is read after `load`."""
    _waits_for_batches = False
    _describes_itself = False  # whether a user's `describe` covers the objects that it holds

    def load(self) -> None:  # noqa: B027
        """Load the model or connect to it. This may be called more than once."""

    def describe(self) -> dict[str, Any]:
        """Describe everything that affects the replies. This is called after `load`.

        Returns:
            JSON data, which is stored with the run. It must hold no secret.
        """
        return {}

    def _own_code(self) -> dict[str, object]:
        """The user's code that it runs, by name, for the agent's identity."""
        return {}

    def _rules(self) -> dict[str, str]:
        """Versions of its own rules, for `Policy.software_versions`."""
        return {}

    @abstractmethod
    def complete(self, requests: Sequence[Request]) -> list[Reply]:
        """Answer a batch of requests.

        Args:
            requests: At most `batch_size` requests.

        Returns:
            One reply for each request, in the same order.

        Raises:
            gridnav.ServiceError: In an outage. The episode then gets no score, and is played again
                when the run is resumed.
        """

    def as_sent(self, request: Request) -> dict[str, Any]:
        """Show a request as the model would get it, for a dry run. This must not call the model.

        Args:
            request: The request to show.

        Returns:
            JSON data that has the key `messages`.
        """
        tools = {"tools": list(request.tools)} if request.tools else {}
        return {"messages": list(request.messages), **tools}

    def reply_limit(self) -> int | None:
        """Return the most tokens that a reply can have, or None if that is not known."""
        return None

    def status(self) -> str:
        """Return a few words for the progress bar while calls are delayed, and otherwise `""`."""
        return ""

    def close(self) -> None:  # noqa: B027
        """Release the resources that `load` acquired."""
