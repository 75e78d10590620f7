"""Labels, groups and weights are paired with rows by position, so their index must agree."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from .._constraints import Rows
from .index import has_level, level

# From strict to loose: "wesad/S02" is also "s02", and 2.
_SPELLINGS: list[Callable[[str], Any]] = [
    lambda name: name.removesuffix(".0"),
    lambda name: name.strip().casefold().rpartition("/")[2],
    lambda name: tuple(map(int, re.findall(r"\d+", name.rpartition("/")[2]))) or name,
]


def _misplaces(own: pd.Index, other: pd.Index, needs_all: bool) -> bool | None:
    """Return whether one level has a name of the other at another position; None if unrelated."""
    levels = [pd.factorize(level, use_na_sentinel=False) for level in (own, other)]
    for spell in _SPELLINGS:
        first, second = ([spell(str(name)) for name in names] for _, names in levels)
        if len(set(first)) < len(first) or len(set(second)) < len(second):
            return None  # this spelling makes two names one
        if set(first) == set(second) or (set(first) & set(second) and not needs_all):
            places = {name: code for code, name in enumerate(second)}
            codes = np.array([places.get(name, -1) for name in first])[levels[0][0]]
            return bool(((codes >= 0) & (codes != levels[1][0])).any())
    return None


def _levels(index: pd.Index) -> dict[Any, pd.Index]:
    names = (i if name is None else str(name).strip().lower() for i, name in enumerate(index.names))
    return {name: index.get_level_values(i) for i, name in enumerate(names) if name != "row"}


def _contradicts(own: pd.Index, rows: pd.Index) -> bool:
    """Return whether `own` puts something that `rows` also name at another position."""
    expected = _levels(rows)
    if own.names == [None] and own.dtype.kind in "iu":  # often the row numbers of another table
        if own.is_monotonic_increasing:
            return False
        expected.pop("recording", None)
    for name, values in _levels(own).items():
        if name == "start" and name in expected:
            # Trimming moves every start, but not their order within a recording.
            within = [level.factorize()[0] for key, level in expected.items() if key != name]
            found = [(np.lexsort([values, *within]) != np.lexsort([expected[name], *within])).any()]
        elif isinstance(name, str) and name in expected:
            found = [_misplaces(values, expected[name], needs_all=False)]
        else:  # a level of another name is known by holding the same things
            found = [_misplaces(values, level, needs_all=True) for level in expected.values()]
        if True in found and False not in found:
            return True
    return False


def check_order(X: Any, **paired: Any) -> None:
    """Raise if the index of a `paired` argument names the rows of `X` in another order."""
    if not isinstance(X, pd.DataFrame | pd.Series):
        return
    for name, values in paired.items():
        if not isinstance(values, pd.DataFrame | pd.Series):
            continue
        rows = X.index
        if has_level(X, "row") and not has_level(values, "row"):
            rows = rows[np.unique(level(X, "row"), return_index=True)[1]]
        own = values.index
        if len(own) == len(rows) and not own.equals(rows) and _contradicts(own, rows):
            raise ValueError(
                f"Expected {name} in the order of X, since they are paired by position, but its "
                f"index names the rows in another: it begins with {own[:3].tolist()}, where the "
                f"rows begin with {rows[:3].tolist()}. Reorder it, as in {name}.loc[X.index], or "
                f"pass {name}.to_numpy() if the positions are right."
            )


class OrderedClassifier(ClassifierMixin):
    """A classifier whose score checks the order of the labels."""

    def score(self, X: Rows, y: Rows, sample_weight: Rows | None = None) -> float:
        """Return the accuracy of the predictions for `X`."""
        check_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class OrderedRegressor(RegressorMixin):
    """A regressor whose score checks the order of the targets."""

    def score(self, X: Rows, y: Rows, sample_weight: Rows | None = None) -> float:
        """Return the coefficient of determination of the predictions for `X`."""
        check_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)
