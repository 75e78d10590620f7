"""Windows of real recordings for the nonlinear measures."""

from functools import cache

import numpy as np

from skaffect.datasets import load_eegmat, load_stress_predict
from skaffect.preprocessing import Resampler

from ._data import data_folder

SOURCES = {"ecg": "eegmat-ecg", "eda": "stress-predict", "eda256": "stress-predict"}


@cache
def recordings(name):
    """Return a data set's recordings and their labels."""
    load = load_eegmat if name == "eegmat-ecg" else load_stress_predict
    return load(data_folder(name), return_X_y=True, progress=False)


def real_windows(kind, length, count):
    """Return up to `count` windows, spread over the recordings that are long enough.

    "ecg" is at 500 Hz, "eda" at 4 Hz, and "eda256" resampled to the 256 Hz of the fear study.
    Samples are rounded to float32, because pyunicorn does that.
    """
    X = recordings(SOURCES[kind])[0][[kind[:3]]]
    if kind == "eda":  # a person's segments follow one another
        rows = [np.concatenate(own.tolist()) for _, own in X["eda"].groupby("subject")]
    else:
        rows = (Resampler(256).fit_transform(X[::3]) if kind == "eda256" else X).iloc[:, 0]
    rows = [x[(len(x) - length) // 2 :][:length] for x in map(np.asarray, rows) if len(x) >= length]
    rows = [x for x in rows if np.isfinite(x).all() and np.ptp(x)]
    return [x.astype(np.float32).astype(float) for x in rows[:: max(len(rows) // count, 1)][:count]]
