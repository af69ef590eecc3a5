"""The options that every LLM agent takes, whatever its back end."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

import gridnav

StrategyName = Literal["basic", "react1", "react2", "look-move", "tools", "plan"]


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
    output_price: float | None = Field(default=None, ge=0)

    @field_validator("strategy", mode="before")
    @classmethod
    def _as_typed(cls, name: Any) -> Any:
        return name.strip().lower().replace("_", "-") if isinstance(name, str) else name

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
        if self.cached_input_price is not None and self.input_price is None:
            raise ValueError("cached_input_price needs input_price and output_price too")
        return self
