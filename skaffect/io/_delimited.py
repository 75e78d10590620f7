"""CSV, TSV and xlsx tables with any header, as spreadsheets and people save them."""

import gzip
import io
import re
import zipfile
from collections import Counter
from itertools import chain, dropwhile, islice, repeat, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._extras import import_extra
from ._plain_numbers import parse_plain_numbers
from ._recording import UNIT, blaming, by_name, check_size, is_marker_name
from ._text import BEGINNING, DELIMITERS, MOST_TITLE_LINES, Line, TextFile, split
from ._thousands import first_grouped

MOST_TEXT_BYTES = 2**32
_VALUE = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,:/ eETZ+-]*(?: ?[AP]M)?")
_NO_VALUE = ["", "--", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL"]


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    last: Line  # above the rows


def read_bytes(path: Path, sheet: Any = None) -> TextFile:
    """Return a file's text: unpacked if it is gzipped, and as CSV if it is a workbook."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    with blaming(path, f"a {suffix} file"):
        if suffix == ".xlsx":
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        elif suffix == ".gz":  # whose end states the size, or is no end
            with path.open("rb") as file:
                file.seek(-4, 2)
                size = int.from_bytes(file.read(), "little")
        check_size(path, size, MOST_TEXT_BYTES)
        if suffix == ".xlsx":
            return TextFile(str(path), _sheet_as_csv(path, sheet))
        with (gzip.open if suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(size + 1)
        if len(data) > size:
            raise EOFError("it unpacks to more than it states")
    # Python's csv module ends lines so on Windows, and pandas would take each for two.
    return TextFile(
        str(path), data.replace(b"\r\r\n", b"\n") if b"\r\r\n" in data[: 2**16] else data
    )


def _sheet_as_csv(path: Path, sheet: Any) -> bytes:
    import_extra("openpyxl", "io")
    with pd.ExcelFile(path) as book:
        names = (
            book.sheet_names
            if sheet is None
            else [name for name in book.sheet_names if name == sheet]
        )
        filled = [
            t
            for name in names
            if not (t := pd.read_excel(book, name, header=None, dtype=object)).empty
        ]
        if len(filled) != 1:
            raise ValueError(
                f"Expected one sheet with data in {path}. Choose among {book.sheet_names} with "
                "sheet=."
            )
    return filled[0].to_csv(header=False, index=False).encode()


def _shape(cells: list[str]) -> frozenset[int]:
    """Return where `cells` hold a number or a date, or say that they have none."""
    return frozenset(
        k for k, c in enumerate(cells) if c and (_VALUE.fullmatch(c) or c in _NO_VALUE)
    )


def _find_layout(lines: list[Line], delimiter: str) -> Layout | None:
    """Take the fullest line of words above the first of the usual rows, and its line of units."""
    table = [(line, cells) for line in lines if any(cells := split(line.text, delimiter))]
    shapes = [_shape(cells) for _, cells in table]
    if not any(shapes):
        return None
    # A title may hold numbers too. Of shapes that are equally common, the later counts.
    usual = Counter(filter(None, reversed(shapes))).most_common(1)[0][0]
    begins = (k for k, shape in enumerate(shapes) if min(usual) in shape and not all(shapes[:k]))
    first = next(
        (k for k in begins if any(table[k][1][: min(usual)]) <= any(table[-1][1][: min(usual)])), 0
    )
    words = list(
        takewhile(lambda k: not shapes[k], dropwhile(shapes.__getitem__, range(first - 1, -1, -1)))
    )
    if not words:
        return None
    filled = [sum(map(bool, table[k][1])) for k in words]
    lowest = table[words[0]][1]
    if (
        len(words) > 1
        and filled[1] >= filled[0]
        and any(UNIT.fullmatch(c.strip("[]()")) for c in lowest)
    ):
        units = (cell.strip("[]()-") for cell in chain(lowest, repeat("")))
        pairs = zip(table[words[1]][1], units, strict=False)
        return Layout(
            delimiter, [f"{n} [{u}]" if n and u else n for n, u in pairs], table[words[0]][0]
        )
    enough = min(max(filled), sum(map(bool, table[first][1])))
    last, names = table[next(k for k, count in zip(words, filled, strict=True) if count >= enough)]
    return Layout(delimiter, names, last)


def find_layout(file: TextFile, names: Any = None) -> Layout:
    """Return the delimiter and the header. With `names`, the file need have no header."""
    lines = list(islice(file.lines(), 2 * MOST_TITLE_LINES))
    text = "".join(line.text for line in lines)
    for delimiter in filter(text.__contains__, DELIMITERS):
        layout = _find_layout(lines, delimiter)
        if names is not None:
            layout = Layout(delimiter, list(names), layout.last if layout else BEGINNING)
        if layout and len(layout.names) > 1:
            first = next(
                (line.text for line in lines[layout.last.number :] if line.text.strip()), ""
            )
            if delimiter in first:
                return layout
    # In a single column a comma is a decimal mark.
    layout = _find_layout(lines, ";")
    if names is not None and len(names) == 1:
        return Layout(";", list(names), layout.last if layout else BEGINNING)
    if layout is None or names is not None:
        raise file.error(
            1,
            "expected a header and rows of numbers, separated by commas, semicolons or tabs; the "
            f"file begins with {lines[0].text[:60] if lines else ''!r}. For one without a header, "
            "pass the names= of all its columns.",
        )
    return layout


def _refuse_thousands(file: TextFile, layout: Layout, column: pd.Series, k: int) -> None:
    def text_at(row: int) -> str:
        line = file.data.splitlines()[column.index[row] - 1]
        return split(line.decode(errors="replace").lstrip("\ufeff"), layout.delimiter)[k]

    if column.dtype.kind == "f" and (row := first_grouped(column.to_numpy(), text_at)) is not None:
        raise file.error(
            column.index[row],
            f"the mark in {text_at(row)!r} could separate thousands or decimals. Save the file "
            "without separators of thousands.",
        )


def _parsed(file: TextFile, layout: Layout) -> pd.DataFrame:
    """Return the cells under the numbers of their lines and columns, as pandas reads them."""
    if "\N{REPLACEMENT CHARACTER}" in "".join(layout.names):
        raise file.error(layout.last.number, "expected UTF-8, to tell the units. Save the file so.")
    delimiter, width, offset = layout.delimiter, len(layout.names), layout.last.end
    filled = width - (width > 1 and not layout.names[-1])
    columns = parse_plain_numbers(file.data, offset, filled, delimiter, closes=filled > 1)
    if columns is not None:
        return pd.DataFrame(columns.T, copy=False)
    head = [split(line.text, delimiter) for line in islice(file.lines(layout.last), 20)]
    has_commas = any(re.fullmatch(r"[-+]?\d*,\d+(e.*)?", c, re.I) for cells in head for c in cells)
    if has_commas:
        file.number("0,0", layout.last.number + 1)  # so that a point is then refused
    body = io.BytesIO(file.data)
    body.seek(offset)
    try:
        return pd.read_csv(
            body,
            sep=delimiter,
            names=range(max([width, *map(len, head)])),
            decimal="," if has_commas and delimiter != "," else ".",
            skip_blank_lines=False,
            skipinitialspace=delimiter != "\t",
            na_values=_NO_VALUE,
            keep_default_na=False,
            low_memory=False,
            encoding_errors="replace",
        )
    except pd.errors.ParserError as error:
        found = re.search(r"line (\d+)", str(error))
        line = layout.last.number + int(found[1] if found else 1)
        raise file.error(
            line, f"expected {width} cells as in the header, got more or an open quote."
        ) from error


def _as_numbers(file: TextFile, column: pd.Series, name: str) -> pd.Series:
    """Return a column of text as floats, if it has many numbers and is not named like labels."""
    cells = column.astype("str").str.strip().replace("", np.nan)
    some = cells.dropna()[:: len(cells) // 200 + 1]
    numbers = some.str.fullmatch("[-+\N{MINUS SIGN}]?[0-9.,]+([eE][-+]?[0-9]+)?( .{1,3})?|-")
    if not numbers.all() and (is_marker_name(name) or numbers.mean() < 0.2):
        return cells
    return pd.Series(list(map(file.number, cells.fillna(""), cells.index)), cells.index, float)


def _check_widths(file: TextFile, layout: Layout, table: pd.DataFrame) -> None:
    """Raise for a row with too many cells, or too few. Only a shorter channel's may end early."""
    width = max(k for k, name in enumerate(layout.names) if name) + 1
    for k in table.columns[len(layout.names) :]:
        if (line := table[k].first_valid_index()) is not None:
            raise file.error(line, f"expected {width} cells as in the header, got more.")
    if width > 1 and table[width - 1].hasnans:
        texts, delimiter = file.data.splitlines(), layout.delimiter.encode()
        rows = table.index[table.notna().any(axis=1)]
        short = [n for n in rows if texts[n - 1].count(delimiter) < width - 1]
        is_ragged = 1 < len(short) < len(rows) and short[0] == rows[-len(short)]
        if short and not is_ragged:
            raise file.error(
                short[0], f"expected {width} cells, got fewer. It is cut short or damaged."
            )


def read_rows(file: TextFile, layout: Layout) -> pd.DataFrame:
    """Return the rows under their line numbers, without those at the ends that are empty.

    ``attrs["empty"]`` has the empty rows in between, each with whether it is a bare line.
    """
    table, width = _parsed(file, layout), len(layout.names)
    table.index = pd.RangeIndex(len(table)) + layout.last.number + 1
    for k, dtype in table.dtypes.items():
        if dtype.kind != "f" and dtype.kind != "i":
            table[k] = _as_numbers(file, table[k], layout.names[k] if k < width else "")
        _refuse_thousands(file, layout, table[k], k)
    _check_widths(file, layout, table)
    empty = {}
    if table[0].hasnans and len(void := table.index[table.isna().all(axis=1)]):
        texts = file.data.splitlines()
        empty = {
            n: not texts[n - 1].strip(b" ") for n in void if not texts[n - 1].strip(b' ";,|\t')
        }
        filled = table.index.drop(list(empty))
        # pandas writes a lone column's NaN as "", also in the first row.
        first = min([filled.min(), *(n for n in empty if texts[n - 1] == b'""')])
        table = table.loc[first : filled.max()] if len(filled) else table[:0]
    if table.empty:
        raise file.error(layout.last.number + 1, "expected rows of numbers, got none.")
    named = [k for k in table.columns[:width] if layout.names[k] or table[k].notna().any()]
    table = table if len(named) == table.shape[1] else table[named]
    names = (layout.names[k] or ("unnamed" if k == named[0] else "") for k in named)
    table.columns = pd.Index(list(by_name(zip(names, named, strict=True))))
    table.attrs["empty"] = {n: is_bare for n, is_bare in empty.items() if n in table.index}
    return table


def without_empty_rows(table: pd.DataFrame) -> pd.DataFrame:
    empty = table.attrs.pop("empty", {})
    return table.drop(index=list(empty)) if empty else table


def read_cells(path: Path, sheet: Any = None) -> pd.DataFrame:
    """Return a table under its line numbers, in which columns of numbers are floats."""
    file = read_bytes(path, sheet)
    table = without_empty_rows(read_rows(file, find_layout(file)))
    whole = [name for name, dtype in table.dtypes.items() if dtype.kind == "i"]
    return table.astype(dict.fromkeys(whole, float)) if whole else table
