"""The subject-dependent splitter."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._constraints import (
    NOT_NEGATIVE,
    POSITIVE,
    Interval,
    Rows,
    StrOptions,
    validate_parameter_constraints,
)
from .._dsp.jit import Array
from .._frame.folds import (
    Split,
    class_codes,
    deal_groups,
    group_codes,
    has_one_class,
    recording_codes,
)
from .._frame.grid import row_starts
from .._frame.index import has_level, rows_by_code, subjects
from .._frame.pairing import check_order
from .._steps.definition import component, parameter
from ._overlap import overlaps_test, row_spans
from ._split import Splitter


class _Fold(NamedTuple):
    subject: Any
    train: Array
    test: Array


def _deal_blocks(series: Array, starts: Array, n_splits: int) -> Array:
    """Return each row's fold: the block of its series in which it starts."""
    folds, dealt = np.empty(len(series), int), 0
    for rows in rows_by_code(series):
        times, rank = np.unique(starts[rows], return_inverse=True)
        if len(times) >= n_splits:
            folds[rows] = rank * n_splits // len(times)
        else:  # short ones take turns, or the first folds would get them all
            folds[rows] = (dealt + rank) % n_splits
            dealt += len(times)
    return folds


@component
class WithinSubjectKFold(Splitter):
    """Train and test on one subject at a time, holding out whole recordings or blocks of time.

    Each subject in sorted order gets `n_splits` splits, and `split_subjects` says whose each is.
    Subjects, recordings and times come from the index, so it needs no ``groups``. Windows that
    overlap in time are never on both sides.

    Parameters
    ----------
    n_splits : int, default=5
        Per subject.
    hold_out : {"recordings", "blocks"}, default="recordings"
        ``"recordings"`` keeps each recording's windows and segments together. ``"blocks"`` cuts
        each recording into `n_splits` consecutive blocks, tests on one of each at a time, and
        leaves out of training the windows that overlap a test window. A model can then still tell
        a window's recording, so prefer recordings where each has one label.
    stratify : bool or "auto", default="auto"
        Spread each class over the folds; for blocks, by cutting each class's time on its own.
        ``"auto"`` does so for recordings, where `y` holds classes.
    window_length : float, optional
        Seconds in a window. Blocks need it where X holds only features.
    gap : float, default=0
        For blocks: also leave out training windows within this many seconds of a test window.
    one_class : {"skip", "keep", "raise"}, default="skip"
        What to do with a split whose training rows hold one class, which most classifiers refuse.
        ``"skip"`` leaves it out with a warning, so its test rows are never scored.
    shuffle : bool, default=False
        Deal recordings out at random.
    random_state : int, optional
        Needed with `shuffle`, so that every call means the same splits.

    Notes
    -----
    Rows with different recording names are taken not to overlap. Segments that ``cut(name=...)``
    turned into recordings must therefore not overlap each other.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> from skaffect.model_selection import WithinSubjectKFold
    >>> from skaffect.windowing import make_windows
    >>> X = signal_frame({"eda": np.ones(280)}, rates=4, subject="ann")
    >>> X, _ = make_windows(X, None, length=20, step=10)
    >>> cv = WithinSubjectKFold(3, hold_out="blocks")
    >>> [(train.tolist(), test.tolist()) for train, test in cv.split(X)]
    [([3, 4, 5], [0, 1]), ([0, 5], [2, 3]), ([0, 1, 2], [4, 5])]
    >>> cv.split_subjects(X, None).tolist()
    ['ann', 'ann', 'ann']
    """

    n_splits: int = parameter(5, Interval(Integral, 2, None, closed="left"), kw_only=False)
    hold_out: str = parameter("recordings", StrOptions({"recordings", "blocks"}))
    stratify: bool | str = parameter("auto", "boolean", StrOptions({"auto"}))
    window_length: float | None = parameter(None, POSITIVE, None)
    gap: float = parameter(0, NOT_NEGATIVE)
    one_class: str = parameter("skip", StrOptions({"skip", "keep", "raise"}))
    shuffle: bool = parameter(False, "boolean")
    random_state: int | None = parameter(None, Interval(Integral, 0, None, closed="left"), None)

    def __post_init__(self) -> None:
        validate_parameter_constraints(self._parameter_constraints, vars(self), type(self).__name__)
        shuffle, random_state, hold_out = self.shuffle, self.random_state, self.hold_out
        if shuffle != (random_state is not None) or (shuffle and hold_out == "blocks"):
            raise ValueError(
                "Expected shuffle=True and an integer random_state together, and only for "
                f"recordings; got {shuffle=}, {random_state=} and {hold_out=}."
            )

    def _splits(self, X: Any, y: Any, groups: Any) -> list[Split]:
        folds, skipped = self._plan(X, y, groups)
        if skipped:
            warnings.warn(
                f"Skipped {len(skipped)} of {len(skipped) + len(folds)} splits, of the subjects "
                f"{list(dict.fromkeys(skipped))}, whose training rows hold one class. Their test "
                'rows are not scored; one_class="keep" keeps them.',
                stacklevel=3,
            )
        return [(fold.train, fold.test) for fold in folds]

    def split_subjects(self, X: Rows, y: Rows, groups: Rows | None = None) -> Array:
        """Return the subject of each split that `split` yields for the same arguments."""
        return pd.Index([fold.subject for fold in self._plan(X, y, groups)[0]]).to_numpy(copy=True)

    def _count(self, X: Any, y: Any, groups: Any) -> int:
        return len(self._plan(X, y, groups)[0])

    def _plan(self, X: Any, y: Any, groups: Any) -> tuple[list[_Fold], list[Any]]:
        """Return the folds, and the subject of each that was skipped."""
        check_order(X, y=y)
        classes = class_codes(y)
        folds, skipped = [], []
        for fold in self._all_folds(X, classes, groups):
            if self.one_class != "keep" and has_one_class(classes, fold.train):
                skipped.append(fold.subject)
            else:
                folds.append(fold)
        if skipped and (self.one_class == "raise" or not folds):
            raise ValueError(
                "Expected two classes to train on, but splits of the subjects "
                f"{list(dict.fromkeys(skipped))} have one. Each needs two recordings or blocks of "
                'two classes; leave those subjects out, or pass one_class="keep".'
            )
        return folds, skipped

    def _all_folds(self, X: Any, classes: Array | None, groups: Any) -> Iterator[_Fold]:
        recordings, codes = recording_codes(X), group_codes(X, groups)
        names = subjects(X) if groups is None else np.asarray(groups)
        if has_level(X, "subject") and groups is not None:  # a group may join several subjects
            people = pd.factorize(X.index.get_level_values("subject"), use_na_sentinel=False)[0]
            recordings = recordings + people * len(X)
        strata = self._strata(X, classes)
        rng = np.random.default_rng(self.random_state) if self.shuffle else None
        by_block = self.hold_out == "blocks"
        if by_block:
            if not has_level(X, "start"):
                raise ValueError(
                    "Expected windows, whose index has a 'start' level, to hold out blocks of "
                    f"time; got the levels {list(X.index.names)}. Cut them with make_windows."
                )
            starts, (begins, ends) = row_starts(X), row_spans(X, self.window_length)

        for rows in rows_by_code(codes):
            subject = names[rows[:1]].tolist()[0]
            own, own_strata = recordings[rows], None if strata is None else strata[rows]
            if by_block:
                series = own if own_strata is None else own * len(X) + own_strata
                folds = _deal_blocks(series, starts[rows], self.n_splits)
            else:
                folds = deal_groups(own, own_strata, self.n_splits, rng)
            self._check_enough(subject, len(np.unique(folds)))
            for k in range(self.n_splits):
                is_test = folds == k
                is_train = ~is_test
                for part in rows_by_code(own) if by_block else []:
                    spans = begins[rows[part]], ends[rows[part]]
                    is_train[part] &= ~overlaps_test(*spans, is_test[part], self.gap)
                if not is_train.any():
                    raise ValueError(
                        f"Expected windows to train on, but all of {subject!r} overlap a test "
                        "block or its gap. Use more folds, shorter windows or a smaller gap."
                    )
                yield _Fold(subject, rows[is_train], rows[is_test])

    def _strata(self, X: Any, classes: Array | None) -> Array | None:
        if classes is not None and len(classes) != len(X):
            raise ValueError(
                f"Expected one label per row of X, {len(X)}; got {len(classes)}. Cut windows and "
                "their labels with make_windows, or split recordings before the Windower."
            )
        if self.stratify == "auto":
            return classes if self.hold_out == "recordings" else None
        if self.stratify and classes is None:
            raise ValueError('stratify=True expected y to hold one class per row. Use "auto".')
        return classes if self.stratify else None

    def _check_enough(self, subject: Any, found: int) -> None:
        if found < self.n_splits:
            unit, remedy = (
                ("windows", "a shorter step")
                if self.hold_out == "blocks"
                else ("recordings", 'hold_out="blocks"')
            )
            raise ValueError(
                f"Expected at least n_splits={self.n_splits} {unit} of each subject, but "
                f"{subject!r} has {found}. Use fewer folds or {remedy}, or leave the subject out."
            )
