"""Validated options, and the TOML files and presets that hold them."""

import contextlib
import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args, get_origin

import pydantic

from gridnav.errors import GridnavError
from gridnav.limits import MAX_CONFIG_BYTES

_PACKAGE = Path(__file__).parent
# A wheel carries the presets inside the package; a checkout has them beside it.
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class Options(pydantic.BaseModel):
    """A base class for validated options, which refuses unknown keys and explains bad values.

    It is a frozen pydantic model. A word from a fixed list is accepted in any letter case.

    Examples:
        >>> class MyOptions(gridnav.Options):
        ...     depth: int = 1
        >>> MyOptions.parse({"depth": "3"}).depth
        3
    """

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        add_new_fields(self)

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _fold_case(cls, value: Any, about: pydantic.ValidationInfo) -> Any:
        """Take a word from a fixed list in any letter case."""
        if not isinstance(value, str):
            return value
        words = _words(cls.model_fields[about.field_name or ""].annotation)
        return next((word for word in words if word.lower() == value.strip().lower()), value)

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, source: str = "") -> Self:
        """Validate a dict of values and return the options.

        Args:
            values: The options by name.
            source: Where the values came from, such as a file name. It begins any error message.

        Returns:
            The validated options.

        Raises:
            GridnavError: If a key is unknown or missing, or a value is wrong.
        """
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(str(part) for part in fault["loc"])
            if fault["type"] == "value_error":
                cause = str(fault["ctx"]["error"])
                message = f"{key}: {cause}" if key else cause
            elif fault["type"] == "extra_forbidden":
                message = unknown("key", key, cls._keys_beside(fault["loc"]))
            elif fault["type"] == "missing":
                message = f"{key} is required"
            else:
                message = (
                    f"{key}: {fault['msg'].replace('Input', 'it')}, not {fault['input']!r:.80}"
                )
            raise GridnavError(f"{source}: {message}" if source else message) from None

    @classmethod
    def _keys_beside(cls, location: tuple[int | str, ...]) -> list[str]:
        model: Any = cls
        for part in location[:-1]:
            field = getattr(model, "model_fields", {}).get(part)
            model = field.annotation if field else None
        return list(getattr(model, "model_fields", ()))


def add_new_fields(model: pydantic.BaseModel) -> None:
    """Give the fields that are newer than a pickle their defaults."""
    for name, field in type(model).model_fields.items():
        if name not in vars(model):
            vars(model)[name] = field.get_default(call_default_factory=True)


def _words(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [word for word in get_args(annotation) if isinstance(word, str)]
    return [word for part in get_args(annotation) for word in _words(part)]


def unknown(what: str, name: str, known: list[str]) -> str:
    """The message for a name that is not one of `known`."""
    close = difflib.get_close_matches(name[:80].lower(), known, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    listed = f"; choose from {', '.join(known)}" if known else "; none is taken here"
    return f"unknown {what} {name!r:.80}{hint}{listed}"


def read_config(name: str | Path) -> dict[str, Any]:
    """Read a TOML config file, or one of the presets that come with gridnav.

    If the config names a file of `mazes` that is not in the working folder, the file is looked for
    beside the config.

    Args:
        name: The path of a TOML file, or the name of a preset, such as `compare` or `ppo`.

    Returns:
        The config's keys and values. They are not validated yet.

    Raises:
        GridnavError: If there is no such file or preset, or the file is not valid TOML.

    Examples:
        >>> gridnav.read_config("ppo")["algorithm"]
        'ppo'
    """
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    path = Path(name)
    if not path.is_file() and path.parent in (Path(), Path("configs")):
        path = presets.get(path.name.removesuffix(".toml"), path)
    if not path.is_file():
        raise GridnavError(
            f"no config file {name}; give a TOML file or one of {', '.join(presets)}"
        )
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise GridnavError(f"{name} is over {MAX_CONFIG_BYTES:,} bytes, too large for a config")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise GridnavError(f"{name} can't be read as TOML in UTF-8: {error}") from None
    for table in (values, values.get("env")):
        if isinstance(table, dict) and "mazes" in table:
            table["mazes"] = _beside(path, table["mazes"])
    return values


def _beside(config: Path, files: Any) -> Any:
    if isinstance(files, list):
        return [_beside(config, file) for file in files]
    with contextlib.suppress(TypeError, OSError):  # whoever reads it says what is wrong
        if files and not Path(files).exists() and (config.parent / files).exists():
            return str(config.parent.resolve() / files)
    return files
