"""What well-known hosts do with a request for a chat completion, by their own documentation."""

import logging
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import gridnav

_OPENAI = (".openai.com", ".openai.azure.com")
_AZURE = (".services.ai.azure.com", ".cognitiveservices.azure.com")
_GPT = re.compile(r"gpt-(\d{1,3})(?:\.(\d{1,3}))?\b")
_AZURE_GPT_3_5 = 35
_NO_TOOLS_WITH_REASONING, _REASONS_UNASKED = (5, 4), (5, 5)  # from these versions of GPT on


def for_host(base_url: str, body: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """A request's options and tools, in the form that the host heeds, and the user's `extra`."""
    host, body = _host(base_url), dict(body)
    # OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
    if "max_tokens" in body and host.endswith(_OPENAI + _AZURE):
        body["max_completion_tokens"] = body.pop("max_tokens")
    body |= extra
    # Or else OpenRouter may choose a provider that drops some of them.
    if host.endswith(".openrouter.ai") and isinstance(routing := body.get("provider", {}), dict):
        asks_for_any = body.keys() - {"provider"}
        body |= {"provider": {"require_parameters": True} | routing} if asks_for_any else {}
    return body


def check_host(base_url: str, model: str, given: Mapping[str, Any], *, tools: bool) -> None:
    """Refuse what would fail or give a false result there, and warn of other ignored options."""
    host, effort = _host(base_url), given.get("reasoning_effort")
    with_effort = f",reasoning_effort={effort}" if effort else ""
    if host == ".api.anthropic.com":
        if effort:
            raise gridnav.GridnavError(
                f"{host[1:]} ignores reasoning_effort in a chat completion. "
                f"Use inspect:anthropic/{model}{with_effort}"
            )
        _warn_of(given, ["seed"], "Anthropic's API has no seed")
    elif host == ".api.deepseek.com" and _thinks(model, given):
        _warn_of(given, ["temperature", "top_p"], "DeepSeek does so while the model thinks")
    elif tools and host.endswith(_OPENAI + _AZURE) and _reasons_without_tools(model, effort):
        provider = "openai" if host.endswith(".openai.com") else "openai/azure"
        raise gridnav.GridnavError(
            f"{host[1:]} refuses tools in a chat completion while {model} reasons. "
            f"Use inspect:{provider}/{model},strategy=tools{with_effort}"
        )


def _host(base_url: str) -> str:
    """With a dot in front, so that a domain's ending matches the domain and its subdomains."""
    return f".{urlsplit(base_url).hostname}"


def _thinks(model: str, given: Mapping[str, Any]) -> bool:
    if "thinking" in given:
        return bool(given["thinking"] != {"type": "disabled"})
    return model != "deepseek-chat"


def _reasons_without_tools(model: str, effort: Any) -> bool:
    found = _GPT.match(model)
    if not found or effort == "none" or int(found[1]) == _AZURE_GPT_3_5:
        return False
    version = int(found[1]), int(found[2] or 0)
    return version >= (_NO_TOOLS_WITH_REASONING if effort else _REASONS_UNASKED)


def _warn_of(given: Mapping[str, Any], names: list[str], why: str) -> None:
    if ignored := [name for name in names if name in given]:
        logging.getLogger(__name__).warning("The server ignores %s. %s.", ", ".join(ignored), why)
