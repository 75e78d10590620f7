"""Numbers as they are written: missing values, decimal marks and marks between thousands."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from .._dsp.jit import Array

MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"}  # in any letter case

# Makes the error about a row, from the row's label and the cause.
Blame = Callable[[int, str], ValueError]

# The digits before the decimal mark are plain, or in groups of three with one mark between them.
_WRITTEN = {
    decimal: re.compile(
        rf"[-+]?(?=[{decimal}]?\d)(?:\d*|[1-9]\d{{0,2}}([{other}\s'\u2019])\d{{3}}(?:\1\d{{3}})*)"
        rf"(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LEAST_DROP = 20  # from the whole numbers to the others, which real decimals do not make
_BY_CHANCE = 2  # cells that may all have three digits after a comma


def _bare(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first number that can be read in only one way."""
    for cell in map(_bare, cells):
        # Spreadsheets make 1.038.145 of 1.038145, so points alone do not show a decimal comma.
        for mark, other in (".,", ",.") if "," in cell else (".,",):
            if _WRITTEN[mark].fullmatch(cell) and not _WRITTEN[other].fullmatch(cell):
                return mark
    return None


def number(cell: str, decimal: str | None = None) -> float:
    """Return a cell as a number, or NaN where it says that it has none."""
    if (text := _bare(cell)).lower() in MISSING:
        return math.nan
    decimal = decimal or decimal_mark([text]) or ("," if "," in text else ".")
    if match := _WRITTEN[decimal].fullmatch(text):
        value = float(text.replace(match[1] or " ", "").replace(",", "."))
        if math.isfinite(value):
            return value
    if any(written.fullmatch(text) for written in _WRITTEN.values()) and not match:
        raise ValueError(_one_mark(decimal, text))
    raise ValueError(
        f"expected a number without a unit, got {text[:40]!r}. Mend it, or write NaN for a "
        "missing value."
    )


def _one_mark(decimal: str, cell: str) -> str:
    return (
        f"expected {decimal!r} as the decimal mark, as in other lines; got {cell!r}. Save the file "
        "with one decimal mark and no marks between thousands."
    )


def _either_mark(cell: str) -> str:
    return (
        f"the mark in {cell!r} could separate thousands or decimals. Save the file without marks "
        'between thousands or, for a plain table, pass its decimal mark as in decimal=",".'
    )


def numbers(column: pd.Series, blame: Blame, usual: str | None = None) -> pd.Series:
    """Return a column of text as floats. `usual` is the decimal mark that its file shows."""
    codes, distinct = pd.factorize(column.fillna(""))
    cells = list(map(_bare, distinct.tolist()))

    def error(k: int, cause: str) -> ValueError:
        return blame(column.index[(codes == k).argmax()], cause)

    own = decimal_mark(cells)
    unclear = [k for k, cell in enumerate(cells) if _EITHER.fullmatch(cell)]
    commas = [k for k in unclear if "," in cells[k]]
    if not (own or usual) and len(commas) > _BY_CHANCE:
        raise error(commas[0], _either_mark(cells[commas[0]]))
    decimal = own or usual or ("," if commas else ".")
    # Among numbers such as 1.5, the cell 1,234 may be a slip, unless another reads like 1,234.5.
    others = [k for k in unclear if decimal not in cells[k]]
    if own and others and not any(len(re.findall("[.,]", cell)) > 1 for cell in cells):
        raise error(others[0], _one_mark(decimal, cells[others[0]]))
    values = np.empty(len(cells))
    for k, cell in enumerate(cells):
        try:
            values[k] = number(cell, decimal)
        except ValueError as cause:
            raise error(k, str(cause)) from None
    return pd.Series(values[codes], column.index, name=column.name)


def refuse_grouped(column: pd.Series, texts: Callable[[], pd.Series], blame: Blame) -> None:
    """Raise if numbers like 1.001 stand among ones like 990. `texts` gives them as written."""
    values: Array = column.to_numpy()
    for part in (values[:64], values):  # nearly every column of decimals ends at the first
        sizes = np.abs(part)
        if (sizes >= 1000).any() or ((sizes < 1) & (sizes > 0)).any():
            return
        has_mark = np.floor(sizes) < sizes
        thousands = sizes[has_mark] * 1000
        if (np.abs(thousands - thousands.round()) > 1e-6).any():
            return
    is_plain = ~has_mark & (sizes >= 100)
    if is_plain.any():  # among values above 0, -999 is a code for a missing one
        is_plain &= np.isin(np.sign(values), np.sign(values[has_mark]))
    if is_plain.any() and np.median(sizes[is_plain]) > _LEAST_DROP * np.median(sizes[has_mark]):
        lines = column.index[[has_mark.argmax(), is_plain.argmax()]]
        marked, plain = map(_bare, texts()[lines])
        if _EITHER.fullmatch(marked) and plain.lstrip("+-").isdigit():
            raise blame(lines[0], _either_mark(marked))
