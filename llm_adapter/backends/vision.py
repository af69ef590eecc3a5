"""A vision model's inputs: a prompt's tokens, and the pixels of its images."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from PIL import Image

import gridnav
from llm_adapter.backends.backend import Message
from llm_adapter.backends.chat_template import Tokens, chat_prompt


class Vision:
    """A model's processor, and the options that it is called with."""

    def __init__(self, processor: Any, options: Mapping[str, Any]) -> None:
        self._processor, self._options = processor, dict(options)
        known = list(processor.image_processor.valid_kwargs.__annotations__)
        if unknown := sorted(options.keys() - known):  # transformers would only warn
            raise gridnav.GridnavError(
                f"image_options: unknown key {unknown[0]!r:.80}; choose from {', '.join(known)}"
            )

    def describe(self) -> dict[str, Any]:
        """The class says whether PIL or torchvision resizes the images."""
        processor = type(self._processor.image_processor).__name__
        return {"image_processor": processor, "image_options": self._options}

    def prompt(self, messages: Sequence[Message], **template_options: Any) -> str:
        """The messages in the processor's chat template, with a placeholder for each image."""
        shown = [one | {"content": self._content(one["content"])} for one in messages]
        return chat_prompt(self._processor, shown, **template_options)

    def inputs(self, prompt: str, urls: Sequence[str]) -> tuple[Tokens, dict[str, torch.Tensor]]:
        """The prompt's tokens, and the model's further inputs."""
        inputs = self._processor(
            text=[prompt],
            images=[list(map(_open_image, urls))],
            add_special_tokens=False,
            return_tensors="pt",
            **self._options,
        )
        inputs.pop("attention_mask", None)
        return inputs.pop("input_ids")[0].tolist(), dict(inputs)

    def _content(self, content: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
        if isinstance(content, str):  # a placeholder that the model wrote has no image
            return content.replace(str(getattr(self._processor, "image_token", "")), "")
        return [{"type": "image"} if "image_url" in part else part for part in content]


def _open_image(url: str) -> Image.Image:
    """The image in a `data:` URL."""
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")
