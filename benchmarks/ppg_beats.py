"""Heart rate and RMSSD from the pulse wave: ``python -m benchmarks.ppg_beats``.

Finger PPG against the ECG (bidmc, Pimentel et al. 2017), simulated PPG against its known beats,
and wrist PPG against the Empatica E4's own intervals (stress-predict, Iqbal et al. 2022).
"""

import warnings
from functools import partial
from itertools import product

import neurokit2 as nk
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from wfdb.processing import xqrs_detect

from benchmarks._data import data_folder
from benchmarks._timing import best_seconds, verdict
from skaffect import signal_frame
from skaffect.features import HRVFeatures
from skaffect.preprocessing import BeatDetector
from skaffect.windowing import Windower

MINUTE = 60
BIDMC_RATE, WRIST_RATE = 125, 64
# The share of a minute that the E4's intervals must cover for each measure, as ours must.
RATE_COVERAGE, VARIABILITY_COVERAGE = 0.1, 0.5


def rate_and_rmssd(intervals, kept):
    """Return bpm and ms from intervals in seconds; differences are of adjacent kept ones."""
    changes = np.diff(intervals)[kept[1:] & kept[:-1]]
    return (
        60 / intervals[kept].mean() if kept.any() else np.nan,
        1000 * np.sqrt(np.mean(changes**2)) if changes.size else np.nan,
    )


def ours(ppg, rate):
    """Return heart rate and RMSSD of each whole minute of `ppg`, detected in one piece."""
    steps = BeatDetector(), Windower(MINUTE), HRVFeatures(["mean_hr", "rmssd"])
    return make_pipeline(*steps).fit_transform(signal_frame({"ppg": ppg}, rate)).to_numpy()


