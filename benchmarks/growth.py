"""Time and memory from raw ECG at 256 Hz to features, for up to a day."""

import tracemalloc

import numpy as np
from sklearn.pipeline import make_pipeline

from skaffect import from_array
from skaffect.datasets import make_affect_study
from skaffect.features import HRVFeatures, PhysioFeatures
from skaffect.preprocessing import BeatDetector, Butterworth
from skaffect.windowing import Windower

from ._timing import best_seconds, verdict

PIPELINES = {
    "filter, beats, windows, features": lambda: make_pipeline(
        Butterworth(highpass=0.5), BeatDetector(), Windower(60, 30), PhysioFeatures()
    ),
    "windows, features": lambda: make_pipeline(Windower(60, 30), PhysioFeatures()),
    "whole-day HRV": lambda: make_pipeline(HRVFeatures()),
}


def peak_bytes(call):
    """Return the most memory that `call` holds at once. NumPy and Numba both report theirs."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    study = make_affect_study(1, duration=3600, channels=["ecg"], random_state=0)
    day = np.tile(np.concatenate(study.data["ecg"].tolist()[:4]), 6)
    frames = {hours: from_array(day[None, : hours * 3600 * 256], 256, "ecg") for hours in (3, 24)}
    for name, make in PIPELINES.items():
        short, long = (
            best_seconds(lambda X=X, make=make: make().fit_transform(X), 3) for X in frames.values()
        )
        verdict(
            f"{name}: linear time",
            f"{long:.2f} s for 24 h, {long / short:.1f} times that for 3 h",
            long / short < 8 * 1.25,
        )
        size = 1 + peak_bytes(lambda make=make: make().fit_transform(frames[24])) / day.nbytes
        verdict(f"{name}: memory under 3 times the input", f"{size:.2f} times, with it", size < 3)
    windows = Windower(60, 1).fit_transform(frames[24])
    extra = peak_bytes(lambda: Windower(60, 1).fit_transform(frames[24]))
    verdict(
        "windowing copies no samples",
        f"{len(windows):,} windows take {extra / len(windows):.0f} bytes each",
        np.shares_memory(windows["ecg"].iloc[-1], day),
    )


if __name__ == "__main__":
    main()
