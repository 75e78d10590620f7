"""Functions that return ordinary Pipelines."""

from ._stress import stress_pipeline

__all__ = ["stress_pipeline"]
