"""Every network with a small input that suits it, and image backbones that need no download."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from safetensors.torch import save_file

from skaffect import signal_frame
from skaffect.vision import from_images


def random_backbone(name, folder):
    """Write one of timm's architectures with random weights, and return the folder to give."""
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        network = timm.create_model(name)
        for _ in range(20):  # without fitting statistics, the features would fade to nothing
            network(torch.randn(4, 3, 64, 64))
    path = Path(folder, name)
    path.mkdir()
    save_file(network.state_dict(), path / "model.safetensors")
    config = {"architecture": name, "pretrained_cfg": network.pretrained_cfg}
    (path / "config.json").write_text(json.dumps(config))
    return path


def windows(n_rows, seconds=8):
    """Return ten people's windows, in which the second class has a faster pulse and more EDA."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    phases = (1 + y[:, None]) * np.arange(16 * seconds) / 16 + rng.random((n_rows, 1))
    signals = {
        "ppg": rng.normal((phases % 1) ** 3, 0.02),  # a sawtooth, whose flipped versions differ
        "eda": rng.normal(5 + 0.4 * y[:, None], 0.3, (n_rows, 5 * seconds)),
    }
    return signal_frame(signals, {"ppg": 16, "eda": 5}, subject=np.arange(n_rows) * 10 // n_rows), y


def table(n_rows):
    X, y = windows(n_rows)
    return pd.DataFrame(np.stack(X["eda"]), X.index), y


def images(n_rows, size=64):
    """Return noisy images that are brighter in the second class."""
    y = np.arange(n_rows) % 2
    noise = np.random.default_rng(0).integers(200, size=(n_rows, size, size, 3), dtype=np.uint8)
    return from_images(noise + 50 * y.astype(np.uint8)[:, None, None, None], rate=25), y


def input_for(model, n_rows):
    make = windows if hasattr(model, "rate") else images if hasattr(model, "backbone") else table
    return make(n_rows)
