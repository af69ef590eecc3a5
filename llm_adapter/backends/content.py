"""A message's content is text or, if it has an image, a list of parts in OpenAI's format."""

from typing import Any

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
