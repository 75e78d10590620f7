"""From raw windows to features: `PhysioFeatures` against a NeuroKit2 loop."""

import os
import subprocess
import sys
import tempfile

import numpy as np

from skaffect.features import PhysioFeatures

from ._recognition_data import LOADERS, peer_features, windows
from ._timing import best_seconds, seconds, verdict

SAMPLE = 300  # windows, spread over the data set
FIRST_CALL = """
import sys, time, pandas
from skaffect.features import PhysioFeatures
X = pandas.read_pickle(sys.argv[1])
start = time.perf_counter()
PhysioFeatures().fit_transform(X)
print(time.perf_counter() - start)
"""


def first_calls(X):
    """Return the seconds of a new process's first call: compiling, then from Numba's cache."""
    with tempfile.TemporaryDirectory() as folder:
        X.to_pickle(f"{folder}/windows.pkl")
        command = [sys.executable, "-c", FIRST_CALL, f"{folder}/windows.pkl"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
        return [float(subprocess.check_output(command, env=environment)) for _ in range(2)]


def check_agreement(ours, peer):
    """Both sides must measure the same thing before their times are compared."""
    if "ecg_mean_nn" in ours:
        pairs = [("ecg_mean_nn", "ecg_HRV_MeanNN", 0.005), ("ecg_rmssd", "ecg_HRV_RMSSD", 0.05)]
    else:
        pairs = [("eda_mean", "eda_mean", 0.005), ("bvp_mean_nn", "ppg_HRV_MeanNN", 0.1)]
    for own, other, tolerance in pairs:
        difference = np.nanmedian(np.abs(ours[own].to_numpy() / peer[other].to_numpy() - 1))
        print(f"        {own} differs from the peer's by {difference:.2%} (median)")
        if not difference < tolerance:
            raise SystemExit(f"{own} does not match the peer")


def run(name):
    X, _ = windows(name)
    X = X.iloc[:: max(len(X) // SAMPLE, 1)]
    features = PhysioFeatures().fit_transform(X)
    check_agreement(features, peer_features(X))
    peer = seconds(lambda: peer_features(X)) / len(X)
    one, two = (
        best_seconds(lambda n=n: PhysioFeatures(n_jobs=n).fit_transform(X)) / len(X) for n in (1, 2)
    )
    fitted = PhysioFeatures().fit(X)
    single = best_seconds(lambda: fitted.transform(X[:1]))
    verdict(
        f"{name}: 50 times the NeuroKit2 loop",
        f"{peer / one:.0f} times ({one * 1e6:.0f} µs against {peer * 1e3:.1f} ms a window)",
        peer / one >= 50,
    )
    print(
        f"        {features.shape[1]} features; two threads {two * 1e6:.0f} µs; one window alone "
        f"{single * 1e3:.1f} ms; first call {{:.1f}} s compiling, {{:.1f}} s cached".format(
            *first_calls(X[:1])
        )
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or LOADERS:
        run(name)
