"""Layers on tensors of shape (batch, time, channels), with Keras' conventions."""

from .convolution import Conv, RectifiedConv
from .memory import cpu_kernels, row_by_row
from .normalization import BatchNorm, ExampleNorm
from .pooling import AveragePool, MaxPool, MeanOverTime, PeakConv
from .recurrent import OverHalves

__all__ = [
    "AveragePool",
    "BatchNorm",
    "Conv",
    "ExampleNorm",
    "MaxPool",
    "MeanOverTime",
    "OverHalves",
    "PeakConv",
    "RectifiedConv",
    "cpu_kernels",
    "row_by_row",
]
