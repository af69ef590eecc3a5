"""Language models as policies. `gridnav.make_policy` makes the `hf:` and `openai:` agents."""

from llm_adapter.agents import from_backend, from_function
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.maze_lm.traces import trace_fault
from llm_adapter.options import StrategyKeywords
from llm_adapter.prompt_rows import dataset
from llm_adapter.replies.actions import parse_action
from llm_adapter.scoring import score
from llm_adapter.strategies.strategy import Strategy
from llm_adapter.text_env import TextEnv, prompt

__all__ = [
    "Backend",
    "Reply",
    "Request",
    "Strategy",
    "StrategyKeywords",
    "TextEnv",
    "dataset",
    "from_backend",
    "from_function",
    "parse_action",
    "prompt",
    "score",
    "trace_fault",
]
