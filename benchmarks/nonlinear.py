"""Nonlinear features against the fastest peers, on real windows, one thread each."""

import sys
import warnings
from functools import partial

import antropy
import neurokit2 as nk
import nolds
import numpy as np
import pandas as pd
import tsfresh

from skaffect import signal_frame
from skaffect.features import (
    EntropyFeatures,
    FractalFeatures,
    NoldsFeatures,
    RecurrenceFeatures,
    TsfreshFeatures,
    false_neighbours,
    mutual_information,
)

from ._nonlinear_data import SOURCES, real_windows
from ._nonlinear_peers import (
    PAPER_MEASURES,
    multiscale_entropy,
    neurokit_dimension,
    pyunicorn_measures,
)
from ._timing import best_seconds, seconds, verdict

WINDOWS = {1000: 24, 5120: 8, 50_000: 2}
LONGEST_MATRIX = 20_000  # beyond it, the peers that keep all distances need over 10 GB
EMBEDDING = {"dimension": 3, "delay": 8}


def step(estimator):
    return lambda X: estimator.fit_transform(X).to_numpy()


def each(function):
    return lambda X: [function(cell) for cell in X["x"].array]


def recurrence(windows):
    """The peer is handed each threshold, which we must find from the diameter."""
    X = signal_frame({"x": windows}, 1)
    thresholds = step(RecurrenceFeatures("recurrence_threshold", **EMBEDDING))(X)[:, 0]
    known = dict(zip(map(id, windows), thresholds, strict=True))
    settings = {"dim": 3, "tau": 8, "metric": "euclidean"}
    return lambda x: list(
        pyunicorn_measures(x, PAPER_MEASURES, threshold=known[id(x)], **settings).values()
    )


def cases(windows):
    """Yield name, target, our call, the peer's, whether values agree and whether it is n x n."""
    ours = step(RecurrenceFeatures(PAPER_MEASURES, **EMBEDDING))
    yield "recurrence", 25, ours, recurrence(windows), True, True
    ours = step(EntropyFeatures("sample_entropy"))
    yield "sample entropy", 25, ours, antropy.sample_entropy, True, False
    ours = step(EntropyFeatures([f"multiscale_entropy_{k}" for k in range(1, 6)]))
    yield "multiscale entropy", 25, ours, multiscale_entropy, True, False
    ours = step(FractalFeatures("correlation_dimension"))
    peer = lambda x: nk.fractal_correlation(x, radius="nolds")[0]  # noqa: E731
    yield "correlation dimension", 50, ours, peer, True, True
    ours = each(lambda x: false_neighbours(x, 8, 8, theiler=11))
    peer = partial(neurokit_dimension, delay=8, max_dimension=8)
    yield "false neighbours", 10, ours, peer, False, False
    ours = each(mutual_information)
    yield "mutual information", 10, ours, lambda x: nk.complexity_delay(x, 50), False, False
    yield "DFA", 2, step(FractalFeatures("dfa")), antropy.detrended_fluctuation, True, False
    ours = step(EntropyFeatures("approximate_entropy"))
    yield "approximate entropy", 2, ours, antropy.app_entropy, True, False
    peer = lambda x: nk.entropy_fuzzy(x, tolerance=0.2 * x.std())[0]  # noqa: E731
    yield "fuzzy entropy", 2, step(EntropyFeatures("fuzzy_entropy")), peer, True, True
    ours = step(EntropyFeatures("permutation_entropy"))
    yield "permutation entropy", 2, ours, antropy.perm_entropy, True, False
    ours = step(EntropyFeatures("spectral_entropy"))
    yield "spectral entropy", 2, ours, lambda x: antropy.spectral_entropy(x, 1), True, False
    yield "Higuchi", 2, step(FractalFeatures("higuchi_dimension")), antropy.higuchi_fd, True, False
    if len(windows[0]) > 1000:  # nolds takes a minute a window
        return
    ours = step(NoldsFeatures("lyapunov"))
    yield "largest Lyapunov", 2, ours, lambda x: nolds.lyap_r(x, fit="poly"), True, True
    ours = step(NoldsFeatures([f"lyapunov_{k}" for k in range(1, 5)]))
    yield "Lyapunov spectrum", 2, ours, nolds.lyap_e, False, False
    ours = step(NoldsFeatures("hurst"))
    yield "Hurst", 2, ours, lambda x: nolds.hurst_rs(x, fit="poly"), False, False


def compare_tsfresh(length):
    windows = real_windows("ecg", length, WINDOWS[length])
    X = signal_frame({"x": windows}, 1)
    long = pd.DataFrame({"id": np.repeat(range(len(X)), length), "x": np.concatenate(windows)})
    for preset in "minimal", "efficient", "comprehensive":
        settings = getattr(tsfresh.feature_extraction, f"{preset.capitalize()}FCParameters")()
        options = {"column_id": "id", "n_jobs": 0, "disable_progressbar": True}
        ours = best_seconds(partial(TsfreshFeatures(preset).fit_transform, X), 1)
        peer = best_seconds(partial(tsfresh.extract_features, long, settings, **options), 1)
        target = 2 if preset == "comprehensive" else 1  # only its entropies are computed here
        report(
            f"tsfresh {preset}, ecg {length:,}", target, 1000 * ours / len(X), 1000 * peer / len(X)
        )


def report(label, target, our_ms, peer_ms):
    figure = f"{peer_ms / our_ms:.1f}x ({our_ms:.3g} ms against {peer_ms:.3g} ms)"
    verdict(f"{label}, {target}x", figure, peer_ms >= target * our_ms)


def compare(kind, length, wanted):
    windows = real_windows(kind, length, WINDOWS[length])
    for name, target, ours, peer, agree, is_matrix in cases(windows) if windows else ():
        if wanted and not any(word in name for word in wanted):
            continue
        X = signal_frame({"x": windows}, 1)
        if best_seconds(partial(ours, X), 1) < 0.03:
            # The rows of a small study, so that a call's fixed cost is shared as it is there.
            X = signal_frame({"x": windows * 10}, 1)
        our_ms = 1000 * best_seconds(partial(ours, X), 3) / len(X)
        label = f"{name}, {kind} {length:,}"
        if is_matrix and length > LONGEST_MATRIX:
            print(f"        {label}: {our_ms:.3g} ms; the peer runs out of memory")
            continue
        expected = []
        timings = []
        while len(timings) < 3 and sum(timings[1:]) < 2:  # the first may compile
            timings.append(seconds(partial(expected.extend, map(peer, windows))))
        peer_ms = 1000 * min(timings) / len(windows)
        if agree:
            found = ours(X[: len(windows)])
            np.testing.assert_allclose(
                found, np.reshape(expected[: len(found)], found.shape), rtol=1e-3
            )
        report(label, target, our_ms, peer_ms)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for length in WINDOWS:
        for kind in SOURCES:
            compare(kind, length, sys.argv[1:])
        if length < LONGEST_MATRIX and "tsfresh" in (sys.argv[1:] or ["tsfresh"]):
            compare_tsfresh(length)
