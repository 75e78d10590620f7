"""Whole fit and predict calls of the ten networks, against the obvious ones under stock skorch.

python -m benchmarks.networks [names] [--device cuda] [--precision bfloat16] [--cuda-graphs]
"""

import argparse
import time
import warnings

import numpy as np
import torch
from skorch import NeuralNetClassifier

from skaffect import nn, signal_frame

from ._obvious_networks import BRANCHES, Obvious
from ._timing import verdict

WRIST = {"ppg": 64, "eda": 4, "temp": 4}
SHAPES = {
    "wrist": WRIST,
    "WESAD": {
        **WRIST,
        **{
            f"{place}_acc_{axis}": hz
            for place, hz in [("wrist", 8), ("chest", 10)]
            for axis in "xyz"
        },
        **{
            "chest_ecg": 70,
            "chest_emg": 10,
            "chest_eda": 3.5,
            "chest_temp": 3.5,
            "chest_resp": 3.5,
        },
    },
}
HEAVY = "FCN", "ResNet", "StresNet", "Encoder", "InceptionTime"


def timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def contenders(name, rates, n_rows, seconds, settings, **own):
    """Return each side's model and input. The work is the same for any values."""
    rng = np.random.default_rng(0)
    signals = {key: rng.random((n_rows, int(seconds * hz))) for key, hz in rates.items()}
    ours = getattr(nn, f"{name}Classifier")(validation_fraction=0, **settings, **own)
    baseline = NeuralNetClassifier(
        Obvious,
        module__name=name,
        module__shapes=[(x.shape[1], rates[key]) for key, x in signals.items()],
        module__n_classes=3,
        criterion=torch.nn.CrossEntropyLoss,
        optimizer=torch.optim.Adam,
        iterator_train__shuffle=True,
        train_split=None,
        verbose=0,
        **settings,
    )
    arrays = {key: x[:, None].astype(np.float32) for key, x in signals.items()}
    return (ours, signal_frame(signals, rates)), (baseline, arrays)


def compare(name, shape, device, **own):
    on_gpu = device != "cpu"
    n_rows, epochs = (1024, 10) if on_gpu else (128, 1) if name in HEAVY else (512, 2)
    settings = {"max_epochs": epochs, "batch_size": 32, "lr": 1e-3, "device": device}
    for model, X in contenders(name, WRIST, 6, 10, settings, **own):
        model.fit(X, np.arange(6) % 3).predict(X)
    y = np.arange(n_rows) % 3
    ours, theirs = (
        (timed(lambda: model.fit(X, y)), timed(lambda: model.predict(X)))  # noqa: B023
        for model, X in contenders(name, SHAPES[shape], n_rows, 60, settings, **own)
    )
    target = 5 if on_gpu else 2 if name in HEAVY else 1
    for call, mine, other in zip(("fit", "predict"), ours, theirs, strict=True):
        figure = f"{other / mine:.1f}x ({mine:.2f} s against {other:.2f} s)"
        verdict(f"{name}, {shape}, {call}, {target}x", figure, other >= target * mine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=BRANCHES)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--cuda-graphs", action="store_true")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Using padding='same'")
    own = {"precision": arguments.precision, "cuda_graphs": arguments.cuda_graphs}
    for shape in arguments.shapes:
        for name in arguments.names:
            compare(name, shape, arguments.device, **own)
