"""`image=true`: the observation's picture as a PNG.

A conversation holds the picture as a few marked lines of text, and so do the journal and the
transcript. They become a PNG only on the way to the model.
"""

import base64
import dataclasses
import functools
import io
import re
from typing import Any

import numpy as np
from PIL import Image

import gridnav
from llm_adapter.backends.backend import Message, Request

# The least and the most that an image is taken to cost, where no server has counted it.
IMAGE_TOKENS = 64, 1_600

_OPENING, _CLOSING = "[This picture was sent as an image:\n", "\n]"
_MARKED = re.compile(rf"{re.escape(_OPENING)}([#.?SGA@\n]+){re.escape(_CLOSING)}")
_FOLLOWS = "(The image follows.)"
_DATA_URL = "data:image/png;base64,"

_SIDE, _FEWEST_PIXELS, _MOST_PIXELS = 512, 4, 64  # of the image, where it can be, and of a tile
_COLOURS = {
    ".": (255, 255, 255),
    "#": (0, 0, 0),
    "?": (128, 128, 128),
    "S": (40, 90, 255),
    "G": (0, 180, 0),
    "A": (255, 160, 0),
    "@": (230, 0, 0),
    "line": (200, 200, 200),
}


def marked_text(style: gridnav.TextStyle, tensor: Any, setting: gridnav.Setting) -> str:
    """An observation's text, with its picture marked to be sent as an image."""
    picture, words = style.picture_and_words(tensor, setting.moves)
    return f"{_OPENING}{picture}{_CLOSING}\n{words}"


def legend(setting: gridnav.Setting) -> str:
    """How to read the image."""
    unseen = ", grey is out of sight" if setting.view == "local" else ""
    others = ", an orange circle is another agent" if setting.num_agents > 1 else ""
    key = (
        "The image is a grid of squares. Black is wall, white is floor, the blue square is your "
        f"start, the green square is your goal{unseen}{others} and the red circle is you."
    )
    if setting.moves == "cell":
        key += (
            "\nCells are every second square of every second row, with a wall or an opening "
            "between each two, so a move goes two squares."
        )
    return key


def count_images(request: Request) -> int:
    """How many marked pictures a request holds."""
    return sum(len(_split(message)) // 2 for message in request.messages)


def with_images(request: Request) -> Request:
    """The request with each marked picture as an `image_url` part, in OpenAI's format.

    A tool's answer can hold no image, so its images follow the answers, in a user message.
    """
    messages: list[Message] = []
    held: list[dict[str, Any]] = []
    for message, after in zip(request.messages, [*request.messages[1:], {}], strict=True):
        pieces = _split(message)
        if len(pieces) == 1:
            messages.append(message)
        elif message["role"] == "tool":
            messages.append(message | {"content": _FOLLOWS.join(pieces[::2])})
            held += map(_image_part, pieces[1::2])
        else:
            parts = [
                _image_part(piece) if at % 2 else {"type": "text", "text": piece}
                for at, piece in enumerate(pieces)
                if piece.strip()
            ]
            messages.append(message | {"content": parts})
        if held and after.get("role") != "tool":
            messages.append({"role": "user", "content": held})
            held = []
    return dataclasses.replace(request, messages=messages)


def draw(picture: str) -> Image.Image:
    """A picture's characters as coloured squares. Thin lines let the squares be counted."""
    numbers = {name: number for number, name in enumerate(_COLOURS)}
    tiles = np.array([[numbers[tile] for tile in row] for row in picture.split()])
    pixels = int(np.clip(_SIDE // max(tiles.shape), _FEWEST_PIXELS, _MOST_PIXELS))
    squares = np.empty((len(numbers), pixels, pixels), np.uint8)
    squares[:] = np.arange(len(numbers))[:, None, None]
    across = np.arange(pixels) - (pixels - 1) / 2
    for circle in "A@":
        squares[numbers[circle], np.hypot(across[:, None], across) > 0.45 * pixels] = numbers["."]
    if pixels >= 2 * _FEWEST_PIXELS:
        squares[:, 0] = squares[:, :, 0] = numbers["line"]
    image = Image.fromarray(squares[tiles].swapaxes(1, 2).reshape(len(tiles) * pixels, -1))
    image.putpalette([value for colour in _COLOURS.values() for value in colour])
    return image


def _split(message: Message) -> list[str]:
    """Text and pictures by turns. What a model wrote is always text."""
    content = message["content"]
    is_ours = message["role"] in ("user", "tool") and isinstance(content, str)
    return _MARKED.split(content) if is_ours else [""]


def _image_part(picture: str) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": _data_url(picture)}}


@functools.lru_cache(maxsize=512)  # a history sends each picture again
def _data_url(picture: str) -> str:
    png = io.BytesIO()
    draw(picture).save(png, "PNG")
    return _DATA_URL + base64.b64encode(png.getvalue()).decode()
