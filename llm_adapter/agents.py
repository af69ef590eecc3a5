"""The agents `hf:`, `llm-tuned`, `openai:` and a function's. None loads a model before it plays."""

from collections.abc import Callable, Mapping
from typing import Any

import gridnav
from llm_adapter.backends.backend import Message
from llm_adapter.backends.function import FunctionBackend, FunctionOptions
from llm_adapter.backends.keys import refuse_typed_key
from llm_adapter.backends.local import LocalBackend
from llm_adapter.backends.local_options import LocalOptions
from llm_adapter.backends.server import ServerBackend, ServerOptions
from llm_adapter.finetune.checkpoints import SHIPPED, find_checkpoint, with_trained_options
from llm_adapter.options import AgentOptions
from llm_adapter.policy import LanguagePolicy


class LocalAgentOptions(AgentOptions, LocalOptions):
    """The options of `hf:`."""


class _Server(AgentOptions, ServerOptions):
    pass


class _Function(AgentOptions, FunctionOptions):
    pass


def hf(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A transformers model in this process: a name on the Hub, or a model's or adapter's folder."""
    _check(spec, example="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    return _local(spec.target, spec.options, name=f"hf:{spec.target}")


def _local(target: str, given: Mapping[str, Any], *, name: str) -> gridnav.Policy:
    if checkpoint := find_checkpoint(str(given.get("adapter", target))):
        given = with_trained_options(checkpoint, given)
        if "adapter" in given:
            given["adapter"] = str(checkpoint)
        else:
            target = str(checkpoint)
    options = LocalAgentOptions.parse(given, source="hf")
    if options.rank and options.strategy not in ("basic", "react2"):
        raise gridnav.GridnavError(
            f"hf: rank needs a reply that is only the action, as in basic and react2; "
            f"{options.strategy} has none"
        )
    return LanguagePolicy(LocalBackend(target, options, name=name), _shared(options))


def tuned(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """`llm-tuned`: the adapter that comes with gridnav, on its base model from the Hub."""
    if spec.target or "adapter" in spec.options:
        raise gridnav.GridnavError(f"{spec.kind} is the shipped adapter; for your own, use hf:PATH")
    refuse_typed_key(spec.target, spec.options)
    return _local(str(SHIPPED), spec.options, name=spec.kind)


def openai(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """A model behind OpenAI's chat completions API, on any server."""
    _check(spec, example="openai:MODEL,base_url=http://localhost:8000/v1")
    options = _Server.parse(spec.options, source="openai")
    return LanguagePolicy(ServerBackend(spec.target, options), _shared(options))


def from_function(
    function: Callable[[list[Message]], str | None], /, **options: Any
) -> gridnav.Policy:
    """A policy whose model is a function from chat messages to the reply's text.

    The options are the strategies', and `concurrency` for a function that threads may share. The
    function raises `gridnav.ServiceError` to report an outage.
    """
    if not callable(function):
        raise gridnav.GridnavError(f"give a function of the messages, not {function!r:.80}")
    parsed = _Function.parse(options, source="from_function")
    return LanguagePolicy(FunctionBackend(function, parsed), _shared(parsed))


def _check(spec: gridnav.AgentSpec, *, example: str) -> None:
    refuse_typed_key(spec.target, spec.options)
    if not spec.target:
        raise gridnav.GridnavError(f"{spec.kind} needs a model, as in {example}")


def _shared(options: AgentOptions) -> AgentOptions:
    return AgentOptions(**options.model_dump(include=set(AgentOptions.model_fields)))
