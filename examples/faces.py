"""The system of Joudeh et al. (2024), scored on left-out people and on shuffled frames.

python examples/faces.py [--subjects 6] [--seconds 20] [--trials 3] [--epochs 0] [--size 96]

The faces are drawn, so the scores say nothing about real emotion. For your own study, replace
`load` by read_video and align_ratings. The paper has --epochs 30 --size 280, which wants a GPU.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from sklearn.model_selection import KFold, cross_val_predict

from skaffect.datasets import make_face_study
from skaffect.metrics import ccc_score, pcc_score, rmse_score
from skaffect.model_selection import SubjectKFold
from skaffect.recipes import arousal_valence_pipeline

SPLITS = {
    "subjects left out": SubjectKFold(2),
    "frames shuffled, as in the paper": KFold(2, shuffle=True, random_state=0),
}


def load(n_subjects, seconds):
    """As in real ratings, a slow part of each trace does not show in the face."""
    X, y = make_face_study(n_subjects, duration=seconds, rate=5, random_state=0)
    unseen = gaussian_filter1d(np.random.default_rng(0).normal(size=len(X)), 25)
    return X, y["valence"] + 0.4 * unseen / unseen.std()


def main():
    parser = argparse.ArgumentParser(description="Valence from drawn faces.")
    parser.add_argument("--subjects", type=int, default=6)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=3, help="of the ensemble's search")
    parser.add_argument("--epochs", type=int, default=0, help="of fine-tuning")
    parser.add_argument("--size", type=int, default=96)
    arguments = parser.parse_args()

    X, y = load(arguments.subjects, arguments.seconds)
    tuning = {"max_epochs": arguments.epochs} if arguments.epochs else {"fine_tune": False}
    model = arousal_valence_pipeline(n_trials=arguments.trials, size=arguments.size, **tuning)
    model.set_params(fuse__ensemble__max_learners=50)
    scores = {}
    for name, cv in SPLITS.items():
        found = cross_val_predict(model, X, y, cv=cv)
        scores[name] = [score(y, found) for score in (rmse_score, pcc_score, ccc_score)]
    print(pd.DataFrame(scores, ["RMSE", "PCC", "CCC"]).T.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
