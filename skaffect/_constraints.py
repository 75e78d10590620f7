"""The ranges that parameters are checked against."""

from collections.abc import Callable, Hashable, Sequence
from numbers import Integral, Real
from typing import Any

from ._compat import Interval

POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
FINITE = Interval(Real, None, None, closed="neither")
FRACTION = Interval(Real, 0, 1, closed="both")
COUNT = Interval(Integral, 1, None, closed="left")
NAMES = [str, "array-like", None]

# What ``columns=`` takes: names or kinds, or a function that chooses by a column's dtype.
Columns = str | Sequence[Hashable] | Callable[[Any], bool] | None
