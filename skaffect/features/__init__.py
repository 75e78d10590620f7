"""Steps that turn each row's signals into numbers."""

from ._band_power import BandPower
from ._eda import EDAFeatures
from ._hrv import HRVFeatures
from ._physio import PhysioFeatures
from ._quality import SignalQuality
from ._respiration import RespirationFeatures
from ._statistical import StatisticalFeatures

__all__ = [
    "BandPower",
    "EDAFeatures",
    "HRVFeatures",
    "PhysioFeatures",
    "RespirationFeatures",
    "SignalQuality",
    "StatisticalFeatures",
]
