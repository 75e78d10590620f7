"""One call for every format, for one file or for a whole study."""

import glob
import inspect
import re
import warnings
from collections.abc import Callable, Hashable
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .._files import PathLike
from .._formats.acq import acq_content
from .._formats.channels import Channels
from .._formats.e4 import e4_content
from .._formats.edf import edf_content
from .._formats.embrace import embrace_content, embrace_files
from .._formats.headers import INTERVALS
from .._formats.intervals import holds_intervals, rr_content
from .._formats.layout import find_layout
from .._formats.opensignals import opensignals_content
from .._formats.polar import is_logged, polar_content
from .._formats.poly5 import poly5_content
from .._formats.recording import Content, kind_of_label, naming
from .._formats.table import Table
from .._formats.tables import bids_content, shimmer_content, table_content
from .._formats.text import MOST_TITLE_LINES, TextFile, open_text
from .._formats.wfdb import wfdb_content
from .._formats.xdf import xdf_content
from ._frames import as_frames, relabelled

FORMATS: dict[str, Callable[..., Content]] = {
    "acq": acq_content,
    "bids": bids_content,
    "e4": e4_content,
    "edf": edf_content,
    "embrace": embrace_content,
    "opensignals": opensignals_content,
    "polar": polar_content,
    "poly5": poly5_content,
    "rr": rr_content,
    "shimmer": shimmer_content,
    "table": table_content,
    "wfdb": wfdb_content,
    "xdf": xdf_content,
}
_BY_EXTENSION = {
    "acq": "acq",
    "avro": "embrace",
    "hrm": "polar",
    "xdf": "xdf",
    "zip": "e4",
    **dict.fromkeys(["edf", "bdf"], "edf"),
    **dict.fromkeys(["hea", "dat"], "wfdb"),
    **dict.fromkeys(["poly5", "s00"], "poly5"),
    **dict.fromkeys(["rr", "rri", "ibi"], "rr"),
}
_EXTENSIONS = sorted([*_BY_EXTENSION, "csv", "gz", "tsv", "txt", "xlsx"])
_FIELD = re.compile(r"\{(subject|recording)\}")


def _format_of(path: Path, options: dict[str, Any]) -> str:
    if path.is_dir():
        if embrace_files(path):
            return "embrace"
        return "polar" if any(map(is_logged, path.glob("*.txt"))) else "e4"
    extension = path.suffix.lower()[1:]
    if re.search(r"_(physio|stim)\.tsv\.gz$", path.name):
        return "bids"
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    if extension not in _EXTENSIONS:
        raise ValueError(
            f"Expected a file that ends in one of {_EXTENSIONS}, got {path}. Pass format=; or use "
            "load for a frame that skaffect saved, and vision.read_video for a video."
        )
    head = open_text(path, options.get("encoding"), options.get("sheet"), is_head=True)
    return _format_of_text(path, head, options)


def _format_of_text(path: Path, head: TextFile, options: dict[str, Any]) -> str:
    text = "\n".join(line.text for line in islice(head.lines(), MOST_TITLE_LINES))
    if "OpenSignals" in text[:40]:
        return "opensignals"
    if re.search(r"(?im)^\W*frame\W+(face_id\W+)?timestamp\W+confidence\W+success", text):
        raise ValueError(f"Expected signals, got OpenFace's features in {path}. Use read_openface.")
    if re.search(r"(?i)phone.?timestamp", text):
        return "polar"
    if re.search(r"(?i)timestamp[\w ]*[_ ]cal\b", text):
        return "shimmer"
    # A start time and a rate, or the name of the intervals, would pass for samples.
    if re.match(r"(\d{10}(\.\d+)?)(, ?\1)*(\n\d{1,3}(\.0*)?(,.*)?\n|, ?IBI)", text):
        raise ValueError(f"Expected the folder of an E4 session, got one of its files, {path}.")
    if "rate" in options or not INTERVALS.search(f"{path.stem} {options.get('names')} {text}"):
        return "table"
    # Bare numbers could be anything, so the file's name or a title must call them intervals.
    if not re.search(r"(?im)^[^\d\n]*[a-z]{2}", text) and "names" not in options:
        return "rr"
    try:
        table = Table(head, find_layout(head, names=options.get("names"))).frame()
    except ValueError:  # the reader will name the cause
        return "table"
    is_lone = table.shape[1] == 1 and kind_of_label(table.columns[0]) == "other"
    table = table.set_axis(["rr"], axis=1) if is_lone else table
    return "rr" if holds_intervals(table) else "table"


def _without_strays(paths: list[Path]) -> list[Path]:
    """Leave out files of no known format, such as a Readme, that lie beside devices' folders."""
    files = [path for path in paths if not path.is_dir()]
    strays = {path for path in files if path.suffix.lower()[1:] not in _EXTENSIONS}
    if not strays or len(files) == len(paths):
        return paths
    warnings.warn(
        f"Left out {len(strays)} file(s) of no known format beside the folders, such as "
        f"{min(strays)}. End the pattern with / to take only folders.",
        stacklevel=4,
    )
    return [path for path in paths if path not in strays]


