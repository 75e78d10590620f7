"""pandas' own extension-array suite, run against both dtypes."""

import re

import numpy as np
import pandas as pd
import pytest
from pandas.tests.extension import base
from pandas.tests.extension.conftest import *  # noqa: F403

from skaffect import BeatsDtype, SignalDtype

A, B, C = [0.0, 1.0], [0.5, 1.25, 2.0], [0.75]


@pytest.fixture(params=[SignalDtype(4.00408, "eda"), BeatsDtype()], ids=["signal", "beats"])
def dtype(request):
    return request.param


@pytest.fixture
def data(dtype):
    return pd.array([np.arange(2 + i % 3) + i / 8 for i in range(10)], dtype=dtype)


@pytest.fixture
def data_missing(dtype):
    return pd.array([None, A], dtype=dtype)


@pytest.fixture
def data_for_grouping(dtype):
    return pd.array([B, B, None, None, A, A, B, C], dtype=dtype)


@pytest.fixture
def data_for_sorting(dtype):
    return pd.array([B, C, A], dtype=dtype)


@pytest.fixture
def data_missing_for_sorting(dtype):
    return pd.array([B, None, A], dtype=dtype)


NOT_APPLICABLE = {
    r"test_compare_(scalar|array)\[\w+-[lg][te]\]": "one recording is not greater than another",
    r"test_searchsorted": "NumPy unpacks the cell that is searched for",
    r"test_plot_on_y_axis": "a cell is not a number",
    r"test_json_roundtrip": "JSON has no place for the dtype",
    r"test_value_counts_with_normalize": "counts are never missing, so they stay NumPy numbers",
}


@pytest.fixture(autouse=True)
def expect_failure_where_not_applicable(request):
    for pattern, reason in NOT_APPLICABLE.items():
        if re.match(pattern, request.node.name):
            request.applymarker(pytest.mark.xfail(reason=reason))


class TestExtensionArray(base.ExtensionTests):
    def _get_expected_exception(self, op_name, obj, other):
        is_refused = "divmod" in op_name or pd.DataFrame(obj).dtypes.iloc[0] == "beats"
        return TypeError if is_refused else None

    def test_arith_series_with_array(self, data, all_arithmetic_operators):
        # pandas' own version builds the other column without its dtype, as objects.
        other = pd.Series(data.take([0] * len(data)))
        self.check_opname(pd.Series(data), all_arithmetic_operators, other)

    def _combine(self, obj, other, op):
        """Return what plain NumPy makes of each pair of cells."""
        if isinstance(obj, pd.DataFrame):
            return self._combine(obj.iloc[:, 0], other, op).to_frame()
        others = other if isinstance(other, pd.Series) else [other] * len(obj)
        rows = []
        for pair in zip(obj, others, strict=True):
            length = max(map(len, pair))
            a, b = (np.append(cell, [np.nan] * (length - len(cell))) for cell in pair)
            with np.errstate(all="ignore"):
                rows.append(np.where(np.isfinite([a, b, op(a, b)]).all(0), op(a, b), np.nan))
        return pd.Series(rows, name=obj.name, dtype=op(obj, other).dtype)
