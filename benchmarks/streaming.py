"""Live use: the time for one window and for one sample, and the memory of a long stream."""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skaffect import subjects
from skaffect.recipes import stress_pipeline
from skaffect.streaming import StreamPredictor

from ._recognition_data import LOADERS, windows
from ._timing import best_seconds, verdict

SAMPLE = 200  # windows of the left-out people


def one_by_one(stream, X):
    """Push each window as a chunk, and return the answers and the seconds of each push."""
    answers, seconds = [], []
    for _, row in X.iterrows():
        chunks = {name: np.asarray(cell) for name, cell in row.items()}
        start = time.perf_counter()
        answers.append(stream.push(chunks))
        seconds.append(time.perf_counter() - start)
    return pd.concat(answers), np.array(seconds)


def single_samples(stream, X):
    """Return the seconds of a push of one sample that finishes no window."""
    name = max(stream.channels, key=lambda name: stream.channels[name].rate)
    chunks = [{name: sample} for sample in np.asarray(X[name].iloc[0]).reshape(-1, 1)]

    def replay():
        stream.reset()
        for chunk in chunks:
            stream.push(chunk)

    return best_seconds(replay) / len(chunks)


def peak_bytes(stream, X, n_windows):
    chunks = {name: np.asarray(cell) for name, cell in X.iloc[0].items()}
    stream.reset()
    tracemalloc.start()
    for _ in range(n_windows):
        stream.push(chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run(name):
    X, y = windows(name)
    is_new = np.isin(subjects(X), pd.unique(subjects(X))[::3])
    model, X = stress_pipeline().fit(X[~is_new], y[~is_new]), X[is_new][:SAMPLE]
    stream = StreamPredictor(model, step=60)
    with threadpool_limits(1):
        one_by_one(stream, X[:3])
        answers, seconds = one_by_one(stream.reset(), X)
    offline = model.predict_proba(X)[(answers["start"] // 60).astype(int)]
    difference = np.abs(answers.filter(like="proba_").to_numpy() - offline).max()
    if not difference < 1e-12:
        raise SystemExit(f"Live probabilities differ from the offline ones by {difference:.1e}")

    median, slow = np.quantile(seconds, [0.5, 0.99]) * 1e3
    plain = best_seconds(lambda: model.predict_proba(X[:1]))
    print(
        f"        {name}: {median:.1f} ms a window (99% under {slow:.1f} ms; predict_proba of a "
        f"cached row {plain * 1e3:.1f} ms)"
    )
    short, long = (peak_bytes(stream, X, n) / 1e6 for n in (60, 600))
    # pandas' weak references and Python's free lists take some hundred windows to level off.
    pushed = 600 * sum(np.asarray(cell).nbytes for cell in X.iloc[0]) / 1e6
    verdict(
        f"{name}: constant memory",
        f"{short:.2f} MB at most in one hour, {long:.2f} MB in ten ({pushed:.0f} MB of samples)",
        long - short < 0.05 * pushed,
    )
    print(f"        one sample {single_samples(stream, X) * 1e6:.0f} µs; {len(answers)} windows")


if __name__ == "__main__":
    for name in sys.argv[1:] or LOADERS:
        run(name)
