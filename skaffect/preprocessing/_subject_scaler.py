"""Scaling of each person by their own statistics."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from sklearn.utils.multiclass import type_of_target

from .._constraints import COUNT, Columns, StrOptions
from .._dsp.gaps import finite
from .._dsp.jit import Array, kernel
from .._dsp.statistics import QUARTILES, moments, quantiles
from .._frame.columns import is_signal, with_columns
from .._frame.index import has_level, level, subject_rows, subjects
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.rows import without_rows
from .._steps.definition import estimator, parameter
from .._steps.fingerprint import row_keys
from ..base import FrameStep, StepTags
from ._pooled import is_poolable, map_rows, number_table, pool
from ._population import ClassMix, Population

_SPREAD_METHODS = {"zscore", "minmax", "robust"}
Groups = dict[Any, Array]  # by subject


def centre_and_scale(values: Array, method: str) -> tuple[float, float]:
    """Return what `method` subtracts from finite `values`, and what it then divides by."""
    if method == "robust":
        lower, median, upper = quantiles(values, QUARTILES)
        return median, upper - lower
    mean, std, low, high = moments(values)[:4]
    if method == "zscore":
        return mean, std
    if method == "minmax":
        return low, high - low
    return (mean, 1.0) if method == "subtract" else (0.0, mean)


@kernel
def _scale(x: Array, centre: float, scale: float, out: Array) -> None:
    for i in range(x.size):
        out[i] = (x[i] - centre) / scale if abs(x[i]) < np.inf else np.nan


def _traits(frame: pd.DataFrame, names: list[Any], groups: Groups) -> list[Any]:
    """Return the number columns that describe a person, which scaling would erase."""

    def vary(values: Array) -> Array:
        return np.fmax.reduce(values) > np.fmin.reduce(values)

    table = number_table(frame, names)
    within = np.any([vary(table[rows]) for rows in groups.values()], axis=0)
    return [name for name, trait in zip(names, vary(table) & ~within, strict=True) if trait]


@estimator
class SubjectScaler(FrameStep):
    """Scale each subject by statistics of their own rows: this step reads other rows.

    A new subject is scaled by their rows in the frame being transformed, so their result depends
    on which of their rows come together. If they have far fewer rows than the training subjects,
    their statistics are shrunk towards the population's. The rows given to ``fit`` keep the
    statistics learned there, and so does every row of a subject given to `calibrate`.

    Parameters
    ----------
    method : {"zscore", "minmax", "robust", "subtract", "ratio"}, default="zscore"
        Mean and standard deviation; range; median and interquartile range; the difference
        from the mean; or the ratio to it. A spread of 0 is taken as 1.
    baseline : label or list of labels, optional
        Take the statistics only from the recordings with these names. They are never shrunk.
    min_rows : int, optional
        The fewest rows to take a subject's statistics from; fewer raise an error, and a number
        column with fewer values gives NaN. The default is two, but one for a new subject's number
        columns. One row is also enough where it cannot scale itself to a constant: a whole
        recording of signals, or a `baseline` of signals or to subtract or divide by. If ``fit``
        saw several rows per subject, all of one length, rows up to that length count as windows.
    columns : str or list of str, optional
        Names or kinds of the columns to scale. By default every signal and number column,
        except those like age, which in ``fit`` differ between subjects but never within one.
    use_labels : bool, default=False
        Learn from the classes in ``y`` how to tell that a new subject's rows lack a class, as
        those of somebody who was only ever calm do, and correct the centre of their number
        columns for that. The training rows are scaled as they are without it. It has no effect
        with a `baseline`, with ``"ratio"``, or if ``y`` holds no classes.
    trust_names : bool, default=False
        Take everybody who has the name of a training subject for that person, and scale their
        new rows by the statistics from ``fit``. It is off because studies reuse names like "S1".

    Attributes
    ----------
    statistics_ : dict
        For each subject of ``fit`` and `calibrate`, the centre and scale of each of `columns_`, of
        shape (2, n).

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

    method: str = parameter(
        "zscore", StrOptions({*_SPREAD_METHODS, "subtract", "ratio"}), kw_only=False
    )
    baseline: Hashable | Sequence[Hashable] = None
    min_rows: int | None = parameter(None, COUNT, None)
    columns: Columns = None
    use_labels: bool = parameter(False, "boolean")
    trust_names: bool = parameter(False, "boolean")

    _parameter_constraints: ClassVar = {"baseline": "no_validation"}
    _wanted = "a signal or number column"

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(
            learns=True,
            reads_other_rows=True,
            baseline=self._baselines(),
            remembers_subjects=self.trust_names,
        )

    def _baselines(self) -> tuple[Any, ...]:
        given: Any = () if self.baseline is None else self.baseline
        return tuple(given) if is_list_like(given) else (given,)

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
        own = self._measure(frame, groups, self.min_rows or 2)
        self._population = None if self.baseline is not None else self._learn(frame, groups, own, y)
        self.statistics_ = {name: self._usable(pairs) for name, pairs in own.items()}
        prints = self._fingerprints(frame)
        self._fitted_rows = {name: prints[rows] for name, rows in groups.items()}

    def _learn(self, frame: pd.DataFrame, groups: Groups, own: Groups, y: Any) -> Population:
        mix, numbers = None, self._split_columns()[1]
        if self.use_labels and y is not None and numbers and self.method != "ratio":
            y = np.asarray(y)[level(frame, "row")] if has_level(frame, "row") else np.asarray(y)
            is_whole = len(y) == len(frame) and not pd.isna(y).any()
            if is_whole and type_of_target(y) in ("binary", "multiclass"):
                classes, people = (pd.factorize(v)[0] for v in (y.ravel(), subjects(frame)))
                if classes.any():
                    mix = ClassMix(number_table(frame, numbers), classes, people)
        sizes = [self._sizes(frame, rows) for rows in groups.values()]
        return Population(list(own.values()), sizes, self.method in _SPREAD_METHODS, mix)

    def calibrate(self, X: pd.DataFrame) -> Self:
        """Learn the statistics of the subjects in `X`, and use them for all rows of those names.

        In a Pipeline, `X` is what reaches this step: ``pipe[i].calibrate(pipe[:i].transform(X))``.
        """
        frame, _ = self._as_fitted_frame(X)
        new = self._estimate(frame, subject_rows(frame))
        self.statistics_ = self.statistics_ | new
        self._fitted_rows = {k: rows for k, rows in self._fitted_rows.items() if k not in new}
        return self

    def _split_columns(self) -> tuple[list[Any], list[Any]]:
        signals = [name for name in self.columns_ if is_signal(self.dtypes_[name])]
        return signals, [name for name in self.columns_ if not is_signal(self.dtypes_[name])]

    def _sizes(self, frame: pd.DataFrame, rows: Array) -> Array:
        """Return how much of each column these rows hold; NaN if the population is no guide."""
        sizes = np.full(len(self.columns_), float(len(rows)))
        for name in self._split_columns()[0]:
            # An ECG's gain is the device's own, and a few seconds of it show its spread.
            is_comparable = self.dtypes_[name].unit in ("µS", "°C") and self.method != "minmax"
            length = frame[name].array.lengths[rows].sum()
            sizes[self.columns_.index(name)] = length if is_comparable else np.nan
        return sizes

    def _usable(self, pairs: Array) -> Array:
        without_spread = np.nan if self.method == "ratio" else 1.0
        return np.array([pairs[0], np.where(pairs[1] == 0, without_spread, pairs[1])])

    def _estimate(self, frame: pd.DataFrame, groups: Groups) -> Groups:
        """Return the statistics of subjects whose rows may be few, or of one class."""
        signals, numbers = self._split_columns()
        has_support = self._population is not None and not signals
        fewest = self.min_rows or (1 if has_support else 2)
        statistics = self._measure(frame, groups, fewest)
        if self._population is not None and groups:
            table = number_table(frame, numbers)
            is_number = np.array([name not in signals for name in self.columns_])
            for name, rows in groups.items():
                sizes = self._sizes(frame, rows)
                self._population.shrink(statistics[name], sizes, table[rows], is_number)
        return {name: self._usable(pairs) for name, pairs in statistics.items()}

    def _measure(self, frame: pd.DataFrame, groups: Groups, fewest: int) -> Groups:
        if not groups:
            return {}
        signals, numbers = self._split_columns()
        is_reference = np.ones(len(frame), bool)
        if self.baseline is not None:
            is_reference = pd.Index(level(frame, "recording")).isin(self._baselines())
            one_is_enough = not numbers or self.method not in _SPREAD_METHODS
        else:
            one_is_enough = not (numbers or has_level(frame, "start")) and (
                frame[signals[0]].array.lengths.max() > self._window_length
            )
        needed = 1 if one_is_enough else fewest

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
            "enough of them; single rows work after that. If they are the training subject of "
            "that name, set trust_names=True."
        )

    def _fingerprints(self, frame: pd.DataFrame) -> Array:
        """Return a digest for each row, which only a row of the same place and values shares."""
        rows = without_rows(frame[self.columns_]).reset_index(allow_duplicates=True)
        return np.array(row_keys(rows))

    def _strangers(self, frame: pd.DataFrame, groups: Groups) -> Groups:
        """Return the subjects who are new, or share only their name with a training subject."""
        known = set(self.statistics_)
        if not self.trust_names and (namesakes := groups.keys() & self._fitted_rows.keys()):
            prints = self._fingerprints(frame)
            new = {
                n for n in namesakes if not np.isin(prints[groups[n]], self._fitted_rows[n]).all()
            }
            known -= new
            if new:
                warnings.warn(
                    "SubjectScaler got new rows under the name of a training subject, and scales "
                    "them as a new person's. If the names mean the same people, as in a "
                    "within-subject split, set trust_names=True.",
                    stacklevel=2,
                )
        return {name: rows for name, rows in groups.items() if name not in known}

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        groups = subject_rows(frame)
        statistics = self.statistics_ | self._estimate(frame, self._strangers(frame, groups))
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
            dtype = self.dtypes_[name]._with_unit(ARBITRARY_UNIT)
            own = pairs[:, :, self.columns_.index(name)]
            changed[name] = map_rows(frame[name].array, _scale, own, dtype)
        return with_columns(frame, changed)
