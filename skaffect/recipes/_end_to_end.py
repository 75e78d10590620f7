"""The end-to-end networks of Dzieżyc et al. (2020), doi:10.3390/s20226535."""

import re
from typing import Any

from sklearn.pipeline import Pipeline

from .._frame.columns import KnownKinds, is_signal
from ..preprocessing import Butterworth, Resampler, SubjectScaler, Winsorizer

ARCHITECTURES = (
    *("FCN", "ResNet", "StresNet", "MLP", "Encoder"),
    *("TimeCNN", "MCDCNN", "CNNLSTM", "MLPLSTM", "InceptionTime"),
)
_CUTOFF = 10
# The paper's Table 2: WESAD's chest device at 700 Hz, and all else.
_CHEST_RATES = {"ecg": 70, "acc": 10, "emg": 10, "eda": 3.5, "temp": 3.5, "resp": 3.5}
_RATES = {"acc": 8, "eda": 8, "temp": 4, "resp": 3.5}
_HIGHEST_RATE = 64


def _paper_rate(dtype: Any) -> float:
    kind = dtype.signal_kind
    if kind in _CHEST_RATES and dtype.rate in (700, _CHEST_RATES[kind]):
        return _CHEST_RATES[kind]
    return min(dtype.rate, _RATES.get(kind, _HIGHEST_RATE))


def _reaches_cutoff(dtype: Any) -> bool:
    return is_signal(dtype) and dtype.rate > 2 * _CUTOFF


def end_to_end_preprocessing() -> Pipeline:
    """Return the steps that take whole recordings, and read all of a subject's together.

    Each channel is winsorised at 3% and 97%, low-passed at 10 Hz if its rate is over 20 Hz, brought
    down to the paper's rate, and scaled to 0 to 1. No labels are read. Unlike in the authors'
    code, the rate is lowered without aliasing.

    Cut the result with ``make_windows(X, y, length=60, step=30)`` for `end_to_end_pipeline`, or
    short trials with ``make_windows(X, y, length=50, last=50)``.
    """
    lowpass = Butterworth(lowpass=_CUTOFF, order=3, zero_phase=False, columns=_reaches_cutoff)
    return Pipeline(
        [
            ("winsorize", Winsorizer(0.03, 0.97, scope="subject")),
            ("lowpass", lowpass),
            ("resample", Resampler(_paper_rate)),
            ("scale", SubjectScaler("minmax", columns=is_signal)),
        ]
    )


def end_to_end_pipeline(architecture: str = "FCN", **params: Any) -> Pipeline:
    """Return a Pipeline that takes windows after `end_to_end_preprocessing`, and answers for each.

    It needs the ``nn`` extra. Windows that still have higher rates are brought to the paper's.

    Parameters
    ----------
    architecture : str, default="FCN"
        One of ``FCN ResNet StresNet MLP Encoder TimeCNN MCDCNN CNNLSTM MLPLSTM InceptionTime``, in
        any case, with or without hyphens and underscores.
    **params
        For the classifier in `skaffect.nn`, such as ``max_epochs``. `random_state` is 0 by default,
        and `columns` are the physiological signals and, as in the paper, acceleration.

    Examples
    --------
    >>> from skaffect.recipes import end_to_end_pipeline
    >>> end_to_end_pipeline("cnn-lstm", max_epochs=20)["classify"].max_epochs
    20
    """
    from .. import nn

    names = {name.lower(): name for name in ARCHITECTURES}
    name = names.get(re.sub(r"[-_ ]|classifier", "", str(architecture).lower()))
    if name is None:
        raise ValueError(f"Expected an architecture among {ARCHITECTURES}, got {architecture!r}.")
    defaults = {"columns": KnownKinds(acceleration=True), "random_state": 0}
    network = getattr(nn, f"{name}Classifier")(**defaults | params)
    return Pipeline([("rates", Resampler(_paper_rate)), ("classify", network)])
