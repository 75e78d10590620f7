"""Between signal frames and the tables and arrays of other libraries."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import Columns
from .._dsp.jit import Array
from .._formats.cells import Cells
from .._formats.recording import Content, signal, tidy_name
from .._formats.times import find_time, seconds_of, times_in
from .._formats.wide import check_one_recording, clock_of_rows, wide_content
from .._frame.columns import frame_dtypes, is_signal, select_columns
from .._frame.grid import row_starts
from .._frame.ragged import starts_of
from .._frame.signal import Signal
from ._frames import as_frames, relabelled


def _as_pandas(table: Any) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame) and hasattr(table, "to_pandas"):  # polars and Arrow
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"Expected a table of pandas, polars or Arrow, got a {type(table).__name__}. Make a "
            "DataFrame of it, or use signal_frame or from_array for arrays."
        )
    return table


def _recordings(
    table: pd.DataFrame, subject: Hashable, recording: Hashable
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Yield each pair of subject and recording, which are columns, with its rows."""
    if named := [name for name in table.index.names if name is not None]:
        table = table.reset_index(named)
    elif table.index.dtype.kind in "mMf":
        table = table.reset_index(names="time")
    given, spelled = {"subject": subject, "recording": recording}, {tidy_name(h): h for h in table}
    keys = {role: name or spelled[role] for role, name in given.items() if name or role in spelled}
    table = table.infer_objects()
    if absent := [name for name in keys.values() if name not in table]:
        raise ValueError(
            f"Expected subject= and recording= among the columns {list(table)}, got {absent}."
        )
    if table.empty:
        raise ValueError("Expected a table with rows, got none.")
    groups = table.groupby(list(keys.values()), sort=False, dropna=False) if keys else [((), table)]
    for values, rows in groups:
        own = dict(zip(keys, values, strict=True))
        yield (own.get("subject"), own.get("recording", 0)), rows.drop(columns=list(keys.values()))


def _in_time_order(rows: pd.DataFrame, time: Hashable) -> pd.DataFrame:
    can_sort = time is not None and rows[time].dtype.kind in "fiumM"
    return rows.sort_values(time, kind="stable") if can_sort else rows


def _frames(
    recordings: Any, content: Any, kinds: Any, units: Any, return_markers: bool, copy: bool
) -> Any:
    contents = {}
    for key, rows in recordings:
        try:
            contents[key] = relabelled(content(rows), None, kinds, units, tidy=False)
        except ValueError as error:
            raise ValueError(f"In the recording {key}: {error}") from error
    if copy and len(contents) == 1:  # several recordings are copied as they are joined
        cells = contents[key].cells
        cells |= {n: Signal(c[:], c.dtype) for n, c in cells.items() if isinstance(c, Signal)}
    return as_frames(contents, return_markers)


def from_wide(
    table: pd.DataFrame,
    rate: float | None = None,
    *,
    time: Hashable = None,
    time_unit: str | None = None,
    subject: Hashable = None,
    recording: Hashable = None,
    kinds: dict[str, str] | None = None,
    units: dict[str, str] | None = None,
    return_markers: bool = False,
    copy: bool = True,
) -> Any:
    """Return a signal frame from a table with a row for each sample and a column for each channel.

    Parameters
    ----------
    table : DataFrame
        Of pandas, polars or Arrow. Named levels of its index, and an index of dates, count as
        columns.
    rate, time, time_unit
        As in `read_table`.
    subject, recording : str, optional
        The columns that say whose a row is; by default those of these names.
    kinds, units, return_markers
        As in `read`.
    copy : bool, default=True
        With False, the frame may share the table's memory, and so show later changes to it.

    Examples
    --------
    >>> import pandas as pd
    >>> from skaffect.io import from_wide
    >>> from_wide(pd.DataFrame({"subject": "ann", "time": [0, 0.25, 0.5, 1], "GSR": 2.0}))
                                        GSR
    subject recording
    ann     0          <eda 1.25 s at 4 Hz>
    """

    def content(rows: pd.DataFrame) -> Content:
        return wide_content(_in_time_order(rows, find_time(rows, time)), rate, time, time_unit)

    recordings = _recordings(_as_pandas(table), subject, recording)
    return _frames(recordings, content, kinds, units, return_markers, copy)


