"""An agent's options, sorted into the back end's, the strategy's, and the observation's form."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import gridnav
from llm_adapter import images, user_code
from llm_adapter.options import AgentOptions, FormOptions, StrategyOptions
from llm_adapter.strategies import STRATEGIES
from llm_adapter.strategies.strategy import Strategy

_Options = TypeVar("_Options", bound=FormOptions)


@dataclass(frozen=True)
class Parts:
    """A strategy, and how it is shown the maze. `source` is the digest of a user's code."""

    strategy: type[Strategy]
    image: bool = False
    text_form: Callable[[Any], str] | None = None
    source: str = ""

    def describe(self) -> dict[str, Any]:
        """Nothing at the defaults, so that runs which were stored without these resume."""
        form = self.text_form and user_code.name_of(self.text_form)
        about = {"image": self.image, "text_form": form, "source": self.source}
        return {key: value for key, value in about.items() if value}

    def form(self, style: gridnav.TextStyle) -> Callable[[Any, gridnav.Setting], str] | None:
        """The policy's `text_form`."""
        if self.image:
            return functools.partial(images.marked_text, style)
        return functools.partial(_own_text, self.text_form) if self.text_form else None


def sort_options(
    kind: type[_Options], given: Mapping[str, Any], *, source: str
) -> tuple[_Options, StrategyOptions, Parts]:
    """The options as the back end takes them and as the strategy does, and the parts they name."""
    given, own, codes = dict(given), {}, []
    if user_code.is_own(given.get("strategy")):
        codes.append(strategy := _own_strategy(given.pop("strategy"), kind))
        declared = strategy.Options.model_fields
        # Parsed together first, so that a misspelled key is matched against both sets.
        both: Any = type("Options", (kind, strategy.Options), {})
        both.parse(given, source=source)
        values = {key: given.pop(key) for key in declared if key in given}
        own = dict(strategy.Options.parse(values), strategy=user_code.name_of(strategy))
    options = kind.parse(given, source=source)
    shared = options.model_dump(include=set(AgentOptions.model_fields))
    text_form = options.text_form and user_code.resolve(options.text_form)
    if options.text_form and not callable(text_form):
        raise gridnav.GridnavError(f"text_form: {options.text_form} is not a function")
    digests = map(user_code.digest_of, [*codes, *([text_form] if text_form else [])])
    parts = Parts(
        strategy if own else STRATEGIES[options.strategy],
        options.image,
        text_form,
        " ".join(filter(None, digests)),
    )
    return options, StrategyOptions.model_validate(shared | own), parts


def _own_strategy(given: Any, kind: type[gridnav.Options]) -> type[Strategy]:
    found = user_code.resolve(given)
    name = user_code.name_of(found) if callable(given) else given
    if not (inspect.isclass(found) and issubclass(found, Strategy)):
        raise gridnav.GridnavError(f"strategy: {name} is not a subclass of llm_adapter.Strategy")
    if inspect.isabstract(found):
        raise gridnav.GridnavError(f"strategy: {name} needs a method play(self, turn)")
    if not (inspect.isclass(found.Options) and issubclass(found.Options, gridnav.Options)):
        raise gridnav.GridnavError(f"the Options of {name} must be a subclass of gridnav.Options")
    if taken := sorted(found.Options.model_fields.keys() & kind.model_fields.keys()):
        raise gridnav.GridnavError(f"{name} has an option {taken[0]}, and so has the agent")
    return found


def _own_text(function: Callable[[Any], str], tensor: Any, setting: gridnav.Setting) -> str:
    what = f"the text form {user_code.name_of(function)}"
    with user_code.naming(what):
        text = function(tensor)
    if not isinstance(text, str):
        raise gridnav.GridnavError(f"{what} must return text, not {text!r:.80}")
    return text
