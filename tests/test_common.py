"""What every public estimator must do."""

import inspect
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import validate_data

from benchmarks._estimators import ESTIMATORS, instance, public_objects
from skaffect import from_array
from skaffect._steps.features import FeatureStep
from skaffect._torch.network import Network
from skaffect._torch.parameters import Training
from skaffect.features import (
    Cached,
    Deltas,
    FearFeatures,
    NegativeEmotionFeatures,
    PhysioFeatures,
    StatisticalFeatures,
)
from skaffect.preprocessing import SubjectScaler
from skaffect.vision import (
    ActionUnitSelector,
    CNNRegressor,
    DeepFeatures,
    FaceCropper,
    OpticalFlowFeatures,
    from_images,
)
from skaffect.windowing import WindowPooling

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
    "TunedEnsembleRegressor": {
        "check_regressors_train": "one random trial of ten trees fits poorly"
    },
    "Network": {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows make other batches"
    },
}
# These ask for float64's digits, which networks give on some processors and not on others.
# test_a_networks_answers_do_not_depend_on_other_rows asks for float32's.
BEYOND_FLOAT32 = "check_methods_sample_order_invariance", "check_methods_subset_invariance"


class Framed:
    """Puts the checks' plain arrays into a frame, for the steps that rightly refuse them."""

    def _as_frame(self, X, reset):
        X = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)
        frame = from_array(X, 4, "temp", subject="one")
        if not isinstance(self, FeatureStep):
            frame = pd.DataFrame(X, frame.index)
        return frame, frame.dtypes.to_dict(), 2

    def _to_array(self, result, ndim):
        return np.array(result)


class FramedPhysioFeatures(Framed, PhysioFeatures):
    pass


class FramedFearFeatures(Framed, FearFeatures):
    pass


class FramedNegativeEmotionFeatures(Framed, NegativeEmotionFeatures):
    pass


class FramedSubjectScaler(Framed, SubjectScaler):
    pass


class FramedWindowPooling(Framed, WindowPooling):
    pass


class FramedDeltas(Framed, Deltas):
    pass


class FramedActionUnitSelector(Framed, ActionUnitSelector):
    pass


def pictured(estimator, X, reset):
    """Return each row of the checks' numbers as a frame of a video, after one of its own."""
    X = validate_data(estimator, X, reset=reset, dtype=float, ensure_all_finite=False)
    rows = np.array([np.resize(row, (2, 8, 9, 3)) for row in 127 + 127 * np.tanh(np.nan_to_num(X))])
    return from_images(rows.astype(np.uint8).reshape(-1, 8, 9, 3), 1)[1::2]


class Pictured:
    def _as_frame(self, X, reset):
        frame = pictured(self, X, reset)
        return frame, frame.dtypes.to_dict(), 2

    def _to_array(self, result, ndim):
        return np.array(result.select_dtypes(exclude="image"), float)


class PicturedFaceCropper(Pictured, FaceCropper):
    pass


class PicturedOpticalFlowFeatures(Pictured, OpticalFlowFeatures):
    pass


class PicturedDeepFeatures(Pictured, DeepFeatures):
    pass


class PicturedCNNRegressor(CNNRegressor):
    def _images(self, X):
        return pictured(self, X, reset="net_" not in vars(self))["image"].array

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


@pytest.fixture(autouse=True)
def tiny_backbone(monkeypatch):
    """Hundreds of fits should not each load a real network."""

    def pretrained(name):
        layers = torch.nn.Conv2d(3, 4, 32), torch.nn.Flatten()
        network = torch.nn.Sequential(*layers)
        network.pretrained_cfg, network.num_features = {"mean": [0.5] * 3, "std": [1.0] * 3}, 4
        for weights in network.parameters():
            weights.data = torch.arange(weights.numel()).sin().view_as(weights) / 100
        return network

    monkeypatch.setattr("skaffect.vision._backbone._pretrained", pretrained)


class Stretched:
    """Repeats the checks' few columns into rows that a network can read, and trains it briefly."""

    def _read(self, X, reset):
        inputs = super()._read(X, reset)
        if not hasattr(self, "channels_"):
            return inputs
        inputs = [np.tile(x, 40)[:, :40] for x in inputs]
        self.channels_ = (
            [c._replace(n_samples=40) for c in self.channels_] if reset else self.channels_
        )
        return inputs

    def _require(self, channel, shortest):
        super()._require(channel._replace(n_samples=40), shortest)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        if task := tags.classifier_tags or tags.regressor_tags:
            task.poor_score = True
        return tags


def stretched(cls):
    name = f"Stretched{cls.__name__}"
    globals().setdefault(name, type(name, (Stretched, cls), {"__module__": __name__}))
    rate = {"rate": 4} if "rate" in cls._parameter_constraints else {}
    params = instance(cls, **rate).get_params(deep=False)
    if "encoder" in params:
        params["encoder"] = stretched(type(params["encoder"]))
    return globals()[name](**params)


def expected_failures(estimator):
    return EXPECTED_FAILURES.get(
        "Network" if isinstance(estimator, Network) else type(estimator).__name__, {}
    )


def checkable(cls):
    """Return an instance that can work on rows of a few random numbers."""
    for adapter in *Framed.__subclasses__(), *Pictured.__subclasses__(), PicturedCNNRegressor:
        if issubclass(adapter, cls):
            return adapter(**instance(cls).get_params(deep=False))
    if issubclass(cls, Network):
        return stretched(cls)
    if cls is Cached:
        return Cached(checkable(StatisticalFeatures))
    if "rate" not in inspect.signature(cls).parameters:
        return instance(cls)
    needs_speed = cls.__name__ in ("BeatDetector", "HRVFeatures")
    return instance(cls, rate=100 if needs_speed else 4)


@parametrize_with_checks(
    [checkable(cls) for cls in ESTIMATORS],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_checks(estimator, check):
    if isinstance(estimator, Training) and getattr(check, "func", check).__name__ in BEYOND_FLOAT32:
        pytest.skip("a network computes in float32")
    check(estimator)


@pytest.mark.parametrize("cls", [cls for cls in ESTIMATORS if issubclass(cls, Training)])
def test_a_networks_answers_do_not_depend_on_other_rows(cls):
    X, y = np.random.default_rng(0).normal(size=(20, 5)), np.arange(20) % 2
    model = checkable(cls).fit(X, y)
    alone = np.concatenate([model.transform(row[None]) for row in X])
    np.testing.assert_allclose(model.transform(X[::-1])[::-1], alone, atol=1e-4)


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_every_parameter_is_constrained_and_documented(cls):
    documented = re.findall(r"^(\w[\w, ]*?)(?: :|$)", inspect.getdoc(cls), re.MULTILINE)
    parameters = set(inspect.signature(cls).parameters)
    assert parameters <= set(cls._parameter_constraints)
    assert parameters <= set(", ".join(documented).split(", "))


def test_everything_public_has_a_docstring():
    assert [o for o in public_objects() if not o.__doc__] == []


def test_import_is_light():
    heavy = {"torch", "matplotlib", "optuna", "imblearn"}
    code = f"import sys, skaffect.recipes; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
