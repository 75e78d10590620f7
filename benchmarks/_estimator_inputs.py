"""Any number of rows for any estimator, from real recordings where its kind has some."""

import inspect
from functools import cache

import numpy as np
import pandas as pd

from skaffect import signal_frame
from skaffect.datasets import load_stress_predict, make_face_study
from skaffect.vision import from_images
from skaffect.windowing import Windower

from ._data import data_folder

SECONDS = 10
ROWS_PER_RECORDING, RECORDINGS_PER_SUBJECT = 10, 5
RATES = {"ecg": 125, "ppg": 125, "resp": 125, "eda": 4, "temp": 4}

CHANNELS = {
    "EDADecomposer": ["eda"],
    "EDAFeatures": ["eda"],
    "EventRelatedFeatures": ["eda"],
    "RespirationFeatures": ["resp"],
    "PhysioFeatures": ["ppg", "eda", "temp"],
    "FearFeatures": ["ecg", "eda", "temp"],
    "NegativeEmotionFeatures": ["ecg", "eda", "temp"],
}
ON_FEATURES = (
    *("ActionUnit", "Autoencoder", "DeepBelief", "Delayed", "Deltas", "Fusion", "LogCompressor"),
    *("Sequence", "Stacked", "SubjectScaler", "TPE", "Tuned", "WindowC", "WindowP", "WindowR"),
)
NEED_AN_INDEX = "ActionUnit", "Delayed", "Deltas", "Sequence", "SubjectScaler", "Window"
PER_RECORDING = "Sequence", "WindowC", "WindowP", "WindowR"


@cache
def _recordings():
    """Return two hours of each kind: bidmc's patients, and two wrists of stress-predict."""
    files = sorted(data_folder("bidmc").glob("*_Signals.csv"))
    bedside = pd.concat(pd.read_csv(path, skipinitialspace=True) for path in files)
    wrist = load_stress_predict(data_folder("stress-predict"), subjects=["S34", "S35"]).recordings
    names = {"ecg": "II", "ppg": "PLETH", "resp": "RESP"}
    signals = {kind: [bedside[name].to_numpy()] for kind, name in names.items()}
    signals |= {kind: [np.concatenate(wrist[kind].tolist())] for kind in ("eda", "temp")}
    return signal_frame({k: [x[: 6000 * RATES[k]]] for k, (x,) in signals.items()}, RATES)


def _index(n_rows, with_row):
    recording, window = np.divmod(np.arange(n_rows), ROWS_PER_RECORDING)
    levels = {
        "subject": recording // RECORDINGS_PER_SUBJECT,
        "recording": recording,
        "start": float(SECONDS) * window,
    }
    return pd.MultiIndex.from_frame(pd.DataFrame(levels | ({"row": recording} if with_row else {})))


def _windows(channels, n_rows):
    """Return windows that overlap, so that they take no memory, and that all differ."""
    every = Windower(SECONDS, 0.05).fit_transform(_recordings()[channels])
    chosen = np.random.default_rng(n_rows).permutation(len(every))[:n_rows]
    return every.iloc[chosen].set_axis(_index(n_rows, with_row=False))


def _faces(n_rows):
    drawn, _ = make_face_study(1, duration=10, random_state=0)
    pictures = np.stack([np.asarray(cell)[::2, ::2] for cell in drawn["image"]])
    video = from_images(pictures, 25)
    return video.iloc[np.arange(n_rows) % len(video)].set_axis(_index(n_rows, with_row=False))


def forms(cls):
    """Return the containers that an estimator takes."""
    name = cls.__name__
    on_features = name.startswith(ON_FEATURES) and not name.startswith(NEED_AN_INDEX)
    takes_arrays = on_features or "rate" in inspect.signature(cls).parameters
    return ["frame", "array"] if takes_arrays else ["frame"]


def inputs(cls, form, n_rows):
    """Return X, y of the classes 0 and 1, and the parameters that go with them."""
    name, params = cls.__name__, {}
    n_labels = -(-n_rows // ROWS_PER_RECORDING) if name.startswith(PER_RECORDING) else n_rows
    if name.startswith(ON_FEATURES):
        values = np.random.default_rng(0).normal(size=(n_rows, 20))
        index = _index(n_rows, with_row=name.startswith(PER_RECORDING))
        X = pd.DataFrame(values, index, [f"AU{k:02d}_r" for k in range(9, 29)])
        X = values if form == "array" else X
    elif cls.__module__.startswith("skaffect.vision"):
        X = _faces(n_rows)
    else:
        channels = CHANNELS.get(name, ["ecg"])
        X = _windows(channels, n_rows)
        if form == "array":
            X, params = np.stack(X[channels[0]].tolist()), {"rate": RATES[channels[0]]}
    return X, np.arange(n_labels) % 2, params
