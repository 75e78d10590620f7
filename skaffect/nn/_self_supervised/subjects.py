"""Whose windows an encoder has seen, so that they are not taken for unseen people."""

import warnings
from typing import Any

import pandas as pd

from ..._frame.index import has_level, level


def subjects_in(X: Any, rows: Any = slice(None)) -> set[Any]:
    if not has_level(X, "subject"):
        return set()
    names = level(X, "subject")[rows]
    return set(names[pd.notna(names)].tolist())


def warn_if_seen(X: Any, earlier: set[Any]) -> None:
    """`earlier` are those that the encoder has seen, but that are not among the training rows."""
    if seen := earlier and earlier & subjects_in(X):
        warnings.warn(
            f"The encoder was pretrained on {len(seen)} of these subjects, such as "
            f"{min(seen, key=str)!r}, so scores on them are not scores on unseen people. Pass an "
            "unfitted encoder, which is pretrained inside each fold.",
            stacklevel=5,
        )