def from_long(
    table: pd.DataFrame,
    rates: float | Mapping[str, float] | None = None,
    *,
    channel: Hashable = "channel",
    value: Hashable = "value",
    time: Hashable = None,
    time_unit: str | None = None,
    subject: Hashable = None,
    recording: Hashable = None,
    kinds: dict[str, str] | None = None,
    units: dict[str, str] | None = None,
) -> pd.DataFrame:
    """Return a signal frame from a table with a row for each sample of each channel.

    Parameters
    ----------
    table : DataFrame
    rates : float or dict, optional
        For all channels or by name; needed where no column has the times.
    channel, value : str
        The columns of the channels' names and of the samples.
    time, time_unit, subject, recording, kinds, units
        As in `from_wide`. Channels that begin later get NaN first.
    """
    table = _as_pandas(table)
    if absent := [name for name in (channel, value) if name not in (*table, *table.index.names)]:
        raise ValueError(
            f"Expected channel= and value= among the columns {list(table)}, got {absent}."
        )

    def content(rows: pd.DataFrame) -> Content:
        check_one_recording(rows)
        column, found = find_time(rows, time), {}
        for name, own in _in_time_order(rows, column).groupby(channel, sort=False):
            rate: Any = rates.get(name) if isinstance(rates, Mapping) else rates
            if column is None and rate is None:
                raise ValueError(f"expected a column of times, or the rate of {name!r} in rates=.")
            if column is None:
                first, seconds = 0.0, np.arange(len(own)) / rate
            else:
                first, seconds = seconds_of(times_in(own, column), time_unit, rate)
            x = own[value].to_numpy(float, na_value=np.nan)
            found[str(name)] = first, clock_of_rows(seconds, own.index, rate), x
        start = min(first + clock.times[0] for first, clock, _ in found.values())
        cells: Cells = {
            name: signal(name, clock.place([x], start - first)[0], clock.rate)
            for name, (first, clock, x) in found.items()
        }
        return Content(cells)

    return _frames(_recordings(table, subject, recording), content, kinds, units, False, True)


def _signals(X: pd.DataFrame, columns: Columns, step: str) -> dict[Any, Any]:
    dtypes = frame_dtypes(X)
    signals = [name for name, dtype in dtypes.items() if is_signal(dtype)]
    return {
        name: X[name].array
        for name in select_columns(dtypes, columns, signals, step, "a signal column")
    }


def to_long(X: pd.DataFrame, columns: Columns = None) -> pd.DataFrame:
    """Return a row for each sample of the signal `columns`, by default all.

    It has the levels of the index of `X`, ``channel``, ``value``, and ``time_s`` from the
    recording's beginning. EDA, temperature and acceleration are in µS, °C and g.
    """
    parts, index = [], X.index.to_frame(index=False)
    for name, column in _signals(X, columns, "to_long").items():
        rows = np.arange(len(X)).repeat(column.lengths)
        within = np.arange(len(rows)) - starts_of(column.lengths)[rows]
        times = row_starts(X)[rows] + within / column.rate
        values = np.concatenate([[], *column.standard_samples()])
        parts.append(index.iloc[rows].assign(channel=name, time_s=times, value=values))
    return pd.concat(parts, ignore_index=True)


def to_array(X: pd.DataFrame, columns: Columns = None, *, pad: bool = False) -> Array:
    """Return the signal `columns`, by default all, as an array of shape (rows, channels, samples).

    They must have one rate. Rows must have one length, unless `pad` fills their ends with NaN.
    """
    signals = _signals(X, columns, "to_array")
    if len({column.rate for column in signals.values()}) > 1:
        rates = {name: column.rate for name, column in signals.items()}
        raise ValueError(f"Expected columns of one rate, got {rates}. Use Resampler, or columns=.")
    lengths = np.array([column.lengths for column in signals.values()])
    if lengths.size and np.ptp(lengths) and not pad:
        raise ValueError(
            f"Expected rows of one length, got {lengths.min():,} to {lengths.max():,} samples. Use "
            "make_windows, or pad=True."
        )
    dtype = np.result_type(*(column.buffer for column in signals.values()))
    array = np.full((len(X), len(signals), lengths.max(initial=0)), np.nan, dtype)
    for k, column in enumerate(signals.values()):
        for row, x in zip(array[:, k], column.samples(), strict=True):
            row[: len(x)] = x
    return array
