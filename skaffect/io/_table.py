"""Tables with a header, as spreadsheets and people save them."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from .._dsp.jit import Array
from ._text import DELIMITERS, MOST_TITLE_LINES, Line, TextFile, split


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def find_header(file: TextFile, columns: Collection[str]) -> tuple[Line, str, list[str]]:
    """Return the first line that names all `columns`, the delimiter that shows it, and its keys."""
    for line in islice(file.lines(), MOST_TITLE_LINES):
        for delimiter in DELIMITERS:
            keys = [_key(cell) for cell in split(line.text, delimiter)]
            if all(keys.count(_key(name)) == 1 for name in columns):
                return line, delimiter, keys
    first = next((line.text for line in file.lines() if line.text.strip()), "")
    raise file.error(
        1,
        f"expected a header with the columns {list(columns)}, once each; the file begins with "
        f"{first[:100]!r}. Use the publisher's file.",
    )


class Table:
    """The rows below a header, whose `columns` are found in any order, case and punctuation."""

    def __init__(self, file: TextFile, columns: Collection[str]) -> None:
        self.file = file
        header, delimiter, keys = find_header(file, columns)
        self._positions = {name: keys.index(_key(name)) for name in columns}
        self._width = len(keys)
        rows = ((line.number, split(line.text, delimiter)) for line in file.lines(header))
        self.rows = {number: cells for number, cells in rows if any(cells)}

    def keep_rows_of(self, names: Sequence[str]) -> list[str]:
        """Keep the rows in which a cell is one of `names`, and return whose each is.

        Footnotes and totals go, and the column of names may be called anything.
        """
        spelled = {name.casefold(): name for name in names}
        lines: dict[str, int] = {}
        for line, cells in self.rows.items():
            name = next(filter(None, (spelled.get(cell.casefold()) for cell in cells)), None)
            if name and lines.setdefault(name, line) != line:
                raise self.file.error(line, f"{name} is also on line {lines[name]}. Keep one.")
        self.rows = {line: self.rows[line] for line in lines.values()}
        return list(lines)

    def text(self, column: str) -> list[str]:
        """Return a column's cells."""
        needed = max(self._positions.values()) + 1
        for line, cells in self.rows.items():
            if len(cells) < needed or (len(cells) > self._width and any(cells[self._width :])):
                raise self.file.error(
                    line,
                    f"expected {self._width} cells as in the header, got {cells[:12]}. The file is "
                    "cut short, or has a delimiter within a cell.",
                )
        position = self._positions[column]
        return [cells[position] for cells in self.rows.values()]

    def numbers(self, column: str) -> Array:
        """Return a column as floats, with NaN where a cell has no value."""
        return np.fromiter(map(self.file.number, self.text(column), self.rows), float)

    def require(self, holds: Array, expected: str) -> None:
        """Raise for the first row of which `holds` is false."""
        if not holds.all():
            line = list(self.rows)[holds.argmin()]
            raise self.file.error(line, f"expected {expected}, got {self.rows[line][:12]}.")
