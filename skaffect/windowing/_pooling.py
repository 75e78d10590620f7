"""From windows back to rows, by summarising their features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from .._frame.columns import Dtypes, describe
from .._frame.feature_units import record_units, recorded_units
from .._frame.index import has_level
from .._frame.rows import check_rows_cover, row_numbers
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags

STATISTICS = ("mean", "median", "std", "min", "max", "first", "last")


def _first_windows(index: pd.Index) -> pd.Index:
    return index[np.unique(index.get_level_values("row"), return_index=True)[1]]


@estimator
class WindowPooling(FrameStep):
    """Summarise the features of each row's windows: this step reads other rows.

    It groups by the index level ``row`` that `Windower` adds, and returns one row for each,
    indexed by ``(subject, recording)``, and by the first window's ``start`` if ``fit`` saw several
    segments of one recording. Without that level each row stands alone. NaN is skipped.

    Parameters
    ----------
    statistics : str or list of str, default="mean"
        Among ``mean median std min max first last``; ``std`` divides by n. With one string
        the columns keep their names; with a list they become ``<column>_<statistic>``.
    """

    statistics: str | Sequence[str] = parameter("mean", str, list, tuple, kw_only=False)

    step_tags = StepTags(reads_other_rows="recording", changes_rows=True)

    def _statistics(self) -> list[str]:
        return (
            [self.statistics]
            if isinstance(self.statistics, str)
            else list(dict.fromkeys(self.statistics))
        )

    def _select(self, dtypes: Dtypes) -> list[Any]:
        others = {name: dtype for name, dtype in dtypes.items() if not is_numeric_dtype(dtype)}
        if others or not dtypes:
            raise ValueError(
                f"WindowPooling expected columns of numbers, got {describe(others)}. "
                "Put a feature step such as PhysioFeatures before it."
            )
        return list(dtypes)

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if not self._statistics() or set(self._statistics()) - set(STATISTICS):
            raise ValueError(
                f"WindowPooling expected statistics among {STATISTICS}, got {self.statistics!r}."
            )
        if y is not None:
            check_rows_cover(frame, y, "WindowPooling")
        self._dropped_levels = ["start", "row"]
        if has_level(frame, "row") and has_level(frame, "start"):
            firsts = _first_windows(frame.index).to_frame(index=False).drop(columns="row")
            if firsts.drop_duplicates().drop(columns="start").duplicated().any():
                self._dropped_levels = ["row"]

    def _names_out(self) -> list[Any]:
        if isinstance(self.statistics, str):
            return self.columns_
        return [f"{name}_{statistic}" for name in self.columns_ for statistic in self._statistics()]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows, index = row_numbers(frame), frame.index
        if rows is None:
            rows = np.arange(len(frame))
        else:
            index = _first_windows(index)
            inner = [name for name in self._dropped_levels if name in index.names]
            if len(inner) < index.nlevels:
                index = index.droplevel(inner)
        groups = pd.DataFrame(frame.to_numpy(float, na_value=np.nan)).groupby(rows)
        tables = [groups.std(ddof=0) if s == "std" else groups.agg(s) for s in self._statistics()]
        names = self._names_out()
        pooled = np.stack(tables, axis=2).reshape(len(index), len(names))
        # Each of the statistics is in the unit of what it summarises.
        units = (unit for unit in recorded_units(frame).values() for _ in tables)
        result = pd.DataFrame(pooled, index, names)
        return record_units(result, dict(zip(names, units, strict=True)), pooled)
