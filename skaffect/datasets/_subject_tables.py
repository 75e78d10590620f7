"""The tables in which publishers describe their subjects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._formats.folder import read_text
from .._formats.layout import find_layout
from .._formats.table import Table
from .._formats.text import open_text
from ._files import number_in, read_columns
from ._source import Source


def _lower(cell: Any) -> Any:
    return (cell.lower() or np.nan) if isinstance(cell, str) else cell


def numbered_table(
    source: Source,
    file_name: str,
    key: str | None,
    text: Mapping[str, str],
    numbers: Mapping[str, str],
) -> pd.DataFrame:
    """Like `optional_table`, for one whose column `key`, or first, numbers the subjects."""
    empty = pd.DataFrame(columns=[*text, *numbers], dtype=float)
    if not (path := source.optional_file(file_name)):
        return empty
    try:
        key = key or next(filter(None, find_layout(open_text(path)).names))
        table = read_columns(path, list(numbers.values()), [key, *text.values()])
    except (ValueError, ImportError) as error:  # no reason to withhold the signals
        source.note(None, f"{file_name} is not read, so its values are missing. {error}")
        return empty
    names = {number_in(subject): subject for subject in source.published_subjects}
    table.index = [names.get(number_in(cell)) for cell in table.pop(key)]
    table = table[table.index.notna()].set_axis(empty.columns, axis=1)
    if (is_repeated := table.index.duplicated(keep=False)).any():
        source.note(None, f"{file_name} repeats {sorted({*table.index[is_repeated]})}: not read.")
    return table[~is_repeated].assign(**{name: lambda t, n=name: t[n].map(_lower) for name in text})


def optional_table(
    source: Source, file_name: str, text: Mapping[str, str], numbers: Mapping[str, str]
) -> pd.DataFrame:
    """Read a table with a row per subject, if it is there.

    `text` and `numbers` map our names for its columns to the publisher's.
    """
    try:
        table = Table.with_columns(
            read_text(source.folder / file_name), [*text.values(), *numbers.values()]
        )
    except FileNotFoundError:
        source.note(None, f"{file_name} is not in the folder, so its values are missing.")
        return pd.DataFrame(columns=[*text, *numbers], dtype=float)
    subjects = table.keep_rows_of(source.published_subjects)
    if not subjects:
        first = source.published_subjects[0]
        raise table.file.error(2, f"expected rows for subjects such as {first}, found none.")
    words = {ours: [w.lower() for w in table.text(theirs)] for ours, theirs in text.items()}
    values = dict(zip(numbers, table.numbers(list(numbers.values())), strict=True))
    return pd.DataFrame(words | values, index=subjects).replace("", np.nan)
