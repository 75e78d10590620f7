"""Arousal and valence from faces, after Joudeh et al. (2024), doi:10.3390/s24134398."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline

from .._dsp.jit import Array
from ..ensemble import FusionRegressor, TunedEnsembleRegressor
from ..features import Deltas


class _AsGiven(RegressorMixin, BaseEstimator):
    """The member whose columns are already its answers."""

    def fit(self, X: Any, y: Any) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: Any) -> Array:
        return np.asarray(X, float)


def _answers(X: pd.DataFrame) -> list[Any]:
    return [name for name in X if str(name).startswith("image_prediction_")]


def _features(X: pd.DataFrame) -> list[Any]:
    return X.select_dtypes("number").columns.drop(_answers(X)).tolist()


def arousal_valence_pipeline(
    region: str = "full", *, fine_tune: bool = True, n_trials: int = 30, **params: Any
) -> Pipeline:
    """Return a Pipeline that takes video frames, and predicts one or several traces for each.

    It crops the faces, fine-tunes a network on them, gives its features and the predesigned ones to
    a tuned ensemble, and averages the two models' answers. It needs the ``vision`` extra.

    X has the column ``image``. Columns that `skaffect.ensemble.join_by_time` has added, from
    OpenFace or from physiological features, reach the ensemble too.

    Parameters
    ----------
    region : {"full", "lower"}, default="full"
        The whole face, with its action units, head pose, optical flow and the deltas of all added
        columns; or its lower half, with its action units only.
    fine_tune : bool, default=True
        False takes the pretrained network's features as they are, and the ensemble's answer alone.
    n_trials : int, default=30
        Of the ensemble's search, for each target.
    **params
        For `skaffect.vision.CNNRegressor`, such as ``backbone`` or ``max_epochs``; without
        `fine_tune`, for `skaffect.vision.DeepFeatures`. `random_state` is 0 by default.

    Examples
    --------
    >>> from skaffect.recipes import arousal_valence_pipeline
    >>> list(arousal_valence_pipeline("lower").named_steps)
    ['faces', 'units', 'deep', 'fuse']
    """
    from .. import vision

    if region not in ("full", "lower"):
        raise ValueError(f'Expected the region "full" or "lower", got {region!r}.')
    keep: dict[str, Any] = {"column": "image", "remainder": "passthrough"}
    seed = params.pop("random_state", 0)
    members = [("ensemble", TunedEnsembleRegressor(n_trials, random_state=seed))]
    columns = {"ensemble": _features}
    if fine_tune:
        network = vision.CNNRegressor(random_state=seed, **params)
        deep = vision.DeepFeatures(network, predictions=True, **keep)
        members.append(("network", _AsGiven()))
        columns["network"] = _answers
    else:
        deep = vision.DeepFeatures(**params, **keep)
    motion = [("flow", vision.OpticalFlowFeatures(**keep)), ("deltas", Deltas())]
    return Pipeline(
        [
            ("faces", vision.FaceCropper(region, column="image")),
            ("units", vision.ActionUnitSelector(region, remainder="passthrough")),
            *(motion if region == "full" else []),
            ("deep", deep),
            ("fuse", FusionRegressor(members, columns=columns)),
        ]
    )
