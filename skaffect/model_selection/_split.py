"""Splitters that keep each subject on one side."""

from collections.abc import Iterator
from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator, GroupKFold, KFold, StratifiedGroupKFold

from .._constraints import Rows, Seed
from .._dsp.jit import Array
from .._frame.folds import Split, group_codes
from .._frame.pairing import check_order
from .._steps.definition import component


class Splitter(BaseCrossValidator):
    """The base of skaffect's splitters. A subclass defines ``_splits(X, y, groups)``."""

    # Under metadata routing, take groups where they are given, as the stock group splitters do.
    __metadata_request__split: ClassVar = {"groups": True}

    def split(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Iterator[Split]:
        """Yield the positions of training and test rows.

        Subjects are `groups` where given, and otherwise read from the index of `X`.
        """
        check_order(X, y=y)
        return iter(self._splits(X, y, groups))

    def get_n_splits(
        self, X: Rows | None = None, y: Rows | None = None, groups: Rows | None = None
    ) -> int:
        """Return the number of splits that `split` yields for the same arguments."""
        return self._count(X, y, groups)

    def _count(self, X: Any, y: Any, groups: Any) -> int:
        return len(list(self.split(X, y, groups)))


class _SubjectSplitter(Splitter):
    def _folds(self, codes: Array, y: Any) -> Iterator[Split]:
        raise NotImplementedError

    def _splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        codes = group_codes(X, groups)
        found, needed = len(np.unique(codes)), getattr(self, "n_splits", 2)
        if found < needed:
            raise ValueError(
                f"{self!r} expected at least {needed} subjects, got {found}. Use fewer folds, "
                "or check subject= where X was built."
            )
        return self._folds(codes, y)


class LeaveOneSubjectOut(_SubjectSplitter):
    """Test on each subject in turn, in sorted order, and train on all others.

    Subjects come from the index, so it needs no ``groups``, in nested searches either.

    Examples
    --------
    >>> from skaffect import signal_frame
    >>> from skaffect.model_selection import LeaveOneSubjectOut
    >>> X = signal_frame({"eda": [[1.0], [2.0], [3.0]]}, rates=4, subject=["bo", "ann", "bo"])
    >>> [test.tolist() for _, test in LeaveOneSubjectOut().split(X)]
    [[1], [0, 2]]
    """

    def _folds(self, codes: Array, y: Any) -> Iterator[Split]:
        for code in np.unique(codes):
            yield np.flatnonzero(codes != code), np.flatnonzero(codes == code)

    def _count(self, X: Any, y: Any, groups: Any) -> int:
        return len(np.unique(group_codes(X, groups)))


@component
class SubjectKFold(_SubjectSplitter):
    """Divide subjects into folds, and test on each fold in turn.

    Subjects come from the index, so it needs no ``groups``, in nested searches either.

    Parameters
    ----------
    n_splits : int, default=5
    stratify : bool, default=False
        Keep the classes' shares alike across folds, as far as whole subjects allow.
    shuffle : bool, default=False
        Deal subjects out at random. Otherwise the folds get about as many rows each.
    random_state : int or RandomState, optional
        For `shuffle`.
    """

    n_splits: int = field(default=5, kw_only=False)
    stratify: bool = False
    shuffle: bool = False
    random_state: Seed = None

    def __post_init__(self) -> None:
        KFold(self.n_splits, shuffle=self.shuffle, random_state=self.random_state)  # for its checks

    def _folds(self, codes: Array, y: Any) -> Iterator[Split]:
        if self.stratify and y is None:
            raise ValueError("SubjectKFold(stratify=True) expected the labels y, got None.")
        stock = StratifiedGroupKFold if self.stratify else GroupKFold
        seed = self.random_state if self.shuffle else None  # stacking sets one on any splitter
        return stock(self.n_splits, shuffle=self.shuffle, random_state=seed).split(codes, y, codes)

    def _count(self, X: Any, y: Any, groups: Any) -> int:
        return self.n_splits
