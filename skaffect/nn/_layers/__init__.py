"""Layers on tensors of shape (batch, time, channels), with Keras' conventions."""

from .convolution import Conv, RectifiedConv
from .dense import Dense, Dropout
from .maxima import PeakConv
from .memory import concatenate, recycling, row_by_row
from .normalization import BatchNorm, ExampleNorm
from .pooled import PooledConv
from .pooling import AveragePool, MaxPool, MeanOverTime
from .recurrent import OverHalves

__all__ = [
    "AveragePool",
    "BatchNorm",
    "Conv",
    "Dense",
    "Dropout",
    "ExampleNorm",
    "MaxPool",
    "MeanOverTime",
    "OverHalves",
    "PeakConv",
    "PooledConv",
    "RectifiedConv",
    "concatenate",
    "recycling",
    "row_by_row",
]
