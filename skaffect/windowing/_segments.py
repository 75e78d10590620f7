"""Tables of labelled segments, and cutting recordings by them."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import Table
from .._dsp.jit import Array
from .._frame.grid import SLACK_S, Pieces, row_durations, row_starts, take_pieces, timed_columns
from .._frame.index import has_level, level

_SMALL_OVERRUN_S = 10.0  # by which a protocol's times and a device's stop may differ unremarked
_USUAL_TRIM_S = 60.0
_WILD_OVERRUN = 20  # times a recording's length
_PERSON = re.compile(r"subj|partic|person|patient|user|^p?id$")


def is_segment_table(y: Any) -> bool:
    """Return whether `y` is meant as a table of segments, complete or not."""
    timing = {"start", "end", "subject", "recording"}
    first = y[0] if isinstance(y, list) and y else y  # a list of records
    return isinstance(first, pd.DataFrame | Mapping) and any(_tidy(n) in timing for n in first)


def _tidy(name: Any) -> str:
    return str(name).strip().lower()


def read_segments(segments: Any) -> pd.DataFrame:
    """Return the table with tidy column names, no empty rows, and times that are in order."""
    table = pd.DataFrame(segments)
    named = [name for name in table.index.names if name is not None and name not in table]
    table = (table.reset_index(named) if named else table).rename(columns=_tidy).dropna(how="all")
    if {"start", "end", "label"} - set(table) or table.columns.has_duplicates:
        raise ValueError(
            "Expected a table with the columns subject, recording, start, end and label, once "
            f"each; got {list(table)}. Rename them; subject and recording may be left out."
        )
    for name in ("start", "end"):
        times = table[name]
        if times.dtype.kind == "M":
            raise ValueError(
                f"Expected {name} in seconds from the recording's beginning, got dates. "
                "Subtract the time of the first sample."
            )
        seconds = times.dt.total_seconds() if times.dtype.kind == "m" else times
        table[name] = pd.to_numeric(seconds, errors="coerce").astype(float)
        if table[name].isna().any():
            at = int(table[name].isna().argmax())
            raise ValueError(
                f"Expected {name} in seconds, but the segment at {table.index[at]!r} has "
                f"{times.iloc[at]!r}."
            )
    backwards = table[table["end"] <= table["start"]]
    if len(backwards):
        raise ValueError(
            f"Expected each segment to end after it starts, got {backwards.iloc[0].to_dict()}."
        )
    return table.reset_index(drop=True)


def match_segments(X: pd.DataFrame, table: pd.DataFrame) -> tuple[Pieces, Array]:
    """Return the part of each segment that lies in each row, and which segment each part is of.

    Parts come in the table's order. Segments that lie in no row are reported.
    """
    keys = [name for name in ("subject", "recording") if name in table]
    rows = pd.DataFrame({name: level(X, name) for name in keys}, range(len(X)), dtype=object)
    rows["row"], rows["begins"] = np.arange(len(X)), row_starts(X)
    rows["ends"] = rows["begins"] + row_durations(timed_columns(X))[1]
    _check_keys_suffice(X, table)
    wanted = table[keys].astype(object).assign(segment=table.index)
    pairs = wanted.merge(rows, on=keys) if keys else wanted.merge(rows, how="cross")
    segment = pairs["segment"].to_numpy()
    start = np.maximum(table["start"].to_numpy()[segment], pairs["begins"].to_numpy())
    end = np.minimum(table["end"].to_numpy()[segment], pairs["ends"].to_numpy())
    inside = end - start > SLACK_S

    _check_overruns(X, table, pairs[inside])
    unmatched = table.drop(index=segment[inside])
    if len(unmatched):
        message = (
            f"{len(unmatched)} of {len(table)} segments lie in no row of X, such as "
            f"{unmatched.iloc[0].to_dict()}; X begins with {X.index[:1].tolist()}. Subjects and "
            "recordings must be spelled alike, and times be seconds from the recording's beginning."
        )
        if len(unmatched) == len(table):
            raise ValueError(message)
        warnings.warn(message, stacklevel=3)
    parts = Pieces(pairs["row"].to_numpy(), start - pairs["begins"].to_numpy(), end - start)
    return parts.where(inside), segment[inside]


def _check_overruns(X: pd.DataFrame, table: pd.DataFrame, pairs: pd.DataFrame) -> None:
    """Report segments that begin in a recording, but run far beyond it."""
    segments = table.iloc[pairs["segment"]]
    start, end = (np.nan_to_num(segments[n], posinf=0, neginf=0) for n in ("start", "end"))
    lasts = pairs.groupby("segment")["ends"].transform("max").to_numpy()
    ends = lasts if has_level(X, "start") else pairs["ends"].to_numpy()
    beyond = np.maximum(end - ends, -start)
    allowed: Any = _SMALL_OVERRUN_S
    if has_level(X, "start"):  # trimmed rows end before their recording, and pieces end anywhere
        are_pieces = X.index.nlevels == 1 or X.index.droplevel("start").has_duplicates
        allowed = np.inf if are_pieces else _USUAL_TRIM_S + pairs["begins"].to_numpy()
    is_far = beyond > allowed
    # Times in another unit overshoot many times over, or push later segments out altogether.
    has_strays = pairs["segment"].nunique() < len(table)
    is_wrong = (beyond > _WILD_OVERRUN * ends) | (is_far & has_strays & (beyond > ends / 2))
    # They do so in most recordings, whereas a device stops early in a few.
    is_wrong &= 2 * pairs["row"][is_wrong].nunique() > pairs["row"].nunique()
    if not (is_wrong | is_far).any():
        return
    worst = np.argmax(is_wrong if is_wrong.any() else beyond)
    found = (
        f"{segments.iloc[worst].to_dict()} runs {beyond[worst]:g} s beyond the recording "
        f"{X.index[pairs['row'].iloc[worst]]}, which ends at {ends[worst]:g} s"
    )
    advice = "Times are seconds from the recording's beginning, and end=inf means its end."
    if is_wrong.any():
        raise ValueError(f"Expected segments within their recordings, but {found}. {advice}")
    warnings.warn(f"{is_far.sum()} segment(s) are cut short: {found}. {advice}", stacklevel=4)


def _check_keys_suffice(X: pd.DataFrame, table: pd.DataFrame) -> None:
    """Raise if one line of the table would label two different recordings alike."""
    if X.index.has_duplicates:
        raise ValueError(
            f"Expected distinct recordings, but {X.index[X.index.duplicated()][0]} is in X twice, "
            "so a segment could mean either. Name them apart with recording=."
        )
    if "subject" not in table and has_level(X, "subject"):
        names = set(map(str, pd.unique(level(X, "subject"))))
        for column in table.columns.difference(["recording", "start", "end", "label"]):
            if _PERSON.search(column) or names.issuperset(map(str, table[column])):
                raise ValueError(
                    f"Expected a subject column in the segments, and {column!r} looks like one. "
                    "Rename it, or drop it if each line applies to everybody."
                )
    if "subject" in table and "recording" not in table and has_level(X, "recording"):
        counts = pd.Series(level(X, "recording")).groupby(level(X, "subject")).nunique()
        if (counts > 1).any():
            raise ValueError(
                f"Expected a recording column in the segments, because {counts.idxmax()!r} has "
                f"{counts.max()} recordings. Add it."
            )


def report_unused_rows(X: pd.DataFrame, used: Array, lacking: str) -> None:
    """Warn of the rows of `X` whose positions are not among `used`."""
    unused = np.setdiff1d(np.arange(len(X)), used)
    if len(unused):
        warnings.warn(
            f"{len(unused)} of {len(X)} rows of X have no {lacking} and are left out, such as "
            f"{X.index[unused[0]]}.",
            stacklevel=3,
        )


def cut(X: pd.DataFrame, segments: Table, *, name: str | None = None) -> tuple[pd.DataFrame, Array]:
    """Cut recordings into labelled segments, without copying samples.

    Parameters
    ----------
    X : DataFrame
    segments : DataFrame
        The columns ``subject, recording, start, end, label``, with half-open seconds from the
        recording's beginning. Without ``subject`` a line applies to everybody; ``recording``
        may be left out where each subject has one. A segment stops where its recording does, which
        ``end=inf`` asks for. One that runs over 10 s beyond it gives a warning, and one
        that looks like milliseconds or samples gives an error.
    name : str, optional
        A column of `segments` that names each segment. They then become recordings of their
        own, which ``SubjectScaler(baseline=...)`` can refer to.

    Returns
    -------
    X : DataFrame
        One row per segment, in the table's order, indexed by ``(subject, recording, start)``,
        or with `name` by ``(subject, recording)``.
    y : ndarray
        Their labels.
    """
    table = read_segments(segments)
    if name is not None and _tidy(name) not in table:
        raise ValueError(f"Expected name among the segments' columns {list(table)}, got {name!r}.")
    parts, segment = match_segments(X, table)
    report_unused_rows(X, parts.rows, "segment")
    result = take_pieces(X, parts)
    if name is not None:
        names = table[_tidy(name)].to_numpy()[segment]
        result.index = pd.MultiIndex.from_arrays(
            [level(result, "subject"), names], names=["subject", "recording"]
        )
    return result, table["label"].to_numpy()[segment]
