"""Beats columns: the heartbeat times of one recording or window in each cell."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionDtype, register_extension_dtype

from .._dsp.intervals import flag_intervals
from .._dsp.jit import Array, kernel, read_only
from .arithmetic import ArithmeticArray
from .arrow import beats_from_arrow, beats_to_arrow
from .ragged import MISSING, Cell, RaggedArray, starts_of
from .signal import as_row

_LONGEST_PLAUSIBLE_S = 10.0


class Beats(Cell):
    """One cell of a beats column. ``np.asarray(cell)`` gives seconds from the row's start.

    Parameters
    ----------
    times : array of shape (n_beats,)
        Seconds from the row's start, increasing.
    normal : bool array of shape (n_beats - 1,), optional
        Which intervals run between two normal beats. By default judged from the rhythm.
    duration : float, optional
        The row's length in seconds; by default it ends with the last beat.
    """

    __slots__ = ("_ends_normal", "duration")

    def __init__(
        self, times: ArrayLike, normal: ArrayLike | None = None, duration: float | None = None
    ) -> None:
        times = np.array(as_row(times, "beat times"), float)
        if not (np.isfinite(times).all() and (times[:1] >= 0).all() and (np.diff(times) > 0).all()):
            raise ValueError(
                "Expected beat times in seconds from the row's start: finite, not negative and "
                "increasing. For intervals in ms, pass np.cumsum([0, *intervals]) / 1000."
            )
        last = float(times[-1]) if len(times) else 0.0
        if duration is not None and not last <= duration < np.inf:
            raise ValueError(f"Expected a duration of at least {last:g} s, got {duration!r}.")
        ends_normal = np.arange(len(times)) > 0
        if normal is None:
            if len(times) > 2 and np.median(np.diff(times)) > _LONGEST_PLAUSIBLE_S:
                raise ValueError(
                    "Expected beat times in seconds, but most are more than "
                    f"{_LONGEST_PLAUSIBLE_S:g} apart. Divide ms by 1000, and samples by the rate."
                )
            ends_normal = flag_intervals(times, ends_normal)
        elif np.shape(normal) == ends_normal[1:].shape:
            ends_normal[1:] = normal
        else:
            raise ValueError(
                f"Expected one flag per interval, {len(times[1:])}; got shape {np.shape(normal)}."
            )
        self._set(times, ends_normal, last if duration is None else float(duration))

    def _set(self, times: Array, ends_normal: Array, duration: float) -> Self:
        self._values, self._ends_normal = read_only(times), read_only(ends_normal)
        self.duration, self.dtype = duration, BeatsDtype()
        return self

    def _identity(self) -> tuple[Any, ...]:
        return *super()._identity(), self.normal.tobytes(), self.duration

    def __reduce__(self) -> tuple[Any, ...]:
        return Beats, (self._values, self.normal, self.duration)

    @property
    def intervals(self) -> Array:
        """Milliseconds from each beat to the next."""
        return np.diff(self._values) * 1000

    @property
    def normal(self) -> Array:
        """Which `intervals` are free of gaps, artefacts and ectopic beats."""
        return self._ends_normal[1:]

    def __repr__(self) -> str:
        return f"<{len(self)} beats in {self.duration:.6g} s>"


@register_extension_dtype
class BeatsDtype(ExtensionDtype):
    """The type of a beats column."""

    name = "beats"
    type = Beats
    na_value = pd.NA

    def __repr__(self) -> str:
        return self.name

    @classmethod
    def construct_array_type(cls) -> Any:
        return BeatsArray

    def __from_arrow__(self, values: Any) -> Any:
        return beats_from_arrow(self, values)


# One row's beat times, whether the interval that ends at each is normal, and its seconds.
BeatsRow = tuple[Array, Array, float]


@kernel
def _first_at_or_after(buffer: Array, starts: Array, lengths: Array, times: Array) -> Array:
    positions = np.empty(times.size, np.int64)
    for i in range(times.size):
        row = buffer[starts[i] : starts[i] + lengths[i], 0]
        positions[i] = starts[i] + np.searchsorted(row, times[i])
    return positions


class BeatsArray(ArithmeticArray):
    """The values of a beats column.

    The buffer has a time and a flag per beat. A row's `origin` is its start on the buffer's
    clock, so that windows share their recording's beats.
    """

    row_fields = np.dtype([*RaggedArray.row_fields.descr, ("origin", float), ("duration", float)])

    @classmethod
    def from_rows(cls, rows: Sequence[BeatsRow], missing: Any) -> Self:
        """Build a column from trusted rows; `missing` marks the cells to leave out."""
        lengths = np.where(missing, MISSING, [len(row[0]) for row in rows]).astype(np.int64)
        buffer = np.column_stack(
            [np.concatenate([np.empty(0), *(row[part] for row in rows)]) for part in (0, 1)]
        )
        durations = [row[2] for row in rows]
        table = cls.row_table(start=starts_of(lengths), length=lengths, duration=durations)
        return cls(buffer, table, BeatsDtype())

    @classmethod
    def _from_cells(cls, cells: Sequence[Any], dtype: BeatsDtype) -> Self:
        beats = [c if isinstance(c, Beats) else Beats([] if c is None else c) for c in cells]
        rows = [(cell._values, cell._ends_normal, cell.duration) for cell in beats]
        return cls.from_rows(rows, [cell is None for cell in cells])

    def __arrow_array__(self, type: Any = None) -> Any:
        return beats_to_arrow(self)

    def _unpack(self, start: int, length: int, origin: float, duration: float) -> BeatsRow:
        beats = self.buffer[start : start + max(length, 0)]
        ends_normal = beats[:, 1] > 0
        ends_normal[:1] = False  # that interval began before the row
        return np.minimum(beats[:, 0] - origin, duration), ends_normal, duration

    def _cell(self, row: Any) -> Beats:
        return object.__new__(Beats)._set(*self._unpack(*row.tolist()))

    def beats(self) -> list[BeatsRow]:
        """Return each row as plain arrays; empty ones for a missing cell."""
        return [self._unpack(*row) for row in self._rows.tolist()]

    @property
    def durations(self) -> Array:
        return read_only(self._rows["duration"])

    def cut(self, rows: Array, offsets: Array, durations: Array) -> Self:
        source = self._rows[rows]
        origin = source["origin"] + offsets
        first, end = (
            _first_at_or_after(self.buffer, source["start"].copy(), self.lengths[rows], times)
            for times in (origin, origin + durations)
        )
        table = self.row_table(
            start=first,
            length=np.where(self.isna()[rows], MISSING, end - first),
            origin=origin,
            duration=np.clip(source["duration"] - offsets, 0, durations),
        )
        return self._over(self.buffer, table)
