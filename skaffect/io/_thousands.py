"""The check for separators of thousands, which read like decimal marks."""

import re
from collections.abc import Callable

import numpy as np

from .._dsp.jit import Array

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LEAST_DROP = 20  # from the whole numbers to the others, which real decimals do not make


def first_grouped(values: Array, text_at: Callable[[int], str]) -> int | None:
    """Return the place of the first number like 1,001 or 1.001 in a column of ones like 990.

    `text_at` gives a cell as it was written.
    """
    for part in (values[:64], values):  # nearly every column of decimals ends at the first
        sizes = np.abs(part)
        if (sizes >= 1000).any() or ((sizes < 1) & (sizes > 0)).any():
            return None
        has_mark = np.floor(sizes) < sizes
        thousands = sizes[has_mark] * 1000
        if (np.abs(thousands - thousands.round()) > 1e-6).any():
            return None
    is_plain = ~has_mark & (sizes >= 100)
    if not (has_mark.any() and is_plain.any()):
        return None
    first = int(has_mark.argmax())
    # Among values above 0, -999 is a code for a missing one.
    is_plain &= np.isin(np.sign(values), np.sign(values[has_mark]))
    is_grouped = (
        is_plain.any()
        and np.median(sizes[is_plain]) > _LEAST_DROP * np.median(sizes[has_mark])
        and _GROUPED.fullmatch(text_at(first))
        and text_at(int(is_plain.argmax())).lstrip("+-").isdigit()
    )
    return first if is_grouped else None
