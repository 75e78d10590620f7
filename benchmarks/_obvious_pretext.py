"""The self-supervised network written the obvious way: the baseline, and a reference in tests."""

import numpy as np
import torch
from skorch import NeuralNet, NeuralNetClassifier
from torch import nn
from torch.nn import functional as F

from ._obvious_networks import conv

WEIGHTS = (0.195, 0.195, 0.195, 0.0125, 0.0125, 0.195, 0.195)


def trunk():
    layers = []
    for n_in, width, size in (1, 32, 32), (32, 64, 16), (64, 128, 8):
        layers += [conv(n_in, width, size), nn.ReLU(), conv(width, width, size), nn.ReLU()]
        layers.append(nn.MaxPool1d(8, 2) if width < 128 else nn.AdaptiveMaxPool1d(1))
    return nn.Sequential(*layers, nn.Flatten())


def head(width, n_out):
    hidden = nn.Linear(128, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(width, n_out))


def versions(x, rng):
    """Return one window's seven versions."""
    noisy = x + rng.normal(0, np.sqrt(np.mean(x**2) / 10**1.5), len(x))
    pieces, warped = np.split(x, 20), []
    for piece, is_stretched in zip(pieces, rng.permutation(20) < 10, strict=True):
        size = int(np.ceil(len(piece) * (1.05 if is_stretched else 1 / 1.05)))
        places = (np.arange(size) + 0.5) * len(piece) / size - 0.5
        warped.append(np.interp(places, np.arange(len(piece)), piece))
    warped = np.concatenate(warped)
    warped = warped[rng.integers(len(warped) - len(x) + 1) :][: len(x)]
    return np.array([x, noisy, 1.1 * x, -x, x[::-1], rng.permutation(pieces).ravel(), warped], "f")


class Windows(torch.utils.data.Dataset):
    def __init__(self, windows):
        self.windows, self.rng = windows, np.random.default_rng(0)

    def __len__(self):
        return len(self.windows)

    def __getitem__(self, i):
        return versions(self.windows[i], self.rng), np.eye(7, dtype="f")


class Pretext(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk, self.heads = trunk(), nn.ModuleList(head(128, 1) for _ in WEIGHTS)

    def forward(self, x):
        features = self.trunk(x.flatten(0, 1).unsqueeze(1))
        return torch.cat([own(features) for own in self.heads], 1)


def pretext_loss(module, logits, targets):
    targets = targets.flatten(0, 1)
    losses = [F.binary_cross_entropy_with_logits(logits[:, k], targets[:, k]) for k in range(7)]
    squares = sum(p.square().sum() for p in module.parameters() if p.ndim > 1)
    return sum(w * loss for w, loss in zip(WEIGHTS, losses, strict=True)) + 1e-4 * squares / 2


class PretextNet(NeuralNet):
    def get_loss(self, y_pred, y_true, X=None, training=False):
        return pretext_loss(self.module_, y_pred, y_true.to(y_pred.device))


_STOCK = {
    "optimizer": torch.optim.Adam,
    "iterator_train__shuffle": True,
    "train_split": None,
    "verbose": 0,
}


def pretrainer(**settings):
    return PretextNet(Pretext, nn.Identity, **_STOCK, **settings)


def frozen_classifier(**settings):
    module = nn.Sequential(trunk().requires_grad_(False), head(512, 2))
    return NeuralNetClassifier(module, criterion=nn.CrossEntropyLoss, **_STOCK, **settings)
