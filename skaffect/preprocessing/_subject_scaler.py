"""Scaling of each person by their own statistics."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._dsp.gaps import finite
from .._dsp.jit import Array, kernel
from .._dsp.statistics import QUARTILES, moments, quantiles
from .._frame.base import COUNT, FrameStep, with_columns
from .._frame.columns import is_signal
from .._frame.index import has_level, level, subject_rows
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from .._sklearn_compat import StrOptions
from ._pooled import is_poolable, map_rows, number_table, pool

_SPREAD_METHODS = {"zscore", "minmax", "robust"}


def centre_and_scale(values: Array, method: str) -> tuple[float, float]:
    """Return what `method` subtracts from finite `values`, and what it then divides by."""
    if method == "robust":
        lower, median, upper = quantiles(values, QUARTILES)
        return median, (upper - lower) or 1.0
    mean, std, low, high = moments(values)[:4]
    if method == "zscore":
        return mean, std or 1.0
    if method == "minmax":
        return low, (high - low) or 1.0
    return (mean, 1.0) if method == "subtract" else (0.0, mean or np.nan)


@kernel
def _scale(x: Array, centre: float, scale: float, out: Array) -> None:
    for i in range(x.size):
        out[i] = (x[i] - centre) / scale if abs(x[i]) < np.inf else np.nan


def _traits(frame: pd.DataFrame, names: list[Any], groups: dict[Any, Array]) -> list[Any]:
    """Return the number columns that describe a person, which scaling would erase."""

    def vary(values: Array) -> Array:
        return np.fmax.reduce(values) > np.fmin.reduce(values)

    table = number_table(frame, names)
    within = np.any([vary(table[rows]) for rows in groups.values()], axis=0)
    return [name for name, trait in zip(names, vary(table) & ~within, strict=True) if trait]


class SubjectScaler(FrameStep):
    """Scale each subject by statistics of their own rows: this step reads other rows.

    A subject seen in ``fit`` or `calibrate` keeps the statistics learned there. Any other is
    scaled by their rows in the frame being transformed, so a left-out subject's result depends
    on which of their rows come together. It never reads ``y``.

    Parameters
    ----------
    method : {"zscore", "minmax", "robust", "subtract", "ratio"}, default="zscore"
        Mean and standard deviation; range; median and interquartile range; the difference
        from the mean; or the ratio to it. A spread of 0 is taken as 1.
    baseline : label or list of labels, optional
        Take the statistics only from the recordings with these names.
    min_rows : int, default=2
        The fewest rows to take a subject's statistics from; fewer raise an error, and a number
        column with fewer values gives NaN. One row is enough where it cannot scale itself to
        a constant: a whole recording of signals, or a `baseline` of signals or to subtract or
        divide by. If ``fit`` saw several rows per subject, all of one length, rows up to that
        length count as windows.
    columns : str or list of str, optional
        Names or kinds of the columns to scale. By default every signal and number column,
        except those like age, which in ``fit`` differ between subjects but never within one.

    Attributes
    ----------
    statistics_ : dict
        For each known subject, the centre and scale of each of `columns_`, of shape (2, n).

    Examples
    --------
    >>> import pandas as pd
    >>> from skaffect.preprocessing import SubjectScaler
    >>> index = pd.MultiIndex.from_product([["ann", "bo"], ["rest", "task"]],
    ...                                    names=["subject", "recording"])
    >>> X = pd.DataFrame({"heart_rate": [60, 75, 80, 85]}, index=index)
    >>> SubjectScaler("subtract", baseline="rest").fit_transform(X)["heart_rate"].tolist()
    [0.0, 15.0, 0.0, 5.0]
    """

    _parameter_constraints: ClassVar = {
        **FrameStep._parameter_constraints,
        "method": [StrOptions({*_SPREAD_METHODS, "subtract", "ratio"})],
        "baseline": "no_validation",
        "min_rows": [COUNT],
    }
    _wanted = "a signal or number column"

    def __init__(
        self,
        method: str = "zscore",
        *,
        baseline: Any = None,
        min_rows: int = 2,
        columns: Any = None,
    ) -> None:
        self.method = method
        self.baseline = baseline
        self.min_rows = min_rows
        self.columns = columns

    def _accepts(self, dtype: Any) -> bool:
        return is_poolable(dtype)

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        groups = subject_rows(frame)
        if self.columns is None:
            traits = _traits(frame, self._split_columns()[1], groups)
            self.columns_ = [name for name in self.columns_ if name not in traits] or self.columns_
        # An array of windows has no start level, but rows of one length, several per subject.
        lengths = [frame[name].array.lengths for name in self._split_columns()[0]]
        are_windows = len(frame) >= 2 * len(groups) and lengths and not any(map(np.ptp, lengths))
        self._window_length = lengths[0][0] if are_windows else -1
        self.statistics_ = self._measure(frame, groups)

    def calibrate(self, X: pd.DataFrame) -> Self:
        """Learn the statistics of the subjects in `X`, so that single windows then work.

        In a Pipeline, `X` is what reaches this step: ``pipe[i].calibrate(pipe[:i].transform(X))``.
        """
        frame, _ = self._as_fitted_frame(X)
        self.statistics_ = self.statistics_ | self._measure(frame, subject_rows(frame))
        return self

    def _split_columns(self) -> tuple[list[Any], list[Any]]:
        signals = [name for name in self.columns_ if is_signal(self.dtypes_[name])]
        return signals, [name for name in self.columns_ if not is_signal(self.dtypes_[name])]

    def _measure(self, frame: pd.DataFrame, groups: dict[Any, Array]) -> dict[Any, Array]:
        if not groups:
            return {}
        signals, numbers = self._split_columns()
        is_reference = np.ones(len(frame), bool)
        if self.baseline is not None:
            names = self.baseline if is_list_like(self.baseline) else [self.baseline]
            is_reference = pd.Index(level(frame, "recording")).isin(names)
            one_is_enough = not numbers or self.method not in _SPREAD_METHODS
        else:
            one_is_enough = not (numbers or has_level(frame, "start")) and (
                frame[signals[0]].array.lengths.max() > self._window_length
            )
        needed = 1 if one_is_enough else self.min_rows

        table = number_table(frame, numbers)
        arrays = {name: frame[name].array for name in signals}
        statistics = {}
        for subject, own in groups.items():
            rows = own[is_reference[own]]
            if len(rows) < needed:
                raise ValueError(self._too_few(subject, len(rows), needed))
            pooled = dict(zip(numbers, map(finite, table[rows].T.copy()), strict=True))
            pairs = np.full((2, len(self.columns_)), np.nan)
            for i, name in enumerate(self.columns_):
                values = pool(arrays[name], rows) if name in arrays else pooled[name]
                if len(values) >= needed:
                    pairs[:, i] = centre_and_scale(values, self.method)
            statistics[subject] = pairs
        return statistics

    def _too_few(self, subject: Any, found: int, needed: int) -> str:
        where = "" if self.baseline is None else f" from the recording {self.baseline!r}"
        return (
            f"SubjectScaler expected at least {needed} row(s){where} for the subject {subject!r}, "
            f"got {found}. Pass more of their rows together, or call calibrate() once with "
            "enough of them; single rows work after that."
        )

    def _why_not_cacheable(self) -> str:
        return "reads other rows"

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        groups = subject_rows(frame)
        unseen = {name: rows for name, rows in groups.items() if name not in self.statistics_}
        statistics = self.statistics_ | self._measure(frame, unseen)
        pairs = np.empty((len(frame), 2, len(self.columns_)))
        for subject, rows in groups.items():
            pairs[rows] = statistics[subject]

        signals, numbers = self._split_columns()
        of_numbers = pairs[:, :, [name not in signals for name in self.columns_]]
        scaled = (number_table(frame, numbers) - of_numbers[:, 0]) / of_numbers[:, 1]
        if len(numbers) == frame.shape[1]:
            return pd.DataFrame(scaled, frame.index, frame.columns)
        changed = dict(zip(numbers, scaled.T, strict=True))
        for name in signals:
            dtype = self.dtypes_[name]
            dtype = SignalDtype(dtype.rate, dtype.signal_kind, ARBITRARY_UNIT)
            own = pairs[:, :, self.columns_.index(name)]
            changed[name] = map_rows(frame[name].array, _scale, own, dtype)
        return with_columns(frame, changed)
