"""The rows of a table in a text file. Every reader of text gets its cells here, from pandas."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .headers import has_no_thousands, holds_numbers
from .layout import SPACES, Layout, find_layout, key_of, split
from .numbers import MISSING, decimal_mark, numbers, refuse_grouped
from .recording import by_name
from .text import HEAD_BYTES, TextFile

# pandas looks for these in every column, and among labels "None" is one of them.
_SPELLED = ["NaN", *(own for word in MISSING - {"none"} for own in (word, word.upper()))]
_HEAD_ROWS = 20


class Table:
    """The rows below a header, under the numbers of their lines. Empty ones at the ends are cut.

    Columns are found by name in any letter case and punctuation.
    """

    def __init__(self, file: TextFile, layout: Layout, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f'Expected decimal="." or ",", got {decimal!r}.')
        self.file, self.layout, self._is_decimal_stated = file, layout, decimal is not None
        self._first = layout.last.number + 1  # the first row's line
        tail = file.data[max(layout.last.end, len(file.data) - HEAD_BYTES) :]
        empty = tail[len(tail.rstrip(b' \t\r\n";,|')) :].splitlines(keepends=True)[1:]
        self._data = file.data[: len(file.data) - sum(map(len, empty))]
        lines = islice(file.lines(layout.last), _HEAD_ROWS)
        head = [split(line.text, layout.delimiter) for line in lines]
        self._decimal = decimal or decimal_mark(cell for cells in head for cell in cells)
        self._width = max([len(layout.names), *map(len, head)])
        self._cells = cells = self._parsed(na_values=_SPELLED)
        # The lines of the empty rows in between, each with whether it lacks even delimiters.
        self.empty_rows: dict[int, bool] = {}
        if cells[0].hasnans and cells.isna().all(axis=1).any():
            self._take_out_empty_rows()
        self._places = by_name(
            (name or "unnamed", k)
            for k, name in enumerate(layout.names)
            if name or self._cells[k].notna().any()
        )

    @classmethod
    def with_columns(cls, file: TextFile, columns: Collection[str]) -> Self:
        """Return the table whose header has these `columns`, among others and in any order."""
        return cls(file, find_layout(file, columns=columns))

    def _body(self) -> io.BytesIO:
        body = io.BytesIO(self._data)
        body.seek(self.layout.last.end)
        return body

    def _parsed(self, **options: Any) -> pd.DataFrame:
        delimiter, first = self.layout.delimiter, self._first
        try:
            # A column of numbers and words is read again as text.
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                cells = pd.read_csv(
                    self._body(),
                    sep=r"\s+" if delimiter == SPACES else delimiter,
                    names=range(self._width),
                    decimal=self._decimal if self._decimal not in (None, delimiter) else ".",
                    skip_blank_lines=False,
                    skipinitialspace=self._data.find(b" ", self.layout.last.end) >= 0,  # it is slow
                    keep_default_na=False,
                    **options,
                )
        except pd.errors.ParserError as error:
            found = re.search(r"line (\d+)", str(error))
            line = first + (int(found[1]) - 1 if found else 0)
            raise self._wrong_width(line, "more, or an open quote") from error
        cells.index = pd.RangeIndex(first, first + len(cells))
        return cells

    @cached_property
    def _texts(self) -> pd.DataFrame:
        """The cells as they are written, for the columns that pandas cannot read as numbers."""
        return self._parsed(dtype=str, na_filter=False)

    @cached_property
    def _counts(self) -> pd.Series:
        """The number of cells in each line, which pandas does not tell."""
        text, delimiter = io.TextIOWrapper(self._body(), "utf-8"), self.layout.delimiter
        lines = (
            " ".join(line.split()) if delimiter == SPACES else line.lstrip(" ") for line in text
        )
        try:
            counts = list(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        except csv.Error as error:
            raise self._wrong_width(self._first, "an open quote") from error
        return pd.Series(counts, range(self._first, self._first + len(counts)))

    def _wrong_width(self, line: int, came: str) -> ValueError:
        width = sum(map(bool, self.layout.names))
        has_header = re.search("(?i)[a-z]{2}", self.layout.last.text)
        cells = "cells as in the header" if has_header else "value(s) in each row"
        return self.file.error(
            line,
            f"expected {width} {cells}, got {came}. The file is cut short or damaged, or has a "
            "delimiter within a cell.",
        )

    def _take_out_empty_rows(self) -> None:
        cells = self._cells
        void = cells.index[cells.isna().all(axis=1)]
        void = void[(self._texts.loc[void].map(str.strip) == "").all(axis=1)]  # and not "NaN"
        self._cells = cells = cells.drop(index=void)
        if len(cells) and len(void):
            is_bare = self._counts[void] == 0
            # pandas writes a lone column's NaN as "", also in the first row.
            is_inside = (void > cells.index[0]) | (~is_bare & (self._width == 1))
            self.empty_rows = is_bare[is_inside & (void < cells.index[-1])].to_dict()

    @property
    def names(self) -> list[str]:
        """The columns' names, of which one that repeats has got a number."""
        return list(self._places)

    @property
    def lines(self) -> pd.Index:
        """The number of each row's line."""
        return self._cells.index

    def _check_widths(self) -> None:
        """Raise for a row with too many or too few cells. A shorter channel's may end early."""
        cells, names = self._cells, self.layout.names
        for k in range(len(names), self._width):
            if (line := cells[k].first_valid_index()) is not None:
                raise self._wrong_width(line, "more")
        width = max(k for k, name in enumerate(names) if name) + 1
        if width == 1 or not cells[width - 1].hasnans:
            return
        marks = self._data.count(self.layout.delimiter.encode(), self.layout.last.end)
        if self.layout.delimiter != SPACES and marks == len(cells) * (self._width - 1):
            return
        short = self.lines[self._counts[self.lines] < width]
        is_ragged = 1 < len(short) < len(cells) and short[0] == self.lines[-len(short)]
        if len(short) and (not is_ragged or self.layout.delimiter == SPACES):
            raise self._wrong_width(short[0], "fewer")

    def _place(self, name: str) -> int:
        if name in self._places:
            return self._places[name]
        return next(k for own, k in self._places.items() if key_of(own) == key_of(name))

    def _written(self, k: int) -> pd.Series:
        column = self._cells[k]
        return column if column.dtype == "str" else self._texts[k].loc[self.lines]

    def _numbers(self, k: int) -> pd.Series:
        column = self._cells[k]
        if column.dtype.kind == "i":
            return column
        # pandas cannot take one mark for both the delimiter and the decimals.
        is_read = column.dtype.kind == "f" and self._decimal != self.layout.delimiter
        if not is_read or np.isinf(column.to_numpy()).any():
            # Semicolons separate the cells where the comma is the decimal mark.
            has_commas = self.layout.delimiter == ";" and has_no_thousands(self.layout.names[k])
            usual = self._decimal or ("," if has_commas else None)
            column = numbers(self._written(k), self.file.error, usual)
        if not self._is_decimal_stated:
            refuse_grouped(column, lambda: self._written(k), self.file.error)
        return column

    def numbers(self, names: Sequence[str]) -> list[Array]:
        """Return these columns as floats, with NaN where a cell has no value."""
        self._check_widths()
        return [self._numbers(self._place(name)).to_numpy(float) for name in names]

    def text(self, name: str) -> list[str]:
        """Return a column's cells as text, which is empty where a cell has no value."""
        self._check_widths()
        return self._written(self._place(name)).fillna("").str.strip().tolist()

    def frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the columns `names`, by default all: each as numbers, or else as text."""
        self._check_widths()
        if not len(self.lines):
            raise self.file.error(self._first, "expected rows of numbers, got none.")
        columns = {}
        for name in self.names if names is None else names:
            k = self._place(name)
            if self._cells[k].dtype.kind in "fi" or holds_numbers(name, self._written(k)):
                columns[name] = self._numbers(k)
            else:
                columns[name] = self._written(k).str.strip().replace("", np.nan)
        return pd.DataFrame(columns, copy=False)

    def keep_rows_of(self, names: Sequence[str]) -> list[str]:
        """Keep the rows in which a cell is one of `names`, and return whose each is.

        Footnotes and totals go, and the column of names may be called anything.
        """
        spelled = {name.casefold(): name for name in names}
        lines: dict[str, int] = {}
        for line, *cells in self._texts.itertuples():
            name = next(filter(None, (spelled.get(c.strip().casefold()) for c in cells)), None)
            if name and lines.setdefault(name, line) != line:
                raise self.file.error(line, f"{name} is also on line {lines[name]}. Keep one.")
        self._cells = self._cells.loc[list(lines.values())]
        return list(lines)

    def require(self, holds: Array, expected: str) -> None:
        """Raise for the first row of which `holds` is false."""
        if not holds.all():
            line = self.lines[holds.argmin()]
            cells = self._texts.loc[line].tolist()
            raise self.file.error(line, f"expected {expected}, got {cells[:12]}.")
