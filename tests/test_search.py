import logging
import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from imblearn.ensemble import RUSBoostClassifier
from imblearn.pipeline import Pipeline
from joblib import parallel_config
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skaffect import signal_frame, subjects
from skaffect.features import StatisticalFeatures
from skaffect.metrics import classification_scorers, gmean_scorer
from skaffect.model_selection import (
    LeaveOneSubjectOut,
    ScorableFolds,
    SubjectKFold,
    TPESearchCV,
    search_space,
)
from skaffect.windowing import WindowClassifier, Windower

pytestmark = pytest.mark.filterwarnings("error")

Y = np.arange(80) // 5 % 2
INDEX = pd.MultiIndex.from_arrays(
    [np.repeat([*"abcd"], 20), np.arange(80) // 5 % 4], names=["subject", "recording"]
)
X = pd.DataFrame(np.random.default_rng(0).normal(Y[:, None], 0.6, (80, 2)), INDEX, ["u", "v"])
ONE_CALM = np.where(subjects(X) == "d", 0, Y)  # the last subject never feels fear
C = {"C": FloatDistribution(0.01, 10, log=True)}


def search(estimator=None, space=C, **settings):
    settings = {"n_trials": 3, "random_state": 0, **settings}
    return TPESearchCV(SVC() if estimator is None else estimator, space, **settings)


def folds_of(X, y, cv=None, **params):
    """Return the index of each test fold that a search makes."""
    seen = []

    def record(model, X, y):
        seen.append(X.index)
        return 0

    search(scoring=record, n_trials=1, cv=cv).fit(X, y, **params)
    return seen


def test_results_are_those_of_a_grid_over_the_same_candidates():
    settings = {
        "cv": SubjectKFold(2),
        "scoring": classification_scorers(),
        "refit": "auc",
        "return_train_score": True,
    }
    weights = np.linspace(1, 3, len(X))
    ours = search(**settings).fit(X, Y, sample_weight=weights)
    grid = [{"C": [params["C"]]} for params in ours.cv_results_["params"]]
    stock = GridSearchCV(SVC(), grid, **settings).fit(X, Y, sample_weight=weights)
    tables = [pd.DataFrame(s.cv_results_) for s in (ours, stock)]
    assert list(tables[0]) == list(tables[1])
    pd.testing.assert_frame_equal(*(table.iloc[:, 4:] for table in tables))  # after the times
    assert (ours.best_params_, ours.score(X, Y)) == (stock.best_params_, stock.score(X, Y))
    assert ours.study_.best_value == pytest.approx(stock.best_score_)
    copy = pickle.loads(pickle.dumps(ours))
    np.testing.assert_array_equal(copy.decision_function(X), stock.decision_function(X))


def test_scores_steer_the_search():
    model, space = DummyRegressor(strategy="constant"), {"constant": FloatDistribution(-100, 100)}
    found = search(model, space, n_trials=40, cv=2, scoring="neg_mean_absolute_error")
    errors = -found.fit(X, np.full(len(X), 60.0)).cv_results_["mean_test_score"]
    assert np.median(errors[20:]) < 20  # random draws would give 60
    assert found.best_params_["constant"] == pytest.approx(60, abs=3)


def test_a_subject_with_one_class_does_not_decide_the_winner():
    space, cv = {"gamma": [1e6, 0.5]}, LeaveOneSubjectOut()
    ours = search(space=space, n_trials=6, scoring=gmean_scorer, cv=cv).fit(X, ONE_CALM)
    stock = GridSearchCV(SVC(), space, scoring=gmean_scorer, cv=ScorableFolds(cv)).fit(X, ONE_CALM)
    assert ours.best_params_ == stock.best_params_ == {"gamma": 0.5}
    assert ours.best_score_ == pytest.approx(stock.best_score_)
    assert np.isnan(ours.cv_results_["split3_test_score"]).all() and stock.n_splits_ == 3

    by_subject = subjects(X) < "c"
    with pytest.raises(ValueError, match="none is best"):
        search(scoring=gmean_scorer, cv=cv).fit(X, by_subject)
    with pytest.raises(ValueError, match="all 2 classes"):
        ScorableFolds(cv).split(X, by_subject)


def test_no_candidate_gains_by_being_undefined_on_a_hard_fold():
    def dodge(model, X, y):
        is_hard = "d" in subjects(X)
        return {1: [0.9, 0.1], 2: [0.8, np.nan]}[model.C][is_hard]

    assert search(space={"C": [2, 1]}, n_trials=6, scoring=dodge).fit(X, Y).best_params_ == {"C": 1}


def test_default_folds_are_groups_else_subjects_else_recordings():
    def values(folds, name):
        return sorted(sorted(set(fold.get_level_values(name))) for fold in folds)

    assert values(folds_of(X, Y), "subject") == [["a"], ["b"], ["c"], ["d"]]
    assert [len(names) for names in values(folds_of(X, Y, cv=2), "subject")] == [2, 2]
    assert values(folds_of(X[:20], Y[:20]), "recording") == [[0], [1], [2], [3]]
    assert values(folds_of(X[:15], Y[:15]), "recording") == [[0], [2]]  # 1 is the only fear
    for routing in (False, True):
        with config_context(enable_metadata_routing=routing):
            folds = folds_of(X, Y, groups=subjects(X) == "a")
        assert values(folds, "subject") == [["a"], ["b", "c", "d"]]
    assert search(cv=KFold(7)).fit(X.to_numpy(), Y).n_splits_ == 7


def test_nested_around_a_whole_pipeline():
    y = np.arange(12) % 2
    signals = np.random.default_rng(0).normal(3 * y[:, None], 1, (12, 80))
    frame = signal_frame({"temp": list(signals)}, 4, subject=np.arange(12) // 4)
    inner = Pipeline([("scale", StandardScaler()), ("classify", SVC())])
    model = make_pipeline(
        Windower(10), StatisticalFeatures(features=["mean"]), WindowClassifier(inner)
    )
    scores = cross_validate(
        search(model, None), frame, y, cv=LeaveOneSubjectOut(), return_estimator=True
    )
    assert scores["test_score"].tolist() == [1] * 3
    fitted = scores["estimator"][0]
    assert fitted.n_splits_ == 2
    assert "windowclassifier__estimator__classify__C" in fitted.best_params_


def test_one_random_state_gives_one_result_at_any_n_jobs():
    def run(**settings):
        space = {"max_depth": IntDistribution(1, 50)}
        found = search(ExtraTreesClassifier(2), space, n_trials=4, n_startup_trials=2, cv=2)
        results = found.set_params(**settings).fit(X, Y).cv_results_
        return results["params"], list(results["mean_test_score"]), found.predict_proba(X).tolist()

    with parallel_config("threading"):
        assert run() == run(n_jobs=2) != run(random_state=1)


def test_failed_trials_do_not_end_the_search():
    failing = search(KNeighborsClassifier(), {"n_neighbors": [3, 1000]}, n_trials=8)
    with pytest.warns(FitFailedWarning, match="of 8 trials failed") as caught:
        failing.fit(X, Y)
    assert len(caught) == 1 and failing.best_params_ == {"n_neighbors": 3}
    results = pd.DataFrame(failing.cv_results_)
    assert (results.mean_test_score.isna() == (results.param_n_neighbors == 1000)).all()
    assert ((results.rank_test_score > 1) == (results.param_n_neighbors == 1000)).all()
    with pytest.raises(ValueError, match=r"^Expected n_neighbors"):
        failing.set_params(error_score="raise").fit(X, Y)


def test_conditional_spaces_and_lists_of_objects(caplog):
    def by_function(trial):
        if trial.suggest_categorical("kernel", ["linear", "poly"]) == "linear":
            return {"model": SVC(kernel="linear")}
        return {"model": SVC(kernel="poly"), "model__degree": trial.suggest_int("degree", 2, 3)}

    by_list = [
        {"model": [SVC(kernel="linear"), GaussianNB()]},
        {"model": [SVC(kernel="poly")], "model__degree": IntDistribution(2, 3)},
    ]
    logger = logging.getLogger("optuna")
    logger.addHandler(caplog.handler)
    for space in (by_function, by_list):
        found = search(Pipeline([("model", SVC())]), space, n_trials=12, n_startup_trials=6, cv=2)
        drawn = {
            (getattr(params["model"], "kernel", None) == "poly", "model__degree" in params)
            for params in found.fit(X, Y).cv_results_["params"]
        }
        assert drawn == {(True, True), (False, False)}
    logger.removeHandler(caplog.handler)
    assert not hasattr(by_list[0]["model"][0], "classes_")
    assert not caplog.records and optuna.logging.get_verbosity() == logging.INFO


@pytest.mark.parametrize(
    ("classifier", "names"),
    [
        (SVC(class_weight="balanced"), "C gamma"),
        (KNeighborsClassifier(), "n_neighbors weights p"),
        (AdaBoostClassifier(), "n_estimators learning_rate"),
        (
            RUSBoostClassifier(DecisionTreeClassifier(max_depth=3), random_state=0),
            "n_estimators learning_rate estimator__max_depth",
        ),
    ],
)
def test_ready_spaces_work_at_both_ends_on_sixty_rows(classifier, names):
    model = Pipeline([("scale", StandardScaler()), ("classify", classifier)])
    space = search_space(model)
    assert list(space) == [f"classify__{name}" for name in names.split()]
    for end in (0, -1):
        corner = {n: (v if isinstance(v, list) else [v.low, v.high])[end] for n, v in space.items()}
        assert clone(model).set_params(**corner).fit(X[:60], Y[:60]).score(X[60:], Y[60:]) >= 0.5


@pytest.mark.parametrize(
    ("wrong", "rows", "message"),
    [
        (search(), X.to_numpy(), "groups= to fit, or cv="),
        (search(), X[:5], "within one recording"),
        (search(GaussianNB(), None), X, "Pass space="),
        (search(space={"C": 1.0}), X, "list of choices for 'C'"),
        (search(space={"c": [1.0]}), X, "Invalid parameter 'c'"),
        (search(space={}), X, "dict of parameters"),
        (search(space={"C": [-1.0]}), X, "3 of 3 trials failed"),
        (search(scoring=["accuracy", "f1"]), X, "refit must be set"),
    ],
)
def test_wrong_calls(wrong, rows, message):
    with pytest.raises(ValueError, match=message):
        wrong.fit(rows, Y[: len(rows)])
