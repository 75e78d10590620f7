"""Each step against the SciPy or NeuroKit2 call that it replaces, on small and large input."""

import warnings

import neurokit2 as nk
import numpy as np
from scipy import signal, stats

from skaffect.augmentation import AddNoise, Negate
from skaffect.datasets import make_affect_study
from skaffect.features import BandPower, RespirationFeatures, StatisticalFeatures
from skaffect.preprocessing import Butterworth, EDADecomposer, FIRFilter, Resampler, Winsorizer

from ._timing import best_seconds

SHAPES = {"1 min": (1, 60), "1000 x 10 s": (1000, 10), "200 x 1 min": (200, 60), "3 h": (1, 10_800)}
RATES = {"ecg": 256, "eda": 4, "resp": 32}


def each(function):
    return lambda X: [function(x) for x in X]


def statistics(X):
    moments = X.mean(1), X.std(1), X.min(1), X.max(1), stats.skew(X, 1), stats.kurtosis(X, 1)
    line = np.polyfit(np.arange(X.shape[1]), X.T, 1)
    return moments, line, np.quantile(X, [0.25, 0.5, 0.75], 1), np.abs(np.diff(X)).mean(1)


def noisy(X):
    return X + 0.2 * X.std(1, keepdims=True) * np.random.default_rng(0).normal(size=X.shape)


def decomposition(method):
    return each(lambda x: nk.eda_phasic(x, 4, method=method))


CASES = [
    (
        Butterworth(0.5, 40),
        "ecg",
        "sosfiltfilt",
        lambda X: signal.sosfiltfilt(signal.butter(4, (0.5, 40), "band", fs=256, output="sos"), X),
    ),
    (
        FIRFilter(lowpass=40, n_taps=85),
        "ecg",
        "oaconvolve",
        lambda X: signal.oaconvolve(X, signal.firwin(85, 40, fs=256)[None], "same"),
    ),
    (
        FIRFilter(highpass=1, n_taps=845),
        "ecg",
        "oaconvolve",
        lambda X: signal.oaconvolve(
            X, signal.firwin(845, 1, pass_zero=False, fs=256)[None], "same"
        ),
    ),
    (Resampler(100), "ecg", "resample_poly", lambda X: signal.resample_poly(X, 25, 64, axis=1)),
    (
        Winsorizer(),
        "ecg",
        "np.clip, np.quantile",
        lambda X: np.clip(X, *np.quantile(X, [0.03, 0.97], axis=1, keepdims=True)),
    ),
    (AddNoise(), "ecg", "NumPy", noisy),
    (Negate(), "ecg", "np.negative", np.negative),
    (EDADecomposer(), "eda", "eda_phasic", decomposition("highpass")),
    (EDADecomposer("median"), "eda", "eda_phasic", decomposition("smoothmedian")),
    (EDADecomposer("convex"), "eda", "eda_phasic, cvxEDA", decomposition("cvxeda")),
    (StatisticalFeatures(), "ecg", "NumPy, scipy.stats", statistics),
    (BandPower("eeg"), "ecg", "welch", lambda X: signal.welch(X, 256, nperseg=585)),
    (
        RespirationFeatures(),
        "resp",
        "rsp_clean, rsp_peaks",
        each(lambda x: nk.rsp_peaks(nk.rsp_clean(x, 32), 32)),
    ),
]


def main():
    warnings.simplefilter("ignore")
    study = make_affect_study(1, duration=3000, rates=RATES, artefacts=0, random_state=1).data
    print("Times as fast as the peer, whole fit_transform on a plain array:")
    print(f"{'':40}{'':22}" + "".join(f"{name:>13}" for name in SHAPES))
    for step, channel, peer_name, peer in CASES:
        line = f"{step!r:40}{peer_name:22}"
        samples, rate = np.concatenate(study[channel].tolist()), RATES[channel]
        step.set_params(rate=rate)
        for n_rows, seconds in SHAPES.values():
            X = samples[: n_rows * seconds * rate].reshape(n_rows, -1)
            ours = best_seconds(lambda X=X, step=step: step.fit_transform(X))
            line += f"{best_seconds(lambda X=X, peer=peer: peer(X), 2) / ours:13.1f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
