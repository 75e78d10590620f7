"""Steps that turn each row's signals into numbers."""

from ._band_power import BandPower
from ._cache.cached import Cached
from ._deltas import Deltas
from ._eda import EDAFeatures
from ._embedding import false_neighbours, mutual_information
from ._entropy import EntropyFeatures
from ._event_related import EventRelatedFeatures
from ._fear import FearFeatures
from ._fractal import FractalFeatures
from ._function import FunctionFeatures
from ._hrv import HRVFeatures
from ._negative_emotion import NegativeEmotionFeatures
from ._nolds import NoldsFeatures
from ._physio import PhysioFeatures
from ._quality import SignalQuality
from ._recurrence import RecurrenceFeatures, recurrence_plot
from ._respiration import RespirationFeatures
from ._statistical import StatisticalFeatures
from ._tsfresh.step import TsfreshFeatures

__all__ = [
    "BandPower",
    "Cached",
    "Deltas",
    "EDAFeatures",
    "EntropyFeatures",
    "EventRelatedFeatures",
    "FearFeatures",
    "FractalFeatures",
    "FunctionFeatures",
    "HRVFeatures",
    "NegativeEmotionFeatures",
    "NoldsFeatures",
    "PhysioFeatures",
    "RecurrenceFeatures",
    "RespirationFeatures",
    "SignalQuality",
    "StatisticalFeatures",
    "TsfreshFeatures",
    "false_neighbours",
    "mutual_information",
    "recurrence_plot",
]
