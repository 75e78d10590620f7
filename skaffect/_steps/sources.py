"""What a feature step reads: a signal with the columns derived from it, a row at a time."""

import re
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from .._dsp.jit import Array
from .._frame.beats import BeatsRow
from .._frame.columns import Dtypes, is_beats, is_signal, kind_of
from .._frame.kinds import ARBITRARY_UNIT, STANDARD_UNITS, UNKNOWN_UNIT, has_physical_unit
from .._frame.signal import SignalDtype
from .._physiology.beats import LOWEST_RATES, beat_finder
from .._physiology.eda import PARTS


class Source(NamedTuple):
    """The names of a signal's columns. `dtype` and `signal` are None for beats alone."""

    prefix: str
    dtype: Any
    signal: Any = None
    beats: Any = None
    parts: tuple[Any, ...] = ()

    @property
    def kind(self) -> str:
        return kind_of(self.dtype) or "beats"

    @property
    def columns(self) -> list[Any]:
        return [name for name in (self.signal, self.beats, *self.parts) if name is not None]

    @property
    def has_beats(self) -> bool:
        return self.beats is not None or self.kind in LOWEST_RATES

    def spell_unit(self, unit: str) -> str:
        """Return a feature's unit, with that of the samples or intervals in place of ``"@"``."""
        if "@" not in unit:
            return unit
        own = "ms" if self.signal is None else self.dtype.unit or ARBITRARY_UNIT
        if own == UNKNOWN_UNIT:
            return ""
        own = STANDARD_UNITS[self.kind] if has_physical_unit(self.kind, own) else own
        is_compound = unit != "@" and re.search("[ /·*^²³]", own)
        return unit.replace("@", f"({own})" if is_compound else own)


def find_sources(dtypes: Dtypes, attach_parts: bool) -> dict[Any, Source]:
    """Return the source that each signal and beats column belongs to."""
    sources: dict[Any, Source] = {}
    for name, dtype in dtypes.items():
        if is_beats(dtype):
            sources.setdefault(name, Source(str(name).removesuffix("_beats"), None, beats=name))
        elif is_signal(dtype) and name not in sources:
            sources[name] = Source(str(name), dtype, name)
    for name, dtype in dtypes.items():
        parts = tuple(f"{name}_{part}" for part in PARTS)
        if kind_of(dtype) in LOWEST_RATES and is_beats(dtypes.get(f"{name}_beats")):
            source = sources[name]._replace(beats=f"{name}_beats")
        elif (
            attach_parts and kind_of(dtype) == "eda" and all(map(is_signal, map(dtypes.get, parts)))
        ):
            source = sources[name]._replace(parts=parts)
        else:
            continue
        sources.update(dict.fromkeys(source.columns, source))
    return sources


class Row:
    """One row of a source. What several groups of features need is computed once."""

    __slots__ = ("_shared", "dtype", "given_beats", "parts", "samples")

    def __init__(self, dtype: SignalDtype, samples: Array, beats: BeatsRow, *parts: Any) -> None:
        self.dtype, self.samples, self.given_beats, self.parts = dtype, samples, beats, parts
        self._shared: dict[Any, Any] = {}

    def shared(self, compute: Callable[["Row"], Any]) -> Any:
        """Return ``compute(self)``, from the first call."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]


def iterate_rows(source: Source, arrays: dict[Any, Any], rows: slice) -> Iterator[Row]:
    """Yield these `rows` of a source, in standard units. Each part comes with its rate."""
    parts = [zip(arrays[n][rows].standard_samples(), repeat(arrays[n].rate)) for n in source.parts]
    return map(
        Row,
        repeat(source.dtype),
        repeat(None) if source.signal is None else arrays[source.signal][rows].standard_samples(),
        repeat(None) if source.beats is None else arrays[source.beats][rows].beats(),
        *parts,
    )


def _detected_beats(row: Row) -> BeatsRow:
    return beat_finder(None, row.dtype)(row.samples)


def beats_of(row: Row) -> BeatsRow:
    """Return the row's beats, detecting them if no column has them."""
    return row.given_beats or row.shared(_detected_beats)


def check_beats(source: Source) -> None:
    """Raise if `source` has no beats column, and its rate is too low to detect them."""
    if source.beats is None:
        beat_finder(source.signal, source.dtype)
