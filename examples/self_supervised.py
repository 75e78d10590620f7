"""The system of Montero Quispe et al. (2022): pretrain on ECG without labels, then learn from few.

python examples/self_supervised.py [--epochs 3] [--filters 0.25]

The people are simulated. For your own study, replace `windows` by signal frames and their labels.
The paper has 150 epochs and --filters 1, which wants a GPU.
"""

import argparse

from sklearn.model_selection import StratifiedKFold, cross_val_score

from skaffect.datasets import make_affect_study
from skaffect.model_selection import SubjectKFold
from skaffect.nn import SelfSupervisedEncoder
from skaffect.recipes import self_supervised_pipeline, self_supervised_preprocessing
from skaffect.windowing import make_windows

SPLITS = {
    "subjects left out": SubjectKFold(2),
    "windows shuffled, as in the paper": StratifiedKFold(2, shuffle=True, random_state=0),
}


def windows():
    """Return the windows of four people without labels, and of four others with theirs."""
    study = make_affect_study(8, duration=100, channels=["ecg"], random_state=0, return_X_y=True)
    X, y = make_windows(
        self_supervised_preprocessing().fit_transform(study[0]), study[1], length=10
    )
    half = len(X) // 2
    return X[:half], X[half:], y[half:]


def main():
    parser = argparse.ArgumentParser(description="Self-supervised learning on simulated people.")
    parser.add_argument(
        "--epochs", type=int, default=3, help="of pretraining; the head has 5 times"
    )
    parser.add_argument("--filters", type=float, default=0.25, help="share of the paper's")
    arguments = parser.parse_args()

    unlabelled, X, y = windows()
    encoder = SelfSupervisedEncoder(
        max_epochs=arguments.epochs, filter_multiplier=arguments.filters, random_state=0
    ).fit(unlabelled)
    print("Pretext tasks, on unseen people", encoder.pretext_scores(X).round(2), sep="\n")
    for trunk in "frozen", "scratch":
        model = self_supervised_pipeline(
            encoder, trunk=trunk, max_epochs=5 * arguments.epochs, validation_fraction=0
        )
        for name, cv in SPLITS.items():
            scores = cross_val_score(model, X, y, cv=cv, scoring="balanced_accuracy")
            print(f"{trunk} trunk, {name}: balanced accuracy {scores.mean():.2f}")


if __name__ == "__main__":
    main()
