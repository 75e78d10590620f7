"""The self-supervised system of Montero Quispe et al. (2022), doi:10.3390/s22239102."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._frame.columns import is_signal
from ..preprocessing import Butterworth, Resampler, SubjectScaler

if TYPE_CHECKING:
    from ..nn import SelfSupervisedEncoder

RATE = 256


def self_supervised_preprocessing(columns: str | Sequence[str] | None = "ecg") -> Pipeline:
    """Return the steps that take whole recordings, and read all of a subject's together.

    The signals are brought to 256 Hz, high-passed at 0.8 Hz, and z-scored for each subject. No
    labels are read. Cut the result with ``make_windows(X, y, length=10)`` for
    `self_supervised_pipeline`.

    Parameters
    ----------
    columns : str or list of str, default="ecg"
        Names or kinds of the signals to prepare; None means all.
    """
    return Pipeline(
        [
            ("resample", Resampler(RATE, columns=columns)),
            ("highpass", Butterworth(highpass=0.8, columns=columns)),
            ("scale", SubjectScaler(columns=is_signal if columns is None else columns)),
        ]
    )


def self_supervised_pipeline(
    encoder: "SelfSupervisedEncoder | FrozenEstimator | str | PathLike[str] | None" = None,
    columns: str | Sequence[str] | None = "ecg",
    **params: Any,
) -> Pipeline:
    """Return a Pipeline that answers for each window after `self_supervised_preprocessing`.

    It needs the ``nn`` extra.

    Parameters
    ----------
    encoder : SelfSupervisedEncoder or path, optional
        A pretrained or saved one is kept. By default one is pretrained on the training windows.
    columns : str or list of str, default="ecg"
        Names or kinds of the signals to read; None means all.
    **params
        For `skaffect.nn.TransferClassifier`, such as ``trunk``. `random_state` is 0 by default.

    Examples
    --------
    >>> from skaffect.recipes import self_supervised_pipeline
    >>> self_supervised_pipeline(trunk="finetune").get_params()["classify__encoder__l2"]
    0.0001
    """
    from ..nn import SelfSupervisedEncoder, TransferClassifier

    if encoder is None:
        shared = {
            name: params[name] for name in ("device", "precision", "progress") if name in params
        }
        encoder = SelfSupervisedEncoder(**shared)
    network = TransferClassifier(encoder, columns=columns, **{"random_state": 0, **params})
    return Pipeline([("classify", network)])
