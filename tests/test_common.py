"""What every public estimator must do."""

import inspect
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import validate_data

from skaffect import from_array
from skaffect.features import Cached, FearFeatures, PhysioFeatures, StatisticalFeatures
from skaffect.preprocessing import SubjectScaler
from skaffect.windowing import WindowPooling

from ._estimators import ESTIMATORS, instance, public_objects

COMPARE_OUTPUTS = [
    "check_estimators_pickle",
    "check_fit_idempotent",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_pipeline_consistency",
    "check_transformer_data_not_an_array",
    "check_transformer_general",
    "check_transformer_preserve_dtypes",
]
RETURNS_SIGNALS = dict.fromkeys(COMPARE_OUTPUTS, "it returns signal cells, which are not numbers")

# The one table of exceptions. test_bad_input.py compares the outputs of these steps as frames.
EXPECTED_FAILURES = {
    "BeatDetector": RETURNS_SIGNALS,
    "EDADecomposer": RETURNS_SIGNALS,
    "Trimmer": RETURNS_SIGNALS,
    "Windower": RETURNS_SIGNALS,
    "FramedSubjectScaler": {"check_fit2d_1sample": "one row of a subject is refused as too few"},
}


class Framed:
    """Puts the checks' plain arrays into a frame, for the steps that rightly refuse them."""

    def _as_frame(self, X, reset):
        X = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)
        frame = from_array(X, 4, "temp", subject="one")
        if not isinstance(self, PhysioFeatures | FearFeatures):
            frame = pd.DataFrame(X, frame.index)
        return frame, frame.dtypes.to_dict(), 2

    def _to_array(self, result, ndim):
        return np.array(result)


class FramedPhysioFeatures(Framed, PhysioFeatures):
    pass


class FramedFearFeatures(Framed, FearFeatures):
    pass


class FramedSubjectScaler(Framed, SubjectScaler):
    pass


class FramedWindowPooling(Framed, WindowPooling):
    pass


def checkable(cls):
    """Return an instance that can work on rows of a few random numbers."""
    for framed in Framed.__subclasses__():
        if issubclass(framed, cls):
            return framed()
    if cls is Cached:
        return Cached(checkable(StatisticalFeatures))
    if "rate" not in inspect.signature(cls).parameters:
        return instance(cls)
    needs_speed = cls.__name__ in ("BeatDetector", "HRVFeatures")
    return instance(cls, rate=100 if needs_speed else 4)


@parametrize_with_checks(
    [checkable(cls) for cls in ESTIMATORS],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES.get(type(estimator).__name__, {}),
    xfail_strict=True,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_every_parameter_is_constrained_and_documented(cls):
    documented = re.findall(r"^(\w[\w, ]*?)(?: :|$)", inspect.getdoc(cls), re.MULTILINE)
    parameters = set(inspect.signature(cls).parameters)
    assert parameters <= set(cls._parameter_constraints)
    assert parameters <= set(", ".join(documented).split(", "))


def test_everything_public_has_a_docstring():
    assert [o for o in public_objects() if not o.__doc__] == []


def test_import_is_light():
    code = (
        "import sys, skaffect.recipes; sys.exit(bool({'torch', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
