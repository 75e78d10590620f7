"""Fusion of features and of decisions, and a tuned ensemble of trees."""

from ._fusion import FusionClassifier, FusionRegressor
from ._join import join_by_time
from ._tuned import TunedEnsembleRegressor

__all__ = ["FusionClassifier", "FusionRegressor", "TunedEnsembleRegressor", "join_by_time"]
