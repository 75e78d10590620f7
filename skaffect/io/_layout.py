"""How a table is laid out in its file: the delimiter, the title, the header and its units."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, dropwhile, islice, repeat, takewhile
from typing import NamedTuple

from ._headers import UNIT
from ._numbers import MISSING
from ._text import BEGINNING, MOST_TITLE_LINES, Line, TextFile

SPACES = " "  # as a delimiter, any run of spaces and tabs
_DELIMITERS = ";\t|," + SPACES  # a comma may be a decimal mark, and a space padding
_NO_DELIMITER = "\x1f"  # for a single column
_VALUE = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,:/\s'\u2019eETZ+-]*(?: ?[AP]M)?")
_NO_VALUE = MISSING - {"", "-", "--", "?", "none"}  # which a line of units may have too
_COMMENT = re.compile(r"^[#%] *(Labels:= *)?")  # as NumPy and BioSPPy write their headers


class Layout(NamedTuple):
    """The columns of a table, of which those without a name may be empty."""

    delimiter: str
    names: list[str]
    last: Line  # above the rows


def key_of(name: str) -> str:
    """Return a column's name without letter case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def split(text: str, delimiter: str) -> list[str]:
    """Return the cells of one line, without quotes and padding."""
    if delimiter == SPACES:
        text = " ".join(text.split())
    if '"' not in text or len(text) > csv.field_size_limit():
        return [cell.strip() for cell in text.split(delimiter)]
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_lines(file: TextFile) -> list[Line]:
    return list(islice(file.lines(), 2 * MOST_TITLE_LINES))


def _delimiters(lines: list[Line]) -> Iterator[str]:
    """Yield the delimiters that may part the cells of `lines`, the likeliest first."""
    text = "".join(line.text for line in lines)
    yield from filter(text.__contains__, _DELIMITERS)
    yield _NO_DELIMITER


def delimiter_of(file: TextFile) -> str:
    """Return the likeliest delimiter of a file whose lines do not form a table."""
    return next(_delimiters(_first_lines(file)))


def _shape(cells: list[str]) -> frozenset[int]:
    """Return where `cells` hold a number or a date, or say that they have none."""
    return frozenset(
        k for k, cell in enumerate(cells) if _VALUE.fullmatch(cell) or cell.lower() in _NO_VALUE
    )


def _names(line: Line, delimiter: str) -> list[str]:
    text = _COMMENT.sub("", line.text)
    if delimiter == SPACES:  # a unit in brackets belongs to the name before it
        text = re.sub(r"(?<=\w) +(?=\[|\()", "", text)
    return split(text, delimiter)


def _is_detail(table: list[list[str]], shapes: list[frozenset[int]], k: int) -> bool:
    """Return whether row `k` is part of a title, as "Subject,12" is above a header."""
    firsts = Counter(cells[0] for cells in table)
    return (bool(table[k][0]) and 0 not in shapes[k]) and any(
        not shape and sum(map(bool, cells)) >= sum(map(bool, table[k])) and firsts[cells[0]] == 1
        for cells, shape in zip(table[k:-1], shapes[k:], strict=False)
    )


def _guessed_header(lines: list[Line], delimiter: str) -> Layout | None:
    """Take the fullest line of words above the first of the usual rows, and its line of units."""
    table = [(line, cells) for line in lines if any(cells := split(line.text, delimiter))]
    shapes = [_shape(cells) for _, cells in table]
    if not any(shapes):
        return None
    # A title may hold numbers too. Of shapes that are equally common, the later counts.
    usual = Counter(filter(None, reversed(shapes))).most_common(1)[0][0]
    rows = (k for k, shape in enumerate(shapes) if shape == usual and not all(shapes[:k]))
    first = next((k for k in rows if not _is_detail([cells for _, cells in table], shapes, k)), 0)
    above = dropwhile(shapes.__getitem__, range(first - 1, -1, -1))
    words = [table[k][0] for k in takewhile(lambda k: not shapes[k], above)]  # the lowest first
    # Words below several rows are a fault among them, or the header of a second table.
    if not words or all(shape == usual for shape in shapes[:2]):
        return None
    headers = [_names(line, delimiter) for line in words]
    filled = [sum(map(bool, names)) for names in headers]
    units = [re.sub(r"^[\[(](.*)[\])]$|^-+$", r"\1", cell) for cell in headers[0]]
    if len(words) > 1 and filled[1] >= filled[0] and any(map(UNIT.fullmatch, units)):
        pairs = zip(headers[1], chain(units, repeat("")), strict=False)
        layout = Layout(delimiter, [f"{n} [{u}]" if n and u else n for n, u in pairs], words[0])
    else:
        enough = min(max(filled), sum(map(bool, table[first][1])))
        k = next(k for k, count in enumerate(filled) if count >= enough)
        layout = Layout(delimiter, headers[k], words[k])
    row = table[first][1]
    if delimiter == "," and len(headers[0]) == 1:  # a title's comma above decimal commas
        return None
    if delimiter == SPACES:  # words and cells must pair off, since a name may have spaces too
        return layout if len(layout.names) == len(row) > 1 else None
    if delimiter == _NO_DELIMITER:
        return layout
    return layout if min(len(layout.names), len(row)) > 1 else None


