"""Split of skin conductance into its level and its responses."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import POSITIVE, Columns, Interval, StrOptions
from .._frame.columns import kind_of, with_columns
from .._frame.kinds import STANDARD_UNITS, has_physical_unit
from .._frame.signal import SignalArray, SignalDtype
from .._frame.threads import map_chunks
from .._physiology.eda import (
    DEFAULT_CUTOFF,
    LOWEST_RATE,
    METHODS,
    PARTS,
    check_eda,
    on_skin,
    tonic_part,
)
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags


@estimator
class EDADecomposer(FrameStep):
    """Add ``<column>_tonic`` and ``<column>_phasic``, which sum to it, for each EDA column.

    `EDAFeatures` uses them where it finds them. They are in µS, and of the kind ``other`` so
    that no step takes them for raw EDA. Both have a gap where the signal has one, where it
    reads zero, and while the sensor ramps up from zero.

    Parameters
    ----------
    method : {"highpass", "median", "wavelet", "convex"}, default="highpass"
        The tonic part is what a zero-phase second-order high-pass removes; a moving median; a
        Daubechies-4 approximation; or the spline of the cvxEDA model (Greco et al., 2016, with
        its constants), which alone keeps the tonic part from rising under a response. Unlike
        in that paper, the noise stays in the phasic part, and a response may begin before
        the row does. All work on block means at 4 to 8 Hz.
    cutoff : float, default=0.05
        Hz that divide the parts, for ``"highpass"`` and, to the nearest octave, ``"wavelet"``.
    window : float, default=8.0
        Seconds of the moving median.
    columns : str or list of str, optional
        Names of the columns to read; by default all EDA.
    rate : float, optional
        Samples per second, for plain arrays only. The result is a frame all the same.
    n_jobs : int, optional
        Threads that share the rows.
    """

    method: str = parameter("highpass", StrOptions(set(METHODS)), kw_only=False)
    cutoff: float = parameter(DEFAULT_CUTOFF, Interval(Real, 0.001, LOWEST_RATE / 2, closed="left"))
    window: float = parameter(8.0, POSITIVE)
    columns: Columns = None
    rate: float | None = None
    n_jobs: int | None = None

    step_tags = StepTags()
    _wanted = "an EDA column"

    def _accepts(self, dtype: Any) -> bool:
        return kind_of(dtype) == "eda"

    def _array_kind(self) -> str:
        return "eda"

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        for name in self.columns_:
            check_eda(name, self.dtypes_[name])

    def _names_added(self) -> list[Any]:
        return [f"{name}_{part}" for name in self.columns_ for part in PARTS]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        added = {
            f"{name}_{part}": values
            for name in self.columns_
            for part, values in zip(PARTS, self._split(frame[name].array), strict=True)
        }
        return with_columns(frame, added)

    def _split(self, column: SignalArray) -> tuple[SignalArray, SignalArray]:
        dtype = column.dtype
        unit = STANDARD_UNITS["eda"] if has_physical_unit("eda", dtype.unit) else dtype.unit
        part_dtype = SignalDtype(dtype.rate, "other", unit)
        (tonic, tonic_rows), (phasic, phasic_rows) = (column.allocate(part_dtype) for _ in PARTS)
        setting = self.window if self.method == "median" else self.cutoff

        def work(rows: slice) -> None:
            samples = column[rows].standard_samples()
            for raw, slow, fast in zip(samples, tonic_rows[rows], phasic_rows[rows], strict=True):
                x = on_skin(raw, dtype)
                level = tonic_part(x, dtype.rate, self.method, setting)
                level[~np.isfinite(x)] = np.nan
                slow[:], fast[:] = level, x - level

        map_chunks(work, len(column), self.n_jobs)
        return tonic, phasic
