"""What a push may be given, as numbers for each channel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.beats import Beats
from .._frame.columns import Dtypes, is_signal, is_timed
from .._frame.signal import Signal, as_samples


def by_channel(chunks: Any, channels: Dtypes) -> Mapping[Any, Any]:
    """Return a dict, a table of samples, or a row of a frame, as a dict of chunks."""
    if isinstance(chunks, Mapping):
        return chunks
    is_table = isinstance(chunks, pd.DataFrame) and not any(map(is_timed, chunks.dtypes))
    if isinstance(chunks, pd.DataFrame) and not is_table and len(chunks) == 1:
        chunks = chunks.iloc[0]
    if not (is_table or isinstance(chunks, pd.Series)):
        raise TypeError(
            f"Expected a dict of chunks by channel, among {list(channels)}; a table of samples; or "
            f"one row of a signal frame, as X.iloc[0]. Got a {type(chunks).__name__} of the "
            f"shape {getattr(chunks, 'shape', '()')}."
        )
    if not chunks.keys().is_unique:
        raise ValueError(f"Expected each channel once, got {list(chunks.keys())}.")
    named = dict(chunks.items())
    plain = [n for n in channels if n in named and not isinstance(named[n], Signal | Beats)]
    if len({getattr(channels[name], "rate", None) for name in plain}) > 1:
        raise ValueError(
            f"Expected the channels in a table to share one rate, but {plain} do not. Pass a dict "
            "with each one's own samples."
        )
    return named


def as_numbers(chunk: Any, name: Any, dtype: Any) -> Array:
    """Return a chunk as real numbers; an array that holds such is not copied."""
    if isinstance(chunk, Signal | Beats):
        if not (dtype.matches(chunk.dtype) if is_signal(dtype) else dtype == chunk.dtype):
            raise ValueError(
                f"Expected {name!r} as {dtype}, as in fit; got {chunk.dtype}. Give it the same "
                "rate, kind and unit, or fit again."
            )
        if isinstance(chunk, Beats):
            chunk = chunk, chunk._ends_normal
    elif isinstance(chunk, pd.DataFrame) and chunk.shape[1] == 1:
        chunk = chunk.iloc[:, 0]
    try:
        values = chunk if isinstance(chunk, np.ma.MaskedArray) else np.asarray(chunk)
        is_plain = type(values) is np.ndarray and values.dtype.kind in "iuf"
        return values if is_plain else as_samples(values)
    except (TypeError, ValueError) as error:
        raise TypeError(f"Expected the chunk of {name!r} as real numbers. {error}") from error