def _stated_header(lines: list[Line], delimiter: str, columns: Collection[str]) -> Layout | None:
    """Take the first line that names each of `columns` once."""
    for line in lines:
        keys = list(map(key_of, names := _names(line, delimiter)))
        if all(keys.count(key_of(name)) == 1 for name in columns):
            return Layout(delimiter, names, line)
    return None


def _beginning(lines: list[Line]) -> str:
    first = next((line.text for line in lines if line.text.strip()), None)
    return "the file is empty" if first is None else f"the file begins with {first[:60]!r}"


def headless_layout(file: TextFile, names: Sequence[str]) -> Layout | None:
    """Return the layout in which most rows have a cell for each of `names`, from the first line."""
    rows = [line for line in _first_lines(file) if re.search(r"\d", line.text)]
    rows = rows[len(rows) // 2 :][-9:]  # below any title
    for delimiter in _delimiters(rows):
        table = [split(line.text, delimiter) for line in rows]
        filled = [[k for k, cell in enumerate(cells) if cell] for cells in table if len(cells) > 1]
        margin = min((places[0] for places in filled if places), default=0)
        widths = [places[-1] + 1 - margin for places in filled if places]
        if widths and 2 * widths.count(len(names)) >= len(rows):
            return Layout(delimiter, [""] * margin + list(names), BEGINNING)
        # Where a row's cells may be empty, it is enough that they are there.
        counts = [len(cells) for cells in table if len(cells) > 1 or delimiter == _NO_DELIMITER]
        if 2 * counts.count(len(names)) >= len(rows):
            return Layout(delimiter, list(names), BEGINNING)
    return None


def find_layout(
    file: TextFile,
    *,
    columns: Collection[str] = (),
    names: Sequence[str] | None = None,
    lone_name: str | None = None,
) -> Layout:
    """Return the layout of the table in `file`.

    The header has the `columns`, if they are known. With `names` there need be no header, and one
    that is there is passed over. A single column without a header is called `lone_name`.
    """
    lines = _first_lines(file)
    if names is not None:
        names = [names] if isinstance(names, str) else names
        if layout := headless_layout(file, names):
            header = _guessed_header(lines, layout.delimiter)
            return layout._replace(last=header.last) if header else layout
        raise file.error(1, f"expected rows with the columns {list(names)}; {_beginning(lines)}.")
    for delimiter in _delimiters(lines):
        if columns:
            layout = _stated_header(lines, delimiter, columns)
        else:
            layout = _guessed_header(lines, delimiter)
        if layout:
            return layout
    if columns:
        raise file.error(
            1,
            f"expected a header with the columns {list(columns)}, once each; {_beginning(lines)}. "
            "Use the file as it was published or exported.",
        )
    cells = [line.text.strip() for line in lines if line.text.strip()]
    # 1,5 could be two columns, unless the caller knows better.
    if lone_name and cells and all(re.fullmatch(r"[^\s,;|]+", cell) for cell in cells):
        return Layout(_NO_DELIMITER, [lone_name], BEGINNING)
    raise file.error(
        1,
        "expected a header and rows of numbers, separated by commas, semicolons, tabs or spaces; "
        f"{_beginning(lines)}. For one without a header, pass the names= of all its columns.",
    )
