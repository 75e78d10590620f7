"""Layers on tensors of shape (batch, time, channels), with Keras' conventions."""

from .convolution import Conv, RectifiedConv
from .memory import concatenate, cpu_kernels, row_by_row
from .normalization import BatchNorm, ExampleNorm
from .pooling import AveragePool, MaxOverTime, MaxPool, MeanOverTime
from .recurrent import OverHalves

__all__ = [
    "AveragePool",
    "BatchNorm",
    "Conv",
    "ExampleNorm",
    "MaxOverTime",
    "MaxPool",
    "MeanOverTime",
    "OverHalves",
    "RectifiedConv",
    "concatenate",
    "cpu_kernels",
    "row_by_row",
]
