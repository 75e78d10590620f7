"""Errors and speed of the QRS detectors on MIT-BIH, against their peers.

Run ``python -m benchmarks.ecg_beats``. The first lead of each whole record is used. A detection
and an annotated beat match one to one within 100 ms, and errors are false beats plus missed
ones. "0 dB" adds the first channel of the electrode-motion record, with its mean removed, scaled
to the record's standard deviation. The default detector's constants were set on the records at
even positions, so the two halves are shown apart.
"""

import time
import warnings

import numpy as np
import wfdb

from skaffect import signal_frame
from skaffect.preprocessing import BeatDetector

from ._data import data_folder
from ._timing import best_seconds, verdict

RATE = 360.0
TOLERANCE_S = 0.1
BEAT_SYMBOLS = list("NLRBAaJSVrFejnE/fQ?")


def read_signal(path, channel=0):
    """Return one channel of a WFDB record."""
    record = wfdb.read_record(path, layout="uniform", channels=[channel])
    return np.ascontiguousarray(record.signals.values[:, 0])


def read_beats(path):
    """Return the annotated beat times of a MIT-BIH record, and their symbols."""
    annotations = wfdb.read_annotations(path, annotator="atr")
    symbols = np.array(annotations.symbol)
    is_beat = np.isin(symbols, BEAT_SYMBOLS)
    return annotations.sample[is_beat] / RATE, symbols[is_beat]


def at_zero_decibels(x, noise):
    """Return `x` with as much noise as signal."""
    noise = noise[: x.size]
    return x + (noise - noise.mean()) * x.std() / noise.std()


def count_errors(found, truth):
    """Return false plus missed beats. On sorted times, greedy matching pairs the most."""
    i = j = pairs = 0
    while i < len(found) and j < len(truth):
        if abs(found[i] - truth[j]) <= TOLERANCE_S:
            i, j, pairs = i + 1, j + 1, pairs + 1
        elif found[i] < truth[j]:
            i += 1
        else:
            j += 1
    return len(found) + len(truth) - 2 * pairs


def skaffect_beats(x, method):
    X = BeatDetector(method).fit_transform(signal_frame({"ecg": x}, RATE))
    return np.asarray(X["ecg_beats"].iloc[0])


def sleepecg_beats(x):
    import sleepecg

    return sleepecg.detect_heartbeats(x, RATE) / RATE


def neurokit_beats(x, method):
    import neurokit2 as nk

    clean = nk.ecg_clean(x, sampling_rate=int(RATE), method=method)
    peaks = nk.ecg_findpeaks(clean, sampling_rate=int(RATE), method=method)["ECG_R_Peaks"]
    return np.asarray(peaks) / RATE


def xqrs_beats(x):
    from wfdb import processing

    return processing.xqrs_detect(x, fs=RATE, verbose=False) / RATE


DETECTORS = {
    "skaffect": lambda x: skaffect_beats(x, "default"),
    "skaffect Pan-Tompkins": lambda x: skaffect_beats(x, "pan_tompkins"),
    "sleepecg": sleepecg_beats,
    "NeuroKit2": lambda x: neurokit_beats(x, "neurokit"),
    "NeuroKit2 Pan-Tompkins": lambda x: neurokit_beats(x, "pantompkins1985"),
    "wfdb XQRS": xqrs_beats,
}


def main():
    paths = [header.with_suffix("") for header in sorted(data_folder("mitdb").glob("*.hea"))]
    truths = [read_beats(path)[0] for path in paths]
    clean = [read_signal(path) for path in paths]
    noise = read_signal(data_folder("nstdb") / "em")
    conditions = {"clean": clean, "0 dB": [at_zero_decibels(x, noise) for x in clean]}
    print(f"{len(paths)} records, {sum(map(len, truths)):,} beats")
    start = time.perf_counter()
    DETECTORS["skaffect"](clean[0])
    print(f"first call, which loads or compiles the kernels: {time.perf_counter() - start:.2f} s\n")

    print(f"{'errors (even + odd)':24}{'clean':>26}{'0 dB':>26}{'time':>10}")
    errors, seconds = {}, {}
    for name, detect in DETECTORS.items():
        row = f"{name:24}"
        for condition, signals in conditions.items():
            each = [count_errors(detect(x), t) for x, t in zip(signals, truths, strict=True)]
            errors[name, condition] = sum(each)
            row += f"{sum(each):,} ({sum(each[::2]):,} + {sum(each[1::2]):,})".rjust(26)
        seconds[name] = best_seconds(lambda detect=detect: [detect(x) for x in clean], repeats=3)
        print(f"{row}{seconds[name]:8.3f} s")

    X = signal_frame({"ecg": clean}, RATE)
    for n_jobs in (1, 2):
        together = best_seconds(lambda n=n_jobs: BeatDetector(n_jobs=n).fit_transform(X))
        print(f"skaffect, all records in one frame, {n_jobs} thread(s): {together:.3f} s")

    print()
    for condition, most in (("clean", 700), ("0 dB", 3500)):
        count = errors["skaffect", condition]
        verdict(f"at most {most:,} errors, {condition}", f"{count:,}", count <= most)
    for condition in conditions:
        ours, theirs = (
            errors[f"{who} Pan-Tompkins", condition] for who in ("skaffect", "NeuroKit2")
        )
        target = f"Pan-Tompkins errs no more than NeuroKit2's, {condition}"
        verdict(target, f"{ours:,} against {theirs:,}", ours <= theirs)
    rivals = {"skaffect": "sleepecg", "skaffect Pan-Tompkins": "NeuroKit2 Pan-Tompkins"}
    for name, peer in rivals.items():
        ratio = seconds[peer] / seconds[name]
        verdict(f"{name} at least twice as fast as {peer}", f"{ratio:.1f} times", ratio >= 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn about noisy records
    main()
