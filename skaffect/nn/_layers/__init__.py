"""Layers on tensors of shape (batch, time, channels), with Keras' conventions."""

from .convolution import Conv, RectifiedConv, toom_cook_allowed
from .dense import Dense
from .memory import concatenate, recycling, row_by_row
from .normalization import BatchNorm, ExampleNorm
from .pooling import AveragePool, MaxOverTime, MaxPool, MeanOverTime
from .recurrent import OverHalves

__all__ = [
    "AveragePool",
    "BatchNorm",
    "Conv",
    "Dense",
    "ExampleNorm",
    "MaxOverTime",
    "MaxPool",
    "MeanOverTime",
    "OverHalves",
    "RectifiedConv",
    "concatenate",
    "recycling",
    "row_by_row",
    "toom_cook_allowed",
]
