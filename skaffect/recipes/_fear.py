"""The fear recognition system of Miranda et al. (2021), doi:10.3390/s21051587."""

from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from .._constraints import Seed
from .._frame.columns import OfKind
from .._physiology.eda import MEDIAN_WINDOW_S
from ..features import Cached, FearFeatures
from ..preprocessing import BeatDetector, EDADecomposer, FIRFilter, GainControl, SubjectScaler
from ..windowing import Trimmer


def fear_preprocessing(trim: float | None = None) -> Pipeline:
    """Return the steps of the fear system that take whole trials, one row each.

    The ECG gets a FIR high-pass (0.5 Hz) and low-pass (40 Hz), gain control and beat detection.
    EDA and temperature get a FIR low-pass (1.5 and 0.4 Hz), and EDA is split by an 8 s moving
    median. The paper names these steps, but not their settings. A kind that X lacks is skipped.

    Cut the result with ``make_windows(X, y, length=20, step=10)`` for `fear_pipeline`.

    Parameters
    ----------
    trim : float, optional
        Seconds dropped at each end of a trial, after filtering. The default is 30, which in the
        paper's data are the rest around a stimulus; pass 0 if your trials have none. By default,
        nothing is dropped from the ``data`` of a published set, which is already cut.
    """
    ecg, eda, temp = map(OfKind, ("ecg", "eda", "temp"))
    return Pipeline(
        [
            ("ecg_filter", FIRFilter(highpass=0.5, lowpass=40, columns=ecg)),
            ("ecg_gain", GainControl(columns=ecg)),
            ("beats", BeatDetector(columns=ecg)),
            ("eda_filter", FIRFilter(lowpass=1.5, columns=eda)),
            ("eda_split", EDADecomposer("median", window=MEDIAN_WINDOW_S, columns=eda)),
            ("temp_filter", FIRFilter(lowpass=0.4, columns=temp)),
            ("trim", Trimmer(30, 30, uncut_only=True) if trim is None else Trimmer(trim, trim)),
        ]
    )


def fear_pipeline(
    classifier: str = "ensemble",
    *,
    per_subject: bool = True,
    sampler: BaseEstimator | None = None,
    random_state: Seed = 0,
) -> Pipeline:
    """Return a Pipeline that takes 20 s windows after `fear_preprocessing`, and answers for each.

    It computes `FearFeatures` once per window, scales and imputes them, and classifies. It is an
    imbalanced-learn Pipeline, so a sampler in it sees training rows only.

    Parameters
    ----------
    classifier : {"svm", "knn", "ensemble"}, default="ensemble"
        A class-balanced RBF support vector machine, five nearest neighbours, or RUSBoost over
        shallow trees. `skaffect.model_selection.TPESearchCV` has a ready space for each.
    per_subject : bool, default=True
        The paper's subject-independent model: z-score each person's features over their own
        windows, without labels. Pass a new person's windows together, or give them once to
        `SubjectScaler.calibrate`; few are shrunk towards the population's statistics. They
        should hold both classes. Pass False for the paper's subject-dependent model.
    sampler : imbalanced-learn sampler, optional
        Such as ``SMOTE()``; it comes last before the classifier.
    random_state : int, RandomState or None, default=0
        For the ensemble.

    Examples
    --------
    >>> from skaffect.recipes import fear_pipeline
    >>> list(fear_pipeline("svm").named_steps)
    ['features', 'per_subject', 'impute', 'scale', 'classify']
    """
    from imblearn.ensemble import RUSBoostClassifier
    from imblearn.pipeline import Pipeline as SamplingPipeline

    classifiers = {
        "svm": SVC(class_weight="balanced"),
        "knn": KNeighborsClassifier(),
        "ensemble": RUSBoostClassifier(
            DecisionTreeClassifier(max_depth=3), learning_rate=0.1, random_state=random_state
        ),
    }
    if not isinstance(classifier, str) or classifier not in classifiers:
        raise ValueError(
            f"Expected a classifier among {list(classifiers)}, got {classifier!r}. For your own, "
            "call set_params(classify=...) on the Pipeline."
        )
    return SamplingPipeline(
        [
            ("features", Cached(FearFeatures())),
            *([("per_subject", SubjectScaler())] if per_subject else []),
            ("impute", SimpleImputer(keep_empty_features=True)),
            ("scale", StandardScaler()),
            *([] if sampler is None else [("sample", sampler)]),
            ("classify", classifiers[classifier]),
        ]
    )
