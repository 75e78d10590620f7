"""Check every network on a GPU against the CPU in float32, and time it. Nothing is downloaded.

python -m benchmarks.gpu [--device cuda:1] [--only agreement learning limits speed]

The exit status is 1 if a check fails. Times are printed, and fail nothing.
"""

import argparse
import pickle
import sys
import tempfile
import time
import traceback
import warnings
from functools import partial

import numpy as np
import torch
from sklearn.base import clone
from skorch.callbacks import Callback

from skaffect import nn
from skaffect.augmentation import AddNoise, Negate, Permute, TimeFlip, TimeWarp
from skaffect.vision import CNNRegressor, DeepFeatures

from . import _obvious_pretext as obvious
from . import networks, self_supervised
from ._gpu_cases import images, input_for, random_backbone, windows
from ._obvious_networks import BRANCHES
from ._timing import verdict
from .networks import timed

PATHS = {"default": {}, "mixed": {"precision": "auto"}, "graphs": {"cuda_graphs": True}}
# The most relative error of the features and of the gradient. Rounding moves some ReLUs and maxima
# to their other side, so gradients agree less well; a wrong one has an error near 1.
TOLERANCES = {"default": (0.002, 0.05), "mixed": (0.1, 0.5), "graphs": (0.002, 0.05)}
FIXED_TASKS = [Negate(), TimeFlip()]  # the others draw differently on each device


def error(found, expected):
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def own_branch():
    return torch.nn.Sequential(torch.nn.Conv1d(1, 8, 5), torch.nn.Tanh(), torch.nn.Conv1d(8, 8, 5))


def every_network(backbones, **settings):
    """Yield a name and an estimator for each kind of network."""
    for name in BRANCHES:
        yield name, getattr(nn, f"{name}Classifier")(**settings)
    yield "FCN regressor", nn.FCNRegressor(**settings)
    yield "own branch", nn.BranchClassifier(own_branch, **settings)
    yield "autoencoder", nn.AutoencoderClassifier(**settings)
    yield "deep belief", nn.DeepBeliefClassifier(**settings)
    yield "sequence LSTM", nn.SequenceLSTMClassifier(labels="window", **settings)
    encoder = nn.SelfSupervisedEncoder(tasks=FIXED_TASKS, **settings)
    yield "pretraining", clone(encoder).set_params(columns="ppg")
    for trunk in "frozen", "finetune", "scratch":
        yield f"{trunk} trunk", nn.TransferClassifier(clone(encoder), trunk=trunk, **settings)
    plain = {"size": 64, "loss": "ccc", "augment": False}
    for path in backbones:
        yield path.name, CNNRegressor(path, **plain, **settings)


class LastGradient(Callback):
    """Keeps the last step's gradient, and turns off dropout, which differs between devices."""

    def on_train_begin(self, net, **kwargs):
        for layer in net.module_.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0.0

    def on_grad_computed(self, net, **kwargs):
        learned = (p for p in net.module_.parameters() if p.grad is not None)
        self.gradient = torch.cat([p.grad.flatten() for p in learned]).cpu()


def check_agreement(name, model, device):
    """The weights hardly move, so that the fifth step, which a graph replays, can be compared."""
    X, y = input_for(model, 40)

    def features_and_gradient(**path):
        spy = LastGradient()
        fitted = clone(model).set_params(callbacks=[spy], **path).fit(X, y)
        return fitted.transform(X), spy.gradient

    expected, passed = features_and_gradient(device="cpu"), []
    for label, path in PATHS.items():
        if (name, label) == ("mobilenetv2_100", "mixed"):
            continue  # bfloat16 is documented to change its features by a tenth
        # Without cuDNN's shorter float32 (TF32), the comparisons in float32 can be strict.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=label == "mixed"):
            errors = list(map(error, features_and_gradient(device=device, **path), expected))
        passed.append(all(np.less(errors, TOLERANCES[label])))
        figure = "errors of {:.1e} in the features and {:.1e} in the gradient".format(*errors)
        verdict(f"{name}, {label}, as on the CPU", figure, passed[-1])
    return all(passed)


def check_learning(name, model, device):
    """Train with validation and augmenters, and give the answers again from a pickle on the CPU."""
    X, y = input_for(model, 160)
    if hasattr(model, "rate"):
        model.set_params(augment=[AddNoise(), Permute(2), TimeWarp()])
    elif isinstance(model, CNNRegressor):
        model.set_params(augment=True, rotation=5, keep_statistics=False, lr=1e-3)
    passed = []
    for label in "default", "graphs":
        fitted = clone(model).set_params(device=device, **PATHS[label]).fit(X, y)
        loaded = pickle.loads(pickle.dumps(fitted)).set_params(device="cpu")
        scores = fitted.score(X, y), loaded.score(X, y)
        passed.append(min(scores) > 0.7 and abs(scores[0] - scores[1]) < 0.05)
        figure = "a score of {:.2f}, and {:.2f} on the CPU".format(*scores)
        verdict(f"{name}, {label}, learns", figure, passed[-1])
    return all(passed)


def check_features(backbone, device):
    X, _ = images(16)
    found, expected = (
        DeepFeatures(backbone, size=128, device=name).fit_transform(X) for name in (device, "cpu")
    )
    figure = error(found, expected)
    verdict(f"{backbone.name}, features as on the CPU", f"error {figure:.1e}", figure < 0.05)
    return figure < 0.05


