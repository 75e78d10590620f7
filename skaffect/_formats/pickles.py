"""Pickles of NumPy arrays, read without running anything that they name."""

import pickle
import re
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

MAX_PICKLE_BYTES = 2 * 2**30  # twice a WESAD subject


class _Dtype:
    """Stands in for a dtype, whose own ``__setstate__`` would accept object fields and flags."""

    def __init__(self, code: Any, *_: Any) -> None:
        if not re.fullmatch(r"[biufcSU]\d+", code):
            raise ValueError(f"it holds an array of {code!r}, which is neither numbers nor text")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for an array, which is later made of the file's own bytes and no others."""

    def __init__(self, data: Any = b"", dtype: Any = None, shape: Any = (), order: Any = "C"):
        self.parts = data, dtype, shape, order

    def __setstate__(self, state: Any) -> None:
        shape, dtype, is_fortran, data = state[-4:]
        self.parts = data, dtype, shape, "F" if is_fortran else "C"

    def build(self) -> Any:
        data, dtype, shape, order = self.parts
        del self.parts  # so that Python 2's strings and their bytes are not all held at once
        data = data.encode("latin1") if isinstance(data, str) else data
        return np.frombuffer(data, dtype.dtype).reshape(shape, order=order)[()]


_ALLOWED: dict[str, Any] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda: None,  # only ever an argument of _reconstruct
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
    "numpy.core.multiarray.scalar": lambda dtype, data: _Array(data, dtype),
    "numpy.core.numeric._frombuffer": _Array,
    "_codecs.encode": lambda text, _: text.encode("latin1"),  # bytes, in protocol 2
    "builtins.bytes": lambda: b"",
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "collections.OrderedDict": OrderedDict,
}


# The Python unpickler, because the C one sizes its memo by a number in the file.
class _Unpickler(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("._core.", ".core.").replace("__builtin__", "builtins")
        if key not in _ALLOWED:
            raise ValueError(f"it asks for {module}.{name}")
        return partial(_ALLOWED[key])  # a new object, on which the file can set nothing lasting

    def _load_bytearray(self: Any) -> None:
        size = int.from_bytes(self.read(8), "little")
        if len(data := self.read(size)) < size:
            raise EOFError(f"it has {len(data):,} of an array's {size:,} bytes")
        self.append(bytearray(data))

    # The stock reader fills as much memory as the file claims, before it reads any.
    dispatch = pickle._Unpickler.dispatch | {pickle.BYTEARRAY8[0]: _load_bytearray}


def _built(value: Any, done: dict[int, Any]) -> Any:
    if value is None or isinstance(value, str | bytes | bytearray | int | float):
        return value
    if id(value) not in done:
        if isinstance(value, _Array):
            done[id(value)] = value.build()
        elif isinstance(value, dict):
            done[id(value)] = {_built(k, done): _built(v, done) for k, v in value.items()}
        elif isinstance(value, list | tuple | set | frozenset):
            done[id(value)] = type(value)(_built(item, done) for item in value)
        else:
            raise ValueError("it holds a type where a value belongs")
    return done[id(value)]


def read_pickle(path: Path) -> Any:
    """Return a pickle of Python 2 or 3 that holds only arrays, numbers, text and containers."""
    if (size := path.stat().st_size) > MAX_PICKLE_BYTES:
        raise ValueError(f"Expected at most {MAX_PICKLE_BYTES:,} bytes, but {path} has {size:,}.")
    with open(path, "rb") as file:
        try:
            return _built(_Unpickler(file, encoding="latin1").load(), {})
        except Exception as error:  # a damaged pickle can raise any kind
            raise ValueError(
                f"Expected a pickle of NumPy arrays and plain containers, but {path} is cut short, "
                f"damaged or something else ({error or type(error).__name__}). Fetch the "
                "publisher's file again."
            ) from error
