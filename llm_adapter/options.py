"""The options that every LLM agent takes, whatever its back end."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self, TypedDict

from pydantic import ConfigDict, Field, field_validator, model_validator

import gridnav
from llm_adapter.user_code import is_own

StrategyName = Literal["basic", "react1", "react2", "look-move", "tools", "plan"]


class StrategyKeywords(TypedDict, total=False):
    """The options of every language model agent, as typed keywords. Every key is optional.

    A strategy of your own can declare more. The manual's page on strategies explains each one.

    Examples:
        >>> options: llm_adapter.StrategyKeywords = {"strategy": "react1", "history": 0}
        >>> policy = llm_adapter.from_function(lambda messages: "#DOWN#", **options)
    """

    strategy: str | type
    history: int | Literal["all"]
    prompts: Mapping[str, str]
    hint: bool
    max_calls: int
    replan: bool
    notes: bool
    compact: bool
    origin: int
    spaced: bool
    neighbours: bool
    image: bool
    text_form: str | Callable[[Any], str]
    input_price: float
    cached_input_price: float
    cache_write_price: float
    output_price: float


class AgentOptions(gridnav.Options):
    """How a model is prompted, and what its tokens cost. None means the strategy's default."""

    strategy: StrategyName = "basic"
    history: int | Literal["all"] | None = None
    prompts: dict[str, str] = Field(default_factory=dict)
    hint: bool | None = None
    max_calls: int | None = Field(default=None, ge=1)
    replan: bool | None = None
    notes: bool | None = None
    compact: bool | None = None
    origin: int | None = Field(default=None, ge=0, le=1)
    spaced: bool = False
    neighbours: bool = False
    input_price: float | None = Field(default=None, ge=0)
    cached_input_price: float | None = Field(default=None, ge=0)
    cache_write_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)

    @field_validator("strategy", mode="before")
    @classmethod
    def _as_typed(cls, name: Any) -> Any:
        is_ours = isinstance(name, str) and not is_own(name)
        return name.strip().lower().replace("_", "-") if is_ours else name

    @field_validator("history", mode="before")
    @classmethod
    def _check_history(cls, turns: Any) -> Any:
        text = str(turns).strip().lower()
        if turns is not None and text != "all" and not (text.isdecimal() and len(text) < 10):
            raise ValueError(f"give a number of turns, 0 or more, or all, not {turns!r:.80}")
        return None if turns is None else text

    @model_validator(mode="after")
    def _check_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, each for a million tokens")
        for name in ("cached_input_price", "cache_write_price"):
            if getattr(self, name) is not None and self.input_price is None:
                raise ValueError(f"{name} needs input_price and output_price too")
        return self


class FormOptions(AgentOptions):
    """The same, and another form of the observation: an image, or a user's text."""

    image: bool = False
    text_form: Any = None

    @field_validator("text_form")
    @classmethod
    def _check_function(cls, given: Any) -> Any:
        if given is not None and not is_own(given):
            raise ValueError(f"give a function, or py:module:function, not {given!r:.80}")
        return given

    @model_validator(mode="after")
    def _check_forms(self) -> Self:
        names = ("image", "text_form", "compact", "neighbours", "spaced")
        forms = [name for name in names if getattr(self, name)]
        if (self.image or self.text_form) and len(forms) > 1:
            raise ValueError(
                f"{forms[0]} and {forms[1]} both set the form of the observation; choose one"
            )
        return self


class StrategyOptions(AgentOptions):
    """What a strategy is given. A user's strategy finds its own options here too."""

    model_config = ConfigDict(extra="allow")

    strategy: str = "basic"  # type: ignore[assignment]
