"""Users' names as text that a figure shows as it is."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

# Controls, lone surrogates and unassigned code points, which SVG and UTF-8 cannot hold.
_UNPRINTABLE = {"Cc", "Cs", "Cn", "Zl", "Zp"}
_METRICS = {
    **{name: name.upper() for name in ("auc", "ccc", "pcc", "rmse", "mae", "f1")},
    **{"gmean": "G-mean", "r2": "R²", "roc_auc": "ROC AUC"},
}


def printable(name: Any) -> str:
    """Return a name on one line."""
    return "".join(" " if unicodedata.category(c) in _UNPRINTABLE else c for c in str(name))


def _room(letter: str) -> float:
    """Return about how many ordinary letters' room one takes."""
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MW@%":
        return 1.8
    return 1.4 if letter in "mw" else 1.2 if letter.isupper() else 1.0


def _shortened(text: str, width: int) -> str:
    """Keep both ends, since names often differ only in the last letters."""
    if len(text) <= width and sum(map(_room, text)) <= 1.15 * width:
        return text
    head, tail = (
        bisect_right(list(accumulate(map(_room, end[:width]))), width / 2 - 0.5)
        for end in (text, text[::-1])
    )
    return f"{text[:head]}…{text[len(text) - tail :]}"


def short_labels(names: Iterable[Any], width: int = 24) -> list[str]:
    """Return labels of about `width` letters at most, free of mathtext; numbered if cut alike."""
    whole = [printable(name) for name in names]
    short = [_shortened(text, width) for text in whole]
    counts = Counter(short)
    return [
        (f"{cut} #{i}" if counts[cut] > 1 and cut != text else cut).replace("$", r"\$")
        for i, (cut, text) in enumerate(zip(short, whole, strict=True), 1)
    ]


def short_label(name: Any, width: int = 24) -> str:
    return short_labels([name], width)[0]


def metric_title(metric: Any) -> str:
    """Return a metric's name as a heading."""
    words = _METRICS.get(metric, str(metric).replace("_", " ").strip())
    return words[:1].upper() + words[1:]
