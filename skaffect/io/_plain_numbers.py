"""A compiled parser for rows of plain decimals, the form in which devices write samples.

NumPy's text parsers take four times as long as pandas' on such files.
"""

import numpy as np

from .._dsp.jit import Array, kernel

_NEWLINE, _RETURN, _SPACE, _MINUS, _POINT, _ZERO = b"\n\r -.0"

# Up to this many digits both the integer and the power of ten are exact as floats, so their
# quotient is correctly rounded, as float() would give it.
_MOST_DIGITS = 15
_POWERS_OF_TEN = np.array([10**power for power in range(_MOST_DIGITS + 1)], float)


@kernel
def _count_lines(text: Array) -> int:
    count = 0
    for i in range(text.size):
        count += text[i] == _NEWLINE
    return count


@kernel
def _parse(text: Array, delimiter: int, closes: bool, columns: Array) -> bool:
    """Fill `columns` from `text`, whose closing newline ends every scan; say if all was plain.

    If `closes`, the delimiter also follows a row's last cell.
    """
    one, at = np.uint64(1), np.uint64(0)
    width, n_rows = columns.shape
    for row in range(n_rows):
        for column in range(width):
            while text[at] == _SPACE:
                at += one
            negative = text[at] == _MINUS
            at += np.uint64(negative)
            first, integer, decimals = at, 0, np.uint64(0)
            while _ZERO <= text[at] <= _ZERO + 9:
                integer = 10 * integer + (text[at] - _ZERO)
                at += one
            digits = at - first
            if text[at] == _POINT:
                at += one
                first = at
                while _ZERO <= text[at] <= _ZERO + 9:
                    integer = 10 * integer + (text[at] - _ZERO)
                    at += one
                decimals = at - first
            at += np.uint64(closes and column == width - 1 and text[at] == delimiter)
            at += np.uint64(text[at] == _RETURN)
            ending = _NEWLINE if column == width - 1 else delimiter
            if text[at] != ending or not 0 < digits + decimals <= _MOST_DIGITS:
                return False
            at += one
            value = integer / _POWERS_OF_TEN[decimals]
            columns[column, row] = -value if negative else value
    return True


def parse_plain_numbers(
    data: bytes, offset: int, width: int, delimiter: str, closes: bool = False
) -> Array | None:
    """Return the rows from `offset` on as `width` columns, or None if any cell is not plain."""
    if not data.endswith(b"\n"):
        return None
    text = np.frombuffer(data, np.uint8)[offset:]
    n_rows = _count_lines(text)
    if 2 * width * n_rows > len(text):  # too few bytes for a digit in every cell
        return None
    columns = np.empty((width, n_rows))
    return columns if _parse(text, ord(delimiter), closes, columns) else None
