"""The fear system: its features against the peers, the cache, threads, and real recordings."""

import sys
import tempfile
import warnings

import antropy
import neurokit2 as nk
import numpy as np
import sleepecg
from scipy import signal, stats
from sklearn.model_selection import GridSearchCV, cross_validate

from skaffect import signal_frame
from skaffect.features import (
    EntropyFeatures,
    FearFeatures,
    FractalFeatures,
    NoldsFeatures,
    RecurrenceFeatures,
)
from skaffect.metrics import classification_scorers, summarize_scores
from skaffect.model_selection import LeaveOneSubjectOut, WithinSubjectKFold
from skaffect.preprocessing import Resampler
from skaffect.recipes import fear_pipeline, fear_preprocessing
from skaffect.windowing import make_windows

from ._nonlinear_data import recordings
from ._nonlinear_peers import (
    PAPER_MEASURES,
    multiscale_entropy,
    neurokit_dimension,
    pyunicorn_measures,
)
from ._timing import best_seconds, seconds, verdict


def paper_shaped(rate, length=20, n_subjects=12, per_subject=100):
    """Return real windows in the paper's shape, with labels that serve only to time fits.

    No set here has all three signals, so eegmat's ECG is put beside stress-predict's others.
    """
    parts = {}
    for name, kinds in ("eegmat-ecg", ["ecg"]), ("stress-predict", ["eda", "temp"]):
        X, y = recordings(name)
        some = slice(None, None, max(len(X) // (n_subjects * per_subject), 1))
        X, y = Resampler(rate).fit_transform(X[kinds][some]), y[some]
        X = fear_preprocessing(trim=2).fit_transform(X)
        X, y = make_windows(X, y, length, step=5)
        rows = np.linspace(0, len(X) - 1, n_subjects * per_subject).astype(int)
        parts |= {kind: X[kind].iloc[rows].tolist() for kind in kinds}
    subject = np.repeat(range(n_subjects), per_subject)
    return signal_frame(
        {k: list(map(np.asarray, v)) for k, v in parts.items()}, rate, subject=subject
    ), y[rows]


def _peer_nonlinear(x, dimension, delay, threshold):
    """The peers do their own searches, but then get our embedding, so that the work is equal."""
    nk.complexity_delay(x, 50)
    neurokit_dimension(x, delay, min(dimension + 1, 8))
    settings = {"dim": dimension, "tau": delay, "metric": "euclidean", "threshold": threshold}
    measures = pyunicorn_measures(x, PAPER_MEASURES, **settings)
    correlation = nk.fractal_correlation(x, delay, dimension, radius="nolds")[0]
    return [antropy.detrended_fluctuation(x), *measures.values(), correlation]


def _peer_window(ecg, eda, temp, rate, embeddings):
    intervals = np.diff(sleepecg.detect_heartbeats(ecg, rate)) / rate
    for x in ecg, eda, temp, intervals:
        signal.periodogram(x)
    nk.eda_findpeaks(nk.eda_phasic(eda, rate, method="median")["EDA_Phasic"], rate, "gamboa2008")
    np.quantile(eda, [0.25, 0.75]), stats.describe(temp), multiscale_entropy(ecg)
    return [_peer_nonlinear(x, *found) for x, found in zip((ecg, eda), embeddings, strict=True)]


def features():
    for rate, length in (100, 10), (256, 20):
        X, _ = paper_shaped(rate, length, 1, 12)
        step = RecurrenceFeatures(
            ["embedding_dimension", "embedding_delay", "recurrence_threshold"],
            columns=["ecg", "eda"],
        )
        found = step.fit_transform(X).to_numpy().reshape(-1, 2, 3)
        embeddings = [[(int(m), int(tau), eps) for m, tau, eps in row] for row in found]
        rows = [[np.array(cell) for cell in row] for row in X.itertuples(index=False)]
        expected = []

        def peer(rows=rows, embeddings=embeddings, rate=rate, expected=expected):
            pairs = zip(rows, embeddings, strict=True)
            expected[:] = [_peer_window(*row, rate, own) for row, own in pairs]

        theirs = best_seconds(peer, 1) / len(X)
        ours = best_seconds(lambda X=X: FearFeatures().fit_transform(X)) / len(X)
        alone = np.mean(
            [
                best_seconds(lambda X=X, i=i: FearFeatures().fit_transform(X[i : i + 1]))
                for i in range(len(X))
            ]
        )
        names = ["dfa", *PAPER_MEASURES, "correlation_dimension"]
        table = FearFeatures(names, columns=["ecg", "eda"]).fit_transform(X)
        np.testing.assert_allclose(table, np.reshape(expected, table.shape), rtol=0.01)
        figure = (
            f"{theirs / ours:.0f}x ({1000 * ours:.3g} ms against {1000 * theirs:.0f} ms); "
            f"one window a call {theirs / alone:.0f}x ({1000 * alone:.3g} ms)"
        )
        verdict(f"all features, {rate * length:,} samples, 30x", figure, theirs >= 30 * alone)
    X, _ = paper_shaped(2500, 20, 1, 3)
    ours = best_seconds(lambda: FearFeatures().fit_transform(X), 1) / len(X)
    print(
        f"        all features, 50,000 samples: {1000 * ours:.0f} ms; the peers run out of memory"
    )


def cache():
    X, y = paper_shaped(256)
    FearFeatures().fit_transform(X[:2])
    grids = {
        "svm": {"classify__C": [0.1, 1, 10, 100, 1000], "classify__gamma": [1e-3, 0.01, 0.1, 1]},
        "knn": {"classify__n_neighbors": range(1, 21)},
    }
    tables = []
    one_pass = seconds(lambda: tables.append(FearFeatures().fit_transform(X)))
    for name, grid in grids.items():
        with tempfile.TemporaryDirectory() as empty:
            model = fear_pipeline(name).set_params(features__location=empty)
            whole, rest = (
                GridSearchCV(m, grid, cv=LeaveOneSubjectOut()) for m in (model, model[1:])
            )
            fits = seconds(lambda rest=rest: rest.fit(tables[0], y))
            total = seconds(lambda whole=whole: whole.fit(X, y))
        assert (whole.cv_results_["mean_test_score"] == rest.cv_results_["mean_test_score"]).all()
        ratio = total / (one_pass + fits)
        figure = f"{ratio:.2f} ({total:.1f} s; features {one_pass:.1f} s, fits {fits:.1f} s)"
        verdict(f"12 subjects x 20 settings, {name}, within 1.2", figure, ratio <= 1.2)


def threads():
    X, _ = paper_shaped(256, 20, 2)
    steps = RecurrenceFeatures(), EntropyFeatures(), FractalFeatures(), NoldsFeatures()
    for step in *steps, EntropyFeatures("sample_entropy"), FearFeatures():
        name, rows = repr(step), X if isinstance(step, FearFeatures) else X[["ecg", "eda"]]
        one, two = (
            best_seconds(
                lambda s=step, n=n, rows=rows: s.set_params(n_jobs=n).fit_transform(rows), 2
            )
            for n in (1, 2)
        )
        verdict(f"two threads, {name}, 1.7x", f"{one / two:.2f}x", one >= 1.7 * two)


def recognition():
    """Stress against calm stands in for fear, with the recipe's defaults and nothing tuned."""
    for name, trim in ("stress-predict", 30), ("eegmat-ecg", 2):
        trials, y = recordings(name)
        X, y = make_windows(fear_preprocessing(trim).fit_transform(trials), y, 20, step=10)
        finite = np.isfinite(fear_pipeline()[0].fit_transform(X)).all(axis=1).mean()
        print(f"\n{name}: {len(X)} windows, {finite:.0%} with every feature")
        within = WithinSubjectKFold(3, hold_out="blocks")
        for title, cv in ("independent", LeaveOneSubjectOut()), ("dependent, blocks", within):
            whose = within.split_subjects(X, y) if cv is within else None
            for classifier in "svm", "knn", "ensemble":
                model = fear_pipeline(classifier, per_subject=cv is not within)
                scores = cross_validate(model, X, y, cv=cv, scoring=classification_scorers())
                summary = summarize_scores(scores, whose)
                cells = (f"{n} {s['mean']:.2f} ({s['mad']:.2f})" for n, s in summary.iterrows())
                print(f"{title}, {classifier}:", *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in features, cache, threads, recognition:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
