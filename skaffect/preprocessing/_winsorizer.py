"""Clipping to quantiles."""

from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import FRACTION, StrOptions
from .._dsp.gaps import finite
from .._dsp.jit import Array, kernel
from .._dsp.statistics import quantiles
from .._frame.columns import Dtypes, array_of, is_signal, with_columns
from .._frame.index import subject_rows
from .._steps.definition import estimator, parameter
from ..base import SignalStep, StepTags
from ._pooled import map_rows, number_table, pool, select_poolable


@kernel
def _clip(x: Array, low: float, high: float, out: Array) -> None:
    """Clip, and keep gaps as NaN. Rows without values have NaN limits, which clip nothing."""
    for i in range(x.size):
        value = low if x[i] < low else high if x[i] > high else x[i]
        out[i] = value if abs(x[i]) < np.inf else np.nan


@estimator
class Winsorizer(SignalStep):
    """Clip values to two quantiles; with ``scope="subject"`` it reads a subject's other rows.

    Parameters
    ----------
    lower, upper : float, default=0.03 and 0.97
        The quantiles, interpolated as by ``np.quantile``. Gaps are left out and kept.
    scope : {"row", "subject", "fit"}, default="row"
        Where the limits come from: each row, all of its subject's rows in the frame being
        transformed, or all the rows seen in ``fit``.
    columns : str or list of str, optional
        Names or kinds of the columns to change. By default every signal column; in a frame
        without any, and unless ``scope="row"``, every number column.

    Attributes
    ----------
    limits_ : dict
        With ``scope="fit"``, the lower and upper limit of each column.
    """

    lower: float = parameter(0.03, FRACTION, kw_only=False)
    upper: float = parameter(0.97, FRACTION, kw_only=False)
    scope: str = parameter("row", StrOptions({"row", "subject", "fit"}))
    n_jobs: None = field(init=False)

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(learns=self.scope == "fit", reads_other_rows=self.scope == "subject")

    def _select(self, dtypes: Dtypes) -> list[Any]:
        if self.scope == "row":
            return super()._select(dtypes)
        return select_poolable(dtypes, self.columns, "Winsorizer")

    def _needs_frame(self) -> bool:
        return self.scope == "subject"

    def _quantiles(self, values: Array) -> Array:
        return quantiles(values, (float(self.lower), float(self.upper)))

    def _limits(self, values: Any, rows: Any) -> Array:
        pooled = pool(values, rows) if is_signal(values.dtype) else finite(values[rows])
        return self._quantiles(pooled)

    def _values(self, frame: pd.DataFrame, name: Any) -> Any:
        if is_signal(self.dtypes_[name]):
            return array_of(frame, name)
        return number_table(frame, [name])[:, 0]

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if self.lower >= self.upper:
            raise ValueError(
                f"Winsorizer expected lower below upper, got {self.lower} and {self.upper}. "
                "Both are quantiles: 0.03 and 0.97 clip 3% at each end."
            )
        if self.scope == "subject":
            subject_rows(frame)
        if self.scope == "fit":
            self.limits_ = {
                name: self._limits(self._values(frame, name), slice(None)) for name in self.columns_
            }

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        groups = list(subject_rows(frame).values()) if self.scope == "subject" else []
        changed: dict[Any, Any] = {}
        for name in self.columns_:
            values = self._values(frame, name)
            limits = np.empty((len(values), 2))
            if self.scope == "fit":
                limits[:] = self.limits_[name]
            elif self.scope == "row":
                for i, x in enumerate(values.samples()):
                    limits[i] = self._quantiles(finite(x))
            for rows in groups:
                limits[rows] = self._limits(values, rows)
            if is_signal(values.dtype):
                changed[name] = map_rows(values, _clip, limits)
            else:
                low, high = limits.T
                changed[name] = np.where(values < low, low, np.where(values > high, high, values))
        return with_columns(frame, changed)
