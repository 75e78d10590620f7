"""Splitters that keep each subject on one side."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator, GroupKFold, KFold, StratifiedGroupKFold

from .._constraints import Rows, Seed
from .._dsp.jit import Array
from .._frame.folds import group_codes
from .._frame.pairing import check_order


class _SubjectSplitter(BaseCrossValidator):
    # Under metadata routing, take groups where they are given, as the stock group splitters do.
    __metadata_request__split: ClassVar = {"groups": True}

    def _folds(self, codes: Array, y: Any) -> Iterator[tuple[Array, Array]]:
        raise NotImplementedError

    def split(
        self, X: Rows, y: Rows | None = None, groups: Rows | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the positions of training and test rows.

        Subjects are `groups` where given, and otherwise read from the index of `X`.
        """
        check_order(X, y=y)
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

    def _folds(self, codes: Array, y: Any) -> Iterator[tuple[Array, Array]]:
        for code in np.unique(codes):
            yield np.flatnonzero(codes != code), np.flatnonzero(codes == code)

    def get_n_splits(
        self, X: Rows | None = None, y: Rows | None = None, groups: Rows | None = None
    ) -> int:
        """Return the number of subjects."""
        return len(np.unique(group_codes(X, groups)))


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

    def __init__(
        self,
        n_splits: int = 5,
        *,
        stratify: bool = False,
        shuffle: bool = False,
        random_state: Seed = None,
    ) -> None:
        KFold(n_splits, shuffle=shuffle, random_state=random_state)  # for its checks
        self.n_splits = n_splits
        self.stratify = stratify
        self.shuffle = shuffle
        self.random_state = random_state

    def _folds(self, codes: Array, y: Any) -> Iterator[tuple[Array, Array]]:
        if self.stratify and y is None:
            raise ValueError("SubjectKFold(stratify=True) expected the labels y, got None.")
        stock = StratifiedGroupKFold if self.stratify else GroupKFold
        seed = self.random_state if self.shuffle else None  # stacking sets one on any splitter
        return stock(self.n_splits, shuffle=self.shuffle, random_state=seed).split(codes, y, codes)

    def get_n_splits(
        self, X: Rows | None = None, y: Rows | None = None, groups: Rows | None = None
    ) -> int:
        """Return `n_splits`."""
        return self.n_splits
