"""Calling the functions of tsfresh and nolds on rows that they may not cope with."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import numpy as np

_NOISY_MODULES = r"(tsfresh|nolds|statsmodels|stumpy|pywt|sklearn|scipy|numpy|pandas|skaffect)\b"
_FILTERS_LOCK = RLock()


@contextmanager
def quiet() -> Iterator[None]:
    """Hide what the libraries say about odd rows, and then restore the warning filters.

    The filters belong to the process, so calls take turns, lest one restore another's. That
    costs little, as the libraries hold the GIL.
    """
    with _FILTERS_LOCK, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", module=_NOISY_MODULES)
        yield


def attempt(function: Callable[..., Any], fallback: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return `fallback` if the call fails. Its settings passed in ``fit``, so the row is why."""
    try:
        return function(*args, **kwargs)
    except (ArithmeticError, AssertionError, IndexError, ValueError):
        return fallback
