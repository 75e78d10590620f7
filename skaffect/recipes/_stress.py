"""Stress from one window of any physiological signals."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from .._constraints import Columns, Seed
from .._frame.columns import KnownKinds
from ..features import Cached, PhysioFeatures
from ..preprocessing import LogCompressor, SubjectScaler


def stress_pipeline(
    per_subject: bool = False, *, columns: Columns = None, random_state: Seed = 0
) -> Pipeline:
    """Return a Pipeline that takes a frame of raw windows, and answers for each.

    It suits windows of about a minute. Features are cached, compressed, imputed, standardised and
    clipped; then a logistic regression and extremely randomised trees vote, both with balanced
    classes. Both are strongly regularised, because a study has only as many independent examples
    as it has people.

    Parameters
    ----------
    per_subject : bool, default=False
        Standardise each person's features over their own windows, without labels. That is much
        more accurate when a new person's windows come together, or are given once to
        `SubjectScaler.calibrate`. With few of them, it is about as accurate as the default.
    columns : str or list of str, optional
        Names or kinds of the columns to read. The default is every physiological signal and all
        beats. It leaves out the accelerometer, by which a model would score the task's movements,
        and signals of unknown kind, which may be labels or clocks.
    random_state : int, RandomState or None, default=0
        For the trees.

    Examples
    --------
    >>> from skaffect.recipes import stress_pipeline
    >>> list(stress_pipeline(per_subject=True).named_steps)
    ['features', 'compress', 'per_subject', 'impute', 'scale', 'clip', 'classify']
    """
    # Trees learn each person's level by heart, unless scaling has taken it away.
    C, leaf, weights = (0.005, 0.005, [1, 1]) if per_subject else (0.02, 0.015, [4, 1])
    linear = LogisticRegression(C=C, class_weight="balanced", max_iter=1000)
    trees = ExtraTreesClassifier(
        min_weight_fraction_leaf=leaf, class_weight="balanced", random_state=random_state
    )
    vote = VotingClassifier([("linear", linear), ("trees", trees)], voting="soft", weights=weights)
    clip = FunctionTransformer(
        np.clip, kw_args={"min": -3, "max": 3}, feature_names_out="one-to-one"
    )
    chosen = KnownKinds() if columns is None else columns
    return Pipeline(
        [
            ("features", Cached(PhysioFeatures(quality=True, dynamics=True, columns=chosen))),
            ("compress", LogCompressor()),
            *([("per_subject", SubjectScaler(use_labels=True))] if per_subject else []),
            ("impute", SimpleImputer(keep_empty_features=True)),
            ("scale", StandardScaler()),
            ("clip", clip),
            ("classify", vote),
        ]
    )
