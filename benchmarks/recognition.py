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
# can move a score by a point or two, so both these and this run's get a verdict.
REFERENCE = {
    "stress-predict": (0.657, 0.735),
    "wearable-stress": (0.645, 0.740),
    "eegmat-ecg": (0.695, 0.955),
}
LEAD = 0.05  # wherever there is room for it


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
            lead = 0 if reference > 1 - LEAD else LEAD
            for source, figure in ("in this run", peer), ("on record", reference):
                verdict(
                    f"{name}{', per subject' * per_subject}: {lead:.2f} above the peer {source}",
                    f"{ours:.3f} against {figure:.3f}",
                    round(ours - figure, 3) >= lead,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or LOADERS)
