"""A digest of the user's code as it is loaded, with the values that it uses."""

import dataclasses
import enum
import functools
import hashlib
import inspect
import logging
import numbers
import re
import threading
import types
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from gridnav.user_code import OUR_PACKAGES, is_users

_BY_REPR = (
    *(types.NoneType, types.EllipsisType, str, bytes, numbers.Number, np.generic, np.dtype),
    *(range, slice, PurePath, re.Pattern, enum.Enum, types.GenericAlias, types.UnionType),
)
# They hold nothing that could change a move.
_BY_TYPE = (
    *(logging.Logger, type(threading.Lock()), type(threading.RLock())),
    *(types.MemberDescriptorType, types.GetSetDescriptorType),
)


class CodeDigest:
    """Follows functions to their bytecode, closures and globals, and objects to their attributes.

    A library's functions and classes count by name. A library's object, such as a network or a
    client, can't be told from another of its type, and that type is added to `opaque`.
    """

    def __init__(self) -> None:
        self.opaque: list[str] = []
        self._seen: dict[int, tuple[object, str]] = {}

    def of(self, value: object) -> str:
        """Sixteen hexadecimal digits, which are the same in any process."""
        if isinstance(value, _BY_REPR):
            return _hashed(repr(value).encode(errors="replace"))
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"  # keeping it keeps its id its own
            try:
                parts = [type(value).__name__, *map(self.of, self._parts(value))]
            except RecursionError:
                parts = []
                self.opaque.append(type(value).__name__)
            self._seen[id(value)] = value, _hashed(" ".join(parts).encode(errors="replace"))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, list | tuple | deque):
            yield from tuple(value)
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self.of, tuple(value)))
        elif isinstance(value, Mapping):
            yield from tuple(value.items())
        elif isinstance(value, np.ndarray):
            yield value.shape, value.tolist() if value.dtype.hasobject else _hashed(value.tobytes())
        elif isinstance(value, types.CodeType):
            yield value.co_code, value.co_consts, value.co_names
        elif isinstance(value, types.FunctionType):
            yield from _function(value)
        elif isinstance(value, types.MethodType):
            yield value.__func__, value.__self__
        elif isinstance(value, functools.partial):
            yield value.func, value.args, sorted(value.keywords.items())
        elif isinstance(value, type):
            yield from _class(value)
        elif isinstance(value, types.ModuleType):
            yield value.__name__
        elif isinstance(value, property | functools.cached_property):
            yield getattr(value, "fget", None) or vars(value)["func"]
        elif wrapped := inspect.getattr_static(value, "__wrapped__", None):
            yield value.__func__ if inspect.ismemberdescriptor(wrapped) else wrapped
        elif isinstance(value, types.BuiltinFunctionType | types.MethodDescriptorType | np.ufunc):
            yield value.__name__, getattr(value, "__self__", None)
        elif _shows_its_state(type(value)):
            slots = (
                name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())
            )
            state = {name: getattr(value, name, None) for name in slots if name[:2] != "__"}
            yield type(value), state, getattr(value, "__dict__", None)
        elif not isinstance(value, _BY_TYPE) and type(value).__module__ != "typing":
            self.opaque.append(type(value).__name__)


def _hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _shows_its_state(kind: type) -> bool:
    is_ours = kind.__module__.partition(".")[0] in OUR_PACKAGES
    return is_ours or is_users(kind.__module__) or kind is types.SimpleNamespace


def _function(function: types.FunctionType) -> Iterator[object]:
    # A decorator's wrapper bears the name and module of what it wraps, and has its own globals.
    if not is_users(function.__globals__.get("__name__")):
        yield function.__qualname__, vars(function).get("__wrapped__")
        return
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    used = []
    for cell in function.__closure__ or ():
        try:
            used.append(cell.cell_contents)
        except ValueError:  # a name that has no value yet
            continue
    names = list(dict.fromkeys(_names(function.__code__)))
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    for value in used:
        yield value
        if isinstance(value, types.ModuleType) and is_users(value.__name__):
            yield [vars(value)[name] for name in names if name in vars(value)]


def _names(code: types.CodeType) -> Iterator[str]:
    """The globals and attributes that the code, or any function inside it, names."""
    yield from (name for name in code.co_names if not name.startswith("__"))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _class(kind: type) -> Iterator[object]:
    yield kind.__name__
    if is_users(kind.__module__):
        # Libraries add special names of their own, and write a dataclass's `__init__`.
        special = ("__call__", "__post_init__" if dataclasses.is_dataclass(kind) else "__init__")
        fields = getattr(kind, "_fields", ())
        yield (
            kind.__bases__,
            {
                name: member
                for name, member in vars(kind).items()
                if name in special or not (name.startswith(("__", "_abc_")) or name in fields)
            },
        )
