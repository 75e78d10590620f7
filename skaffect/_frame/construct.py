"""Build frames from arrays."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_number

from .._constraints import Rows
from .beats import Beats, BeatsArray, BeatsDtype
from .index import make_index
from .kinds import electrodes_among, kind_of_name
from .plausible import unstated_unit
from .ragged import Cell
from .signal import Signal, SignalArray, SignalDtype, as_samples, check_rate, own_samples


def _per_column(setting: Any, names: Sequence[str], parameter: str) -> dict[str, Any]:
    if not isinstance(setting, Mapping):
        return dict.fromkeys(names, setting)
    if strays := [name for name in setting if name not in names]:
        raise ValueError(f"{parameter} names {strays}, but the signals are {list(names)}.")
    return {name: setting.get(name) for name in names}


def _dtypes(names: Sequence[str], rates: Any, kinds: Any, units: Any) -> dict[str, SignalDtype]:
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError(f"Expected distinct strings as the signals' names, got {list(names)}.")
    # One table of rates can serve several frames; a misspelt name leaves a signal without.
    rates = {name: rates.get(name) if isinstance(rates, Mapping) else rates for name in names}
    kinds = _per_column(kinds, names, "kinds")
    units = _per_column(units, names, "units")
    electrodes = electrodes_among(names)
    return {
        name: SignalDtype(
            check_rate(rates[name], f"the rate of {name!r}"),
            kinds[name] or ("eeg" if name in electrodes else kind_of_name(name)),
            units[name],
        )
        for name in names
    }


def _checked(name: str, column: SignalArray, units: Any) -> SignalArray:
    """Keep EDA in counts or ohms from passing for µS. The steps that need µS then refuse it.

    That is judged here, on the samples as they came, since a step may filter or scale them.
    """
    stated = units.get(name) if isinstance(units, Mapping) else units
    if stated or column.dtype.signal_kind != "eda":
        return column
    unit = unstated_unit(name, "eda", column.buffer, column.starts, column.lengths)
    dtype = SignalDtype(column.rate, "eda", unit)
    return SignalArray(column.buffer, column._rows, dtype) if unit else column


def _recordings(values: Any, name: str) -> list[Any]:
    """Return `values` as a list of recordings; a flat run of numbers is one recording."""
    if isinstance(values, Cell):
        return [values]
    if not is_list_like(values) or isinstance(values, pd.DataFrame | Mapping | set):
        raise TypeError(
            f"Expected one array per recording for {name!r}, got a {type(values).__name__}."
        )
    if getattr(values, "ndim", None) == 1 and values.dtype.kind != "O":
        return [values]
    items = list(values)
    is_flat = any(is_number(item) and not pd.isna(item) for item in items)
    return [items] if is_flat and not any(map(is_list_like, items)) else items


def _lasting(times: Any, seconds: float) -> Any:
    """Return plain beat times as a cell that lasts as long as the signals beside it."""
    if not is_list_like(times):
        return times
    return Beats(times, duration=np.max(as_samples(times), initial=seconds))


def signal_frame(
    signals: Mapping[str, Any],
    rates: float | Mapping[str, float],
    *,
    subject: Hashable | Rows = None,
    recording: Hashable | Rows = None,
    kinds: str | Mapping[str, str] | None = None,
    units: str | Mapping[str, str] | None = None,
    beats: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Return a DataFrame with one row per recording and one column per signal.

    Parameters
    ----------
    signals : dict
        For each name, one 1-D array per recording, of any lengths, or a single array for a
        single recording. None is a missing cell and NaN a gap. The samples are copied.
    rates : float or dict
        Samples per second, for all signals or by name.
    subject : scalar or array-like, optional
        Whose recording each is. Without it, subject splitters and per-subject steps raise.
    recording : scalar or array-like, optional
        Each recording's name; by default its position.
    kinds : str or dict, optional
        Among ``ecg ppg eda temp resp emg eog eeg acc other``. By default read from the words
        of each name, in any case: ``chest_ECG``, ``GSR``, ``bvp``, ``skt``, ``acc_x``.
    units : str or dict, optional
        By default µS for EDA, °C for temperature and g for acceleration. EDA that looks like
        counts or ohms gets an unknown unit instead, which the steps for EDA refuse.
    beats : dict, optional
        Beats columns: for each name, one array of beat times in seconds per recording, or
        one `Beats`, which also takes flags and a duration.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> signal_frame({"GSR": [np.ones(240), np.ones(480)]}, rates=4, subject=["ann", "bo"])
                                       GSR
    subject recording
    ann     0           <eda 60 s at 4 Hz>
    bo      1          <eda 120 s at 4 Hz>
    """
    if not isinstance(signals, Mapping) or not (signals or beats):
        raise ValueError('Expected signals as a dict such as {"ecg": [array, ...]}.')
    rows = {name: _recordings(values, name) for name, values in signals.items()}
    kinds, units = _per_column(kinds, list(rows), "kinds"), _per_column(units, list(rows), "units")
    for name, cells in rows.items():
        # Cells of another frame know what they are.
        if known := next((cell.dtype for cell in cells if isinstance(cell, Signal)), None):
            kinds[name], units[name] = kinds[name] or known.signal_kind, units[name] or known.unit
    columns: dict[str, Any] = {
        name: _checked(name, SignalArray._from_sequence(rows[name], dtype=dtype), units)
        for name, dtype in _dtypes(list(rows), rates, kinds, units).items()
    }
    for name, times in (beats or {}).items():
        if name in columns:
            raise ValueError(f"{name!r} names both a signal and beats; try '{name}_beats'.")
        rows[name] = _recordings(times, name)
    counts = {name: len(cells) for name, cells in rows.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(
            f"Expected the same number of recordings in every column, got {counts}. "
            "Use None where a recording lacks a signal."
        )
    index = make_index(max(counts.values()), subject, recording)
    seconds = np.max([np.zeros(len(index)), *(c.durations for c in columns.values())], axis=0)
    for name in beats or {}:
        cells = list(map(_lasting, rows[name], seconds))
        columns[name] = BeatsArray._from_sequence(cells, dtype=BeatsDtype())
    return pd.DataFrame(columns, index=index, copy=False)


def from_array(
    X: Rows,
    rate: float,
    channels: str | Sequence[str],
    *,
    subject: Hashable | Rows = None,
    recording: Hashable | Rows = None,
    kinds: str | Mapping[str, str] | None = None,
    units: str | Mapping[str, str] | None = None,
    copy: bool = True,
) -> pd.DataFrame:
    """Wrap an array of windows as a frame.

    The samples are copied, so a later change to the array does not reach the frame.

    Parameters
    ----------
    X : array of shape (n, channels, samples), or (n, samples) for one channel
    rate : float
        Samples per second.
    channels : str or list of str
        The columns' names.
    subject, recording, kinds, units
        As in `signal_frame`.
    copy : bool, default=True
        With False, the frame shares a float32 or float64 array in C order, and so shows later
        changes to it. Such an array is never copied if it is memory-mapped for reading only.
    """
    columns = array_columns(own_samples(X) if copy else X, rate, channels, kinds, units)
    return pd.DataFrame(columns, index=make_index(len(X), subject, recording), copy=False)


def array_columns(
    X: Any, rate: float, channels: str | Sequence[str], kinds: Any, units: Any = None
) -> dict[str, SignalArray]:
    """Return the columns of `from_array`."""
    names = [channels] if isinstance(channels, str) else list(channels)
    array = as_samples(X)
    shaped = array[:, None] if array.ndim == 2 else array
    if shaped.ndim != 3 or shaped.shape[1] != len(names):
        raise ValueError(
            f"Expected shape (n, {len(names)}, samples) for the channels {names}, got "
            f"{array.shape}. If channels come last, pass X.transpose(0, 2, 1)."
        )
    n_rows, n_channels, n_samples = shaped.shape
    buffer = np.ravel(shaped)
    columns = {}
    for channel, (name, dtype) in enumerate(_dtypes(names, rate, kinds, units).items()):
        starts = (np.arange(n_rows) * n_channels + channel) * n_samples
        rows = SignalArray.row_table(start=starts, length=np.full(n_rows, n_samples))
        columns[name] = _checked(name, SignalArray(buffer, rows, dtype), units)
    return columns


def detached(frame: pd.DataFrame, X: Any) -> pd.DataFrame:
    """Return `frame` with a copy of whatever samples it shares with the caller's array `X`."""
    given, copies = np.asarray(X), dict[int, Any]()
    for name, values in frame.items():
        column = values.array
        if isinstance(column, SignalArray) and np.may_share_memory(column.buffer, given):
            # All channels lie in the one array, so one copy serves them all.
            if (size := column.buffer.size) not in copies:
                copies[size] = own_samples(column.buffer)
            frame[name] = SignalArray(copies[size], column._rows, column.dtype)
    return frame
