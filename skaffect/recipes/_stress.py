"""Stress from one window of any physiological signals."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline

from ..features import PhysioFeatures


def stress_pipeline(per_subject: bool = False) -> Pipeline:
    return Pipeline([("features", PhysioFeatures()), ("classifier", RandomForestClassifier())])
