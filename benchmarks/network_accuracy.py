"""All ten networks on stress-predict, beside the feature pipeline and chance.

python -m benchmarks.network_accuracy [names] [--full] [--precisions float32 bfloat16] [--seeds 3]

The short schedule suits two cores. With several precisions, it compares them over the seeds.
"""

import argparse
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from skaffect.model_selection import SubjectKFold
from skaffect.preprocessing import Resampler
from skaffect.recipes import end_to_end_pipeline, end_to_end_preprocessing, stress_pipeline
from skaffect.recipes._end_to_end import ARCHITECTURES
from skaffect.windowing import make_windows

from ._nonlinear_data import recordings
from ._timing import verdict

SHORT_EPOCHS = {"FCN": 3, "ResNet": 2, "Encoder": 2, "InceptionTime": 2, "StresNet": 4}


def fold(model, X, y, train, test, thin):
    """Return the probabilities of stress. `thin` trains on every other window only."""
    train = train[::2] if thin else train
    return model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]


def score(label, model, X, y, n_jobs, thin=False):
    """Print and return the scores of the predictions, pooled over five subject folds."""
    start, splits = time.perf_counter(), list(SubjectKFold(5).split(X, y))
    parts = Parallel(n_jobs)(delayed(fold)(model, X, y, *split, thin) for split in splits)
    found, truth = np.concatenate(parts), y[np.concatenate([test for _, test in splits])]
    scores = {
        "balanced accuracy": balanced_accuracy_score(truth, found > 0.5),
        "macro-F1": f1_score(truth, found > 0.5, average="macro"),
        "AUC": roc_auc_score(truth, found),
    }
    cells = (f"{name} {value:.3f}" for name, value in scores.items())
    print(f"{label:32}", *cells, f"{time.perf_counter() - start:.0f} s", sep="  ", flush=True)
    return scores["balanced accuracy"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=[*ARCHITECTURES, "baselines"])
    parser.add_argument("--full", action="store_true", help="the paper's rates and 150 epochs")
    parser.add_argument("--precisions", nargs="+", default=["float32"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()

    segments, labels = recordings("stress-predict")
    labels = pd.factorize(labels, sort=True)[0]
    clean = end_to_end_preprocessing().fit_transform(segments)
    clean = clean if arguments.full else Resampler({"ppg": 8}).fit_transform(clean)
    X, y = make_windows(clean, labels, 60, step=30)
    for name in arguments.names:
        if name == "baselines":
            raw, _ = make_windows(segments, labels, 60, step=30)
            score("features", stress_pipeline(), raw, y, 1)
            score("features, per subject", stress_pipeline(per_subject=True), raw, y, 1)
            score("majority", DummyClassifier(strategy="most_frequent"), X, y, 1)
            score("chance", DummyClassifier(strategy="stratified", random_state=0), X, y, 1)
            continue
        short = {"max_epochs": SHORT_EPOCHS.get(name, 15), "batch_size": 16, "patience": 5}
        results = {}
        for precision in arguments.precisions:
            settings = {"precision": precision, "class_weight": "balanced"}
            settings |= {} if arguments.full else short
            models = (
                end_to_end_pipeline(name, **settings, random_state=k)
                for k in range(arguments.seeds)
            )
            results[precision] = [
                score(f"{name}, {precision}", m, X, y, arguments.jobs, not arguments.full)
                for m in models
            ]
        if len(results) == 2:
            first, second = results.values()
            figure = f"{np.mean(second):.3f} against {min(first):.3f} to {max(first):.3f}"
            verdict(f"{name}, within the seeds' spread", figure, np.mean(second) >= min(first))


if __name__ == "__main__":
    main()
