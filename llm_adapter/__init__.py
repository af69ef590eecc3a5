"""Language models as policies. `gridnav.make_policy` makes the `hf:` and `openai:` agents."""

from llm_adapter.agents import from_backend, from_function
from llm_adapter.backends.backend import Backend, Reply, Request
from llm_adapter.maze_lm.traces import trace_fault
from llm_adapter.replies.actions import parse_action
from llm_adapter.strategies.strategy import Strategy

__all__ = [
    "Backend",
    "Reply",
    "Request",
    "Strategy",
    "from_backend",
    "from_function",
    "parse_action",
    "trace_fault",
]
