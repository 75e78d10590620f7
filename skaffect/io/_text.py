"""Lines, cells and numbers of a text file, with errors that say where."""

import csv
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

DELIMITERS = ";\t|,"
MOST_TITLE_LINES = 50

# Python's csv module ends lines with \r\r\n on Windows unless told otherwise.
_LINE = re.compile(rb"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


class Line(NamedTuple):
    """One line of a file, without its ending."""

    number: int  # from 1
    text: str
    end: int  # where the next line's bytes begin


BEGINNING = Line(0, "", 0)


def split(text: str, delimiter: str) -> list[str]:
    """Return the cells of one line, without quotes and padding."""
    if '"' not in text or len(text) > csv.field_size_limit():
        return [cell.strip() for cell in text.split(delimiter)]
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


class TextFile:
    """The bytes of a UTF-8 file, under the name that errors call it by."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self._decimal_mark: str | None = None
        if (position := data.find(0)) >= 0:
            raise self.error(
                data.count(b"\n", 0, position) + 1,
                "expected text, got zero bytes. The file is damaged, or was not saved as UTF-8.",
            )

    def error(self, line: int, cause: str) -> ValueError:
        """Return an error about one line."""
        return ValueError(f"{self.name}, line {line}: {cause}")

    def lines(self, after: Line = BEGINNING) -> Iterator[Line]:
        """Yield the lines that follow `after`."""
        for number, match in enumerate(_LINE.finditer(self.data, after.end), after.number + 1):
            text = match[0].decode(errors="replace").lstrip("\ufeff").rstrip("\r\n")
            yield Line(number, text, match.end())

    def number(self, cell: str, line: int) -> float:
        """Return a cell as a number, or NaN where it says that it has none.

        The decimal mark is a point or a comma, but the same throughout the file: one of them
        could otherwise be separating thousands.
        """
        if cell.lower() in _MISSING:
            return math.nan
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in cell:
            raise self.error(
                line,
                f"expected a number without unit or thousands separator, got {cell[:40]!r}. "
                "Mend it, or write NaN for a missing value.",
            )
        if mark := "," if "," in cell else "." if "." in cell else None:
            self._decimal_mark = self._decimal_mark or mark
            if mark != self._decimal_mark:
                raise self.error(
                    line,
                    f"expected {self._decimal_mark!r} as the decimal mark, as in other lines; got "
                    f"{cell!r}. Save the file with one mark and no thousands separator.",
                )
        return value
