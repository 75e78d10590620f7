"""A `SubjectScaler` for one wearer."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.grid import take_pieces, timed_columns, window_grid
from .._frame.index import has_level, level
from ..base import StepTags
from ..preprocessing import SubjectScaler

# The subject of every live window. A live scaler knows nobody else, so no name can be mistaken.
WEARER = "wearer"


def with_level(X: pd.DataFrame, name: str, value: Any) -> pd.DataFrame:
    """Return `X` with one value throughout a level of its index, which is added if need be."""
    levels = X.index.to_frame(index=False).assign(**{name: value})
    return X.set_axis(pd.MultiIndex.from_frame(levels))


def as_wearer(X: pd.DataFrame, channels: list[Any], blank: dict[Any, Any]) -> pd.DataFrame:
    """Return one person's rows as the wearer's, with the `blank` columns that they lack."""
    if absent := [name for name in channels if name not in timed_columns(X)]:
        raise ValueError(f"Expected {channels} to calibrate on; X lacks {absent}.")
    if has_level(X, "subject") and len(names := pd.unique(level(X, "subject"))) > 1:
        raise ValueError(
            f"Expected one person's rows to calibrate on, got those of {list(names[:3])}."
        )
    rows = np.zeros(len(X), int)
    columns = {n: X[n].array if n in X else own.take(rows) for n, own in blank.items()}
    X = with_level(pd.DataFrame(columns, X.index, copy=False), "subject", WEARER)
    return X if has_level(X, "recording") else with_level(X, "recording", range(len(X)))


def full_windows(X: pd.DataFrame, length: float, step: float, trim: Any) -> pd.DataFrame:
    """Return the full windows of `X`. A row that is a window stays one, whatever its rates."""
    pieces, _ = window_grid(X, length, step, trim, None, "shortest")
    slowest = min(getattr(column, "rate", 1e6) for column in timed_columns(X).values())
    is_full = pieces.durations >= length - 0.5 / slowest - 1e-6
    if not is_full.any():
        raise ValueError(
            f"Expected a row of {length + np.sum(trim):g} s or more to calibrate on; got none."
        )
    return take_pieces(X, pieces._replace(durations=np.full(len(is_full), length)).where(is_full))


class WearerScaler(SubjectScaler):
    """Without statistics, it learns them from the rows that reach it, wherever it is nested."""

    _is_usual: Array  # for each column, whether most training subjects had statistics
    step_tags = StepTags(learns=True)

    @classmethod
    def replacing(cls, scaler: SubjectScaler, known_subject: Any) -> Self:
        """Return a scaler like the fitted one, which knows `known_subject` alone, or nobody."""
        known = scaler.statistics_
        if known_subject is not None and known_subject not in known:
            raise ValueError(
                "Expected known_subject among those that SubjectScaler has statistics for, such as "
                f"{list(known)[:3]}; got {known_subject!r}. For a new wearer, pass calibration=."
            )
        own = cls()
        own.__dict__ = vars(scaler) | {"trust_names": True}
        own._is_usual = np.isfinite(list(known.values())).all(axis=1).mean(axis=0) > 0.5
        own.statistics_ = {} if known_subject is None else {WEARER: known[known_subject]}
        return own

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.statistics_:
            names = self._baselines()
            is_named = not names or pd.Index(level(frame, "recording")).isin(names).any()
            self.calibrate(frame if is_named else with_level(frame, "recording", names[0]))
        return super()._transform(frame)

    def is_calibrated(self) -> bool:
        return WEARER in self.statistics_ and bool(np.isfinite(self.statistics_[WEARER]).any())

    def warn_of_losses(self) -> None:
        """Name the columns that the model knows, but which now scale to NaN whatever comes."""
        is_lost = self._is_usual & ~np.isfinite(self.statistics_[WEARER]).all(axis=0)
        if lost := [name for name, own in zip(self.columns_, is_lost, strict=True) if own]:
            warnings.warn(
                f"The calibration had too little data for {len(lost)} columns, such as {lost[:5]}. "
                "They count as missing in every answer, until calibrate() is given better data.",
                stacklevel=2,
            )
