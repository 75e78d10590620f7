"""Balanced accuracy of `stress_pipeline` on left-out subjects, against the NeuroKit2 peer.

About eight minutes; name data sets to run only those.
"""

import sys

from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skaffect.model_selection import LeaveOneSubjectOut
from skaffect.recipes import stress_pipeline

from ._recognition_data import LOADERS, peer_features, windows
from ._timing import verdict

# The peer's figures when the targets were set, pooled and per subject. Its exact feature list
# can move a score by a point or two, so the target is the higher of these and this run's.
REFERENCE = {
    "stress-predict": (0.657, 0.735),
    "wearable-stress": (0.645, 0.740),
    "eegmat-ecg": (0.695, 0.955),
}


def score(model, X, y):
    return balanced_accuracy_score(
        y, cross_val_predict(model, X, y, cv=LeaveOneSubjectOut(), n_jobs=-1)
    )


def peer_score(features, y, per_subject):
    if per_subject:
        by_subject = features.groupby("subject")
        features = (features - by_subject.transform("mean")) / by_subject.transform("std")
    prepare = SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    classifiers = (
        LogisticRegression(class_weight="balanced", max_iter=2000),
        RandomForestClassifier(class_weight="balanced", random_state=0),
    )
    finite = features.where(features.abs() < 1e30)
    return max(score(make_pipeline(*prepare, last), finite, y) for last in classifiers)


def main(names):
    for name in names:
        X, y = windows(name)
        features = peer_features(X)
        for per_subject, reference in zip((False, True), REFERENCE[name], strict=True):
            ours = score(stress_pipeline(per_subject), X, y)
            peer = peer_score(features, y, per_subject)
            verdict(
                f"{name}{', per subject' * per_subject}: no worse than the peer",
                f"{ours:.3f} against {peer:.3f} in this run and {reference:.3f} on record",
                round(ours, 3) >= round(max(peer, reference), 3),
            )


if __name__ == "__main__":
    main(sys.argv[1:] or LOADERS)
