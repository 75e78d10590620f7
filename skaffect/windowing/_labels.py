"""One label for each window, from labels that change over time."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from .._dsp.jit import Array, kernel
from .._frame.grid import SLACK_S, Pieces
from .._frame.signal import SignalArray
from ._segments import match_segments, read_segments


class Timeline(NamedTuple):
    """Labelled stretches, sorted by row and time, that do not overlap."""

    pieces: Pieces
    labels: Array


def table_timeline(X: pd.DataFrame, segments: pd.DataFrame) -> Timeline:
    table = read_segments(segments).dropna(subset="label").reset_index(drop=True)
    parts, segment = match_segments(X, table)
    order = np.lexsort((parts.offsets, parts.rows))
    parts, segment = parts.where(order), segment[order]
    overlap = (parts.offsets + parts.durations)[:-1] - parts.offsets[1:]
    clashes = np.flatnonzero((np.diff(parts.rows) == 0) & (overlap > 1e-6))
    if len(clashes):
        first, second = (table.iloc[i].to_dict() for i in segment[clashes[0] :][:2])
        raise ValueError(
            f"Expected one label at a time, but {first} overlaps {second}. Mend the table, or "
            "take the segments apart with cut() first."
        )
    return Timeline(parts, table["label"].to_numpy()[segment])


def signal_timeline(column: SignalArray) -> Timeline:
    """Return the runs of equal samples; a gap has no label."""
    runs = [(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0))]
    for row, x in enumerate(column.samples()):
        if len(x):
            edges = np.concatenate([[0], np.flatnonzero(x[1:] != x[:-1]) + 1, [len(x)]])
            times = edges / column.rate
            runs.append((np.full(len(edges) - 1, row), times[:-1], np.diff(times), x[edges[:-1]]))
    rows, offsets, durations, labels = map(np.concatenate, zip(*runs, strict=True))
    known = np.isfinite(labels)
    return Timeline(Pieces(rows, offsets, durations).where(known), labels[known])


@kernel
def _tally_labels(
    windows: Pieces, pieces: Pieces, codes: Array, values: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Return, for each window, its labelled share and mean, its most frequent label's piece
    and share, and the piece that its end lies in (-1 for none).
    """
    n = windows.rows.size
    labelled, mean, share = np.zeros(n), np.zeros(n), np.zeros(n)
    top, last = np.full(n, -1), np.full(n, -1)
    shares = np.zeros(codes.size)
    first = 0
    for w in range(n):
        row, start, length = windows.rows[w], windows.offsets[w], windows.durations[w]
        while first < codes.size and (
            pieces.rows[first] < row
            or (
                pieces.rows[first] == row
                and pieces.offsets[first] + pieces.durations[first] <= start
            )
        ):
            first += 1
        p = first
        while p < codes.size and pieces.rows[p] == row:
            if pieces.offsets[p] >= start + length - SLACK_S:
                break
            end = min(pieces.offsets[p] + pieces.durations[p], start + length)
            part = (end - max(pieces.offsets[p], start)) / length
            labelled[w] += part
            mean[w] += part * values[p]
            shares[codes[p]] += part
            if shares[codes[p]] > share[w] + 1e-9:
                top[w], share[w] = p, shares[codes[p]]
            if end >= start + length - SLACK_S:
                last[w] = p
            p += 1
        for touched in range(first, p):
            shares[codes[touched]] = 0.0
        mean[w] /= labelled[w]
    return labelled, mean, top, share, last


def label_windows(
    windows: Pieces, timeline: Timeline, rule: str, min_purity: float
) -> tuple[Array, Array]:
    """Return the labels of the windows that have one by `rule`, and which windows those are."""
    labels = timeline.labels
    if rule == "mean" and not is_numeric_dtype(labels):
        raise ValueError(
            f"rule='mean' expected labels that are numbers, got {labels[:1].tolist()}. "
            "Use 'majority', 'purity' or 'last' for classes."
        )
    values = labels.astype(float) if rule == "mean" else np.zeros(len(labels))
    labelled, mean, top, share, last = _tally_labels(
        windows, timeline.pieces, pd.factorize(labels)[0], values
    )
    if rule == "mean":
        keep = labelled >= 0.5 - 1e-6
        return mean[keep], keep
    if rule == "last":
        return labels[last[last >= 0]], last >= 0
    keep = (top >= 0) & (share >= (min_purity if rule == "purity" else 1 - labelled) - 1e-6)
    return labels[top[keep]], keep
