"""Scores for imbalanced classes and for traces, NaN where undefined, and their summary."""

from ._classification import auc_score, f1_score, gmean_score, sensitivity_score, specificity_score
from ._regression import (
    ccc_score,
    ccc_scorer,
    pcc_score,
    pcc_scorer,
    regression_scorers,
    rmse_score,
    rmse_scorer,
)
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
    "ccc_score",
    "ccc_scorer",
    "classification_scorers",
    "f1_score",
    "f1_scorer",
    "gmean_score",
    "gmean_scorer",
    "pcc_score",
    "pcc_scorer",
    "regression_scorers",
    "rmse_score",
    "rmse_scorer",
    "sensitivity_score",
    "sensitivity_scorer",
    "specificity_score",
    "specificity_scorer",
    "summarize_scores",
]
