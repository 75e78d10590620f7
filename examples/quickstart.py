"""A leave-one-subject-out stress study.

python examples/quickstart.py            # on simulated people
python examples/quickstart.py FOLDER     # on Stress-Predict, PhysioNet's
                                         # wearable-device-dataset, or eegmat
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import ConfusionMatrixDisplay, balanced_accuracy_score
from tqdm import tqdm

from skaffect import datasets, subjects
from skaffect.model_selection import LeaveOneSubjectOut
from skaffect.recipes import stress_pipeline
from skaffect.windowing import make_windows

# What gives each publisher's folder away, its loader, and whose labels those are.
DATA_SETS = {
    "Raw_data": (datasets.load_stress_predict, "Stress-Predict (labels: Iqbal et al. 2022)"),
    "Wearable_Dataset": (datasets.load_wearable_stress, "Wearables (labels: Hongn et al. 2025)"),
    "Subject*_1.edf": (datasets.load_eegmat, "eegmat (labels: Zyma et al. 2019)"),
}


def load(folder):
    """Return a study and its title."""
    if folder is None:
        channels = ["ppg", "eda", "temp"]
        return datasets.make_affect_study(channels=channels, random_state=0), "Simulated people"
    for pattern, (loader, title) in DATA_SETS.items():
        if any(folder.glob(pattern)):
            return loader(folder), title
    raise SystemExit(f"Expected one of {list(DATA_SETS)} in {folder}, as the publishers have it.")


def predict_left_out(X, y):
    """Predict each subject's windows with a model that has never seen them."""
    pipeline = stress_pipeline()
    # A window's features depend on that window alone, so one pass serves every fold.
    print("Computing features (the first run compiles, which takes a while)")
    features, model = pipeline[0].fit_transform(X), pipeline[1:]
    predicted, cv = np.empty_like(y), LeaveOneSubjectOut()
    for train, test in tqdm(cv.split(X), total=cv.get_n_splits(X), unit="subject"):
        fitted = clone(model).fit(features.iloc[train], y[train])
        predicted[test] = fitted.predict(features.iloc[test])
    return predicted


def per_subject(X, y, predicted):
    windows = pd.DataFrame({"subject": subjects(X), "label": y, "right": y == predicted})
    table = windows.pivot_table("right", "subject", "label").set_axis(["calm", "stress"], axis=1)
    table["balanced"] = table.mean(axis=1, skipna=False)
    return table.assign(windows=windows.groupby("subject").size())


def draw(table, y, predicted, title):
    figure = Figure(figsize=(10, max(4, len(table) / 5)), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    left.barh([name.split("/")[-1] for name in table.index], table["balanced"])
    left.axvline(0.5, color="black", linestyle="--")
    left.set(xlim=(0, 1), xlabel="Balanced accuracy (dashed: chance)", ylabel="Left-out subject")
    left.invert_yaxis()
    ConfusionMatrixDisplay.from_predictions(
        y, predicted, display_labels=["calm", "stress"], cmap="Blues", colorbar=False, ax=right
    )
    figure.suptitle(title)
    return figure


def main():
    parser = argparse.ArgumentParser(description="A leave-one-subject-out stress study.")
    parser.add_argument("folder", nargs="?", type=Path, help="a data set; by default simulated")
    parser.add_argument("--figure", type=Path, default=Path("quickstart.png"))
    arguments = parser.parse_args()

    study, title = load(arguments.folder)
    X, y = make_windows(study.data, study.target, length=60, step=30)
    predicted = predict_left_out(X, y)

    table = per_subject(X, y, predicted)
    summary = f"{title}: balanced accuracy {balanced_accuracy_score(y, predicted):.2f}"
    print(f"\nShare of windows recognised\n{table.round(2).to_string()}\n\n{summary}")
    draw(table, y, predicted, summary).savefig(arguments.figure, dpi=120)
    print(f"Saved {arguments.figure}")


if __name__ == "__main__":
    main()
