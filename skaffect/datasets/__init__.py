"""Published data sets, and a simulated study."""

from ._eegmat import load_eegmat
from ._faces import make_face_study
from ._simulator.study import make_affect_study
from ._stress_predict import load_stress_predict
from ._wearable_stress import load_wearable_stress

__all__ = [
    "load_eegmat",
    "load_stress_predict",
    "load_wearable_stress",
    "make_affect_study",
    "make_face_study",
]
