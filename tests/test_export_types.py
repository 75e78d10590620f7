"""Exported numbers stay numbers, and text stays text."""

import csv
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from skaffect import io, signal_frame
from skaffect.features import StatisticalFeatures


def exported(path, labels):
    """Return the subjects, recordings and conditions, as a spreadsheet types them."""
    X = signal_frame({"eda": [np.ones(8)] * 2}, 4)
    X.index = pd.MultiIndex.from_arrays([labels, labels], names=X.index.names)
    io.export_features(StatisticalFeatures("mean").fit_transform(X), path, X, labels)
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path)["features"].values)
    else:
        rows = list(csv.reader(path.read_text().splitlines(), quoting=csv.QUOTE_NONNUMERIC))
    return [[row[k] for row in rows[1:]] for k in range(3)]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([-0.5, 2], [-0.5, 2]),
        (np.float32([-0.5, 2]), [-0.5, 2]),
        (np.int8([-1, 1]), [-1, 1]),
        (pd.array([-1, 1], "Int64"), [-1, 1]),
        (pd.Categorical([-1, 1]), [-1, 1]),
        ([Decimal("-0.5"), Decimal(2)], [-0.5, 2]),
        ([-1, "007"], [-1, "007"]),
        ([2**60 + 1, 3], [str(2**60 + 1), 3]),
        (pd.to_datetime(["2024-05-01"] * 2, utc=True), ["2024-05-01 00:00:00+00:00"] * 2),
    ],
)
def test_numbers_of_every_type_stay_numbers(tmp_path, name, labels, expected):
    assert exported(tmp_path / name, labels) == [expected] * 3


def test_text_that_looks_like_a_number_or_a_formula_stays_text(tmp_path):
    assert exported(tmp_path / "a.csv", ["-0.5", "=1+1"]) == [["'-0.5", "'=1+1"]] * 3
    assert exported(tmp_path / "a.xlsx", ["-0.5", "=1+1"]) == [["-0.5", "=1+1"]] * 3
