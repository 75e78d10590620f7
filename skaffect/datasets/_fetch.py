"""Downloading the openly licensed data sets, checked against their publishers' checksums."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..io._channels import Channels, select_channels
from ..io._folder import PathLike
from ._noneeg import _Noneeg
from ._source import Source, Subjects
from ._wearable_stress import _WearableStress

_SUMS = "SHA256SUMS.txt"


class _Remote(NamedTuple):
    source: type[Source]
    urls: Sequence[str]  # its versions; a later one is tried where a checksum differs
    sums_sha256: str  # of the publisher's list of checksums, which vouches for every other file
    files: str  # a pattern for those that are wanted, whose group is the subject if there is one


_NONEEG = _Remote(
    _Noneeg,
    ["https://physionet.org/files/noneeg/1.0.0"],
    "41abecbd08535db8de08507750a6c29a59f5d98a242e5d4981b65cf441f1cfaf",
    r"(Subject\d+)_\w+\.\w+|subjectinfo\.csv",
)
_WEARABLE_STRESS = _Remote(
    _WearableStress,
    [f"https://physionet.org/files/wearable-device-dataset/{v}" for v in ("1.0.1", "1.0.0")],
    "9f9b292b0d2827592c328706e16c8ec1855482cb23946ca57218453247579d8c",
    r"Wearable_Dataset/STRESS/([Sf]\d\d)\w*/\w+\.csv|[\w-]+\.(?:csv|txt)",
)


def _download(urls: Sequence[str], name: str, sha256: str, folder: Path) -> Path:
    """Return a file's path, after fetching it unless it is there with this checksum."""
    import pooch

    url, path, logger = f"{urls[0].rstrip('/')}/{name}", folder / name, pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")  # or it prints a line for each of hundreds of files
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent)
    except OSError as error:
        raise OSError(
            f"Cannot download {url} to {path} ({error}). Try again, which keeps the finished "
            "files, or name a mirror with base_url=."
        ) from error
    except ValueError as error:
        if urls[1:]:
            return _download(urls[1:], name, sha256, folder)
        raise ValueError(f"Expected the publisher's file at {url}, got another. {error}") from error
    finally:
        logger.setLevel(level)
    return path


def _fetch(
    remote: _Remote,
    data_home: PathLike | None,
    base_url: str | None,
    subjects: Subjects,
    channels: Channels,
    return_X_y: bool,
    progress: bool | None,
) -> Any:
    import pooch

    home = data_home or os.environ.get("SKAFFECT_CACHE") or pooch.os_cache("skaffect")
    source = remote.source(Path(home, remote.source.name))
    select_channels(channels, source.kinds, ())  # a wrong call fails before the download
    asked = None if subjects is None else source.published_names(subjects)
    urls = remote.urls if base_url is None else [base_url]
    sums = _download(urls, _SUMS, remote.sums_sha256, source.folder)
    files: dict[str | None, list[tuple[str, str]]] = {}
    for sha256, name in (line.split(maxsplit=1) for line in sums.read_text("utf-8").splitlines()):
        if match := re.fullmatch(remote.files, name):
            files.setdefault(match[1], []).append((name, sha256))
    for subject in source.progress(source.published_subjects if asked is None else asked, progress):
        for name, sha256 in files.pop(None, []) + files.pop(subject, []):
            _download(urls, name, sha256, source.folder)
    return source.load(asked, channels, return_X_y, progress)


def fetch_noneeg(
    *,
    data_home: PathLike | None = None,
    base_url: str | None = None,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Download PhysioNet's noneeg (4 MB, ODC-By 1.0) once, and load it. Needs ``skaffect[io]``.

    Every file is checked against the publisher's SHA-256, in the cache too.

    Parameters
    ----------
    data_home : path, optional
        The cache. By default the variable ``SKAFFECT_CACHE``, or else ``skaffect`` in the
        system's folder for caches.
    base_url : str, optional
        A mirror of the publisher's folder, with its ``SHA256SUMS.txt``.
    subjects, channels, return_X_y, progress
        As in `load_noneeg`. Only these subjects are downloaded.

    Returns
    -------
    study : Bunch
        As from `load_noneeg`.
    """
    return _fetch(_NONEEG, data_home, base_url, subjects, channels, return_X_y, progress)


def fetch_wearable_stress(
    *,
    data_home: PathLike | None = None,
    base_url: str | None = None,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Download the stress sessions of Hongn et al. 2025 (ODC-By 1.0) once, and load them.

    Parameters
    ----------
    data_home, base_url
        As in `fetch_noneeg`.
    subjects, channels, return_X_y, progress
        As in `load_wearable_stress`. Only these subjects are downloaded.

    Returns
    -------
    study : Bunch
        As from `load_wearable_stress`.
    """
    return _fetch(_WEARABLE_STRESS, data_home, base_url, subjects, channels, return_X_y, progress)
