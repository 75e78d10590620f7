"""The autoencoder and LSTM of Lee and Yoo (2020) and their baselines, on left-out people.

python examples/negative_emotion.py [--subjects 6] [--minutes 12] [--models lstm nn dnn dbn sae]

The people are simulated. For your own study, replace `load` by a signal frame with a row per
recording, and its labels. The paper has 19 people, with two recordings of an hour each.
"""

import argparse

import pandas as pd
from sklearn.model_selection import cross_validate

from skaffect.datasets import make_affect_study
from skaffect.metrics import classification_scorers, summarize_scores
from skaffect.model_selection import LeaveOneSubjectOut
from skaffect.recipes import negative_emotion_pipeline

SCORES = ["accuracy", "sensitivity", "specificity"]


def load(n_subjects, minutes):
    """Return two calm and two stressed recordings of each person."""
    channels = ["ecg", "eda", "temp"]
    return make_affect_study(
        n_subjects, duration=60 * minutes, channels=channels, random_state=0, return_X_y=True
    )


def main():
    parser = argparse.ArgumentParser(description="Negative emotion in simulated people.")
    parser.add_argument("--subjects", type=int, default=6)
    parser.add_argument("--minutes", type=int, default=12, help="a window takes five")
    parser.add_argument("--models", nargs="+", default=["lstm", "nn", "dnn", "dbn", "sae"])
    arguments = parser.parse_args()

    X, y = load(arguments.subjects, arguments.minutes)
    rows = {}
    for name in arguments.models:
        model = negative_emotion_pipeline(name)
        scores = cross_validate(
            model, X, y, cv=LeaveOneSubjectOut(), scoring=classification_scorers()
        )
        summary = summarize_scores(scores).loc[SCORES]
        rows[name] = summary.apply(lambda score: "{mean:.2f} ({mad:.2f})".format(**score), axis=1)
    print(f"{len(X)} recordings; the mean over people, and its mean absolute deviation")
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
