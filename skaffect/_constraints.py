"""What parameters may be: the ranges that they are checked against, and their types."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ._compat import (  # noqa: F401
    HasMethods,
    Interval,
    StrOptions,
    validate_parameter_constraints,
    validate_params,
)

POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
FINITE = Interval(Real, None, None, closed="neither")
FRACTION = Interval(Real, 0, 1, closed="both")
COUNT = Interval(Integral, 1, None, closed="left")
NAMES = [str, "array-like", None]

# What ``columns=`` takes: names or kinds, or a function that chooses by a column's dtype.
Columns = str | Sequence[Hashable] | Callable[[Any], bool] | None
# X itself, or what has a value for each of its rows, such as labels, groups or weights.
Rows: TypeAlias = pd.DataFrame | pd.Series | np.ndarray | Sequence[Any]
Table: TypeAlias = pd.DataFrame | Mapping[str, Any]
Seed = int | np.random.RandomState | None
Scoring = str | Callable[..., Any] | Sequence[str] | Mapping[str, Any] | None

Ratings = Rows | Mapping[str, Rows]
Scale = str | tuple[float, float] | Mapping[str, tuple[float, float]]
Thresholds = float | Ratings | None
