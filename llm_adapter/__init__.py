"""Language models as policies. `gridnav.make_policy` makes the `hf:` and `openai:` agents."""

from llm_adapter.agents import from_function
from llm_adapter.replies.actions import parse_action

__all__ = ["from_function", "parse_action"]
