"""scikit-learn estimators that recognise stress and emotion from physiological signals."""

from ._frame.beats import Beats, BeatsDtype
from ._frame.construct import from_array, signal_frame
from ._frame.index import subjects
from ._frame.signal import Signal, SignalDtype
from ._version import __version__

__all__ = [
    "Beats",
    "BeatsDtype",
    "Signal",
    "SignalDtype",
    "__version__",
    "from_array",
    "signal_frame",
    "subjects",
]
