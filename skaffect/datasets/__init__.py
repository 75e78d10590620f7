"""Published data sets, and a simulated study."""

from ._amigos import load_amigos
from ._ascertain import load_ascertain
from ._case import load_case
from ._deap import load_deap
from ._dreamer import load_dreamer
from ._eegmat import load_eegmat
from ._faces import make_face_study
from ._fetch import fetch_eegmat, fetch_noneeg, fetch_stress_predict, fetch_wearable_stress
from ._mahnob import load_mahnob
from ._noneeg import load_noneeg
from ._recola import load_recola, load_recola_video
from ._simulator.study import make_affect_study
from ._stress_predict import load_stress_predict
from ._swell import load_swell
from ._wearable_stress import load_wearable_stress
from ._wesad import load_wesad

__all__ = [
    "fetch_eegmat",
    "fetch_noneeg",
    "fetch_stress_predict",
    "fetch_wearable_stress",
    "load_amigos",
    "load_ascertain",
    "load_case",
    "load_deap",
    "load_dreamer",
    "load_eegmat",
    "load_mahnob",
    "load_noneeg",
    "load_recola",
    "load_recola_video",
    "load_stress_predict",
    "load_swell",
    "load_wearable_stress",
    "load_wesad",
    "make_affect_study",
    "make_face_study",
]
