"""What identifies a step's settings, and a row's content."""

import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from importlib import metadata
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from xxhash import xxh3_128_digest

from ..._frame.columns import is_beats, is_signal

_LIBRARIES = ("numba", "numpy", "pywavelets", "scikit-learn", "scipy", "tsfresh")
_VERSIONED = ("builtins", "imblearn", "numpy", "scipy", "skaffect", "sklearn")
_PLAIN = (str, bytes, Number, type(None))
_CONSTANTS = (*_PLAIN, Mapping, frozenset, list, set, tuple, np.ndarray, pd.DataFrame, pd.Series)
_METHODS = (FunctionType, classmethod, property, staticmethod)
_written: set[tuple[str, str]] = set()


@cache
def _library_versions() -> list[str]:
    return [found.version for name in _LIBRARIES for found in metadata.distributions(name=name)]


def _is_versioned(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] in _VERSIONED


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


class _Description:
    """Nested lists, whose repr changes whenever an object does, and with nothing else.

    `surroundings` are the values that users' code reads from its module, class or closure.
    """

    def __init__(self, value: Any) -> None:
        self.surroundings: dict[tuple[str, str], str] = {}
        self.parts = self._of(value, ())

    def _around(self, owner: str, values: Mapping[str, Any], seen: tuple[int, ...]) -> Any:
        parts = {n: self._of(v, seen) for n, v in values.items() if (owner, n) not in _written}
        self.surroundings |= {(owner, n): repr(parts[n]) for n in parts if not callable(values[n])}
        return parts

    def _function(self, function: FunctionType, seen: tuple[int, ...]) -> Any:
        code, module = function.__code__, function.__globals__
        read = {name: module[name] for name in _names_in(code) if name in module}
        own = {
            name: value
            for name, value in read.items()
            if isinstance(value, _CONSTANTS) or getattr(value, "__globals__", None) is module
        }
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        closure = dict(zip(code.co_freevars, cells, strict=True))
        return [
            self._of([code, function.__defaults__, function.__kwdefaults__], seen),
            self._around(function.__module__, own, seen),
            self._around(f"{function.__module__}.{function.__qualname__}", closure, seen),
        ]

    def _class(self, cls: type, seen: tuple[int, ...]) -> Any:
        members = {
            name: getattr(value, "fget", getattr(value, "__func__", value))
            for name, value in vars(cls).items()
            if isinstance(value, _METHODS)
            or (isinstance(value, _CONSTANTS) and not name.startswith(("__", "_sklearn")))
        }
        owner = f"{cls.__module__}.{cls.__qualname__}"
        return [cls.__qualname__, self._around(owner, members, seen), self._of(cls.__bases__, seen)]

    def _of(self, value: Any, seen: tuple[int, ...]) -> Any:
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
            return self._class(value, seen)
        if isinstance(value, FunctionType):
            return self._function(value, seen)
        if isinstance(value, partial):
            return self._of([value.func, value.args, value.keywords], seen)
        if isinstance(value, MethodType):
            return self._of([value.__func__, value.__self__], seen)
        if isinstance(value, CodeType):
            return self._of([value.co_code, value.co_consts, value.co_names], seen)
        if isinstance(value, Mapping):
            return ["mapping", self._of(list(value.items()), seen)]
        if isinstance(value, list | tuple):
            return [self._of(item, seen) for item in value]
        if hasattr(value, "get_params"):
            params = {n: v for n, v in value.get_params(deep=False).items() if n != "n_jobs"}
            return self._of([type(value), params], seen)
        return joblib.hash(value)


@contextmanager
def noting_writes(step: Any) -> Iterator[None]:
    """Leave out of later keys what `step` changes around itself in the block, such as a log."""
    before = _Description(step).surroundings
    yield
    after = _Description(step).surroundings
    _written.update(place for place, value in after.items() if before.get(place, value) != value)


def settings_key(step: Any, dtypes: Mapping[Any, Any]) -> bytes:
    """Return a digest of everything but the rows that the step's result depends on."""
    from ... import __version__

    columns = [(name, str(dtype)) for name, dtype in dtypes.items()]
    described = __version__, _library_versions(), _Description(step).parts, columns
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
    return [xxh3_128_digest(repr(_Description(value).parts).encode()) for value in column.tolist()]


def row_keys(settings: bytes, columns: list[pd.Series]) -> list[bytes]:
    """Return a digest of each row's content under these `settings`."""
    digests = zip(*map(_digests, columns), strict=True)
    return [xxh3_128_digest(settings + b"".join(parts)) for parts in digests]
