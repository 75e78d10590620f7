"""Scores for imbalanced classes that are NaN where undefined, and their summary."""

from ._classification import auc_score, f1_score, gmean_score, sensitivity_score, specificity_score
from ._scorers import (
    auc_scorer,
    classification_scorers,
    f1_scorer,
    gmean_scorer,
    sensitivity_scorer,
    specificity_scorer,
)
from ._summary import summarize_scores

__all__ = [
    "auc_score",
    "auc_scorer",
    "classification_scorers",
    "f1_score",
    "f1_scorer",
    "gmean_score",
    "gmean_scorer",
    "sensitivity_score",
    "sensitivity_scorer",
    "specificity_score",
    "specificity_scorer",
    "summarize_scores",
]
