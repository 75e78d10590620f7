"""Downloading the openly licensed data sets, each file checked against a list of checksums."""

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._files import PathLike
from .._formats.channels import Channels, select_channels
from ._eegmat import _Eegmat
from ._noneeg import _Noneeg
from ._source import Source, Subjects
from ._stress_predict import _StressPredict
from ._wearable_stress import _WearableStress

_SUMS = "SHA256SUMS.txt"
_WAITS_S = (1, 2, 4, 8, 16)  # before each further attempt at a file


def _retrieve(url: str, sha256: str | None, path: Path) -> None:
    """Fetch a file unless it is there, waiting ever longer while the connection or server fails."""
    import pooch

    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")  # or it prints a line for each of hundreds of files
    try:
        for wait in (*_WAITS_S, None):
            try:
                pooch.retrieve(url, sha256 and f"sha256:{sha256}", path.name, path.parent)
                return
            except OSError as error:
                if wait is None or not _may_pass(error):
                    raise OSError(
                        f"Cannot download {url} to {path} ({error}). Try again, which keeps the "
                        "finished files, or name a mirror with base_url=."
                    ) from error
                time.sleep(wait)
    finally:
        logger.setLevel(level)


def _may_pass(error: OSError) -> bool:
    """Return whether waiting may help, which it does not for an absent file or a full disk."""
    if not hasattr(error, "response"):  # which all errors of the network have
        return False
    status = getattr(error.response, "status_code", None)
    return status is None or status in (408, 429) or status >= 500


def _download(urls: Sequence[str], name: str, sha256: str | None, folder: Path) -> Path:
    """Return a file's path, after fetching it unless it is there with this checksum."""
    for base in [*urls, *urls]:  # twice, since a file may have been damaged on the way
        try:
            _retrieve(url := f"{base.rstrip('/')}/{name}", sha256, folder / name)
            return folder / name
        except ValueError as error:
            mismatch = error
    raise ValueError(f"Expected the publisher's file at {url}, got another. {mismatch}")


def _list_with_checksum(sha256: str, urls: Sequence[str], folder: Path) -> Path:
    return _download(urls, _SUMS, sha256, folder)


def _list_with_entries(entries: Sequence[str], urls: Sequence[str], folder: Path) -> Path:
    """Fetch a list whose own checksum is unknown, and know it by the checksums and names in it."""
    path = _download(urls, _SUMS, None, folder)
    if not {entry.encode() for entry in entries} <= set(path.read_bytes().split()):
        path.unlink()  # or a proxy's sign-in page would stay in the cache
        raise ValueError(f"Expected the publisher's file at {urls[0]}/{_SUMS}, got another.")
    return path


class _Remote(NamedTuple):
    source: type[Source]
    urls: Sequence[str]  # its versions; a later one is tried where a checksum differs
    find_sums: Callable[[Sequence[str], Path], Path]  # the list that vouches for every other file
    files: str  # a pattern for those that are wanted, whose group is the subject if there is one


_NONEEG = _Remote(
    _Noneeg,
    ["https://physionet.org/files/noneeg/1.0.0"],
    partial(
        _list_with_checksum, "41abecbd08535db8de08507750a6c29a59f5d98a242e5d4981b65cf441f1cfaf"
    ),
    r"(Subject\d+)_\w+\.\w+|subjectinfo\.csv",
)
_WEARABLE_STRESS = _Remote(
    _WearableStress,
    [f"https://physionet.org/files/wearable-device-dataset/{v}" for v in ("1.0.1", "1.0.0")],
    partial(
        _list_with_checksum, "9f9b292b0d2827592c328706e16c8ec1855482cb23946ca57218453247579d8c"
    ),
    r"Wearable_Dataset/STRESS/([Sf]\d\d)\w*/\w+\.csv|[\w-]+\.(?:csv|txt)",
)
_EEGMAT = _Remote(
    _Eegmat,
    ["https://physionet.org/files/eegmat/1.0.0"],
    partial(
        _list_with_entries,
        [
            "09c5951145d9f6a170ed7e01957406010ff549127ccf96ad7a2ead9fb0e018de",
            "subject-info.csv",
            *(f"{subject}_{k}.edf" for subject in _Eegmat.published_subjects for k in (1, 2)),
        ],
    ),
    r"(Subject\d\d)_\d\.edf|subject-info\.csv",
)
_STRESS_PREDICT = _Remote(
    _StressPredict,
    [
        "https://raw.githubusercontent.com/italha-d/Stress-Predict-Dataset/"
        "f49d2eae603f90c3f0140fbbbae7c0480d651023"
    ],
    lambda *_: Path(__file__).with_name("stress-predict.sha256"),  # its publishers have no list
    r"Raw_data/(S\d\d)/\w+\.csv|Processed_data/\w+\.csv",
)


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
    sums = remote.find_sums(urls, source.folder)
    files: dict[str | None, list[tuple[str, str]]] = {}
    for sha256, name in re.findall(r"^(\w+) +(.+)", sums.read_text("utf-8"), re.MULTILINE):
        if match := re.fullmatch(remote.files, name):
            files.setdefault(match[1], []).append((name, sha256))
    for subject in source.progress(source.published_subjects if asked is None else asked, progress):
        for name, sha256 in files.pop(None, []) + files.pop(subject, []):
            try:
                _download(urls, name, sha256, source.folder)
            except ValueError:
                (source.folder / _SUMS).unlink(missing_ok=True)  # the fault may be the list's
                raise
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

    Every file is checked against the publisher's SHA-256, in the cache too. A download that
    fails is tried again for half a minute, and a later call fetches only the files still missing.

    Parameters
    ----------
    data_home : path, optional
        The cache. By default the variable ``SKAFFECT_CACHE``, or else ``skaffect`` in the
        system's folder for caches.
    base_url : str, optional
        A mirror of the publisher's folder.
    subjects, channels, return_X_y, progress
        As in `load_noneeg`, whose result is returned. Only these subjects are downloaded.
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
        As in `load_wearable_stress`, whose result is returned. Only these subjects are downloaded.
    """
    return _fetch(_WEARABLE_STRESS, data_home, base_url, subjects, channels, return_X_y, progress)


def fetch_stress_predict(
    *,
    data_home: PathLike | None = None,
    base_url: str | None = None,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Download Stress-Predict (Iqbal et al. 2022; 90 MB, MIT) once, and load it.

    Parameters
    ----------
    data_home, base_url
        As in `fetch_noneeg`.
    subjects, channels, return_X_y, progress
        As in `load_stress_predict`, whose result is returned. Only these subjects are downloaded.
    """
    return _fetch(_STRESS_PREDICT, data_home, base_url, subjects, channels, return_X_y, progress)


def fetch_eegmat(
    *,
    data_home: PathLike | None = None,
    base_url: str | None = None,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Download PhysioNet's eegmat (180 MB, ODC-By 1.0) once, and load it. Needs ``skaffect[io]``.

    Parameters
    ----------
    data_home, base_url
        As in `fetch_noneeg`.
    subjects, channels, return_X_y, progress
        As in `load_eegmat`, whose result is returned. Only these subjects are downloaded.
    """
    return _fetch(_EEGMAT, data_home, base_url, subjects, channels, return_X_y, progress)
