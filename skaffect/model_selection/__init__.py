"""Validation and search that keep people, recordings and overlapping windows apart."""

from ._scorable import ScorableFolds
from ._search import TPESearchCV
from ._spaces import search_space
from ._split import LeaveOneSubjectOut, SubjectKFold
from ._within import WithinSubjectKFold

__all__ = [
    "LeaveOneSubjectOut",
    "ScorableFolds",
    "SubjectKFold",
    "TPESearchCV",
    "WithinSubjectKFold",
    "search_space",
]
