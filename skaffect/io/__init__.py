"""Readers for devices' files, conversions from and to plain tables, and saving."""

from ._e4 import read_e4, read_e4_tags
from ._export import export_features
from ._in_memory import from_long, from_wide, to_array, to_long
from ._openface import read_openface
from ._read import read
from ._readers import (
    read_acq,
    read_bids,
    read_edf,
    read_embrace,
    read_opensignals,
    read_polar,
    read_poly5,
    read_rr,
    read_shimmer,
    read_table,
    read_wfdb,
    read_xdf,
)
from ._store import load, save

__all__ = [
    "export_features",
    "from_long",
    "from_wide",
    "load",
    "read",
    "read_acq",
    "read_bids",
    "read_e4",
    "read_e4_tags",
    "read_edf",
    "read_embrace",
    "read_openface",
    "read_opensignals",
    "read_polar",
    "read_poly5",
    "read_rr",
    "read_shimmer",
    "read_table",
    "read_wfdb",
    "read_xdf",
    "save",
    "to_array",
    "to_long",
]
