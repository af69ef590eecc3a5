"""A message's content is text or, if it has an image, a list of parts in OpenAI's format."""

from collections.abc import Sequence
from typing import Any

from llm_adapter.backends.backend import Message

Content = str | list[dict[str, Any]]


def in_parts(content: Content) -> list[dict[str, Any]]:
    """Any content as a list of parts."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def joined(*contents: Content) -> Content:
    """The contents, one after another. Text alone stays text."""
    texts = [content for content in contents if isinstance(content, str)]
    if len(texts) == len(contents):
        return "".join(texts)
    parts: list[dict[str, Any]] = []
    for part in (part for content in contents if content for part in in_parts(content)):
        if parts and "text" in parts[-1] and "text" in part:
            part = part | {"text": parts.pop()["text"] + part["text"]}
        parts.append(dict(part))
    return parts


def image_urls(messages: Sequence[Message]) -> list[str]:
    """The `data:` URLs of the messages' images, in order."""
    lists = (one["content"] for one in messages if isinstance(one.get("content"), list))
    return [part["image_url"]["url"] for parts in lists for part in parts if "image_url" in part]
