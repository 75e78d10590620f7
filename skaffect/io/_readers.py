"""A named reader for each format. Each also takes the parameters of `read`."""

from typing import Any

from .._files import PathLike
from ._read import read


def read_acq(path: PathLike, **params: Any) -> Any:
    """Read a BIOPAC AcqKnowledge file, each channel at its own rate.

    The parameters are as in `read`.
    """
    return read(path, format="acq", **params)


def read_bids(path: PathLike, **params: Any) -> Any:
    """Read a BIDS ``_physio.tsv.gz`` file, with its JSON and its events.

    The parameters are as in `read`.
    """
    return read(path, format="bids", **params)


def read_edf(path: PathLike, **params: Any) -> Any:
    """Read an EDF or BDF file. Annotations and BioSemi's triggers are the markers.

    The parameters are as in `read`.
    """
    return read(path, format="edf", **params)


def read_embrace(path: PathLike, **params: Any) -> Any:
    """Read an Avro file of an EmbracePlus, or a folder of them as one recording.

    The parameters are as in `read`.
    """
    return read(path, format="embrace", **params)


def read_opensignals(path: PathLike, **params: Any) -> Any:
    """Read an OpenSignals file of biosignalsplux or BITalino, in physical units.

    The parameters are as in `read`.
    """
    return read(path, format="opensignals", **params)


def read_polar(path: PathLike, **params: Any) -> Any:
    """Read a Polar HRM file, or a file or a folder of the Polar Sensor Logger.

    The parameters are as in `read`.
    """
    return read(path, format="polar", **params)


def read_poly5(path: PathLike, **params: Any) -> Any:
    """Read a TMSi Poly5 file.

    The parameters are as in `read`.
    """
    return read(path, format="poly5", **params)


def read_rr(path: PathLike, **params: Any) -> Any:
    """Read intervals between beats, in s or ms, as the beats column ``rr``.

    Where the file has time stamps, the stretches that the device skipped keep their length and are
    not normal. The parameters are as in `read`, and as in `read_table` but for ``rate`` and
    ``empty_rows``.
    """
    return read(path, format="rr", **params)


def read_shimmer(path: PathLike, **params: Any) -> Any:
    """Read a calibrated CSV export of Shimmer's Consensys. ``rate=`` is optional.

    The parameters are as in `read`.
    """
    return read(path, format="shimmer", **params)


def read_table(path: PathLike, **params: Any) -> Any:
    """Read a CSV, TSV or xlsx table with a column for each channel.

    A unit may follow a name, as in ``EDA [uS]``, or stand on the next line. Columns of words, and
    those named like ``label``, ``marker`` or ``event``, give the markers.

    Parameters
    ----------
    path, **params
        As in `read`, and these:
    rate : float
        In Hz. It is needed unless a column has the times, and must then agree with them.
    time : str
        That column, if its name does not tell. It holds numbers, dates or times of day.
    timezone : str
        Such as ``"Europe/Berlin"``, for local dates with a gap in a night when the clocks changed.
    time_unit : {"s", "ms", "us", "ns", "min", "h", "d"}
        If neither the header nor the numbers tell. Steps below 0.9 count as seconds.
    names : list of str
        Of all columns, for a file without a header.
    sheet : str
        For a workbook with several.
    empty_rows : {"skip", "gap"}
        What empty rows among the samples are, in a table without times.
    decimal : {".", ","}
        The decimal mark, if all numbers read like ``1,117`` and so do not show it.
    encoding : str
        Such as ``"cp1252"``, for a file that is not in UTF-8.
    """
    return read(path, format="table", **params)


def read_wfdb(path: PathLike, **params: Any) -> Any:
    """Read a WFDB record, each signal at its own rate.

    The parameters are as in `read`. The markers are those of ``annotator=``, by default
    ``"atr"``.
    """
    return read(path, format="wfdb", **params)


def read_xdf(path: PathLike, **params: Any) -> Any:
    """Read an XDF file. Channels are named ``<stream>_<label>``.

    The parameters are as in `read`.
    """
    return read(path, format="xdf", **params)
