"""The options of `hf:`, and the checks that are made before a model is loaded."""

import importlib.util
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

import gridnav

_HUB_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.A)


class LocalOptions(gridnav.Options):
    """The options of `hf:` that are not a strategy's."""

    adapter: str | None = Field(default=None, min_length=1)
    revision: str | None = None
    device: str | None = Field(default=None, pattern=r"^[a-z]+(:\d+)?$")
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    temperature: float = Field(default=0, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int = 0
    rank: bool = False
    template_options: dict[str, JsonValue] = Field(default_factory=dict)
    system_role: bool = True
    batch_size: int = Field(default=16, ge=1, le=1024)

    @model_validator(mode="after")
    def _check_sampling(self) -> Self:
        if self.top_p < 1 and not self.temperature:
            raise ValueError("top_p does nothing in greedy decoding; set a temperature too")
        return self


def require_peft() -> None:
    """Raise unless LoRA adapters can be loaded."""
    if importlib.util.find_spec("peft") is None:
        raise gridnav.GridnavError(
            "a LoRA adapter needs peft; in gridnav's folder, run: pip install '.[finetune]'"
        )


def check_source(source: str, markers: tuple[str, ...]) -> None:
    """Raise unless this is a folder with one of these files, or could be a name on the Hub."""
    try:
        folder = Path(source).expanduser()
        is_folder, exists = folder.is_dir(), folder.exists()
    except (OSError, RuntimeError):
        is_folder = exists = False
    if is_folder and not any((folder / marker).is_file() for marker in markers):
        raise gridnav.GridnavError(f"{source} holds no model: it has no {' or '.join(markers)}")
    if not is_folder and (exists or not _HUB_NAME.fullmatch(source)):
        raise gridnav.GridnavError(
            f"{source!r:.200} is neither a model's folder nor a name on the Hugging Face Hub, "
            "such as HuggingFaceTB/SmolLM2-135M-Instruct"
        )
