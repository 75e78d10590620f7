"""The fear recognition system of Miranda et al. (2021), on simulated people.

python examples/fear.py [--subjects 6] [--trials 10]

For your own study, replace `load` by a signal frame with a row per trial, and its ratings.
"""

import argparse

import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import cross_validate

from skaffect import labels
from skaffect.datasets import make_affect_study
from skaffect.metrics import classification_scorers, gmean_scorer, summarize_scores
from skaffect.model_selection import LeaveOneSubjectOut, TPESearchCV, WithinSubjectKFold
from skaffect.recipes import fear_pipeline, fear_preprocessing
from skaffect.windowing import make_windows


def load(n_subjects):
    """Return two-minute trials, and each one's arousal, valence and dominance from 1 to 9."""
    study = make_affect_study(n_subjects, n_recordings=10, duration=120, random_state=0)
    return study.data, study.ratings


def models(per_subject):
    """SMOTE and RUSBoost resample inside the Pipeline, and so touch training folds only."""
    return {
        "SVM": fear_pipeline("svm", per_subject=per_subject),
        "KNN": fear_pipeline("knn", per_subject=per_subject),
        "KNN, SMOTE": fear_pipeline(
            "knn", per_subject=per_subject, sampler=SMOTE(k_neighbors=3, random_state=0)
        ),
        "RUSBoost": fear_pipeline("ensemble", per_subject=per_subject),
    }


def report(title, candidates, X, y, cv, subjects=None):
    """Print each model's mean score over subjects, with the mean absolute deviation."""
    rows = {}
    for name, model in candidates.items():
        scores = cross_validate(model, X, y, cv=cv, scoring=classification_scorers())
        summary = summarize_scores(scores, subjects)
        rows[name] = summary.apply(lambda score: "{mean:.2f} ({mad:.2f})".format(**score), axis=1)
    print(f"\n{title}\n{pd.DataFrame(rows).T.to_string()}")


def main():
    parser = argparse.ArgumentParser(description="Fear recognition on simulated people.")
    parser.add_argument("--subjects", type=int, default=6)
    parser.add_argument("--trials", type=int, default=10, help="of the Bayesian search")
    arguments = parser.parse_args()

    trials, ratings = load(arguments.subjects)
    print("Computing features once (the first run compiles, which takes a while)")
    clean = fear_preprocessing().fit_transform(trials)
    X, y = make_windows(clean, labels.fear(ratings, scale=(1, 9)), length=20, step=10)
    print(f"{len(X)} windows, {y.mean():.0%} of fear")

    # The search runs inside each outer fold, on folds of the training subjects.
    tuned = TPESearchCV(
        fear_pipeline("svm"), n_trials=arguments.trials, scoring=gmean_scorer, random_state=0
    )
    across = {**models(per_subject=True), "SVM, tuned": tuned}
    report("Subject-independent", across, X, y, LeaveOneSubjectOut())

    within = WithinSubjectKFold(5)
    report("Subject-dependent", models(False), X, y, within, within.split_subjects(X, y))


if __name__ == "__main__":
    main()
