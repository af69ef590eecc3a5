"""Writing files so that a kill or a full disk loses nothing, and reading them again."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from gridnav.errors import GridnavError


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write at or under `path` into a message."""
    try:
        yield
    except OSError as error:
        raise GridnavError(
            f"can't write to {path}: {error.strerror or error}. All that was stored is kept."
        ) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file in one step, so that a crash never leaves it half written.

    Args:
        path: The file to create or replace. Its folder must exist.
        content: Bytes, or text, which is written as UTF-8.

    Raises:
        GridnavError: If the file cannot be written. Any earlier file is kept.

    Examples:
        >>> from pathlib import Path
        >>> gridnav.write_atomically(Path("note.txt"), "done")
        >>> Path("note.txt").read_text()
        'done'
    """
    # Each writer has a file of its own, or two at once would mix their bytes.
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}.partial")
    with writing(path):
        try:
            with partial.open("wb") as file:
                file.write(
                    content.encode(errors="replace") if isinstance(content, str) else content
                )
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Make `folder` if need be, and be its only writer. The lock ends with the process."""
    lock = filelock.FileLock(folder / ".lock", timeout=0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise GridnavError(
                f"another process is writing to {folder}; wait for it, or use another folder"
            ) from None
    try:
        yield
    finally:
        lock.release()


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """The object in a JSON file of ours. Raises if it is damaged, or its format is too new."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        newer = fields["format"] > newest
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise GridnavError(f"{path} is damaged, or is not gridnav's: {cause}") from None
    if newer:
        raise GridnavError(
            f"{path} has format {fields['format']}, and this gridnav reads up to {newest}; "
            "upgrade gridnav to open it"
        )
    return fields
