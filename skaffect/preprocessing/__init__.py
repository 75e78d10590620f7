"""Steps that clean signals, scale them, and find beats and components in them."""

from ._beat_detector import BeatDetector
from ._eda_decomposer import EDADecomposer
from ._filters import Butterworth, FIRFilter
from ._function_filter import FunctionFilter
from ._gain_control import GainControl
from ._gap_filler import GapFiller
from ._log_compressor import LogCompressor
from ._outlier_interpolator import OutlierInterpolator
from ._resampler import Resampler
from ._subject_scaler import SubjectScaler
from ._winsorizer import Winsorizer

__all__ = [
    "BeatDetector",
    "Butterworth",
    "EDADecomposer",
    "FIRFilter",
    "FunctionFilter",
    "GainControl",
    "GapFiller",
    "LogCompressor",
    "OutlierInterpolator",
    "Resampler",
    "SubjectScaler",
    "Winsorizer",
]
