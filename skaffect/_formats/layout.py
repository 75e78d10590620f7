"""How a table is laid out in its file: the delimiter, the title, the header and its units."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, dropwhile, islice, repeat, takewhile
from typing import NamedTuple

from .headers import UNIT, name_and_unit
from .numbers import MISSING, decimal_mark
from .text import BEGINNING, MOST_TITLE_LINES, Line, TextFile

SPACES = " "  # as a delimiter, any run of spaces and tabs
_DELIMITERS = ";\t|," + SPACES  # a comma may be a decimal mark, and a space padding
_NO_DELIMITER = "\x1f"  # for a single column
_VALUE = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,:/\s'\u2019eETZ+-]*(?: ?[AP]M)?")
_NO_VALUE = MISSING - {"", "-", "--", "?", "none"}  # which a line of units may have too
_SPOILED = re.compile(r"(?i)\d\W\d|\b\d{3}|^\W*inf(inity)?$|^#\S+[!?]$")  # a value, and no name
_DATED = re.compile(r"\d[:/-]\d|\.\d+\.")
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
    """Return whether row `k` is part of a title, as "Subject,12" or a date is above a header."""
    firsts = Counter(cells[0] for cells in table)
    is_dated = _DATED.search(table[k][0]) and not _DATED.search(table[-1][0])
    return bool(is_dated or (table[k][0] and 0 not in shapes[k])) and any(
        not shape and sum(map(bool, cells)) >= sum(map(bool, table[k])) and firsts[cells[0]] == 1
        for cells, shape in zip(table[k:-1], shapes[k:], strict=False)
    )


def _with_units(layout: Layout, line: Line) -> Layout | None:
    """Return the layout with the units of `line`, if that is a line of units."""
    cells = [re.sub(r"^[\[(](.*)[\])]$", r"\1", c) for c in _names(line, layout.delimiter)]
    is_narrower = sum(map(bool, cells)) <= sum(map(bool, layout.names))
    if _shape(cells) or not (is_narrower and any(map(UNIT.fullmatch, cells))):
        return None
    names = [
        f"{name} [{unit}]" if name and unit.strip("-") and not name_and_unit(name)[1] else name
        for name, unit in zip(layout.names, chain(cells, repeat("")), strict=False)
    ]
    return Layout(layout.delimiter, names, line)


def _above_the_rows(lines: list[Line], delimiter: str) -> tuple[list[Line], list[str]]:
    """Return the lines of words above the first of the usual rows, from below, and that row."""
    filled = [(line, cells) for line in lines if any(cells := split(line.text, delimiter))]
    table = [cells for _, cells in filled]
    shapes = list(map(_shape, table))
    if not any(shapes):
        return [], []
    # A title may hold numbers too. Of shapes that are equally common, the later counts.
    usual = Counter(filter(None, reversed(shapes))).most_common(1)[0][0]
    if all(shape == usual for shape in shapes[:2]):  # later words are a fault among the rows
        return [], []
    rows = (k for k, shape in enumerate(shapes) if shape == usual and not all(shapes[:k]))
    first = next((k for k in rows if not _is_detail(table, shapes, k)), 0)
    above = dropwhile(shapes.__getitem__, range(first - 1, -1, -1))
    words = [filled[k][0] for k in takewhile(lambda k: not shapes[k], above)]
    is_spoiled = len(words) > 1 and len(table[first]) == 1 and _SPOILED.search(words[0].text)
    return words[bool(is_spoiled) :], table[first]


def _guessed_header(lines: list[Line], delimiter: str) -> Layout | None:
    """Take the lowest full line of words above the rows, and its line of units."""
    words, row = _above_the_rows(lines, delimiter)
    found = [Layout(delimiter, _names(line, delimiter), line) for line in words]
    # A comma in a title, above one name, does not make two columns of decimal commas.
    if not found or (delimiter == "," and len(found[0].names) == 1):
        return None
    filled = [sum(map(bool, own.names)) for own in found]
    enough = min(max(filled), sum(map(bool, row)))
    layout = (_with_units(found[1], words[0]) if len(found) > 1 else None) or next(
        own for own, count in zip(found, filled, strict=True) if count >= enough
    )
    if words[0].text.startswith('"') and len(row) == len(layout.names) + 1 and row[0] == "1":
        layout = layout._replace(names=["row", *layout.names])  # which R numbers and does not name
    if delimiter == SPACES and len(layout.names) != len(row):  # a name may have spaces too
        return None
    if delimiter == _NO_DELIMITER:  # a title above rows of several numbers is no header
        return layout if row[0].count(",") < 2 or decimal_mark(row) else None
    return layout if min(len(layout.names), len(row)) > 1 else None


def _stated_header(lines: list[Line], delimiter: str, columns: Collection[str]) -> Layout | None:
    """Take the first line that names each of `columns` once, and pass over a line of units."""
    for line, below in zip(lines, [*lines[1:], BEGINNING], strict=False):
        keys = list(map(key_of, names := _names(line, delimiter)))
        if all(keys.count(key_of(name)) == 1 for name in columns):
            layout = Layout(delimiter, names, line)
            # A row of words, as about a subject, may have a cell that looks like a unit.
            has_units = not re.search(r"\d\d|\b\d", below.text) and _with_units(layout, below)
            return layout._replace(last=below) if has_units else layout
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
            words = _above_the_rows(lines, layout.delimiter)[0]
            return layout._replace(last=words[0]) if words else layout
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
    # 1,5 could be two columns, and a 0 above decimals the name that pandas gives a column.
    is_clear = cells and not (cells[0] == "0" and all("." in cell for cell in cells[1:]))
    if lone_name and is_clear and all(re.fullmatch(r"[^\s,;|]+", cell) for cell in cells):
        return Layout(_NO_DELIMITER, [lone_name], BEGINNING)
    raise file.error(
        1,
        "expected a header and rows of numbers, separated by commas, semicolons, tabs or spaces; "
        f"{_beginning(lines)}. For one without a header, pass the names= of all its columns.",
    )