def _matches(pattern: str) -> dict[tuple[str | None, str | None], Path]:
    """Return the paths that fit `pattern`, by what stands for its subject and recording."""
    parts, seen, expression = _FIELD.split(Path(pattern).expanduser().as_posix()), set(), ""
    for k, part in enumerate(parts):
        if k % 2 == 0:
            expression += re.escape(part).replace(r"\*", "[^/]*")
        else:
            expression += f"(?P={part})" if part in seen else f"(?P<{part}>[^/]+?)"
            seen.add(part)
    wildcards = re.sub(
        r"\*+", "*", "*".join(glob.escape(p).replace("[*]", "*") for p in parts[::2])
    )
    found: dict[tuple[str | None, str | None], Path] = {}
    wildcards += "/" * pattern.endswith("/")  # which Path has dropped
    for path in _without_strays(list(map(Path, sorted(glob.glob(wildcards))))):
        if match := re.fullmatch(expression, path.as_posix()):
            key = match.groupdict().get("subject"), match.groupdict().get("recording", _stem(path))
            if found.setdefault(key, path) != path:
                raise ValueError(
                    f"Expected one file for {key}, got {found[key]} and {path}. Narrow the pattern."
                )
    if not found:
        raise FileNotFoundError(f"Expected files that fit {pattern!r}, found none.")
    return found


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def read(
    path: PathLike,
    *,
    subject: Hashable = None,
    recording: Hashable = None,
    channels: Channels = None,
    kinds: dict[str, str] | None = None,
    units: dict[str, str] | None = None,
    return_markers: bool = False,
    format: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Read a device's file, or all of a study's, as a signal frame with a row for each.

    Channels are named in lower case, as ``eeg_fp1``. All start together: one that begins later, or
    has a gap, has NaN there. Skin resistance becomes conductance in µS. No rate is ever guessed.

    Parameters
    ----------
    path : path
        A file, a device's folder, or a pattern such as ``"study/{subject}/{recording}.edf"``, in
        which ``*`` stands for any part of a name. A pattern that ends in ``/`` takes only folders.
    subject, recording : label, optional
        Where the pattern has none. The recording is by default the file's name.
    channels : str or list of str, optional
        Names or kinds; by default all.
    kinds, units : dict, optional
        By channel, for those whose name or file does not tell. A unit that it states is used first.
    return_markers : bool, default=False
        Also return the events and annotations, as the table that `skaffect.windowing.cut` takes.
        One without a duration lasts until the next.
    format : str, optional
        The name of a reader without ``read_``, such as ``"rr"``. By default the extension tells,
        and for text the first lines.
    progress : bool, optional
        By default a study shows a bar in a terminal.
    **options
        Those of the format's reader, such as ``rate=`` for `read_table`. Every format of text
        takes ``encoding=``, for a file that is not in UTF-8.

    Returns
    -------
    X : DataFrame
    markers : DataFrame
        With `return_markers`: ``subject, recording, start, end, label``.
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"Expected a format among {list(FORMATS)}, got {format!r}.")
    if _FIELD.search(str(path)):
        paths = _matches(str(path))
    elif (one := Path(path).expanduser()).exists() or (one := Path(f"{one}.hea")).exists():
        paths = {(None, _stem(one)): one}
    else:
        raise FileNotFoundError(
            f"Expected a file or a folder at {path}, found neither. A pattern needs {{subject}} "
            f"or {{recording}}."
        )
    contents: dict[tuple[Any, Any], Content] = {}
    hide = True if len(paths) == 1 else None if progress is None else not progress
    bar = paths.items() if hide else tqdm(paths.items(), unit="file", leave=False, disable=hide)
    for (whose, name), own in bar:
        chosen = format or _format_of(own, options)
        taken = list(inspect.signature(FORMATS[chosen]).parameters)[1:]
        if strays := [key for key in options if key not in taken]:
            raise TypeError(
                f"Expected options among {taken} for {own}, a file of the format {chosen!r}; got "
                f"{strays}."
            )
        # Those that can leave channels unread do so, unless the kinds are yet to be told.
        skips = "channels" in taken and channels is not None and (chosen == "e4" or not kinds)
        wanted = (
            {"channels": [channels] if isinstance(channels, str) else channels} if skips else {}
        )
        with naming(own):
            content = FORMATS[chosen](own, **options, **wanted)
            content = content if content.cells or not skips else FORMATS[chosen](own, **options)
        key = (
            whose or (content.subject if subject is None else subject),
            name if recording is None else recording,
        )
        if key in contents:
            raise ValueError(
                f"Expected one file for {key}, got several. Put {{recording}} in the pattern."
            )
        with naming(own):
            contents[key] = relabelled(content, channels, kinds, units)
    return as_frames(contents, return_markers)
