"""Digests of the user's code as it is loaded, with the values that it uses."""

import contextlib
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import logging
import marshal
import numbers
import os
import re
import sys
import threading
import types
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from gridnav.user_code import OUR_PACKAGES, is_users, is_users_file

# Options that change no episode's result, so that a run may be resumed with others.
TRANSPORT = ("concurrency", "batch_size", "timeout", "max_retries", "api_key_env")

_BY_REPR = (
    *(types.NoneType, types.EllipsisType, str, bytes, numbers.Number, np.generic, np.dtype),
    *(range, slice, re.Pattern, enum.Enum, types.GenericAlias, types.UnionType),
)
# They hold nothing that could change a move.
_BY_TYPE = (
    *(logging.Logger, type(threading.Lock()), type(threading.RLock())),
    *(types.MemberDescriptorType, types.GetSetDescriptorType),
)
# Code can change its own values as it plays, as a counter of calls or a cache does. By an object's
# id and its digest after play, this holds its digest before, and where it has played since.
_BEFORE_PLAY: dict[tuple[int, str], tuple[str, frozenset[object]]] = {}


class Digests(dict[str, str]):
    """A digest of each piece of code, by name, which is the same in any process.

    Functions are followed to their bytecode, closures and globals, and objects to their attributes.
    A library's functions and classes count by name. A library's object, such as a network or a
    client, can't be told from another of its type, and is named in `opaque`. `played_in` holds the
    places where the code has changed its own values.
    """

    def __init__(self, code: Mapping[str, object]) -> None:
        self.opaque: list[str] = []
        self.played_in: set[object] = set()
        self._code, self._home, self._place = code, "", None
        self._seen: dict[int, tuple[object, str]] = {}
        self._before: dict[int, tuple[object, str]] = {}
        super().__init__({name: self._of(one) for name, one in code.items()})

    def follow_play(self, place: Any) -> None:
        """Take note of what play in `place` has changed, so that the code keeps its digests."""
        self._before, self._seen, self._place = self._seen, {}, place
        for one in self._code.values():
            self._of(one)

    def _of(self, value: object) -> str:
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        try:
            if isinstance(value, _BY_REPR):
                return _hashed(repr(value))
            self._seen[id(value)] = value, "itself"  # keeping it keeps its id its own
            digest = _hashed(" ".join([type(value).__name__, *map(self._of, self._parts(value))]))
        except Exception:  # any object may be here, and need not bear being read
            digest = type(value).__name__
            self.opaque.append(f"a {digest} object")
        key = id(value), digest
        if (before := self._before.get(id(value), key)[1]) != digest:
            _BEFORE_PLAY[key] = before, frozenset({*self.played_in, self._place})
        digest, places = _BEFORE_PLAY.get(key, (digest, frozenset()))
        self.played_in |= places
        self._seen[id(value)] = value, digest
        return digest

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) in (list, dict) and len(value) > 100:
            with contextlib.suppress(ValueError):  # unless it is all plain data
                yield _hashed(marshal.dumps(value, 2))
                return
        if isinstance(value, list | tuple | deque | dict | set | frozenset):
            if type(value).__module__ != "builtins":
                yield (
                    type(value),
                    getattr(value, "__dict__", None),
                    getattr(value, "default_factory", None),
                )
            items = tuple(value.items() if isinstance(value, dict) else value)
            yield from sorted(map(self._of, items)) if isinstance(value, set | frozenset) else items
        elif isinstance(value, np.ndarray):
            yield value.shape, value.tolist() if value.dtype.hasobject else _hashed(value.tobytes())
        elif isinstance(value, PurePath):  # a project's folder may move
            yield (
                os.path.relpath(value, self._home)
                if value.is_absolute() and self._home
                else str(value)
            )
        elif isinstance(value, types.CodeType):
            yield value.co_code, value.co_consts, value.co_names
        elif isinstance(value, types.FunctionType):
            yield from self._function(value)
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
        elif _shows_its_state(type(value)):
            yield type(value), _attributes(value)
        elif hasattr(value, "__wrapped__"):
            yield value.__wrapped__
        elif isinstance(value, types.BuiltinFunctionType | types.MethodDescriptorType | np.ufunc):
            yield value.__name__, getattr(value, "__self__", None)
        elif not isinstance(value, _BY_TYPE) and type(value).__module__ != "typing":
            self.opaque.append(f"a {type(value).__name__} object")

    def _function(self, function: types.FunctionType) -> Iterator[object]:
        closed = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # a name that has no value yet
                closed.append(cell.cell_contents)
        # A decorator's wrapper bears the name and module of what it wraps, and has its own globals.
        space = function.__globals__
        if not is_users(space.get("__name__")):
            home = sys.modules.get(function.__module__)
            if (
                is_users(function.__module__)
                or getattr(home, function.__name__, None) is not function
            ):
                yield closed, function.__defaults__, function.__kwdefaults__
            yield function.__qualname__
            return
        self._home = self._home or os.path.dirname(space.get("__file__", ""))  # noqa: PTH120
        codes = list(_with_inner(function.__code__))
        self.opaque += [f"an import of {name} inside a function" for name in _own_imports(codes)]
        names = [name for code in codes for name in code.co_names if not name.startswith("__")]
        yield function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)
        yield from closed
        modules = [one for one in closed if inspect.ismodule(one) and is_users(one.__name__)]
        spaces = [space, *map(vars, modules)]
        for one in spaces:  # it grows, by each module of the user's that the code names
            for value in (one[name] for name in dict.fromkeys(names) if name in one):
                yield value
                is_own = inspect.ismodule(value) and is_users(value.__name__)
                if is_own and not any(vars(value) is known for known in spaces):
                    spaces.append(vars(value))


def _hashed(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def _shows_its_state(kind: type) -> bool:
    is_ours = any(one.__module__.partition(".")[0] in OUR_PACKAGES for one in kind.__mro__)
    return is_ours or is_users(kind.__module__) or kind is types.SimpleNamespace


def _attributes(value: object) -> dict[str, object]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    names = [*getattr(value, "__dict__", ()), *(name for name in slots if name[:2] != "__")]
    ignored = (*TRANSPORT, "needs_gpu", "_made_by")
    return {name: getattr(value, name, None) for name in names if name not in ignored}


def _with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_inner(constant)


def _own_imports(codes: Sequence[types.CodeType]) -> Iterator[str]:
    """The user's modules that this code imports only when it runs."""
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname == "IMPORT_NAME":
            package = step.argval.partition(".")[0]
            found = package and package not in OUR_PACKAGES and importlib.util.find_spec(package)
            if not package or (found and found.has_location and is_users_file(str(found.origin))):
                yield step.argval or "a sibling"


def _class(kind: type) -> Iterator[object]:
    def is_written(name: str, member: Any) -> bool:
        """Libraries add members of their own, such as a dataclass's `__init__`."""
        if name.startswith("__") and name.endswith("__"):
            code = getattr(inspect.unwrap(member), "__code__", None)
            return code is not None and code.co_qualname.endswith(f"{kind.__name__}.{name}")
        return not name.startswith("_abc_") and name not in getattr(kind, "_fields", ())

    yield kind.__name__
    if is_users(kind.__module__):
        yield (
            kind.__bases__,
            {name: one for name, one in vars(kind).items() if is_written(name, one)},
        )
