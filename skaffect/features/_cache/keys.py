"""What identifies a step's settings, and a row's content."""

import struct
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from numbers import Number
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from xxhash import xxh3_128_digest

from ..._frame.columns import is_beats, is_signal

_LIBRARIES = ("numba", "numpy", "pywavelets", "scikit-learn", "scipy", "tsfresh")
_VERSIONED = ("builtins", "imblearn", "numpy", "scipy", "skaffect", "sklearn")
_PLAIN = (str, bytes, Number, type(None))


@cache
def _library_versions() -> list[str]:
    return [found.version for name in _LIBRARIES for found in metadata.distributions(name=name)]


def _is_versioned(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] in _VERSIONED


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _function(function: FunctionType, seen: tuple[int, ...]) -> Any:
    """Describe a user's function, with the constants and helpers that it reads in its module."""
    reads = [function.__globals__.get(name) for name in _names_in(function.__code__)]
    own = [
        value
        for value in reads
        if isinstance(value, (*_PLAIN, tuple, Mapping, np.ndarray))
        or getattr(value, "__globals__", None) is function.__globals__
    ]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    parts = function.__code__, function.__defaults__, function.__kwdefaults__, closure, own
    return _describe(parts, seen)


def _describe(value: Any, seen: tuple[int, ...] = ()) -> Any:
    """Return nested lists whose repr changes whenever `value` does, and with nothing else."""
    if isinstance(value, _PLAIN):
        return value
    if id(value) in seen:
        return seen.index(id(value))
    seen = (*seen, id(value))
    if (
        isinstance(value, type | FunctionType)
        and _is_versioned(value)
        and not getattr(value, "__closure__", None)
    ):
        return [value.__module__, value.__qualname__]
    if isinstance(value, type):
        members = {n: v for n, v in vars(value).items() if isinstance(v, FunctionType)}
        return _describe([value.__qualname__, members, value.__bases__], seen)
    if isinstance(value, FunctionType):
        return _function(value, seen)
    if isinstance(value, CodeType):
        return _describe([value.co_code, value.co_consts, value.co_names], seen)
    if isinstance(value, Mapping):
        return ["mapping", _describe(list(value.items()), seen)]
    if isinstance(value, list | tuple):
        return [_describe(item, seen) for item in value]
    if hasattr(value, "get_params"):
        params = {name: v for name, v in value.get_params(deep=False).items() if name != "n_jobs"}
        return _describe([type(value), params], seen)
    return joblib.hash(value)


def settings_key(step: Any, dtypes: Mapping[Any, Any]) -> bytes:
    """Return a digest of everything but the rows that the step's result depends on."""
    from ... import __version__

    columns = [(name, str(dtype)) for name, dtype in dtypes.items()]
    described = __version__, _library_versions(), _describe(step), columns
    return xxh3_128_digest(repr(described).encode())


def _digests(column: pd.Series) -> list[bytes]:
    if is_signal(column.dtype):
        size, samples = column.array.buffer.itemsize, column.array.samples()
        if not column.array.buffer.flags.c_contiguous:
            samples = map(np.ascontiguousarray, samples)
        # The seed tells float32 from float64, and a missing cell from an empty one.
        return list(map(xxh3_128_digest, samples, (size + column.array.isna()).tolist()))
    if is_beats(column.dtype):
        return [
            xxh3_128_digest(
                times.tobytes() + normal.tobytes() + struct.pack("d?", duration, absent)
            )
            for (times, normal, duration), absent in zip(
                column.array.beats(), column.array.isna(), strict=True
            )
        ]
    return [xxh3_128_digest(repr(value).encode()) for value in column.tolist()]


def row_keys(settings: bytes, columns: list[pd.Series]) -> list[bytes]:
    """Return a digest of each row's content under these `settings`."""
    digests = zip(*map(_digests, columns), strict=True)
    return [xxh3_128_digest(settings + b"".join(parts)) for parts in digests]