def peer(ppg, rate, correct_artifacts=True):
    """Return NeuroKit2's heart rate and RMSSD of each whole minute, detected in one piece."""
    cleaned = nk.ppg_clean(ppg, sampling_rate=rate)
    found = nk.ppg_peaks(cleaned, sampling_rate=rate, correct_artifacts=correct_artifacts)
    times = np.asarray(found[1]["PPG_Peaks"]) / rate
    minutes = (np.diff(times[times // MINUTE == k]) for k in range(int(ppg.size / rate / MINUTE)))
    return np.array([rate_and_rmssd(intervals, intervals > 0) for intervals in minutes])


def minute_by_minute(method, ppg, rate):
    """Apply `method` to each whole minute alone."""
    size = MINUTE * rate
    return np.vstack([method(ppg[k : k + size], rate) for k in range(0, ppg.size - size + 1, size)])


def distance_to_nearest(times, others):
    return np.abs(times[:, None] - others).min(axis=1, initial=np.inf)


def ecg_reference(ecg):
    """Return heart rate and RMSSD of each minute of an ECG; NaN where the ECG is in doubt."""
    cleaned = nk.ecg_clean(ecg, sampling_rate=BIDMC_RATE)
    peaks = xqrs_detect(ecg, BIDMC_RATE, verbose=False)
    nearby = np.clip(peaks[:, None] + np.arange(-6, 7), 1, ecg.size - 2)
    peaks = nearby[np.arange(peaks.size), cleaned[nearby].argmax(axis=1)]
    left, top, right = cleaned[peaks - 1], cleaned[peaks], cleaned[peaks + 1]
    times = (peaks + np.clip((left - right) / (2 * (left - 2 * top + right)), -1, 1)) / BIDMC_RATE
    second = nk.ecg_peaks(cleaned, sampling_rate=BIDMC_RATE)[1]["ECG_R_Peaks"] / BIDMC_RATE
    times = times[times > 0.3]  # NeuroKit2 reports no beat sooner after the start
    reference = np.full((ecg.size // (MINUTE * BIDMC_RATE), 2), np.nan)
    for minute in range(len(reference)):
        mine, theirs = times[times // MINUTE == minute], second[second // MINUTE == minute]
        if mine.size < 3:
            continue
        apart = np.r_[distance_to_nearest(mine, second), distance_to_nearest(theirs, times)]
        intervals = np.diff(mine)
        kept = np.abs(intervals / np.median(intervals) - 1) <= 0.2
        if apart.max() <= 0.1 and kept.mean() >= 0.9:
            reference[minute] = rate_and_rmssd(intervals, kept)
    return reference


def bidmc_records(folder):
    """Yield the PPG and the ECG's answers for each record."""
    for path in sorted(folder.glob("*_Signals.csv")):
        signals = pd.read_csv(path, skipinitialspace=True)
        yield signals["PLETH"].to_numpy(copy=True), ecg_reference(signals["II"].to_numpy(copy=True))


def wrist_records(folder):
    """Yield the PPG and the device's own beat times and intervals for each E4 session."""
    for path in sorted(folder.rglob("BVP.csv")):
        ppg = pd.read_csv(path, skiprows=2, header=None)[0].to_numpy(copy=True)
        lines = path.with_name("IBI.csv").read_text().splitlines()[1:]
        rows = [line.split(",") for line in lines if line and "IBI" not in line]
        device = np.array(rows, float).reshape(-1, 2)
        yield ppg, device[:, 0], device[:, 1]


def simulate(rate, bpm, rmssd, seconds=MINUTE, noise=0.02, seed=0):
    """Return a PPG that breathes and wanders, and the onsets of its pulses; `rmssd` is in ms."""
    rng = np.random.default_rng(seed)
    beats = np.arange(int(seconds * bpm / 60) + 8)
    swing = np.sin(2 * np.pi * 0.25 * beats * 60 / bpm) + 0.5 * rng.standard_normal(beats.size)
    swing *= rmssd / 1000 / np.sqrt(np.mean(np.diff(swing) ** 2))
    onsets = np.cumsum(60 / bpm + swing) - 2.3 * 60 / bpm
    t = np.arange(int(seconds * rate)) / rate
    ppg = 0.3 * np.sin(2 * np.pi * 0.1 * t) + noise * rng.standard_normal(t.size)
    width = 0.06 * min(np.sqrt(60 / bpm), 1.2)
    for onset in onsets:
        near = slice(*np.searchsorted(t, [onset, onset + 25 * width]))
        age = (t[near] - onset) / width
        pulse = (age / 3) ** 3 * np.exp(3 - age) + 0.35 * np.exp(-((age - 7.5) ** 2) / 3)
        ppg[near] += (1 + 0.15 * np.sin(2 * np.pi * 0.25 * onset)) * pulse
    return ppg, onsets


def error_and_share(answers, reference):
    """Return the mean absolute errors, and the share of the reference's minutes fully answered."""
    errors = np.abs(answers - reference)[np.isfinite(reference[:, 0])]
    return np.nanmean(errors, axis=0), np.isfinite(errors).all(axis=1).mean()


def finger():
    records = [
        (ppg, reference)
        for ppg, reference in bidmc_records(data_folder("bidmc"))
        if np.isfinite(reference).any()
    ]
    reference = np.vstack([reference for _, reference in records])
    print(f"bidmc: {np.isfinite(reference[:, 0]).sum()} minutes in {len(records)} records")
    for name, method, judged in [
        ("NeuroKit2 default", partial(peer, correct_artifacts=False), False),
        ("NeuroKit2 corrected", peer, False),
        ("whole records", ours, True),
        ("each minute alone", partial(minute_by_minute, ours), True),
    ]:
        answers = np.vstack([method(ppg, BIDMC_RATE) for ppg, _ in records])
        (bpm, ms), share = error_and_share(answers, reference)
        figure = f"{bpm:.3f} bpm, {ms:.1f} ms, {share:.0%} answered"
        if judged:
            met = bpm <= 0.15 and ms <= 7 and share >= 0.95
            verdict(f"{name}, within 0.15 bpm and 7 ms, 95% answered", figure, met)
        else:
            print(f"        {name}: {figure}")


def simulated():
    print("simulated: 55 to 100 bpm, RMSSD 20 to 80 ms")
    for rate in (64, 25):
        cases = enumerate(product((55, 70, 85, 100), (20, 35, 50, 65, 80)))
        minutes = [simulate(rate, bpm, rmssd, seed=seed) for seed, (bpm, rmssd) in cases]
        intervals = [np.diff(onsets[onsets // MINUTE == 0]) for _, onsets in minutes]
        truth = np.array([rate_and_rmssd(each, each > 0) for each in intervals])
        (_, ms), share = error_and_share(np.vstack([ours(x, rate) for x, _ in minutes]), truth)
        (_, peer_ms), _ = error_and_share(np.vstack([peer(x, rate) for x, _ in minutes]), truth)
        figure = f"{ms:.1f} ms (NeuroKit2 corrected {peer_ms:.1f} ms), {share:.0%} answered"
        verdict(f"RMSSD at {rate} Hz within 3 ms", figure, ms <= 3 and share == 1)


def device_minutes(times, intervals, n_minutes):
    """Return the E4's heart rate, RMSSD and coverage in each minute."""
    rows = []
    for minute in range(n_minutes):
        inside = times // MINUTE == minute
        mine = intervals[inside]
        # The file leaves out the beats it rejects; NaN marks each such break.
        breaks = np.flatnonzero(np.abs(np.diff(times[inside]) - mine[1:]) > 0.02) + 1
        marked = np.insert(mine, breaks, np.nan)
        rows.append((*rate_and_rmssd(marked, np.isfinite(marked)), mine.sum() / MINUTE))
    return np.array(rows)


def wrist(name):
    records = list(wrist_records(data_folder(name)))
    each = [minute_by_minute(ours, ppg, WRIST_RATE) for ppg, _, _ in records]
    device = [device_minutes(*r[1:], len(a)) for r, a in zip(records, each, strict=True)]
    answers, device = np.vstack(each), np.vstack(device)
    theirs = np.vstack([peer(ppg, WRIST_RATE) for ppg, _, _ in records])
    print(f"{name}: {len(answers)} minutes, each detected alone; NeuroKit2 corrected")
    for column, label, unit, floor in [
        (0, "heart rate", "bpm", RATE_COVERAGE),
        (1, "RMSSD", "ms", VARIABILITY_COVERAGE),
    ]:
        mine, reference = answers[:, column], device[:, column]
        supported = device[:, 2] >= floor
        apart = [np.nanmedian(abs(x - reference)[supported]) for x in (mine, theirs[:, column])]
        print(
            f"        {label} in {np.isfinite(mine).mean():.0%} (E4 {supported.mean():.0%});"
            f" median distance from the E4 {apart[0]:.1f} {unit} (NeuroKit2 {apart[1]:.1f})"
        )
    median, device_median = np.nanmedian(answers[:, 1]), np.nanmedian(device[:, 1])
    figure = (
        f"{median:.0f} ms; E4 {device_median:.0f} ms in all minutes and"
        f" {np.nanmedian(device[np.isfinite(answers[:, 1]), 1]):.0f} ms in the same ones;"
        f" NeuroKit2 {np.nanmedian(theirs[:, 1]):.0f} ms"
    )
    verdict("median RMSSD within 30% of the E4's", figure, abs(median / device_median - 1) <= 0.3)


def speed():
    minutes = [simulate(WRIST_RATE, 75, 40, seed=seed)[0] for seed in range(50)]
    X = signal_frame({"ppg": minutes}, WRIST_RATE)
    mine = best_seconds(lambda: BeatDetector().fit_transform(X))
    theirs = best_seconds(lambda: [peer(x, WRIST_RATE) for x in minutes])
    figure = f"{theirs / mine:.0f} times ({1e6 * mine / len(minutes):.0f} µs a minute at 64 Hz)"
    verdict("twice the speed of NeuroKit2 corrected", figure, theirs / mine >= 2)


def main():
    warnings.filterwarnings("ignore", module="neurokit2")
    finger()
    simulated()
    wrist("stress-predict")
    wrist("wearable-stress")
    speed()


if __name__ == "__main__":
    main()
