"""How the hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and run without the GIL.

    Numba checks a cached kernel against its own file only. After editing one that other files
    call, run `make clean-kernels`.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def threaded_kernel(function: _Function) -> _Function:
    """A kernel whose `numba.prange` loops run on Numba's threads."""
    return cast(_Function, numba.njit(cache=True, nogil=True, parallel=True)(function))
