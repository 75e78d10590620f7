"""What a column's header says: its name, its unit, and whether it counts, times or measures."""

import re
from typing import Any

import pandas as pd

from .._frame.kinds import STANDARD_UNITS, has_physical_unit, names_resistance, usual_spelling
from .recording import is_marker_name, kind_of_label, tidy_name

UNIT = re.compile(
    r"(|[munµμkM]) ?(V|S|g|A|Ohms?|Ω|mhos?|volts?|secs?|siemens)|seconds|mins?|minutes|h|hours|days"
    r"|%|bpm|hz|no_units|a\.?u\.?|°?[CF]|℃|℉|celsius|fahrenheit|kelvin|deg.*|.*/.*|-"
    r"|(micro|milli|nano|kilo)\w+|kpa|[cm]m|(adc )?counts|adc|lsb|bits",
    re.IGNORECASE,
)
INTERVALS = re.compile(
    r"(?<![a-z])(rri?|ibis?|nni?|ppi|pp.interval|r-r|inter.?beat|heart.?period)"
    r"(?=intervals?|ms|[^a-z]|$)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\s*(?:\[([^\[\]]+)\]|\(((?:[^()]|\([^()]*\))+)\))")
# All that follows a separator, or a capital after a small letter; or a single word.
_TAIL_OR_WORD = (
    re.compile(r"(?=((?: in |[\s_,/]+|(?<=[a-z])(?=[A-Z]))(.+)))"),
    re.compile(r"([\s_,]([^\s_,]+))"),
)
_LONGEST_HEADER = 200  # beyond which the search for a unit, which is quadratic, is not made
_TIME = re.compile(
    r"(?!.*(reaction|response|rise|recovery|transit)_time)"  # which are measures
    r"(.*_)?(time(r|stamps?)?(sync)?|date(time)?|clock|elapsed)(_.*)?"
    r"|t(_[mun]?s)?|ts|sec(onds)?|ms|min|millis|(daq|js|unix)time"
)
# A number, however badly it is written: with a unit, in brackets, or with its sign at the end.
_LIKE_A_NUMBER = (
    r"\W{0,2}\d[\d.,_'\s\xa0\u2009\u202f\u2019]*([eE][-+]?\d+)?"
    r"(\W| .{1,3})?|-?\d+[.,]\d+\D{1,3}"
)
_DATE = r"\d\d?\.\d\d?\.(\d\d|\d{4})|\d{4}\.\d\d?\.\d\d?"


def name_and_unit(header: Any) -> tuple[str, str | None]:
    """A unit ends the header in square brackets, or is known to be one: ``EDA (left)`` has none."""
    if len(text := str(header).strip()) > _LONGEST_HEADER:
        return text, None
    for match in reversed(list(_BRACKETED.finditer(text))):
        name, unit = text[: match.start()] + text[match.end() :], (match[1] or match[2]).strip()
        is_place = re.fullmatch(r"(?i)\d+|[xyz]|left|right", unit)
        is_last = match[1] and match.end() == len(text) and not is_place
        if name and (is_last or UNIT.fullmatch(unit) or _converts(name, unit)):
            return name.strip(), unit
    for match in (match for pattern in _TAIL_OR_WORD for match in pattern.finditer(text)):
        name, unit = text[: match.start(1)] + text[match.end(1) :], match[2]
        # A single letter names an axis or a side, unless it ends the name of a temperature.
        is_long = len(unit) > 1 or (match.end(1) == len(text) and kind_of_label(name) == "temp")
        if is_long and _converts(name, unit):
            return name, unit
    return text, None


def _converts(name: str, unit: str) -> bool:
    return has_physical_unit(kind_of_label(name, unit), unit)


def words_of(header: Any) -> str:
    """Return the name in a header as words in lower case: ``TimeMs`` is ``time_ms``."""
    return tidy_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name_and_unit(header)[0]))


def is_time_name(header: Any) -> bool:
    return any(map(_TIME.fullmatch, (words_of(header), tidy_name(name_and_unit(header)[0]))))


def has_no_thousands(header: Any) -> bool:
    """Return whether ``2,150`` under this header is 2.15, or would mean the same as 2150."""
    name, unit = name_and_unit(header)
    kind = kind_of_label(name, unit)
    is_standard = kind in STANDARD_UNITS and usual_spelling(kind, unit) == STANDARD_UNITS[kind]
    return (is_standard and not names_resistance(name)) or bool(INTERVALS.search(name))


def holds_numbers(header: Any, column: pd.Series) -> bool:
    """Return whether a column of text was meant as numbers, rather than as labels or dates."""
    known = column.dropna()
    some = [text for cell in known.iloc[:: len(known) // 200 + 1] if (text := cell.strip())]
    count = sum(bool(re.fullmatch(_LIKE_A_NUMBER, c) and not re.fullmatch(_DATE, c)) for c in some)
    if count == len(some) or is_marker_name(header):
        return count == len(some)
    is_signal = kind_of_label(*name_and_unit(header)) != "other"
    return count >= len(some) / 5 or (
        is_signal and 2 * sum(c[0].isdigit() for c in some) > len(some)
    )
