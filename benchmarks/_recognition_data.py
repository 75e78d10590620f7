"""The windows of the recognition protocol, and the peer's features for them."""

import warnings

import neurokit2 as nk
import numpy as np
import pandas as pd

from skaffect.datasets import load_eegmat, load_stress_predict, load_wearable_stress
from skaffect.windowing import make_windows

from ._data import data_folder

LOADERS = {
    "stress-predict": load_stress_predict,
    "wearable-stress": load_wearable_stress,
    "eegmat-ecg": load_eegmat,
}


def windows(name):
    """Return 60 s windows every 30 s, each inside one labelled segment, and their labels."""
    X, y = LOADERS[name](data_folder(name), return_X_y=True, progress=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Dropped")
        return make_windows(X, y, length=60, step=30)


def _heart(x, rate, kind):
    if kind == "ecg":
        _, info = nk.ecg_peaks(nk.ecg_clean(x, rate), rate, correct_artifacts=True)
    else:
        _, info = nk.ppg_peaks(nk.ppg_clean(x, rate), rate, correct_artifacts=True)
    peaks = info["ECG_R_Peaks" if kind == "ecg" else "PPG_Peaks"]
    return {**nk.hrv_time(peaks, rate).iloc[0], **nk.hrv_frequency(peaks, rate).iloc[0]}


def _summary(x, rate):
    slope = np.polyfit(np.arange(len(x)) / rate, x, 1)[0]
    return {"mean": x.mean(), "std": x.std(), "min": x.min(), "max": x.max(), "slope": slope}


def _skin(x, rate):
    signals, info = nk.eda_process(x, rate)
    features = {"count": len(info["SCR_Peaks"]), "amplitude": np.nanmean(info["SCR_Amplitude"])}
    for part in ("Tonic", "Phasic"):
        summary = _summary(signals[f"EDA_{part}"].to_numpy(), rate)
        features |= {f"{part}_{name}": value for name, value in summary.items()}
    return features


def _peer_window(cells):
    features = {}
    for cell in cells:
        x, rate = np.array(cell), int(cell.rate)
        x = x[np.isfinite(x)]
        found = _summary(x, rate) if cell.kind in ("eda", "temp") else {}
        try:
            if cell.kind in ("ecg", "ppg"):
                found |= _heart(x, rate, cell.kind)
            elif cell.kind == "eda":
                found |= _skin(x, rate)
        except (ValueError, IndexError, ZeroDivisionError):
            pass  # NeuroKit2 raises where it finds no peak; those features stay NaN
        features |= {f"{cell.kind}_{name}": value for name, value in found.items()}
    return features


def peer_features(X):
    """Loop NeuroKit2 over the windows, as its users do."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = [_peer_window(cells) for cells in X.itertuples(index=False)]
    return pd.DataFrame(rows, X.index).replace([np.inf, -np.inf], np.nan)
