"""What identifies a step's settings, down to its users' code, and a row's content."""

import copyreg
import dis
import os
import struct
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest, xxh3_128_digest

from .._frame.columns import is_beats, is_signal
from .tags import get_step_tags

Place = tuple[Any, ...]  # the way to a value from the object that is described

_PLAIN = (str, bytes, Number, type(None))
_LIBRARY_FOLDERS = tuple(map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")))
# Python's and scikit-learn's own notes on a class, and those of ours that depend on the rows.
_NO_SETTINGS = ("_abc_", "_sklearn_auto", "_row_timing", "n_jobs")
# What cannot be pickled, and holds no setting.
_STATELESS = ("lock", "Lock", "descriptor", "RequestMethod", "TextIOWrapper", "BufferedWriter")
_LONG, _MOST_ENTRIES = 100, 200_000
_USED_WITHIN = "nolds", "numba", "numpy", "pywavelets", "scikit-learn", "scipy", "tsfresh"
_IMPORTS = "imports"
_written: set[Place] = set()


@cache
def _is_library(module: str | None) -> bool:
    """Return whether a module's code is known by its version, unlike a user's."""
    package = str(module).partition(".")[0]
    path = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    is_installed = path.startswith(_LIBRARY_FOLDERS) or "-packages" in path
    return is_installed or package in (*sys.builtin_module_names, "skaffect")


def _names_in(code: CodeType) -> list[str]:
    """Return every word by which code may look something up, in nested functions too."""
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    words = (part for part in code.co_consts if isinstance(part, str) and part.isidentifier())
    return [*code.co_names, *words, *(name for names in inner for name in names)]


@cache
def _globals_in(code: CodeType) -> list[str]:
    inner = (_globals_in(part) for part in code.co_consts if isinstance(part, CodeType))
    loads = (
        i.argval for i in dis.get_instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    return [*loads, *(name for names in inner for name in names)]


def _code_parts(code: CodeType) -> list[Any]:
    constants = (
        _code_parts(c)
        if isinstance(c, CodeType)
        else sorted(map(repr, c))
        if isinstance(c, frozenset)
        else c
        for c in code.co_consts
    )
    return [code.co_code, code.co_names, code.co_varnames, *constants]


def settings_of(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of an estimator's attributes that its results can depend on."""
    return {name: value for name, value in attributes.items() if not name.startswith(_NO_SETTINGS)}


def _unreadable(value: Any, cause: Any) -> ValueError:
    return ValueError(
        f"Expected settings that can be told apart, but the step uses a {type(value).__name__} "
        f"whose state cannot be read: {cause}. Make it inside the function that needs it, or "
        "pass plain values as parameters."
    )


class Fingerprint:
    """Every setting that an object can reach, by its place; the same in any process.

    Users' functions and classes count with their code, and with whatever that names in their
    modules. A library's count by name, and `libraries` gathers their packages.
    """

    def __init__(self, value: Any) -> None:
        self.entries: dict[Place, str] = {}
        self.libraries: set[str] = set()
        self._seen: dict[int, tuple[Any, Place]] = {}
        try:
            self._add(value, (), ())
        except RecursionError:
            raise _unreadable(value, "it is nested too deeply") from None

    def digest(self) -> bytes:
        return xxh3_128_digest(repr(self.entries).encode())

    def _add(self, value: Any, place: Place, words: tuple[str, ...]) -> None:
        if place in _written:
            return
        if isinstance(value, _PLAIN):
            self.entries[place] = repr(value)
            return
        if len(self.entries) > _MOST_ENTRIES:
            raise _unreadable(value, f"it is among more than {_MOST_ENTRIES:,} values")
        is_definition = isinstance(value, type | FunctionType)
        # A definition is described once; any other object wherever it is, unless within itself.
        _, first = self._seen.get(id(value), (None, None))
        if first is not None and (is_definition or place[: len(first)] == first):
            self.entries[place] = repr(first)
            return
        self._seen[id(value)] = value, place
        if isinstance(value, FunctionType):
            words = tuple(dict.fromkeys(_names_in(value.__code__)))
        self.entries[place], parts = self._split(value, words)
        for name, part in parts.items():
            self._add(part, (*place, name), words)

    def _named(self, module: str, name: str) -> str:
        self.libraries.add(module.partition(".")[0])
        return f"{module}.{name}"

    def _split(self, value: Any, words: tuple[str, ...]) -> tuple[str, dict[Any, Any]]:
        """Return what `value` is, and its parts by name. `words` are those of the code around."""
        if isinstance(value, FunctionType):
            return self._function(value, words)
        if isinstance(value, type):
            if _is_library(value.__module__):
                return self._named(value.__module__, value.__qualname__), {}
            own = {
                name: getattr(part, "fget", getattr(part, "__func__", part))
                for name, part in vars(value).items()
                if isinstance(part, FunctionType) or not name.startswith(("__", *_NO_SETTINGS))
            }
            return value.__qualname__, {value.__qualname__: own, "bases": value.__bases__}
        if isinstance(value, ModuleType):
            return self._module(value, words)
        if isinstance(value, np.ndarray | pd.DataFrame | pd.Series | pd.Index):
            return joblib.hash(value), {}
        if hasattr(value, "detach") and hasattr(value, "cpu"):  # a tensor pickles its address
            return str(value.dtype), {"values": value.detach().cpu().double().numpy()}
        if isinstance(value, Set):
            return repr(sorted(Fingerprint(item).digest() for item in value)), {}
        if type(value) in (list, tuple):
            if len(value) > _LONG and all(isinstance(item, _PLAIN) for item in value):
                return xxh3_64_hexdigest(repr(value).encode()), {}
            return f"{len(value)} items", dict(enumerate(value))
        if isinstance(value, Mapping) and _is_library(type(value).__module__):
            keys = (k if isinstance(k, _PLAIN) else Fingerprint(k).digest() for k in value)
            return "mapping", {repr(k): v for k, v in zip(keys, value.values(), strict=True)}
        if hasattr(value, "__wrapped__") and _is_library(type(value).__module__):  # as by Numba
            return type(value).__qualname__, {"wrapped": value.__wrapped__}
        if hasattr(value, "get_params") and hasattr(value, "__dict__"):
            tags = get_step_tags(value)
            is_fixed = tags and not tags.learns and _is_library(type(value).__module__)
            own = value.get_params(deep=False) if is_fixed else vars(value)
            output = {"output": vars(value).get("_sklearn_output_config")}
            return "estimator", {
                "class": type(value),
                type(value).__qualname__: settings_of(own) | output,
            }
        return self._reduced(value)

    def _function(self, function: FunctionType, words: Any) -> tuple[str, dict[Any, Any]]:
        code, module = function.__code__, function.__globals__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        parts: dict[Any, Any] = {}
        for name, cell in cells:
            with suppress(ValueError):  # it is not yet assigned
                parts[name] = cell.cell_contents
        names = words if {"globals", "eval"} & set(words) else _globals_in(code)
        read = {name: module[name] for name in names if name in module}
        if _is_library(module.get("__name__")):  # whose closure may hold a user's function
            parts |= {name: part for name, part in read.items() if isinstance(part, _PLAIN)}
            parts |= {"environ": os.environ} if function is os.getenv else {}
            return self._named(module["__name__"], code.co_qualname), parts
        parts |= {"globals": read}
        parts |= {"defaults": [function.__defaults__, function.__kwdefaults__, vars(function)]}
        imported = (n for n in words if n not in module and n in sys.modules and not _is_library(n))
        key = xxh3_64_hexdigest(repr(_code_parts(code)).encode())
        return key, {key: parts, _IMPORTS: [sys.modules[name] for name in imported]}

    def _module(self, module: ModuleType, words: Any) -> tuple[str, dict[Any, Any]]:
        own = {name: part for name, part in vars(module).items() if not name.startswith("__")}
        if not _is_library(module.__name__):
            # Its plain settings all count, since code may look them up by a computed name.
            used = (
                n for n in own if n in words or isinstance(own[n], (*_PLAIN, dict, list, tuple))
            )
            return module.__name__, {name: own[name] for name in used}
        parts = {name: own[name] for name in words if isinstance(own.get(name), _PLAIN[:3])}
        if module is os and {"environ", "getenv"} & set(words):
            parts["environ"] = dict(sorted(os.environ.items()))
        return self._named(module.__name__, ""), parts

    def _reduced(self, value: Any) -> tuple[str, dict[Any, Any]]:
        """Describe any other object by what pickle would store of it."""
        try:
            reducer: Any = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception as error:
            if _is_library(type(value).__module__) and type(value).__name__.endswith(_STATELESS):
                return type(value).__name__, {}
            raise _unreadable(value, error) from error
        if isinstance(recipe, str):
            return self._named(str(getattr(value, "__module__", "")), recipe), {}
        parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
        return "object", {type(value).__qualname__: parts}


@contextmanager
def noting_writes(step: Any) -> Iterator[None]:
    """Leave out of later fingerprints what `step` itself changes in the block, such as a log.

    What it fills in for the first time may be a setting's default, and goes on counting.
    """
    before = Fingerprint(step).entries
    yield
    for place, entry in Fingerprint(step).entries.items():
        if _IMPORTS not in place and before.get(place, entry) not in (entry, "None"):
            _written.add(place)


@cache
def _version(package: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return getattr(sys.modules.get(package), "__version__", None)


def settings_key(step: Any, dtypes: Mapping[Any, Any]) -> bytes:
    """Return a digest of everything but the rows that the step's result depends on."""
    found = Fingerprint(step)
    packages = sorted(found.libraries.union(_USED_WITHIN) - {"skaffect"})
    versions = sys.modules["skaffect"].__version__, *map(_version, packages)
    columns = [(name, str(dtype)) for name, dtype in dtypes.items()]
    return xxh3_128_digest(found.digest() + repr((versions, columns)).encode())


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
    values = column.tolist()
    return [
        repr(v).encode() + b"\0" if isinstance(v, _PLAIN) else Fingerprint(v).digest()
        for v in values
    ]


def row_keys(X: pd.DataFrame, salt: bytes = b"") -> list[bytes]:
    """Return a digest of each row's content."""
    is_float = np.array([dtype == np.float64 for dtype in X.dtypes], bool)
    floats = np.ascontiguousarray(X.iloc[:, is_float]) if is_float.any() else np.empty((len(X), 0))
    others = (_digests(X.iloc[:, k]) for k in np.flatnonzero(~is_float))
    return [xxh3_128_digest(b"".join([salt, *row])) for row in zip(floats, *others, strict=True)]
