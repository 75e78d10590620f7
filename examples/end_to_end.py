"""The protocol of Dzieżyc et al. (2020): end-to-end networks on five subject folds, repeated.

python examples/end_to_end.py [--networks TimeCNN FCN] [--repeats 2] [--epochs 10] [--trials 0]

The people are simulated. For your own study, replace `load` by a signal frame and its labels.
The paper has ten networks, five repeats, 150 epochs and ten trials, which wants a GPU.
"""

import argparse

import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate

from skaffect.datasets import make_affect_study
from skaffect.metrics import auc_scorer
from skaffect.model_selection import SubjectKFold, TPESearchCV, search_space
from skaffect.recipes import end_to_end_pipeline, end_to_end_preprocessing
from skaffect.windowing import make_windows

SCORES = {"macro-F1": "f1_macro", "accuracy": "accuracy", "AUC": auc_scorer}


def load():
    return make_affect_study(10, channels=["ppg", "eda", "temp"], random_state=0, return_X_y=True)


def models(arguments, channels, seed):
    """A network holds out a fifth of its training subjects to stop early."""
    yield "chance", DummyClassifier(strategy="uniform", random_state=seed)
    yield "majority", DummyClassifier(strategy="most_frequent")
    for name in arguments.networks:
        model = end_to_end_pipeline(name, max_epochs=arguments.epochs, random_state=seed)
        if arguments.trials:
            space, search = search_space(model, channels), {"cv": 2, "scoring": "neg_log_loss"}
            model = TPESearchCV(
                model, space, n_trials=arguments.trials, random_state=seed, **search
            )
        yield name, model


def main():
    parser = argparse.ArgumentParser(description="End-to-end networks on simulated people.")
    parser.add_argument("--networks", nargs="+", default=["TimeCNN", "MCDCNN"])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--trials", type=int, default=0, help="of the Bayesian search, per fold")
    arguments = parser.parse_args()

    recordings, labels = load()
    X, y = make_windows(end_to_end_preprocessing().fit_transform(recordings), labels, 60, step=30)
    rows = []
    for seed in range(arguments.repeats):
        for name, model in models(arguments, list(X), seed):
            scores = cross_validate(model, X, y, cv=SubjectKFold(5), scoring=SCORES)
            rows.append({"model": name, **{key: scores[f"test_{key}"].mean() for key in SCORES}})
    print(f"{len(X)} windows; the mean over five folds, and its SD over the repeats")
    print(pd.DataFrame(rows).groupby("model", sort=False).agg(["mean", "std"]).round(2).to_string())


if __name__ == "__main__":
    main()
