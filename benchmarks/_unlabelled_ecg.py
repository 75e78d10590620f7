"""Real ECG in 10 s windows, after the self-supervised recipe's preprocessing."""

from functools import cache

import numpy as np
import pandas as pd
import wfdb

from skaffect import signal_frame
from skaffect.recipes import self_supervised_preprocessing
from skaffect.windowing import make_windows

from ._data import data_folder
from ._nonlinear_data import recordings

RATES = {"mitdb": 360, "bidmc": 125}


def _leads(name):
    """Return each record's first lead of mitdb, or lead II of bidmc."""
    if name == "mitdb":
        paths = sorted(data_folder(name).glob("*.hea"))
        return {p.stem: wfdb.rdrecord(p.with_suffix("")).p_signal[:, 0] for p in paths}
    paths = sorted(data_folder(name).glob("*_Signals.csv"))
    return {p.stem: pd.read_csv(p, skipinitialspace=True)["II"].to_numpy() for p in paths}


@cache
def ecg_windows(name):
    """Return the windows of a data set, and their labels, which only eegmat-ecg has."""
    if name in RATES:
        leads = _leads(name)
        names = [f"{name}/{record}" for record in leads]
        X, y = (
            signal_frame({"ecg": list(leads.values())}, RATES[name], subject=names),
            np.zeros(len(names)),
        )
    else:
        X, y = recordings(name)
    return make_windows(self_supervised_preprocessing().fit_transform(X), y, length=10)
