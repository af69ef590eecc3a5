"""How a model is asked for its moves. No strategy knows the back end."""

from llm_adapter.options import StrategyName
from llm_adapter.strategies.choosing import Basic, OneStepReact, TwoStepReact
from llm_adapter.strategies.look_move import LookMove
from llm_adapter.strategies.native_tools import NativeTools
from llm_adapter.strategies.planning import Plan
from llm_adapter.strategies.strategy import Strategy

STRATEGIES: dict[StrategyName, type[Strategy]] = {
    "basic": Basic,
    "react1": OneStepReact,
    "react2": TwoStepReact,
    "look-move": LookMove,
    "tools": NativeTools,
    "plan": Plan,
}
