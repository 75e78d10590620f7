"""Pretraining and frozen-trunk training, against the obvious ones under stock skorch.

python -m benchmarks.self_supervised [--device cuda] [--precision bfloat16]
"""

import argparse
import warnings

import numpy as np
import torch

from skaffect import from_array
from skaffect._torch.examples import Examples
from skaffect.nn import SelfSupervisedEncoder, TransferClassifier

from . import _obvious_pretext as obvious
from ._timing import verdict
from .networks import timed


def windows(count):
    """Return windows as an array and as a frame. The work is the same for any values."""
    rows = np.random.default_rng(0).normal(size=(count, 2560)).astype(np.float32)
    return rows, from_array(rows, 256, "ecg")


def augmentation_seconds(encoder, rows, device):
    """Return the time of making one epoch's batches."""
    positions, device = torch.arange(len(rows)), torch.device(device)
    examples = Examples([torch.tensor(rows)], positions, positions, positions, device)
    batches = encoder._iterators(None)[0](examples, encoder.batch_size)
    return timed(lambda: [float(batch.inputs[0][-1, -1]) for batch, _ in batches])


def pretraining(batch_size, count, device, precision):
    settings = {"max_epochs": 1, "batch_size": batch_size, "lr": 1e-3, "device": device}
    for rows, X in windows(2), windows(count):  # the first warms up
        encoder = SelfSupervisedEncoder(precision=precision, **settings)
        ours = timed(lambda: encoder.fit(X))  # noqa: B023
        theirs = timed(lambda: obvious.pretrainer(**settings).fit(obvious.Windows(rows)))  # noqa: B023
    target = 2 if device == "cpu" else 5
    figure = f"{theirs / ours:.1f}x ({count / ours:.1f} against {count / theirs:.1f} windows/s)"
    verdict(f"pretraining, batches of {batch_size}, {target}x", figure, theirs >= target * ours)
    share = augmentation_seconds(encoder, rows, device) / ours
    verdict("augmentation, under 5% of a step", f"{share:.1%}", share < 0.05)
    return encoder


def frozen(encoder, count, epochs, device):
    """The baseline's epochs all cost the same, so it runs `epochs` of the 250."""
    (rows, X), y = windows(count), np.arange(count) % 2
    settings = {"batch_size": 128, "lr": 1e-3, "device": device}
    ours = timed(lambda: TransferClassifier(encoder, max_epochs=250, **settings).fit(X, y))
    baseline = obvious.frozen_classifier(max_epochs=epochs, **settings)
    theirs = timed(lambda: baseline.fit(rows[:, None], y)) * 250 / epochs
    figure = f"{theirs / ours:.0f}x ({ours:.1f} s against {theirs:.0f} s, from {epochs} epochs)"
    verdict(f"frozen trunk, {count} windows, 50x", figure, theirs >= 50 * ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--baseline-epochs", type=int, default=3)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Using padding='same'")
    many = 1 if arguments.device == "cpu" else 100
    for batch_size, count in (4, 64), (128, 128):
        encoder = pretraining(batch_size, count * many, arguments.device, arguments.precision)
    for count in 128, 512:
        frozen(encoder, count * many, arguments.baseline_epochs, arguments.device)
