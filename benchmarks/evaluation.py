"""`evaluate`, with its intervals, tests and audit, against a loop of ``cross_val_predict``.

A few minutes; name data sets to run only those.
"""

import sys

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skaffect.features import PhysioFeatures
from skaffect.model_selection import LeaveOneSubjectOut, evaluate

from ._recognition_data import LOADERS, windows
from ._timing import best_seconds, seconds, verdict

CLASSIFIERS = {
    "linear": LogisticRegression(class_weight="balanced", max_iter=1000),
    "bayes": GaussianNB(),
}
MODELS = {
    name: make_pipeline(
        PhysioFeatures(), SimpleImputer(keep_empty_features=True), StandardScaler(), last
    )
    for name, last in CLASSIFIERS.items()
}


def compare(name):
    X, y = windows(name)
    results, looped = [], {}

    def loop():
        for key, model in MODELS.items():
            looped[key] = cross_val_predict(model, X, y, cv=LeaveOneSubjectOut())

    ours = best_seconds(lambda: results.append(evaluate(MODELS, X, y, progress=False)), 2)
    bare = best_seconds(lambda: evaluate(MODELS, X, y, audit=False, progress=False), 2)
    peer = seconds(loop)
    found = results[-1].predictions.pivot(index="position", columns="model", values="y_pred")
    differing = sum(np.count_nonzero(found[key] != looped[key]) for key in MODELS)
    verdict(f"{name}: the same predictions", f"{differing} of {found.size} differ", not differing)
    verdict(
        f"{name}: twice as fast as the loop",
        f"{ours:.1f} s ({bare:.1f} s without the audit) against {peer:.1f} s, {peer / ours:.1f}x",
        peer >= 2 * ours,
    )
    for row in results[-1].audit.dropna(subset="value").drop_duplicates("check").itertuples():
        print(f"        {row.check}: {row.status}, {row.value:.3g}")


if __name__ == "__main__":
    for name in sys.argv[1:] or LOADERS:
        compare(name)
