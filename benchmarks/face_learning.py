"""The whole recipe with real pretrained weights, on drawn faces whose traces are known.

python -m benchmarks.face_learning [--epochs 8] [--size 280]
"""

import argparse

from skaffect.datasets import make_face_study
from skaffect.metrics import ccc_score
from skaffect.recipes import arousal_valence_pipeline

from ._timing import verdict

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--size", type=int, default=280)
    parser.add_argument("--trials", type=int, default=4)
    arguments = parser.parse_args()
    X, y = make_face_study(20, duration=15, random_state=7)
    split = len(X) * 14 // 20
    for region in "full", "lower":
        settings = {"max_epochs": arguments.epochs, "size": arguments.size}
        model = arousal_valence_pipeline(region, n_trials=arguments.trials, **settings)
        model.set_params(fuse__ensemble__max_learners=100).fit(X[:split], y[:split])
        features = model[:-1].transform(X[split:])
        for name, member in model["fuse"].named_estimators_.items():
            found = member.predict(features[model["fuse"].columns[name](features)])
            print(region, name, ccc_score(y[split:], found, average=False).round(3))
        brows, mouth = ccc_score(y[split:], model["fuse"].predict(features), average=False)
        verdict(f"{region}: the mouth's CCC over 0.8", f"{mouth:.3f}", mouth > 0.8)
        if region == "full":
            verdict("full: the brows' CCC over 0.8", f"{brows:.3f}", brows > 0.8)
        else:
            verdict("lower: the brows' CCC near 0", f"{brows:.3f}", abs(brows) < 0.2)
