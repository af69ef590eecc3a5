"""How the hot loops are compiled."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_SOURCES = [
    path.read_bytes()
    for package in ("maze", "envs", "agents")
    for path in sorted((Path(__file__).parents[1] / package).glob("*.py"))
]
_EDITION = hashlib.sha256(b"".join(_SOURCES)).hexdigest()[:12]


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    return _compile(function, error_model="numpy")


def inlined_kernel(function: _Function) -> _Function:
    """A kernel whose code is copied into each kernel that calls it."""
    return _compile(function, error_model="numpy", forceinline=True)


def threaded_kernel(function: _Function) -> _Function:
    """A kernel whose `numba.prange` loops run on Numba's threads."""
    return _compile(function, parallel=True)


def _compile(function: _Function, **options: Any) -> _Function:
    # Numba checks a cached kernel against its own file only, so after an upgrade it would go on
    # running the old code of kernels that it calls. The cache is by name, and this renames it.
    function.__qualname__ += f"_{_EDITION}"
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    # With no folder that it may write to, Numba raises. Each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        if numba.extending.is_jitted(compiled):
            compiled.enable_caching()
    return cast(_Function, compiled)
