"""Labels, groups and weights are paired with rows by position, so their index must agree."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from .._dsp.jit import Array
from .index import has_level, level


def _spellings(values: pd.Index) -> Array:
    """Return names as text, in which 2, "2" and 2.0 are alike, as are "wesad/S2" and "s2"."""
    codes, names = pd.factorize(values, use_na_sentinel=False)
    plain = [str(name).strip().casefold().rpartition("/")[2].removesuffix(".0") for name in names]
    return np.array(plain, str)[codes]


def _levels(index: pd.Index) -> dict[Any, pd.Index]:
    names = (i if name is None else str(name).strip().lower() for i, name in enumerate(index.names))
    return {name: index.get_level_values(i) for i, name in enumerate(names)}


def _counts_rows(index: pd.Index) -> bool:
    return index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"


def _contradicts(own: pd.Index, rows: pd.Index) -> bool:
    """Return whether `own` puts something that `rows` also name at another position."""
    if _counts_rows(own):  # which is often left from another table, and then names nothing
        plain = pd.RangeIndex(len(own))
        if not _counts_rows(rows) or own.equals(plain) or rows.equals(plain):
            return False
    given, expected = _levels(own), _levels(rows)
    spelled = {name: _spellings(values) for name, values in expected.items() if name != "row"}
    for name, values in given.items():
        names = _spellings(values)
        if name == "start" and name in expected:
            # Trimming moves every start, but not their order within a recording.
            within = [values for key, values in spelled.items() if key != "start"]
            if (np.lexsort([values, *within]) != np.lexsort([expected[name], *within])).any():
                return True
            continue
        alike = [other for other in spelled.values() if _mostly_among(names, other)]
        alike = [spelled[name]] if isinstance(name, str) and name in spelled else alike
        if alike and all(np.isin(names[names != other], other).any() for other in alike):
            return True
    return False


def _mostly_among(names: Array, others: Array) -> bool:
    """Return whether two levels hold the same things, give or take the rows of another fold."""
    first, second = set(names), set(others)
    return 2 * len(first & second) > len(first | second)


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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of the predictions for `X`."""
        check_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class OrderedRegressor(RegressorMixin):
    """A regressor whose score checks the order of the targets."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination of the predictions for `X`."""
        check_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)
