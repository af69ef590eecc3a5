"""The options that `openai:` and `inspect:` share."""

import random
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

import gridnav
from llm_adapter.backends.backend import Request
from llm_adapter.backends.keys import ADVICE

DECODING = {"temperature", "top_p", "max_tokens", "seed", "reasoning_effort"}


class ServiceOptions(gridnav.Options):
    """How a model behind an API is reached and sampled. Only what is set is sent."""

    base_url: str | None = None
    api_key_env: str | None = Field(default=None, min_length=1)
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int | None = None
    reasoning_effort: str | None = None
    system_role: bool = True
    concurrency: int = Field(default=8, ge=1, le=1024)
    timeout: float = Field(default=600, gt=0, le=86_400)
    max_retries: int | None = Field(default=None, ge=0, le=100)
    max_wait: float = Field(default=600, ge=0, le=86_400)

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "@" in url or "?" in url or "#" in url:
            raise ValueError(f"it is stored with the run, so it takes no login or query; {ADVICE}")
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or not url.isprintable() or " " in url:
            raise ValueError("give an address such as http://localhost:8000/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    def decoding(self, request: Request | None = None) -> dict[str, Any]:
        """The sampling options that are set: as they were given, or as a request gets them."""
        given = self.model_dump(include=DECODING, exclude_none=True)
        if request and "seed" in given:  # with one seed for all, repeats would be copies
            given["seed"] = random.Random(f"{self.seed} {request.seed}").getrandbits(31)
        return given
