"""One call for every format, for one file or for a whole study."""

import glob
import inspect
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ._acq import acq_content
from ._e4 import e4_content
from ._edf import edf_content
from ._embrace import embrace_content, embrace_files
from ._folder import PathLike
from ._frames import as_frames, relabelled
from ._opensignals import opensignals_content
from ._polar import INTERVALS, is_logged, polar_content, rr_content
from ._poly5 import poly5_content
from ._recording import Content
from ._tables import bids_content, naming, shimmer_content, table_content
from ._wfdb import wfdb_content
from ._xdf import xdf_content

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
    **dict.fromkeys(["xlsx", "gz"], "table"),
}
_EXTENSIONS = sorted([*_BY_EXTENSION, "csv", "tsv", "txt"])
_BESIDE_INTERVALS = re.compile(r"time|date|beat|index|interval|(?<![a-z])(hr|ms)", re.IGNORECASE)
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
    with path.open("rb") as file:
        head = file.read(2**10).decode(errors="replace")
    if "OpenSignals" in head[:40]:
        return "opensignals"
    if re.match(r"\W*frame\W+(face_id\W+)?timestamp\W+confidence\W+success", head):
        raise ValueError(f"Expected signals, got OpenFace's features in {path}. Use read_openface.")
    if "phone timestamp" in head.lower():
        return "polar"
    if re.search(r"timestamp\w*_cal\b", head, re.IGNORECASE):
        return "shimmer"
    if path.stem.upper() in ("ACC", "BVP", "EDA", "HR", "IBI", "TEMP") and re.match(
        r"\d{10}\b", head
    ):
        raise ValueError(f"Expected the folder of an E4 session, got one of its files, {path}.")
    # Bare numbers could be anything, so a name must say that they are intervals.
    first = next(iter(head.strip().splitlines()), "")
    names = [cell for cell in re.split("[;,\t]", first) if re.search("[a-zA-Z]{2}", cell)]
    others = [name for name in names if not INTERVALS.search(name)]
    is_named = (len(others) < len(names) or INTERVALS.search(path.stem)) and all(
        map(_BESIDE_INTERVALS.search, others)
    )
    return "rr" if is_named and "rate" not in options else "table"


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
    subject: Any = None,
    recording: Any = None,
    channels: Any = None,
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
        Those of the format's reader, such as ``rate=`` for `read_table`.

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
    for (whose, name), own in (
        paths.items() if hide else tqdm(paths.items(), unit="file", leave=False, disable=hide)
    ):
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
