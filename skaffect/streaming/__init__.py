"""Live prediction from chunks of samples."""

from ._predictor import StreamPredictor

__all__ = ["StreamPredictor"]
