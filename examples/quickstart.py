"""A leave-one-subject-out stress study, with a figure and a report.

python examples/quickstart.py            # on simulated people
python examples/quickstart.py FOLDER     # on Stress-Predict, PhysioNet's
                                         # wearable-device-dataset, or eegmat
"""

import argparse
from pathlib import Path

from skaffect import datasets
from skaffect.model_selection import evaluate
from skaffect.plotting import SubjectScoresDisplay, write_report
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


def main():
    parser = argparse.ArgumentParser(description="A leave-one-subject-out stress study.")
    parser.add_argument("folder", nargs="?", type=Path, help="a data set; by default simulated")
    parser.add_argument("--figure", type=Path, default=Path("quickstart.png"))
    parser.add_argument("--report", type=Path, default=Path("quickstart.html"))
    arguments = parser.parse_args()

    study, title = load(arguments.folder)
    X, y = make_windows(study.data, study.target, length=60, step=30)
    print(f"{title}: {len(X):,} windows. A first run compiles, which takes half a minute.")
    result = evaluate({"stress_pipeline": stress_pipeline()}, X, y)

    scores = result.subject_scores.query("model == 'stress_pipeline'")
    by_subject = scores.pivot(index="subject", columns="metric", values="score")
    print(f"\n{by_subject.round(2).to_string()}\n\n{result}\n")
    SubjectScoresDisplay.from_evaluation(result).figure_.savefig(arguments.figure, dpi=120)
    write_report(result, arguments.report, title=title)
    print(f"Saved {arguments.figure} and {arguments.report}")


if __name__ == "__main__":
    main()
