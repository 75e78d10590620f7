"""Find columns by name or kind, and check them against those seen in ``fit``."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._compat import column_array
from .beats import BeatsDtype
from .ragged import Cell
from .signal import SignalDtype

Dtypes = Mapping[Any, Any]


@dataclass(frozen=True)
class OfKind:
    """As ``columns=``, chooses every signal of a kind that is over a rate, if X has any."""

    kind: str
    above: float = 0

    def __call__(self, dtype: Any) -> bool:
        return kind_of(dtype) == self.kind and dtype.rate > self.above


@dataclass(frozen=True)
class KnownKinds:
    """As ``columns=``, chooses the physiological signals and beats, and acceleration if asked.

    A signal of unknown kind may hold labels or a clock. It is left out, and named in a warning.
    """

    acceleration: bool = False

    def __call__(self, dtype: Any) -> bool:
        kind = kind_of(dtype)
        return kind not in (None, "other") and (kind != "acc" or self.acceleration)


def report_unknown_kinds(dtypes: Dtypes, chosen: Collection[Any], step: str) -> None:
    """Name the signals that a recipe leaves out for their unknown kind; raise if none is chosen."""
    unknown = [n for n, dtype in dtypes.items() if kind_of(dtype) == "other" and n not in chosen]
    remedy = (
        "If one is physiological, state its kind, as in kinds={'its name': "
        "'its kind'} for io.read or signal_frame. To use other signals, or to choose without this "
        "message, name the columns in columns=."
    )
    if not chosen:
        raise ValueError(
            f"{step} expected a signal of a physiological kind, but X has {describe(dtypes)}. "
            + remedy
        )
    if unknown:
        warnings.warn(f"{step} leaves out {unknown}, whose kind is unknown. {remedy}", stacklevel=2)


def is_signal(dtype: Any) -> bool:
    return isinstance(dtype, SignalDtype)


def is_beats(dtype: Any) -> bool:
    return isinstance(dtype, BeatsDtype)


def is_timed(dtype: Any) -> bool:
    """Return whether a column's cells span time, as signals and beats do."""
    return isinstance(dtype, SignalDtype | BeatsDtype)


def has_signals(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(map(is_signal, X.dtypes))


def kind_of(dtype: Any) -> str | None:
    """Return a signal column's kind, ``"beats"`` for beats, and None for any other column."""
    return dtype.signal_kind if is_signal(dtype) else "beats" if is_beats(dtype) else None


def array_of(X: pd.DataFrame | dict[Any, Any], name: Any) -> Any:
    """Return a column's array, without the cost of building a Series."""
    return X[name] if isinstance(X, dict) else column_array(X, X.columns.get_loc(name))


def frame_dtypes(X: pd.DataFrame) -> dict[Any, Any]:
    """Return each column's dtype, and refuse columns that pandas has turned into objects."""
    dtypes = dict(zip(X.columns, X.dtypes, strict=True))
    if len(dtypes) < X.shape[1]:
        repeated = X.columns[X.columns.duplicated()].unique().tolist()
        raise ValueError(f"Expected distinct column names, but {repeated} repeat. Rename them.")
    for name in (name for name, dtype in dtypes.items() if dtype == "object"):
        if mixed := {str(cell.dtype) for cell in X[name].array if isinstance(cell, Cell)}:
            raise ValueError(
                f"Expected one rate, kind and unit in the column {name!r}, got objects of "
                f"{sorted(mixed)}. Bring frames to one rate with Resampler before pd.concat, and "
                'give up units that differ, as in astype({"eda": "signal[eda, 4 Hz, a.u.]"}). '
                "If a stock transformer came before, call "
                'set_output(transform="pandas") on it.'
            )
    return dtypes


def describe(dtypes: Dtypes) -> str:
    """List columns for an error message."""
    shown = [f"{name!r} ({dtype})" for name, dtype in list(dtypes.items())[:8]]
    return ", ".join(shown + ["..."] * (len(dtypes) > 8)) or "no columns"


def select_columns(
    dtypes: Dtypes, columns: Any, accepted: Collection[Any], step: str, wanted: str
) -> list[Any]:
    """Return, in the frame's order, the columns that `columns` means; None is all accepted.

    Each item is a column's name if there is such a column, and otherwise a kind. `wanted`
    says in words which columns are `accepted`. A function of the dtype may choose none.
    """
    accepted = set(accepted)
    if callable(columns):
        names = [name for name, dtype in dtypes.items() if name in accepted and columns(dtype)]
        if isinstance(columns, KnownKinds):
            report_unknown_kinds(dtypes, names, step)
        return names
    chosen: set[Any] = set()
    for item in [None] if columns is None else [columns] if isinstance(columns, str) else columns:
        if item is None:
            named = list(dtypes)
        elif item in dtypes:
            named = [item]
        else:
            named = [name for name in dtypes if kind_of(dtypes[name]) == str(item).lower()]
        usable = [name for name in named if name in accepted]
        if not usable:
            called = "" if item is None else f" with the name or kind {item!r}"
            raise ValueError(
                f"{step} expected {wanted}{called}, but X has {describe(dtypes)}. If a column's "
                "name hides its kind, pass kinds= to signal_frame."
            )
        chosen.update(usable)
    if not chosen:
        raise ValueError(f"{step} expected at least one name or kind in columns=, got none.")
    return [name for name in dtypes if name in chosen]


def check_stated_rate(rate: float | None, name: Any, dtype: Any, step: str) -> None:
    """Raise if a step's ``rate=``, which is for plain arrays, contradicts a signal column."""
    if rate is not None and is_signal(dtype) and dtype.rate != rate:
        raise ValueError(
            f"{step} has rate={rate:g}, but {name!r} is {dtype}. "
            "A frame knows its rates: leave rate= out."
        )


def check_same_columns(fitted: Dtypes, given: Dtypes, used: list[Any], step: str) -> None:
    """Raise unless `given` has the columns of ``fit``, and the `used` ones the same dtype."""
    if set(fitted) != set(given):
        absent = [name for name in fitted if name not in given]
        unseen = [name for name in given if name not in fitted]
        raise ValueError(
            f"{step} expected the columns it saw in fit; X lacks {absent} and adds {unseen}. "
            "Select or rename columns to match, or fit again."
        )
    for name in used:
        before, now = fitted[name], given[name]
        same = before.matches(now) if is_signal(before) else before == now
        if not same and (is_timed(before) or is_timed(now)):
            raise ValueError(
                f"{step} was fitted with {name!r} as {before}, but got {now}. Give "
                "it the same rate (Resampler does that), kind and unit, or fit again."
            )


def with_columns(frame: pd.DataFrame, columns: dict[Any, Any]) -> pd.DataFrame:
    """Return `frame` with `columns` replaced or added at the end."""
    if isinstance(frame, dict):
        return frame | columns
    names = frame.columns.tolist()
    is_plain = not frame.attrs and frame.columns.names == [None]
    if is_plain and all(name in columns or is_timed(array_of(frame, name).dtype) for name in names):
        # Quicker than inserting. A copy of cells shares their samples.
        kept = {name: None if name in columns else array_of(frame, name).copy() for name in names}
        return pd.DataFrame(kept | columns, frame.index, copy=False)
    result = frame.copy(deep=False)
    for name, values in columns.items():
        result[name] = values
    return result


def with_table(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return what `with_columns` does, for a table of the same index and of many columns."""
    joined = pd.concat([frame.drop(columns=table.columns, errors="ignore"), table], axis=1)
    return joined[list(dict.fromkeys([*frame, *table]))]


def has_timed_columns(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(map(is_timed, X.dtypes))
