"""The single points in time of an E4's files, as Unix times or as dates."""

import re
import warnings

import pandas as pd

from .numbers import number
from .text import TextFile

# 1973 to 2286: wide enough for shifted dates, and far from any sample, rate or millisecond count.
_UNIX_TIMES = (1e8, 1e10)

# A number, or what programs write in place of one.
_VALUE = re.compile(r"^[-+.]?\d|^(-?inf|nan|nat|null|#?n/?a|#\S+[!?]|#{4,})$", re.IGNORECASE)
_CLOCK = re.compile(r"\d:\d\d")
_SECONDS = re.compile(r"(?<![+\d:])\d\d?:\d\d:\d\d")
_YEAR = re.compile(r"(?<![\d.:+])\d{4}(?!\d)|\d\.\d\d?\.\d{4}")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})")


def _as_date(text: str) -> pd.Timestamp | None:
    try:
        with warnings.catch_warnings(action="error"):  # such as an unknown time zone
            return pd.Timestamp(text)
    except (ValueError, OverflowError, Warning):
        return None


def is_title(cell: str) -> bool:
    """Return whether `cell` is words, and not a value, however badly written."""
    return not _VALUE.search(cell) and not (_CLOCK.search(cell) and _as_date(cell))


def mentions_time(text: str) -> bool:
    """Return whether `text` has a Unix time or a time to the second anywhere in it."""
    return bool(_SECONDS.search(text) or re.search(r"\d{9}", text))


def _year_first(file: TextFile, cell: str, line: int) -> str:
    if not (match := _YEAR_LAST.search(cell)):
        return cell
    first, mark, second, year = int(match[1]), match[2], int(match[3]), match[4]
    if mark != "." and first != second and max(first, second) <= 12:
        raise file.error(
            line, f"{cell!r} could have the day or the month first. Write dates as YYYY-MM-DD."
        )
    day, month = (first, second) if mark == "." or first > 12 else (second, first)
    return cell.replace(match[0], f"{year}-{month:02d}-{day:02d}")


def unix_time(file: TextFile, cell: str, line: int) -> float:
    """Return seconds since 1970. A date without a zone is in UTC."""
    if _SECONDS.search(cell) and _YEAR.search(cell):
        if date := _as_date(_year_first(file, cell, line)):
            return date.timestamp()
    # A spreadsheet's 1.56E+09 has lost the seconds, so an exponent needs all ten digits.
    elif re.fullmatch(r"\d+([.,]\d*)?|\d[.,]\d{9,}[eE]\+?\d+", cell):
        seconds = number(cell)
        if _UNIX_TIMES[0] <= seconds < _UNIX_TIMES[1]:
            return seconds
    raise file.error(
        line,
        "expected a time to the second, such as 1560279825 or 2019-06-11 19:03:45; got "
        f"{cell[:40]!r}. Spreadsheets round or drop these: use the original file.",
    )
