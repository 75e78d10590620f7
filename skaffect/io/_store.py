"""Saving frames as Arrow or Parquet files, and opening them without reading the samples."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from .._extras import import_extra
from .._files import PathLike, replacing
from .._formats.recording import check_size, cut_short
from .._frame.arrow import signals_from_arrow
from .._frame.columns import frame_dtypes, is_signal
from .._frame.signal import SignalDtype

VERSION = 1
_KEY = b"skaffect"
_BATCH_SAMPLES = 2**24  # that are in memory at a time, unless one row has more


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() not in (".parquet", ".arrow", ".feather"):
        raise ValueError(f"Expected a name that ends in .arrow, .feather or .parquet, got {path}.")
    return path.suffix.lower() == ".parquet"


def _batches(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for X in frames:
        dtypes = frame_dtypes(X)
        if not all(isinstance(name, str) for name in dtypes):
            raise ValueError(f"Expected strings as the columns' names, got {list(dtypes)}.")
        if images := [name for name, dtype in dtypes.items() if dtype.name == "image"]:
            raise ValueError(
                f"Expected no images, which only point into their videos; drop {images}."
            )
        sizes = sum(
            (X[n].array.lengths for n in dtypes if is_signal(dtypes[n])), np.zeros(len(X), int)
        )
        edges = np.flatnonzero(np.diff(sizes.cumsum() // _BATCH_SAMPLES)) + 1
        for first, end in zip([0, *edges], [*edges, len(X)], strict=True):
            yield X.iloc[first:end]


def save(X: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike) -> None:
    """Write a frame with its dtypes and index. A failure leaves any file of that name as it was.

    Windows are written whole, overlaps too: save the recordings that they were cut from.

    Parameters
    ----------
    X : DataFrame, or iterable of DataFrames
        Frames with the same columns are written one after the other, so a generator can save a
        study that is larger than memory.
    path : path
        Ending in ``.arrow`` or ``.feather``, which `load` can map into memory, or in ``.parquet``,
        which is compressed.
    """
    pa, path = import_extra("pyarrow", "io"), Path(path).expanduser()
    opener = (
        import_extra("pyarrow.parquet", "io").ParquetWriter
        if _is_parquet(path)
        else pa.ipc.new_file
    )
    with replacing(path) as new, ExitStack() as stack:
        writer = None
        for batch in _batches([X] if isinstance(X, pd.DataFrame) else X):
            table = pa.Table.from_pandas(batch, preserve_index=True)
            if writer is None:
                dtypes, version = frame_dtypes(batch), json.dumps({"version": VERSION})
                schema = table.schema.with_metadata({**table.schema.metadata, _KEY: version})
                options = {"use_dictionary": False} if _is_parquet(path) else {}
                writer = stack.enter_context(opener(str(new), schema, **options))
            if frame_dtypes(batch) != dtypes or table.schema != schema:
                raise ValueError(
                    "Expected frames with the columns, precision and index of the first, "
                    f"{dtypes}; "
                    f"got {frame_dtypes(batch)} at {batch.index[:1].tolist()}."
                )
            writer.write_table(table)
        if writer is None:
            raise ValueError("Expected a frame to save, got none.")


def load(path: PathLike, *, memory_map: bool = True) -> pd.DataFrame:
    """Open a frame that `save` wrote.

    Parameters
    ----------
    path : path
    memory_map : bool, default=True
        Leave an Arrow file's samples on the disk, until a step reads them. Windows and features
        then run on a study that is larger than memory; a filter makes its result in memory.
    """
    pa, path = import_extra("pyarrow", "io"), Path(path).expanduser()
    memory = None
    try:
        if _is_parquet(path):
            file = import_extra("pyarrow.parquet", "io").ParquetFile(path)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_size(path, sum(group.total_byte_size for group in groups))
            table = file.read()
        else:
            with (pa.memory_map if memory_map else pa.OSFile)(str(path)) as source:
                memory = source.read_buffer()
            table = pa.ipc.open_file(memory).read_all()
        table.validate()
    except pa.ArrowInvalid as error:
        raise cut_short(path, "a saved frame", error) from error
    version = json.loads((table.schema.metadata or {}).get(_KEY, "{}")).get("version", VERSION)
    if version != VERSION:
        raise ValueError(f"Expected format {VERSION} in {path}, got {version}. Update skaffect.")
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    signals = {
        c["name"]: signals_from_arrow(
            SignalDtype.construct_from_string(c["numpy_type"]), table[c["name"]], memory
        )
        for c in described
        if c["numpy_type"].startswith("signal[")
    }
    X = table.drop_columns(list(signals)).to_pandas()
    names = [name for name in table.column_names if name in signals or name in X]
    columns = {name: X[name].array if name in X else signals[name] for name in names}
    loaded = pd.DataFrame(columns, X.index, copy=False)
    loaded.attrs = X.attrs
    return loaded
