"""Files that a command is asked to write."""

import io
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

from gridnav.errors import GridnavError
from gridnav.files import write_atomically, writing


def prepare(path: Path, *, inputs: Iterable[str | None] = ()) -> Path:
    """The file that `path` names, once it is known to be writable and none of the `inputs`."""
    target = Path(os.path.realpath(path))
    with writing(path):
        if target.exists() and not target.is_file():
            raise GridnavError(f"{path} is a folder or a device; give a file's name")
        if any(name and os.path.realpath(name) == str(target) for name in inputs):
            raise GridnavError(f"{path} is an input of this command; write to another file")
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
    return target


def save_image(image: Image.Image, path: Path, form: str, **options: Any) -> None:
    """Write an image all at once. `options` are Pillow's."""
    content = io.BytesIO()
    image.save(content, form, **options)
    write_atomically(path, content.getvalue())
