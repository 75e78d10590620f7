"""A `SubjectScaler` for one wearer."""

from typing import Any

import numpy as np
import pandas as pd

from .._frame.index import level
from ..preprocessing import SubjectScaler

# The subject of every live window. A live scaler knows nobody else, so no name can be mistaken.
WEARER = "wearer"


def with_level(X: pd.DataFrame, name: str, value: Any) -> pd.DataFrame:
    """Return `X` with one value throughout a level of its index, which is added if need be."""
    levels = X.index.to_frame(index=False).assign(**{name: value})
    return X.set_axis(pd.MultiIndex.from_frame(levels))


class WearerScaler(SubjectScaler):
    """Without statistics, it learns them from the rows that reach it, wherever it is nested."""

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.statistics_:
            self.calibrate(self._as_baseline(frame))
        return super()._transform(frame)

    def _as_baseline(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.baseline is None:
            return frame
        names = list(self.baseline) if pd.api.types.is_list_like(self.baseline) else [self.baseline]
        is_named = pd.Index(level(frame, "recording")).isin(names).any()
        return frame if is_named else with_level(frame, "recording", names[0])

    def is_calibrated(self) -> bool:
        return WEARER in self.statistics_ and bool(np.isfinite(self.statistics_[WEARER]).any())


def for_wearer(scaler: Any, known_subject: Any) -> WearerScaler:
    """Turn a private copy of a scaler into one that knows `known_subject` alone, or nobody."""
    if known_subject is not None and known_subject not in scaler.statistics_:
        raise ValueError(
            f"Expected known_subject among those that SubjectScaler has statistics for, such as "
            f"{list(scaler.statistics_)[:3]}; got {known_subject!r}. For a new wearer, pass "
            "calibration=."
        )
    scaler.__class__ = WearerScaler
    scaler.statistics_ = (
        {} if known_subject is None else {WEARER: scaler.statistics_[known_subject]}
    )
    return scaler
