"""Mean and spread of scores over folds or subjects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import Rows, Table


def _as_table(scores: Any) -> pd.DataFrame:
    if not isinstance(scores, Mapping | pd.DataFrame):
        return pd.Series(scores).to_frame(getattr(scores, "name", None) or "score")
    # cross_validate's other entries are not scores, and need not have one value per split.
    others = ("fit_time", "score_time", "estimator", "indices")
    table = pd.DataFrame({name: values for name, values in scores.items() if name not in others})
    return table.rename(columns=lambda n: n.removeprefix("test_") if isinstance(n, str) else n)


def summarize_scores(scores: Table | Rows, subjects: Rows | None = None) -> pd.DataFrame:
    """Return each score's mean and mean absolute deviation, over the rows where it is defined.

    Parameters
    ----------
    scores : dict, DataFrame or array-like
        What ``cross_validate`` or ``cross_val_score`` returns, or a table with a column per
        score. Timings and columns that are not numbers are left out.
    subjects : array-like or str, optional
        Each row's subject, such as ``WithinSubjectKFold.split_subjects`` gives, or the name of
        such a column or index level. Scores are then first averaged per subject, so that each
        person counts once.

    Returns
    -------
    DataFrame
        A row per score, and the columns ``mean``, ``mad`` (the mean distance from that mean),
        ``n_defined`` and ``n_total``, which count rows, or subjects where given.

    Examples
    --------
    >>> from skaffect.metrics import summarize_scores
    >>> summarize_scores({"test_gmean": [0.6, 0.8, float("nan")]})
           mean  mad  n_defined  n_total
    gmean   0.7  0.1          2        3
    """
    table = _as_table(scores)
    if isinstance(subjects, str):
        if subjects in table:
            subjects = table.pop(subjects)
        elif subjects in table.index.names:
            subjects = table.index.get_level_values(subjects)
        else:
            raise ValueError(
                f"Expected subjects to name a column or index level, got {subjects!r}; the scores "
                f"have {list(table)}. Pass one subject per row instead."
            )
    table = table.select_dtypes("number").astype(float)
    if table.columns.empty:
        raise ValueError("Expected a column of numbers among the scores, got none.")
    if subjects is not None:
        codes = pd.factorize(np.asarray(subjects))[0]
        if len(codes) != len(table) or (codes < 0).any():
            raise ValueError(
                f"Expected a subject for each of the {len(table)} rows of scores, got "
                f"{(codes >= 0).sum()}. WithinSubjectKFold.split_subjects(X, y) gives them."
            )
        table = table.groupby(codes).mean()
    mean = table.mean()
    mad = (table - mean).abs().mean()
    return pd.DataFrame(
        {"mean": mean, "mad": mad, "n_defined": table.count(), "n_total": len(table)}
    )
