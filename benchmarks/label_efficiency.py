"""What pretraining learns on real ECG, and what that buys when labels are few.

python -m benchmarks.label_efficiency FOLDER [--methods ...] [--longer 10]

The schedule suits two cores, and takes them an hour; --longer multiplies its epochs. FOLDER keeps
checkpoints and finished fits, so that a run can be taken up again, and gets the picture.
"""

import argparse
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import resample

from skaffect.features import HRVFeatures
from skaffect.model_selection import SubjectKFold
from skaffect.nn import SelfSupervisedEncoder, TransferClassifier
from skaffect.preprocessing import SubjectScaler

from ._timing import verdict
from ._unlabelled_ecg import ecg_windows

METHODS = "pretrained, frozen", "untrained, frozen", "from scratch", "HRV", "HRV per subject"
PROTOCOLS = {
    "subjects left out": SubjectKFold(3),
    "windows shuffled": StratifiedKFold(3, shuffle=True, random_state=0),
}
SCRATCH_EPOCHS = {0.1: 30, 0.3: 20, 1.0: 12}  # by the share of labels
FIXED = {"validation_fraction": 0, "plateau_patience": None}


def report(title, scores):
    print(f"{title}\n{scores.T.round(3).to_string()}")
    accuracy, f1 = scores.mean()
    verdict("mean accuracy 99%", f"{accuracy:.1%}", accuracy >= 0.99)
    verdict("mean F1 0.95", f"{f1:.3f}", f1 >= 0.95)


@cache
def encoders(folder, longer):
    """Pretrain on other data sets, and go on with each fold's training subjects, without labels."""
    others = pd.concat([ecg_windows(name)[0] for name in ("mitdb", "bidmc")])
    train, test = next(SubjectKFold(5, shuffle=True, random_state=0).split(others))
    settings = {**FIXED, "batch_size": 4, "checkpoint": folder, "random_state": 0}
    general = SelfSupervisedEncoder(max_epochs=6 * longer, decay=5e-4 / longer, **settings)
    general.fit(others.iloc[train])
    report("held-out subjects of mitdb and bidmc", general.pretext_scores(others.iloc[test]))
    X, _ = ecg_windows("eegmat-ecg")
    fitted, scores = [], []
    for train, test in PROTOCOLS["subjects left out"].split(X):
        encoder = clone(general).set_params(warm_start=True, lr=2e-4, decay=4e-3 / longer)
        fitted.append(encoder.fit(X.iloc[train]).set_params(warm_start=False))
        scores.append(encoder.pretext_scores(X.iloc[test]))
    report("held-out subjects of eegmat-ecg", sum(scores) / len(scores))
    return fitted


@cache
def hrv(per_subject):
    features = HRVFeatures().fit_transform(ecg_windows("eegmat-ecg")[0])
    return SubjectScaler().fit_transform(features) if per_subject else features


def model_and_input(method, fold, share, seed, folder, longer):
    X, _ = ecg_windows("eegmat-ecg")
    if method.startswith("HRV"):
        steps = SimpleImputer(keep_empty_features=True), StandardScaler()
        classifier = LogisticRegression(class_weight="balanced", max_iter=1000)
        return make_pipeline(*steps, classifier), hrv(method != "HRV")
    settings = {
        **FIXED,
        "class_weight": "balanced",
        "lr": 3e-4,
        "batch_size": 16,
        "random_state": seed,
    }
    if method == "from scratch":
        epochs = SCRATCH_EPOCHS[share] * longer
        return TransferClassifier(trunk="scratch", max_epochs=epochs, **settings), X
    if method == "pretrained, frozen":
        encoder = encoders(folder, longer)[fold]
    else:
        encoder = SelfSupervisedEncoder(max_epochs=1, lr=1e-30, random_state=seed, **FIXED)
        encoder.fit(ecg_windows("bidmc")[0][::100])
    return TransferClassifier(encoder, max_epochs=30 * longer, **settings), X


def score(method, protocol, share, seed, folder, longer):
    """Return the balanced accuracy of the pooled predictions. `seed` picks the labelled windows."""
    X, y = ecg_windows("eegmat-ecg")
    found = np.empty_like(y)
    for fold, (train, test) in enumerate(PROTOCOLS[protocol].split(X, y)):
        count = round(share * len(train))
        train = resample(
            train, n_samples=count, replace=False, stratify=y[train], random_state=seed
        )
        model, rows = model_and_input(method, fold, share, seed, folder, longer)
        found[test] = model.fit(rows.iloc[train], y[train]).predict(rows.iloc[test])
    return balanced_accuracy_score(y, found)


def plot(results, path):
    figure, axes = plt.subplots(1, 2, sharey=True, figsize=(9, 4), layout="constrained")
    for ax, protocol in zip(axes, PROTOCOLS, strict=True):
        for method, own in results[protocol].groupby("method", sort=False):
            seeds = own.groupby("share")
            ax.plot(100 * seeds.mean().index, seeds.mean(), marker="o", label=method)
            ax.fill_between(100 * seeds.mean().index, seeds.min(), seeds.max(), alpha=0.15)
        ax.axhline(0.5, color="grey", linestyle=":", label="chance")
        ax.set(title=protocol.capitalize(), xscale="log", xlabel="Training windows with a label, %")
        ax.set_xticks([10, 30, 100], ["10", "30", "100"])
        ax.minorticks_off()
    axes[0].set_ylabel("Balanced accuracy: mean and range of seeds")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--longer", type=int, default=1)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The encoder was pretrained on")  # shuffled windows do that
    remembered = Memory(arguments.folder, verbose=0).cache(score)
    cases = list(product(arguments.methods, PROTOCOLS, SCRATCH_EPOCHS, range(arguments.seeds)))
    index = pd.MultiIndex.from_tuples(cases, names=["method", "protocol", "share", "seed"])
    results = pd.Series(
        [remembered(*case, arguments.folder, arguments.longer) for case in cases], index
    )
    summary = results.groupby(["protocol", "method", "share"], sort=False).agg(["mean", "std"])
    print(summary.unstack().round(3).to_string())
    plot(results.swaplevel("method", "protocol"), arguments.folder / "label-efficiency.png")
