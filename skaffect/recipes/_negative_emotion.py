"""The autoencoder and LSTM of Lee and Yoo (2020), doi:10.3390/s20020573."""

from typing import Any

from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from .._constraints import Seed
from .._frame.columns import OfKind
from ..features import Cached, NegativeEmotionFeatures
from ..preprocessing import BeatDetector, Butterworth, EDADecomposer, OutlierInterpolator, Resampler
from ..windowing import WindowClassifier, Windower

_TEMPERATURE_RATE = 50
_TEMPERATURE_CUTOFF = 1


def _classifiers(random_state: Any) -> dict[str, list[tuple[str, Any]]]:
    from .. import nn

    seed = {"random_state": random_state}
    # The paper's rate. Early stopping stays off, because its split would mix subjects.
    dense = {"learning_rate_init": 0.01, "max_iter": 5000, **seed}
    by_window = {
        "nn": MLPClassifier((16,), "logistic", **dense),
        "dnn": MLPClassifier((64, 64, 32, 16), **dense),
        "dbn": nn.DeepBeliefClassifier(**seed),
        "sae": nn.AutoencoderClassifier(**seed),
    }
    return {
        "lstm": [
            ("compress", nn.StackedAutoencoder(**seed)),
            ("classify", nn.SequenceLSTMClassifier(labels="recording", **seed)),
        ],
        **{name: [("classify", WindowClassifier(model))] for name, model in by_window.items()},
    }


def negative_emotion_pipeline(classifier: str = "lstm", *, random_state: Seed = 0) -> Pipeline:
    """Return a Pipeline that takes recordings of ECG, EDA and temperature, and answers for each.

    It finds beats by Pan and Tompkins' method, brings temperature down to 50 Hz and low-passes it
    at 1 Hz, splits EDA by wavelets, and takes `NegativeEmotionFeatures` of 5 min windows every
    30 s. Outliers are interpolated, and features scaled to 0 to 1. It needs the ``nn`` extra.

    Parameters
    ----------
    classifier : {"lstm", "nn", "dnn", "dbn", "sae"}, default="lstm"
        The paper's stacked autoencoder and bidirectional LSTM; or one of its baselines, whose
        answers are averaged over a recording's windows: a shallow network, a deep one, a deep
        belief network, or the autoencoder with a softmax.
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> from skaffect.recipes import negative_emotion_pipeline
    >>> list(negative_emotion_pipeline().named_steps)[-6:]
    ['features', 'outliers', 'impute', 'scale', 'compress', 'classify']
    """
    classifiers = _classifiers(random_state)
    if not isinstance(classifier, str) or classifier not in classifiers:
        raise ValueError(f"Expected a classifier among {list(classifiers)}, got {classifier!r}.")
    keeping_index = {
        "impute": SimpleImputer(keep_empty_features=True),
        "scale": MinMaxScaler(clip=True),
    }
    return Pipeline(
        [
            ("beats", BeatDetector("pan_tompkins", columns=OfKind("ecg"))),
            ("temp_rate", Resampler(_TEMPERATURE_RATE, columns=OfKind("temp", _TEMPERATURE_RATE))),
            (
                "temp_filter",
                Butterworth(
                    lowpass=_TEMPERATURE_CUTOFF, columns=OfKind("temp", 2 * _TEMPERATURE_CUTOFF)
                ),
            ),
            ("eda_split", EDADecomposer("wavelet", columns=OfKind("eda"))),
            ("windows", Windower(length=300, step=30)),
            ("features", Cached(NegativeEmotionFeatures())),
            ("outliers", OutlierInterpolator()),
            *((name, step.set_output(transform="pandas")) for name, step in keeping_index.items()),
            *classifiers[classifier],
        ]
    )
