"""Features as a table for R or a spreadsheet."""

import csv
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._extras import import_extra
from .._files import PathLike, replacing
from .._frame.columns import describe, frame_dtypes, is_timed
from .._frame.feature_units import recorded_units
from .._frame.pairing import check_order

_SHEET_SHAPE = 2**20 - 1, 2**14


def _as_text(value: Any) -> Any:
    """Mark text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{value}" if is_formula else value


def _number_or_text(value: Any) -> Any:
    """Keep a number, unless it is a name with more digits than a spreadsheet holds."""
    is_too_long = isinstance(value, Integral) and abs(int(value)) >= 10**15
    if isinstance(value, Real | Decimal) and not isinstance(value, bool) and not is_too_long:
        return value
    return None if pd.isna(value) else str(value)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    words = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: column.map(_as_text) for name, column in words.items()})
    table.rename(columns=_as_text).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _write_workbook(sheets: dict[str, pd.DataFrame], path: Path) -> None:
    openpyxl = import_extra("openpyxl", "io")
    book = openpyxl.Workbook(write_only=True)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)

        def cell(value: Any, sheet: Any = sheet) -> Any:
            if not isinstance(value, str):
                return None if pd.isna(value) else value
            text = openpyxl.cell.WriteOnlyCell(sheet, value)
            text.data_type = "s"  # even if it begins with =
            return text

        for row in table.columns, *table.itertuples(index=False):
            sheet.append(list(map(cell, row)))
    book.save(path)


def export_features(
    features: pd.DataFrame,
    path: PathLike,
    X: pd.DataFrame | None = None,
    condition: ArrayLike | None = None,
    *,
    units: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Write a row for each window or epoch, with whose it is, and a dictionary of units.

    Parameters
    ----------
    features : DataFrame
        From a feature step, with its index. A column knows its unit until its values are changed.
    path : path
        An ``.xlsx`` file gets the sheets ``features`` and ``units``, and keeps names such as
        ``007`` as text. Beside a ``.csv`` file comes ``<name>_units.csv``. Both are UTF-8 with text
        in quotes, and text that begins like a formula gets an apostrophe before it.
    X : DataFrame, optional
        The signals that the features are of. They are not needed.
    condition : array-like, optional
        Each row's label. Here and in the index, numbers stay numbers and text stays text.
    units : dict, optional
        Units by column, such as a fitted step's ``units_``. They replace the columns' own.

    Returns
    -------
    DataFrame
        The dictionary. A unit is ``1`` for a plain number, and empty where it is not known.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise ValueError(f"Expected a name that ends in .csv or .xlsx, got {path}.")
    if any(map(is_timed, features.dtypes)) or "subject" not in features.index.names:
        raise ValueError(
            "Expected features with the index of their rows, got the levels "
            f"{list(features.index.names)} and {describe(frame_dtypes(features))}."
        )
    whose = features.index.to_frame(index=False).drop(columns="row", errors="ignore")
    if condition is not None:
        check_order(features, condition=condition)
        whose.insert(min(2, whose.shape[1]), "condition", np.asarray(condition, object))
    whose = whose.astype(object).map(_number_or_text)
    table = pd.concat([whose, features.reset_index(drop=True).rename(columns=str)], axis=1)
    numbers = whose.select_dtypes("number")
    listed = {n: "s" if n == "start" else "1" if n in numbers else "text" for n in whose}
    given = {} if units is None else dict(units)
    if given and given.keys().isdisjoint(features):
        raise ValueError(f"Expected units of the features' columns, got those of {list(given)}.")
    listed |= {str(name): given.get(name, unit) for name, unit in recorded_units(features).items()}
    dictionary = pd.DataFrame(listed.items(), columns=["column", "unit"])
    if path.suffix.lower() == ".csv":
        with replacing(path) as new, replacing(path.with_stem(f"{path.stem}_units")) as beside:
            _write_csv(table, new)
            _write_csv(dictionary, beside)
    elif np.greater(table.shape, _SHEET_SHAPE).any():
        raise ValueError(
            f"Expected at most {_SHEET_SHAPE} cells for a sheet, got {table.shape}. Use .csv."
        )
    else:
        with replacing(path) as new:
            _write_workbook({"features": table, "units": dictionary}, new)
    return dictionary
