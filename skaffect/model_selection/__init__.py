"""Validation and search that keep people, recordings and overlapping windows apart."""

from ._datasets import LeaveOneDatasetOut
from ._evaluation.evaluate import evaluate
from ._evaluation.leaks import LeakWarning
from ._evaluation.result import Evaluation
from ._evaluation.routing import group_parameters
from ._scorable import ScorableFolds
from ._search import TPESearchCV
from ._spaces import search_space
from ._split import LeaveOneSubjectOut, SubjectKFold
from ._within import WithinSubjectKFold

__all__ = [
    "Evaluation",
    "LeakWarning",
    "LeaveOneDatasetOut",
    "LeaveOneSubjectOut",
    "ScorableFolds",
    "SubjectKFold",
    "TPESearchCV",
    "WithinSubjectKFold",
    "evaluate",
    "group_parameters",
    "search_space",
]
