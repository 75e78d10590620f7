"""Cut one dimension into levels."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import Interval, Ratings, Scale, StrOptions, Thresholds, validate_params
from .._dsp.jit import Array
from .._ratings import find_dimension, level_edges, scale_ends

SHARED_CONSTRAINTS = {
    "ties": [StrOptions({"high", "low"})],
    "missing": [StrOptions({"raise", "keep"})],
}


def _checked_ratings(ratings: Any, ends: tuple[float, float], name: str, missing: str) -> Array:
    values = np.asarray(ratings)
    if values.dtype == object:  # None and pd.NA
        values = np.where(pd.isna(values), np.nan, values)
    try:
        values = values.astype(float)
    except (TypeError, ValueError):
        raise ValueError(
            f"Expected the {name} as numbers, got {values.ravel()[:3].tolist()}. Convert them with "
            "pd.to_numeric, or select the columns that hold ratings."
        ) from None
    outside = (values < ends[0]) | (values > ends[1])
    if outside.any():
        raise ValueError(
            f"Expected {name} from {ends[0]:g} to {ends[1]:g}, but {outside.sum()} of "
            f"{values.size} lie outside, such as {values[outside][0]:g}. Check scale=, and replace "
            'any code for "no answer" with NaN.'
        )
    if missing == "raise" and np.isnan(values).any():
        raise ValueError(
            f"Expected complete {name}, but {np.isnan(values).sum()} of {values.size} are missing. "
            'Drop those rows, or pass missing="keep" to leave their labels missing too.'
        )
    return values


def rating_levels(
    ratings: Any,
    scale: Any,
    n_levels: int,
    thresholds: Any,
    dimension: Any,
    ties: str,
    missing: str,
) -> Array:
    """Return each rating's level: integers, or floats with NaN under ``missing="keep"``."""
    ends = scale_ends(scale, dimension)
    name = "ratings" if dimension is None else f"{dimension} ratings"
    values = _checked_ratings(ratings, ends, name, missing)
    edges = level_edges(thresholds, n_levels, ends, dimension)
    levels = np.searchsorted(edges, values, side="right" if ties == "high" else "left")
    return np.where(np.isnan(values), np.nan, levels) if missing == "keep" else levels


@validate_params(
    {**SHARED_CONSTRAINTS, "n_levels": [Interval(Integral, 2, None, closed="left")]},
    prefer_skip_nested_validation=True,
)
def discretize(
    ratings: Ratings,
    scale: Scale,
    n_levels: int = 3,
    *,
    thresholds: Thresholds = None,
    dimension: str | None = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Cut ratings into levels, numbered upwards from 0.

    Parameters
    ----------
    ratings : array-like, Series or DataFrame
        A DataFrame has one column per dimension. A rating outside the scale is an error.
    scale : str, (float, float) or dict
        A data set in `SCALES`, the lowest and highest possible rating, or such a pair per
        dimension. It is never guessed from the ratings.
    n_levels : int, default=3
    thresholds : sequence of float, or dict of them by dimension, optional
        The ``n_levels - 1`` edges between levels. By default they divide the scale equally.
    dimension : str, optional
        What was rated, for a data set whose scales differ; by default the Series' name.
        Of a DataFrame, only this column is returned.
    ties : {"high", "low"}, default="high"
        The side of a rating that is exactly on a threshold.
    missing : {"raise", "keep"}, default="raise"
        With ``"keep"`` the levels are floats, and NaN where the rating is missing.

    Returns
    -------
    ndarray, Series or DataFrame
        Like `ratings`, with its index.

    Examples
    --------
    >>> from skaffect.labels import discretize
    >>> discretize([1, 2, 3, 4, 5, 6, 7, 8, 9], "mahnob-hci")
    array([0, 0, 0, 1, 1, 1, 2, 2, 2])
    """

    def cut(values: Any, name: Any) -> Any:
        levels = rating_levels(values, scale, n_levels, thresholds, name, ties, missing)
        if isinstance(values, pd.Series):
            return pd.Series(levels, values.index, name=values.name)
        return levels

    if not isinstance(ratings, pd.DataFrame):
        return cut(ratings, dimension or getattr(ratings, "name", None))
    if dimension is not None:
        return cut(find_dimension(ratings, dimension), dimension)
    return ratings.apply(lambda column: cut(column, column.name))


def binarize(
    ratings: Ratings,
    scale: Scale,
    *,
    threshold: Thresholds = None,
    dimension: str | None = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Return 1 for high ratings and 0 for low ones.

    Parameters
    ----------
    ratings, scale, dimension, ties, missing
        As in `discretize`. By default a rating on the threshold is high.
    threshold : float, or dict or Series of them by dimension, optional
        By default the middle of the scale.

    Examples
    --------
    >>> from skaffect.labels import binarize
    >>> binarize([2, 5, 8], "deap"), binarize([2, 5, 8], "deap", ties="low")
    (array([0, 1, 1]), array([0, 0, 1]))
    """
    return discretize(
        ratings, scale, 2, thresholds=threshold, dimension=dimension, ties=ties, missing=missing
    )
