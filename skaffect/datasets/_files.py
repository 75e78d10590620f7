"""Finding a publisher's files wherever they were unpacked, and reading their arrays and tables."""

import os
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from scipy.io import matlab

from .._dsp.jit import Array
from .._formats.table import Table
from .._formats.text import open_text

MAX_MATLAB_BYTES = 4 * 2**30  # unpacked
_COMPRESSED = 15  # MATLAB's code for a variable in a zlib stream
_MEND = "Use the publisher's file, as it was downloaded."


class Files:
    """All files below a folder, by name in any letter case."""

    def __init__(self, root: Path) -> None:
        self.root = root = root.absolute()
        self.by_name: dict[str, list[Path]] = defaultdict(list)
        for folder, _, names in os.walk(root, followlinks=True):
            for name in names:
                self.by_name[name.lower()].append(Path(folder, name))

    def find(self, name: str, within: str = "") -> Path | None:
        """Return the file of this name, if there is one below the folders `within`."""
        part = f"/{within}/".lower().replace("//", "/")
        found = [p for p in self.by_name.get(name.lower(), ()) if part in p.as_posix().lower()]
        if len(found) > 1:  # a link to a file or its folder is no second copy
            found = list({path.resolve(): path for path in found}.values())
        if len(found) > 1:
            raise ValueError(
                f"Expected one {name} below {self.root}, got {found[0]} and {found[1]}. Pass a "
                "folder with one copy of the data set."
            )
        return found[0] if found else None

    def require(self, name: str, within: str = "") -> Path:
        """Return the file, or raise."""
        if path := self.find(name, within):
            return path
        raise FileNotFoundError(
            f"Expected {Path(within, name)} below {self.root}. Unpack the publisher's archives "
            "into one folder, and pass that."
        )


@contextmanager
def laid_out(path: Path, expected: str) -> Iterator[None]:
    """Turn a failed look-up in a file's contents into an error that names the file."""
    try:
        yield
    except (LookupError, TypeError) as error:
        raise ValueError(f"Expected {expected} in {path}, got {error!r}. {_MEND}") from error


def require_signals(found: Collection[str], labels: Iterable[str], path: Path) -> None:
    """Raise unless a device's file had all these channels."""
    if absent := [label for label in labels if label not in found]:
        raise ValueError(
            f"Expected the signal {absent[0]!r} in {path}, which lacks it. Ask for other "
            "channels, or use the complete file."
        )


def _claimed_bytes(file: BinaryIO) -> int:
    """Return the size of a MATLAB 5 file's variables, without unpacking them."""
    if matlab.matfile_version(file)[0] != 1:
        raise ValueError("another version; save it with -v7")
    size_on_disk, total = file.seek(0, os.SEEK_END), 0
    file.seek(126)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    while file.tell() < size_on_disk:
        code, size = tag.unpack(file.read(8))
        end = file.tell() + size
        if code == _COMPRESSED:
            size = tag.unpack(zlib.decompressobj().decompress(file.read(min(size, 4096)), 8))[1]
        total += size
        file.seek(end)
    return total


def read_matlab(path: Path) -> dict[str, Any]:
    """Return a MATLAB 5 file's variables, with structs as dicts and no axes of length one."""
    with open(path, "rb") as file:
        try:
            if (size := _claimed_bytes(file)) <= MAX_MATLAB_BYTES:
                file.seek(0)
                return matlab.loadmat(file, simplify_cells=True)
        except Exception as error:  # SciPy raises many kinds for a damaged file
            raise ValueError(
                f"Expected a MATLAB 5 file, but {path} is cut short, damaged or something else "
                f"({error}). Fetch it again."
            ) from error
    raise ValueError(f"Expected at most {MAX_MATLAB_BYTES:,} bytes, but {path} claims {size:,}.")


def cell_list(value: Any) -> list[Any]:
    """Return the cells of a cell array, which `read_matlab` unwraps if there is only one."""
    is_many = isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object)
    return list(value) if is_many else [value]


def shaped(value: Any, path: Path, what: str, *shape: int | None) -> Array:
    """Return an array of numbers with this shape, in which None is any length. It may be empty."""
    array = np.asarray(value)
    if array.size == 0 and None in shape:
        return np.empty([size or 0 for size in shape])
    fits = array.ndim == len(shape) and all(
        size in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype.kind not in "biuf":
        wanted = " by ".join(str(size or "n") for size in shape)
        raise ValueError(
            f"Expected {what} in {path} as {wanted} numbers, got {array.dtype} of shape "
            f"{array.shape}. {_MEND}"
        )
    return array


def read_columns(
    path: Path, numbers: Sequence[str], text: Sequence[str] = (), sheet: str | None = None
) -> pd.DataFrame:
    """Return these columns of a table, whatever their order and letter case."""
    table = Table.with_columns(open_text(path, sheet=sheet), [*text, *numbers])
    values = dict(zip(numbers, table.numbers(numbers), strict=True))
    return pd.concat([table.frame(text), pd.DataFrame(values, table.lines)], axis=1)


def read_timed(
    path: Path, time: str, columns: Sequence[str], rate: float, ticks_per_s: float = 1
) -> pd.DataFrame:
    """Return a row for each sample from time 0, placed by its time: NaN where there is none."""
    table = read_columns(path, [time, *columns])
    at = np.rint(table.pop(time).to_numpy() * (rate / ticks_per_s))
    steps = np.diff(at)
    is_even = len(steps) and (steps > 0).all() and np.median(steps) == 1
    if not (is_even and at[0] >= 0 and at[-1] < 2 * len(at) + 10 * rate):
        raise ValueError(
            f"Expected {time} in {path} to rise from about 0 in steps of {ticks_per_s / rate:g}, "
            f"got {len(at)} rows that do not. {_MEND}"
        )
    return table.set_axis(at.astype(int)).reindex(range(int(at[-1]) + 1))


def number_in(name: Any) -> int | None:
    """Return the first whole number in a name such as ``"PP12"``."""
    digits = re.search(r"\d+", str(name))
    return int(digits[0]) if digits else None
