"""Searches and `evaluate` give on a cluster of worker processes what they give in one process."""

import io
import os
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from skaffect._frame.threads import map_chunks
from skaffect.datasets import make_affect_study
from skaffect.features import Cached, StatisticalFeatures, _cache
from skaffect.model_selection import SubjectKFold, TPESearchCV, evaluate
from skaffect.model_selection._evaluation import fitting
from skaffect.preprocessing import BeatDetector, SubjectScaler
from skaffect.recipes import stress_pipeline
from skaffect.windowing import WindowClassifier, Windower, make_windows


class Traced(GaussianNB):
    def fit(self, X, y):
        self.process_ = os.getpid()
        return super().fit(X, y)


@pytest.fixture(scope="module")
def on_cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its status pages' port
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster) as client,
    ):
        yield partial(parallel_config, backend="dask", client=client)
        assert not any(client.run(lambda: "torch" in sys.modules).values())


@pytest.fixture(scope="module")
def study():
    channels = ["ppg", "eda"]
    return make_affect_study(4, duration=60, channels=channels, random_state=0, return_X_y=True)


def on_recordings():
    inner = make_pipeline(SimpleImputer(), Traced())
    features = StatisticalFeatures(features=["mean", "std"])
    return make_pipeline(SubjectScaler(), Windower(20), features, WindowClassifier(inner))


def small_recipe():
    model = stress_pipeline()
    return model.set_params(**{n: 5 for n in model.get_params() if n.endswith("n_estimators")})


def test_evaluate(on_cluster, study, monkeypatch):
    X, y = BeatDetector().fit_transform(study[0]), study[1]
    search = GridSearchCV(on_recordings(), {"windower__length": [20, 30]}, cv=SubjectKFold(2))
    models = {"signals": on_recordings(), "stress": small_recipe(), "nested": search}
    serial, printed = evaluate(models, X, y, cv=2), io.StringIO()
    monkeypatch.setattr(fitting, "tqdm", partial(tqdm, file=printed, mininterval=0, miniters=1))
    with on_cluster():
        spread = evaluate(models, X, y, cv=2, return_estimator=True, progress=True)
    for name in "predictions", "scores", "audit":
        # Kernels that this process has just compiled may sum in another order than cached ones.
        pd.testing.assert_frame_equal(
            getattr(serial, name), getattr(spread, name), rtol=1e-9, atol=0
        )
    assert all(
        fit[-1].estimator_[-1].process_ != os.getpid() for fit in spread.estimators["signals"]
    )
    assert all(f"{done}/6" in printed.getvalue() for done in range(7))


@pytest.mark.parametrize("search", [GridSearchCV, partial(TPESearchCV, n_trials=2, random_state=0)])
@pytest.mark.parametrize("is_recipe", [False, True])
def test_searches(on_cluster, study, search, is_recipe):
    if is_recipe:
        (X, y), model, space = (
            make_windows(*study, length=60),
            small_recipe(),
            {"verbose": [False]},
        )
    else:
        (X, y), model, space = study, on_recordings(), {"windower__length": [20, 30]}
    search = search(model, space, cv=SubjectKFold(2), scoring="neg_brier_score", refit=False)
    serial = search.fit(X, y).cv_results_["mean_test_score"]
    with on_cluster():
        spread = search.fit(X, y).cv_results_["mean_test_score"]
    assert np.isfinite(serial).all()
    np.testing.assert_allclose(spread, serial, rtol=1e-9)


def test_workers_that_lack_the_temporary_folder(on_cluster, study, tmp_path, monkeypatch):
    """As on another machine, the folder that the pickled Cached names is not there."""
    X, y = study
    model = make_pipeline(Cached(StatisticalFeatures()), SimpleImputer(), GaussianNB())
    search = GridSearchCV(model, {}, cv=SubjectKFold(2), scoring="neg_brier_score", refit=False)
    serial = search.fit(X, y).best_score_
    monkeypatch.setattr(_cache.cached, "temporary_folder", lambda: str(tmp_path / "elsewhere"))
    with on_cluster():
        assert search.fit(X, y).best_score_ == pytest.approx(serial)
    assert not (tmp_path / "elsewhere").exists()


def test_steps_start_no_thread_for_each_core_of_the_cluster(on_cluster):
    with on_cluster():
        assert map_chunks(lambda rows: rows, 100, None) == [slice(None)]
