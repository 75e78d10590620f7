"""The units of a table's features, which travel in its ``attrs``.

pandas also hands ``attrs`` on to ``np.log(table)`` and the like. So each unit is recorded with
digests of the values that have it, and holds only for a column that has no other values.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from .._dsp.jit import Array

_KEY = "feature_units"


def _digests(values: Array) -> Array:
    bits = values.view(np.uint64)
    return (bits ^ (bits >> 32)).astype(np.uint32)


class _Result:
    """What one call of a step has computed."""

    def __init__(self, units: Mapping[Any, str], values: Array) -> None:
        self.units, self.digests = dict(units), _digests(values)


class _Record(dict[Any, Any]):
    """The results that a table stems from. To JSON, as in Parquet files, it is an empty dict."""

    def __init__(self, *results: _Result) -> None:
        self.results = dict.fromkeys(results)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        # `pd.concat` keeps the first table's attrs if the others' equal them, and offers no other
        # way to join them. The first loses nothing by this, since it only learns of more values.
        if isinstance(other, _Record):
            other.results |= self.results
        return isinstance(other, _Record)


def _results(table: pd.DataFrame | None) -> list[_Result]:
    return [] if table is None else list(getattr(table.attrs.get(_KEY), "results", ()))


def record_units(
    table: pd.DataFrame, units: Mapping[Any, str], values: Array, passed: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Note in `table` the `units` of the columns `values`, and of those taken from `passed`."""
    table.attrs[_KEY] = _Record(_Result(units, values), *_results(passed))
    return table


def recorded_units(table: pd.DataFrame) -> dict[Any, str]:
    """Return each column's unit. It is empty unless the values are as a step has computed them."""
    known: dict[Any, dict[str, list[Array]]] = {}
    for result in _results(table):
        for (name, unit), digests in zip(result.units.items(), result.digests.T, strict=True):
            known.setdefault(name, {}).setdefault(unit, []).append(digests)
    units = dict.fromkeys(table, "")
    for name, column in table.select_dtypes("number").items() if known else ():
        values = column.to_numpy(float, na_value=np.nan)
        own, candidates = _digests(values[~np.isnan(values)]), known.get(name, {})
        fitting = [
            unit for unit, parts in candidates.items() if np.isin(own, np.hstack(parts)).all()
        ]
        units[name] = fitting[0] if len(fitting) == 1 else ""
    return units
