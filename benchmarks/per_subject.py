"""`stress_pipeline(per_subject=True)` on left-out people whose windows are few, or of one class.

About five minutes; name data sets to run only those.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

from skaffect import subjects
from skaffect.model_selection import LeaveOneSubjectOut
from skaffect.recipes import stress_pipeline

from ._recognition_data import windows
from ._timing import verdict

SIZES = 1, 2, 3, 5, 10, 20, 40
ALL_WINDOWS = {"stress-predict": 0.793, "wearable-stress": 0.819}  # by plain z-scores


def batches(y):
    """Return, for each way of passing one person's windows, the number of each window's batch."""
    order = np.arange(len(y))
    shuffled = np.random.default_rng(0).permutation(order)
    ways = {"all": 0 * order, "by class": y}
    ways |= {f"{n} in a row": order // n for n in SIZES}
    return ways | {f"{n} at random": shuffled // n for n in SIZES[1:]}


def in_batches(model, features, numbers):
    """Predict each batch as if it were all that is known of its person."""
    index = features.index.to_frame(index=False).assign(subject=[f"batch {k}" for k in numbers])
    return model.predict(features.set_axis(pd.MultiIndex.from_frame(index)))


def main(names):
    for name in names:
        X, y = windows(name)
        cv, answers = LeaveOneSubjectOut(), {}
        features = stress_pipeline()["features"].fit_transform(X)
        for train, test in cv.split(X):
            model = stress_pipeline(per_subject=True)[1:].fit(features.iloc[train], y[train])
            for way, numbers in batches(y[test]).items():
                own = answers.setdefault(way, np.empty_like(y))
                own[test] = in_batches(model, features.iloc[test], numbers)
        pooled = cross_val_predict(stress_pipeline()[1:], features, y, cv=cv)
        floor = balanced_accuracy_score(y, pooled)
        print(f"{name}: {len(set(subjects(X)))} people; {floor:.3f} without per-subject scaling")

        usual, one_sided = answers.pop("all"), answers.pop("by class")
        score, plain = balanced_accuracy_score(y, usual), ALL_WINDOWS[name]
        verdict(f"all windows, within 0.01 of {plain}", f"{score:.3f}", score >= plain - 0.01)
        alarms, calm = usual[y == 0].mean(), one_sided[y == 0].mean()
        figure = f"{calm:.1%} against {alarms:.1%}"
        verdict("false alarms if only calm, at most 4 points more", figure, calm <= alarms + 0.04)
        print(f"stress found if only stressed: {one_sided[y == 1].mean():.1%}")
        for way, found in answers.items():
            score = balanced_accuracy_score(y, found)
            verdict(f"{way}, at least {floor - 0.02:.3f}", f"{score:.3f}", score >= floor - 0.02)


if __name__ == "__main__":
    main(sys.argv[1:] or ALL_WINDOWS)
