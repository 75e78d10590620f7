"""The autoencoder and LSTM of Lee and Yoo (2020) and their baselines, on left-out people.

python examples/negative_emotion.py [--subjects 6] [--minutes 12] [--models lstm nn dnn dbn sae]

The people are simulated. For your own study, replace `load` by a signal frame with a row per
recording, and its labels. The paper has 19 people, with two recordings of an hour each.
"""

import argparse

from skaffect.datasets import make_affect_study
from skaffect.model_selection import evaluate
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
    models = {name: negative_emotion_pipeline(name) for name in arguments.models}
    result = evaluate(models, X, y, scoring=SCORES)
    print(result)
    means = result.scores.pivot_table("subject_mean", "model", "metric", sort=False)
    print(f"\nThe mean over people\n{means.round(2).to_string()}")


if __name__ == "__main__":
    main()
