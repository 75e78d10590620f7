"""Keep undefined scores out of scikit-learn's searches."""

from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from .._frame.folds import Split, class_codes
from ._split import Splitter


class ScorableFolds(Splitter):
    """Keep only those splits of a splitter whose test rows hold every class.

    One undefined score makes every candidate's mean NaN in ``GridSearchCV``, which then returns
    its first candidate. With this as its ``cv``, candidates are ranked on the other folds.
    `TPESearchCV` needs no such help.

    Parameters
    ----------
    cv : splitter

    Examples
    --------
    >>> from skaffect import from_array
    >>> from skaffect.model_selection import LeaveOneSubjectOut, ScorableFolds
    >>> X = from_array([[0.0]] * 4, 4, "eda", subject=["ann", "ann", "bo", "bo"])
    >>> [test.tolist() for _, test in ScorableFolds(LeaveOneSubjectOut()).split(X, [0, 0, 0, 1])]
    [[2, 3]]
    """

    def __init__(self, cv: BaseCrossValidator) -> None:
        if isinstance(cv, str) or not hasattr(cv, "split"):
            raise TypeError(f"Expected a splitter, such as SubjectKFold(5); got {cv!r}.")
        self.cv = cv

    def _splits(self, X: Any, y: Any, groups: Any) -> list[Split]:
        classes = class_codes(y)
        if classes is None:
            raise ValueError("ScorableFolds expected y to hold one class per row.")
        splits = [
            (train, test)
            for train, test in self.cv.split(X, y, groups)
            if len(np.unique(classes[test])) > classes.max()
        ]
        if not splits:
            raise ValueError(
                f"Expected a test fold with all {classes.max() + 1} classes, but {self.cv!r} makes "
                "none. Use larger folds, such as those of SubjectKFold(3, stratify=True)."
            )
        return splits