def check_resolution(device):
    """Rows of EDA at 20 µS that differ by 0.001 µS stay apart in the first layer and the output."""
    rows, seen = np.linspace(20, 20.1, 101)[:, None] + np.zeros(240), []
    settings = {"max_epochs": 1, "precision": "auto", "device": device}
    model = nn.FCNRegressor(standardize=False, **settings).fit(rows, rows[:, 0])
    first = model.module_.body.branches[0][0]
    first.register_forward_hook(lambda layer, x, y: seen.extend(y[:, 99, 0].tolist()))
    model.predict(rows)
    n_levels, (X, y) = len(set(seen)), windows(1000)
    n_outputs = len(set(nn.MLPRegressor(**settings).fit(X, y).predict(X)))
    passed = n_levels == 101 and n_outputs > 990
    verdict("distinct values", f"{n_levels} of 101 levels, {n_outputs} of 1,000 outputs", passed)
    return passed


def check_memory(device):
    model, peaks = nn.TimeCNNClassifier(max_epochs=1, device=device).fit(*windows(40, 60)), []
    for n_rows in 1024, 32768:
        X, _ = windows(n_rows, 60)
        torch.cuda.reset_peak_memory_stats(device)
        held = torch.cuda.memory_allocated(device)
        model.predict(X)
        peaks.append((torch.cuda.max_memory_allocated(device) - held) / 2**20)
    passed = peaks[1] < 1.1 * peaks[0]
    verdict("memory for 1,024 and 32,768 rows", "{:.1f} and {:.1f} MB".format(*peaks), passed)
    return passed


def check_resuming(device, folder):
    """The noise and the dropout come from the card's generator, which the checkpoint restores."""
    model = nn.SelfSupervisedEncoder(max_epochs=4, dropout=0.5, lr=1e-9, random_state=0)
    X, _ = windows(40)
    expected = model.set_params(device=device).fit(X).history[:, "train_loss"]
    model.set_params(checkpoint=folder, max_epochs=2).fit(X)
    figure = error(model.set_params(max_epochs=4).fit(X).history[:, "train_loss"], expected)
    verdict("a resumed run's losses", f"error {figure:.1e}", figure < 1e-5)
    return figure < 1e-5


def print_times(name, contenders, y):
    """Print the seconds of each model's second fit and prediction; the first ones warm up."""
    cells = []
    for label, (model, X) in contenders.items():
        answer = getattr(model, "transform" if y is None else "predict")
        for _ in range(2):
            seconds = timed(partial(model.fit, X, y)), timed(partial(answer, X))
        cells.append("{} {:.2f}, {:.3f}".format(label, *seconds))
    print(f"        {name}, seconds to fit and to answer: {'; '.join(cells)}")
    return True


def on_every_path(model, X):
    return {label: (clone(model).set_params(**path), X) for label, path in PATHS.items()}


def time_architecture(name, device):
    settings = {"max_epochs": 3, "batch_size": 32, "lr": 1e-3, "device": device}
    ours, baseline = networks.contenders(name, networks.WRIST, 1024, 60, settings)
    return print_times(name, {"baseline": baseline, **on_every_path(*ours)}, np.arange(1024) % 3)


def time_pretraining(device):
    settings = {"max_epochs": 1, "batch_size": 32, "lr": 1e-3, "device": device}
    rows, X = self_supervised.windows(2048)
    for _ in range(2):
        seconds = timed(partial(obvious.pretrainer(**settings).fit, obvious.Windows(rows)))
    print(f"        pretraining, seconds to fit: baseline {seconds:.2f}")
    return print_times("pretraining", on_every_path(nn.SelfSupervisedEncoder(**settings), X), None)


def time_images(backbone, device):
    X, y = images(288, 280)
    model = CNNRegressor(backbone, max_epochs=2, lr=1e-6, device=device)
    return print_times(backbone.name, on_every_path(model, X), y)


def all_parts(device, folder):
    """Return, by section, the functions that each print some lines and say whether they passed."""
    backbones = [random_backbone(name, folder) for name in ("mobilenetv2_100", "resnet18")]
    still = {"max_epochs": 1, "batch_size": 8, "lr": 1e-9, "validation_fraction": 0}
    compared = every_network(backbones, **still, random_state=0)
    trained = every_network(backbones[1:], max_epochs=10, batch_size=16, random_state=0)
    return {
        "agreement": [
            *(partial(check_agreement, *case, device) for case in compared),
            *(partial(check_features, path, device) for path in backbones),
        ],
        "learning": [partial(check_learning, *case, device) for case in trained],
        "limits": [
            partial(check_resolution, device),
            partial(check_memory, device),
            partial(check_resuming, device, folder),
        ],
        "speed": [
            *(partial(time_architecture, name, device) for name in BRANCHES),
            partial(time_pretraining, device),
            *(partial(time_images, path, device) for path in backbones),
        ],
    }


def passes(part):
    """Run one part. An error fails it, and does not stop the others."""
    try:
        return part()
    except Exception:
        verdict(f"{part.func.__name__}({part.args[0]})", traceback.format_exc(), False)
        return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", nargs="+", choices=["agreement", "learning", "limits", "speed"])
    arguments, start = parser.parse_args(), time.perf_counter()
    if not torch.cuda.is_available():
        sys.exit("Expected a CUDA card, but torch finds none on this machine.")
    print(f"{torch.cuda.get_device_name(arguments.device)}, torch {torch.__version__}")
    warnings.filterwarnings("ignore", "Using padding='same'")
    with tempfile.TemporaryDirectory() as folder:
        parts = all_parts(arguments.device, folder)
        results = [passes(part) for section in arguments.only or parts for part in parts[section]]
    print(f"{sum(results)} of {len(results)} parts passed in {time.perf_counter() - start:.0f} s.")
    sys.exit(not all(results))
