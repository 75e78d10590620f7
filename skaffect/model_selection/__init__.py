"""Validation on people whom the model has not seen."""

from ._split import LeaveOneSubjectOut, SubjectKFold

__all__ = ["LeaveOneSubjectOut", "SubjectKFold"]
