"""The agents `hf:`, `openai:` and `inspect:`, the shipped ones and a user's.

None loads a model until it plays.
"""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any, Self, Unpack

from pydantic import Field, JsonValue, model_validator

import gridnav
from llm_adapter.agent_parts import sort_options
from llm_adapter.backends.backend import Backend, Message
from llm_adapter.backends.function import FunctionBackend, FunctionOptions
from llm_adapter.backends.hosts import check_host
from llm_adapter.backends.inspect_backend import InspectBackend
from llm_adapter.backends.inspect_options import BATCH_SHARE, InspectOptions
from llm_adapter.backends.keys import refuse_typed_key
from llm_adapter.backends.local import LocalBackend
from llm_adapter.backends.local_options import LocalOptions
from llm_adapter.backends.server import ServerBackend, ServerOptions
from llm_adapter.backends.user_backend import UserBackend
from llm_adapter.checkpoints import SHIPPED, Description, find_checkpoint, with_trained_options
from llm_adapter.options import AgentOptions, FormOptions, StrategyKeywords
from llm_adapter.policy import LanguagePolicy
from llm_adapter.trained import TrainedPolicy


class LocalAgentOptions(AgentOptions, LocalOptions):
    """The options of `hf:` that a model can be fine-tuned with."""


class _Local(FormOptions, LocalAgentOptions):
    image_options: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_image_options(self) -> Self:
        if self.image_options and not self.image:
            raise ValueError("image_options does nothing without image=true")
        return self


class _Server(FormOptions, ServerOptions):
    pass


class _Inspect(FormOptions, InspectOptions):
    pass


class _Function(FormOptions, FunctionOptions):
    pass


class _FunctionKeywords(StrategyKeywords, total=False):
    concurrency: int


def hf(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A transformers model in this process: a name on the Hub, or a model's or adapter's folder."""
    _check(spec, example="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    return _local(spec.target, spec.options, name=f"hf:{PurePosixPath(spec.target)}")


def _local(target: str, given: Mapping[str, Any], *, name: str) -> gridnav.Policy:
    if checkpoint := find_checkpoint(str(given.get("adapter", target))):
        given = with_trained_options(checkpoint, given)
        if "adapter" in given:
            given["adapter"] = str(checkpoint)
        else:
            target = str(checkpoint)
    options, shared, parts = sort_options(_Local, given, source="hf")
    if options.rank and options.strategy not in ("basic", "react2"):
        raise gridnav.GridnavError(
            f"hf: rank needs a reply that is only the action, as in basic and react2; "
            f"{options.strategy} has none"
        )
    image_options = options.image_options if options.image else None
    backend = LocalBackend(target, options, name=name, image_options=image_options)
    if checkpoint:
        return TrainedPolicy(backend, shared, parts).with_description(Description.read(checkpoint))
    return LanguagePolicy(backend, shared, parts)


def shipped(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A model that comes with gridnav: `maze-lm` and its relatives, or the adapter `llm-tuned`."""
    if spec.target or "adapter" in spec.options:
        raise gridnav.GridnavError(f"{spec.kind} comes with gridnav; for your own, use hf:PATH")
    refuse_typed_key(spec.target, spec.options)
    return _local(str(SHIPPED / spec.kind), spec.options, name=spec.kind)


def openai(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A model behind OpenAI's chat completions API, on any server."""
    _check(spec, example="openai:MODEL,base_url=http://localhost:8000/v1")
    options, shared, parts = sort_options(_Server, spec.options, source="openai")
    given = options.decoding() | options.extra_body
    check_host(options.base_url, spec.target, given, tools=options.strategy == "tools")
    return LanguagePolicy(ServerBackend(spec.target, options), shared, parts)


def inspect(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A model of any of Inspect's providers, through the provider's own API."""
    _check(spec, example="inspect:anthropic/MODEL")
    options, shared, parts = sort_options(_Inspect, spec.options, source="inspect")
    if options.batch:
        listed = (key for key in AgentOptions.model_fields if key.endswith("_price"))
        prices = shared.model_dump(include=set(listed), exclude_none=True)
        shared = shared.model_copy(update={key: prices[key] * BATCH_SHARE for key in prices})
    return LanguagePolicy(InspectBackend(spec.target, options), shared, parts)


def from_function(
    function: Callable[[list[Message]], str | None], /, **options: Unpack[_FunctionKeywords]
) -> gridnav.Policy:
    """Make a policy from a function that answers chat messages.

    Args:
        function: Takes a list of chat messages in OpenAI's format, and returns the reply's text. It
            can raise `gridnav.ServiceError` to report an outage.
        **options: The options of a strategy, such as `strategy`, `history` and `prompts`. Set
            `concurrency` if several threads may call the function at once.

    Returns:
        A policy that plays like any other language model.

    Raises:
        GridnavError: If `function` is not callable, or an option is wrong.

    Examples:
        >>> policy = llm_adapter.from_function(lambda messages: "DOWN", history=0)
        >>> run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, max_turns=3))
        >>> run.summary()["calls"]
        3.0
    """
    if not callable(function):
        raise gridnav.GridnavError(f"give a function of the messages, not {function!r:.80}")
    parsed, shared, parts = sort_options(_Function, options, source="from_function")
    return LanguagePolicy(FunctionBackend(function, parsed), shared, parts)


def from_backend(backend: Backend, /, **options: Unpack[StrategyKeywords]) -> gridnav.Policy:
    """Make a policy from your own back end. Unlike a function, a back end can report its tokens.

    Args:
        backend: An instance of your subclass of `llm_adapter.Backend`.
        **options: The options of a strategy, such as `strategy`, `history`, `image` and the prices.

    Returns:
        A policy that supports resuming, spending caps and dry runs, as `openai:` does.

    Raises:
        GridnavError: If `backend` is not a `Backend`, or an option is wrong.

    Examples:
        >>> class AlwaysDown(llm_adapter.Backend):
        ...     def complete(self, requests):
        ...         return [llm_adapter.Reply(text="DOWN") for _ in requests]
        >>> policy = llm_adapter.from_backend(AlwaysDown(), strategy="react1")
    """
    if not isinstance(backend, Backend):
        raise gridnav.GridnavError(
            f"give an instance of a subclass of llm_adapter.Backend, not {backend!r:.80}"
        )
    _, shared, parts = sort_options(FormOptions, options, source="from_backend")
    return LanguagePolicy(UserBackend(backend), shared, parts)


def _check(spec: gridnav.AgentSpec, *, example: str) -> None:
    refuse_typed_key(spec.target, spec.options)
    if not spec.target:
        raise gridnav.GridnavError(f"{spec.kind} needs a model, as in {example}")
