"""From recordings to windows, and from windows back to one answer per recording."""

from ._estimators import WindowClassifier, WindowRegressor, predict_windows
from ._events import make_epochs, segments_from_tags
from ._make_windows import make_windows
from ._pooling import WindowPooling
from ._segments import cut
from ._trimmer import Trimmer
from ._windower import Windower

__all__ = [
    "Trimmer",
    "WindowClassifier",
    "WindowPooling",
    "WindowRegressor",
    "Windower",
    "cut",
    "make_epochs",
    "make_windows",
    "predict_windows",
    "segments_from_tags",
]
