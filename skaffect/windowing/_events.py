"""From button presses to segments, and from events to one row each."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._constraints import NOT_NEGATIVE, POSITIVE, Table, validate_params
from .._dsp.jit import Array
from .._frame.grid import SLACK_S, Pieces, row_durations, row_starts, take_pieces, timed_columns
from .._frame.index import EVENT_ONSET, UNMARKED, level
from ._segments import match_segments, read_segments

_INSTANT_S = 1e-4


def _spans(protocol: Any, n_tags: int | None) -> tuple[list[tuple[Any, int, int]], int]:
    """Return each segment's label with its two tags, and the number of tags."""
    if not isinstance(protocol, Mapping):
        spans = [(label, k, k + 1) for k, label in enumerate(protocol) if label is not None]
        return spans, len(protocol) + 1 if n_tags is None else n_tags
    spans = [(label, *pair) for label, pair in protocol.items()]
    return spans, max(last for *_, last in spans) + 1 if n_tags is None else n_tags


def segments_from_tags(
    tags: pd.DataFrame | Mapping[Any, ArrayLike],
    protocol: Sequence[Hashable] | Mapping[Any, tuple[int, int]],
    *,
    n_tags: int | None = None,
) -> pd.DataFrame:
    """Return the table of segments that button presses mark, for `cut` and `make_windows`.

    Parameters
    ----------
    tags : DataFrame or dict
        The markers that `skaffect.io.read` returns; or the seconds of the presses, by subject or by
        pair of subject and recording.
    protocol : list or dict
        The label of the time from each press to the next, with None for a pause; or for each label
        the numbers of its first and last press, from 0.
    n_tags : int, optional
        How many presses there are, if more than the protocol uses.

    Raises
    ------
    ValueError
        If anybody has another number of presses, since an extra one would move all later labels.

    Examples
    --------
    >>> from skaffect.windowing import segments_from_tags
    >>> segments_from_tags({"ann": [5, 65, 80, 200]}, ["rest", None, "task"])
      subject  start    end label
    0     ann    5.0   65.0  rest
    1     ann   80.0  200.0  task
    """
    spans, n_tags = _spans(protocol, n_tags)
    if not spans or not all(0 <= first < last < n_tags for _, first, last in spans):
        raise ValueError(
            f"Expected segments from one of {n_tags} tags to a later one, got {protocol}."
        )
    if isinstance(tags, pd.DataFrame):
        keys = [name for name in ("subject", "recording") if name in tags]
        unmarked = {key: () for key in tags.attrs.get(UNMARKED, ()) if key[0] is not None}
        tags = unmarked | dict(list(tags.groupby(keys, sort=False, dropna=False)["start"]))
    times = {key: np.sort(np.asarray(own, float)) for key, own in tags.items()}
    if wrong := {key: len(own) for key, own in times.items() if len(own) != n_tags}:
        raise ValueError(
            f"Expected {n_tags} tags for each, got {wrong}. Mend those, or leave them out."
        )
    rows = [
        dict(zip(["subject", "recording"], key if isinstance(key, tuple) else [key], strict=False))
        | {"start": own[first], "end": own[last], "label": label}
        for key, own in times.items()
        for label, first, last in spans
    ]
    return read_segments(rows)


@validate_params(
    {"before": [NOT_NEGATIVE], "after": [POSITIVE]}, prefer_skip_nested_validation=True
)
def make_epochs(
    X: pd.DataFrame, events: Table, before: float = 5, after: float = 10
) -> tuple[pd.DataFrame, Array]:
    """Cut one row around each event, without copying samples.

    An epoch that reaches beyond its recording is kept, with empty cells; an event that lies in no
    recording is left out. A warning tells of both.

    Parameters
    ----------
    X : DataFrame
    events : DataFrame
        As for `cut`, but an event is at its ``start``, and needs no ``end``.
    before, after : float
        Seconds.

    Returns
    -------
    X : DataFrame
        In the order of the events. The column ``event_onset`` holds `before`, for
        `skaffect.features.EventRelatedFeatures`.
    y : ndarray
        Their labels.
    """
    table = pd.DataFrame(events).rename(columns=lambda name: str(name).strip().lower())
    table = read_segments(table.dropna(how="all").assign(end=np.inf))
    parts, event = match_segments(X, table.assign(end=table["start"] + _INSTANT_S))
    offsets, lasting = parts.offsets - before, row_durations(timed_columns(X))[1][parts.rows]
    is_whole = (offsets > -SLACK_S) & (parts.offsets + after < lasting + SLACK_S)
    if not is_whole.all():
        warnings.warn(
            f"{np.count_nonzero(~is_whole)} of {len(event)} epochs reach beyond their recording, "
            "and "
            "are empty, such as that of "
            f"{table.iloc[event[is_whole.argmin()]].drop('end').to_dict()}.",
            stacklevel=3,
        )
    epochs = take_pieces(X, Pieces(parts.rows, offsets.clip(0), is_whole * float(before + after)))
    index = {name: level(epochs, name) for name in epochs.index.names}
    index["start"] = np.round(row_starts(X)[parts.rows] + offsets, 9)
    epochs.index = pd.MultiIndex.from_frame(pd.DataFrame(index))
    return epochs.assign(**{EVENT_ONSET: float(before)}), table["label"].to_numpy()[event]
