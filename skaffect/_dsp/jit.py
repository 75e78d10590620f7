"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def read_only(x: Array) -> Array:
    """Return a view of `x` that cannot be written to; Numba compiles for those apart."""
    view = np.asarray(x)
    if view.flags.writeable:
        view = view.view()
        view.flags.writeable = False
    return view


def _compiled(function: Function, fastmath: set[str]) -> Function:
    lazy = numba.njit(function, fastmath=fastmath, **_OPTIONS)
    with suppress(RuntimeError):  # where nothing is writable, each process compiles anew
        lazy.enable_caching()
    return cast(Function, lazy)


def kernel(function: Function) -> Function:
    """Compile on first call: cached on disk, GIL released, and 0 / 0 is NaN as in NumPy."""
    return _compiled(function, {"contract"})


def vector_kernel(function: Function) -> Function:
    """Compile like `kernel`, and let sums be reordered so that they vectorise.

    NaN and infinity keep their meaning, which Numba's ``fastmath=True`` would give up.
    A loop that sums must not also write to an array: whether it ran vectorised would then depend
    on where the arrays lie, and the sum's last bit with it.
    """
    return _compiled(function, {"contract", "reassoc", "nsz", "arcp"})
