"""Every public estimator, found by discovery, and one working instance of each."""

import importlib
import inspect
import pkgutil
from dataclasses import dataclass

import torch
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import skaffect
from skaffect import base
from skaffect.augmentation import AddNoise
from skaffect.features import StatisticalFeatures
from skaffect.nn import SelfSupervisedEncoder


def small_encoder(**params):
    small = {"max_epochs": 1, "batch_size": 200, "filter_multiplier": 0.07, "units": 4}
    return SelfSupervisedEncoder(**{**small, **params})


@dataclass
class TopLeftCorner:
    """A detector whose repr, and so the tests' names, is the same in every worker."""

    def __call__(self, image):
        return 0, 0, 4, 4


@dataclass
class Halved:
    def __call__(self, x, rate):
        return x / 2


@dataclass
class Highest:
    def __call__(self, x, rate):
        return x.max()


REQUIRED = {
    "Butterworth": {"lowpass": 1.5},
    "FIRFilter": {"lowpass": 1.5},
    "FunctionFilter": {"function": Halved()},
    "FunctionFeatures": {"function": Highest()},
    "Resampler": {"target": 50},
    "Windower": {"length": 30},
    "BandPower": {"bands": {"slow": (0.5, 2)}},
    "TsfreshFeatures": {"settings": "minimal"},
    "NoldsFeatures": {"features": ["lyapunov", "hurst"]},
    "Augment": {"augmenters": [AddNoise()]},
    **{f"Transfer{task}": {"encoder": small_encoder()} for task in ("Classifier", "Regressor")},
    "FusionClassifier": {"estimators": [("a", LogisticRegression()), ("b", GaussianNB())]},
    "FusionRegressor": {"estimators": [("a", Ridge()), ("b", Ridge(5))]},
    "DelayedRegressor": {"estimator": Ridge()},
    "TunedEnsembleRegressor": {"n_trials": 1, "max_learners": 10, "cv": 2},
    "FaceCropper": {"detector": TopLeftCorner()},
    "DeepFeatures": {"size": 32},
    "CNNRegressor": {"size": 32},
    "ActionUnitSelector": {"remainder": "passthrough"},
    "EventRelatedFeatures": {"before": 5},
    "Cached": {"step": StatisticalFeatures()},
    "BranchClassifier": {"branch": torch.nn.Flatten},
    "BranchRegressor": {"branch": torch.nn.Flatten},
    **{name: {"units": (4, 2)} for name in ("StackedAutoencoder", "AutoencoderClassifier")},
    "DeepBeliefClassifier": {"units": (4, 2), "pretrain_epochs": 1},
    "WindowClassifier": {"estimator": LogisticRegression()},
    "WindowRegressor": {"estimator": Ridge()},
    "TPESearchCV": {
        "estimator": LogisticRegression(),
        "space": {"C": [0.1, 1.0]},
        "n_trials": 2,
        "cv": 2,
        "error_score": "raise",
    },
}
SMALL_NETWORK = {
    "max_epochs": 1,
    "batch_size": 200,
    "filter_multiplier": 0.05,
    "filters": 2,
    "units": 4,
    "depth": 1,
}


def public_objects():
    names = [m.name for m in pkgutil.iter_modules(skaffect.__path__) if not m.name.startswith("_")]
    for module in [skaffect, *(importlib.import_module(f"skaffect.{name}") for name in names)]:
        for name in module.__all__:
            if not name.startswith("_"):
                yield getattr(module, name)


ESTIMATORS = [
    cls
    for cls in public_objects()
    if isinstance(cls, type) and issubclass(cls, BaseEstimator) and cls.__name__ not in base.__all__
]


def instance(cls, **params):
    small = {k: v for k, v in SMALL_NETWORK.items() if k in inspect.signature(cls).parameters}
    small = small if "max_epochs" in small else {}
    return cls(**{**small, **REQUIRED.get(cls.__name__, {}), **params})
