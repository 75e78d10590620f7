"""Functions that return ordinary Pipelines."""

from ._fear import fear_pipeline, fear_preprocessing
from ._stress import stress_pipeline

__all__ = ["fear_pipeline", "fear_preprocessing", "stress_pipeline"]
