"""`evaluate` against scikit-learn, SciPy, naive loops and worked examples."""

import io
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from joblib import parallel_config
from scipy import stats
from sklearn import config_context
from sklearn import metrics as stock
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from tqdm import tqdm

from skaffect import metrics, subjects
from skaffect.augmentation import AddNoise
from skaffect.datasets import make_affect_study
from skaffect.features import StatisticalFeatures
from skaffect.model_selection import (
    LeaveOneDatasetOut,
    LeaveOneSubjectOut,
    ScorableFolds,
    SubjectKFold,
    TPESearchCV,
    WithinSubjectKFold,
    evaluate,
)
from skaffect.model_selection._evaluation import fitting
from skaffect.model_selection._evaluation.comparisons import (
    compare_pairs,
    holm,
    rank_models,
    signed_rank_test,
)
from skaffect.model_selection._evaluation.measures import find_metrics
from skaffect.model_selection._evaluation.predictions import Rows
from skaffect.model_selection._evaluation.scores import Bootstrap
from skaffect.model_selection._seeds import with_seeds
from skaffect.preprocessing import Resampler, SubjectScaler, Winsorizer
from skaffect.windowing import WindowClassifier, Windower, WindowPooling, make_windows

quick = partial(evaluate, audit=False, n_resamples=20)


def table(n_subjects=4, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = np.tile(np.arange(12) % n_classes, n_subjects)
    return y[:, None] + rng.normal(size=(len(y), 3)), y, np.repeat(np.arange(n_subjects), 12)


def study(seed=0, **settings):
    settings = {"channels": ["eda", "temp"], **settings}
    return make_affect_study(3, duration=40, random_state=seed, return_X_y=True, **settings)


def features():
    return StatisticalFeatures(features=["mean", "std"])


def classifier():
    return make_pipeline(SimpleImputer(keep_empty_features=True), GaussianNB())


def test_tables_agree_with_a_loop_over_subjects():
    X, codes, groups = table()
    y = np.array(["calm", "stress"])[codes]
    models = {"bayes": GaussianNB(), "ridge": RidgeClassifier()}
    result = quick(models, X, y, groups=groups)
    assert (result.task, result.metric) == ("classification", "balanced_accuracy")
    assert (result.models, result.baselines) == (list(models), ["chance", "majority"])
    scores = result.scores.set_index(["model", "metric"])
    for name, method in ("bayes", "predict_proba"), ("ridge", "decision_function"):
        loop = partial(cross_val_predict, models[name], X, y, groups=groups, cv=LeaveOneGroupOut())
        predicted, values = loop(), loop(method=method).reshape(len(y), -1)[:, -1]
        rows = result.predictions.query("model == @name")
        assert rows["y_pred"].tolist() == predicted.tolist()
        assert rows["subject"].tolist() == rows["fold"].tolist() == groups.tolist()
        np.testing.assert_allclose(rows["proba_stress"], values if name == "bayes" else np.nan)
        assert scores.loc[(name, "auc"), "pooled"] == pytest.approx(stock.roc_auc_score(y, values))
        each = [
            stock.f1_score(y[groups == g], predicted[groups == g], average="macro")
            for g in range(4)
        ]
        found = result.subject_scores.query("model == @name and metric == 'f1'")
        np.testing.assert_allclose(found["score"], each)
        assert scores.loc[(name, "f1"), "subject_mean"] == pytest.approx(np.mean(each))
    assert f"{scores['pooled'].iloc[0]:.3f} [" in repr(pickle.loads(pickle.dumps(result)))
    assert not hasattr(models["bayes"], "classes_")


def naive_scores(rows, classes, pos_label):
    truth, predicted = rows.truth, rows.predicted
    if classes is None:
        return {
            **{n: getattr(metrics, f"{n}_score")(truth, predicted) for n in ("ccc", "pcc", "rmse")},
            "mae": np.abs(truth - predicted).mean(),
            "r2": stock.r2_score(truth, predicted) if np.ptp(truth) else np.nan,
        }
    known = {"labels": classes, "pos_label": pos_label}
    names = "f1", "gmean", "sensitivity", "specificity"
    recalls = [np.mean(predicted[truth == k] == k) for k in set(truth)]
    return {
        **{n: getattr(metrics, f"{n}_score")(truth, predicted, **known) for n in names},
        "auc": metrics.auc_score(truth, rows.proba, **known),
        "accuracy": np.mean(truth == predicted),
        "balanced_accuracy": np.mean(recalls) if len(recalls) > 1 else np.nan,
    }


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([(0, None), (2, None), (2, 0), (3, None), (3, 1)]))
def test_scores_and_intervals_equal_a_naive_bootstrap(seed, kind):
    rng, (n_classes, pos_label) = np.random.default_rng(seed), kind
    who = rng.permutation(np.repeat(np.arange(4), [1, 3, 8, 12]))
    truth, predicted = rng.integers(n_classes or 9, size=(2, len(who)))
    if n_classes:
        classes, proba = np.arange(n_classes), rng.random((len(who), n_classes)).round(1)
    else:
        classes = proba = None
        truth, predicted = 1000 + truth / 7, np.where(who == 2, 1000.1, 1000 + predicted / 7)
    rows, draws = Rows(truth, predicted, proba, None, who), Bootstrap(4, 6, 0.8, seed)
    assert (draws.weights.sum(axis=1) == 4).all()

    def naive(chosen):
        joined = np.concatenate([np.flatnonzero(who == subject) for subject in chosen])
        return naive_scores(rows.take(joined), classes, pos_label)

    resamples = [np.repeat(np.arange(4), times.astype(int)) for times in draws.weights]
    each, pooled = pd.DataFrame(naive([s]) for s in range(4)), pd.DataFrame(map(naive, resamples))
    for name, metric in find_metrics(list(each), classes, pos_label).items():
        found, summary = draws.score(metric, rows)
        means = pd.Series([each[name].iloc[chosen].mean() for chosen in resamples])
        means[1:] = means[1:] if each[name].count() > 1 else np.nan
        expected = [[x[0], *x[1:].quantile([0.1, 0.9])] for x in (pooled[name], means)]
        close = partial(np.testing.assert_allclose, atol=1e-9, err_msg=name)
        close(found, each[name])
        close(list(summary.values()), [*np.ravel(expected), each[name].count()])


def test_interval_of_the_mean_is_scipys():
    X, y, groups = table(20)
    result = quick(GaussianNB(), X, y, groups=groups, scoring="accuracy", n_resamples=4000)
    each = result.subject_scores["score"][:20].to_numpy()
    expected = stats.bootstrap([each], np.mean, method="percentile", rng=0).confidence_interval
    found = result.scores.loc[0, ["subject_low", "subject_high"]].tolist()
    assert found == pytest.approx(expected, abs=0.005)


def test_functions_and_scorers_equal_the_named_metrics():
    X, y, groups = table()
    y[groups == 0] = 0
    pairs = {
        "balanced_accuracy": stock.balanced_accuracy_score,
        "accuracy": lambda truth, found: np.mean(truth == found),
        "auc": stock.get_scorer("roc_auc"),
        "gmean": metrics.gmean_scorer,
    }
    run = partial(quick, GaussianNB(), X, y, groups=groups, n_resamples=4)
    named, called = run(scoring=list(pairs)), run(scoring=pairs)
    # Functions get whole guesses from the chance baseline, and not their expected numbers.
    pd.testing.assert_frame_equal(*(r.scores.query("model != 'chance'") for r in (named, called)))
    first = named.subject_scores.query("model == 'GaussianNB' and subject == 0")
    assert first["score"].isna().tolist() == [True, False, True, True]
    assert named.scores["n_subjects"][:4].tolist() == [3, 4, 3, 3]


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()], ids=repr)
def test_a_fold_that_lacks_a_class_keeps_the_columns_in_place(model):
    X, y, groups = table(3, 3)
    y[(y == 0) & (groups > 0)] = 2
    X[:, 0] = 100 * y + X[:, 0]
    result = quick(model, X, y, groups=groups, scoring="auc", pos_label=2)
    assert result.subject_scores["score"][0] == 1
    if hasattr(model, "predict_proba"):
        first = result.predictions.query("fold == 0")
        assert (first["proba_0"] == 0).all()
        np.testing.assert_allclose(first.query("y_true == 1")["proba_1"], 1)


def test_baselines_know_only_the_training_labels():
    X, _, groups = table(2)
    y = np.where(np.arange(24) % 12 < 9, groups, 1 - groups)
    scores = quick(GaussianNB(), X, y, groups=groups, scoring="accuracy").scores
    assert scores.set_index("model")["pooled"]["majority"] == 0.25
    scores = quick(Ridge(), X, 4.0 * groups, groups=groups, scoring="rmse").scores
    assert scores.set_index("model")["pooled"]["mean"] == 4


def test_chance_is_the_expected_score_of_guessing_by_the_training_shares():
    X, groups = np.arange(400.0)[:, None], np.repeat([0, 1], 200)
    y = np.arange(400) % 10 < np.where(groups, 4, 2)
    scoring = ["balanced_accuracy", "accuracy", "auc", stock.log_loss, stock.zero_one_loss]
    result = quick(GaussianNB(), X, y, groups=groups, scoring=scoring, n_resamples=0)
    each = result.subject_scores.query("model == 'chance' and subject == 0")["score"].tolist()
    hits, entropy = 0.2 * 0.4 + 0.8 * 0.6, -0.2 * np.log(0.4) - 0.8 * np.log(0.6)
    assert each[:4] == pytest.approx([0.5, hits, 0.5, entropy])
    assert each[4] == pytest.approx(1 - hits, abs=0.01)
    recalls = (40 * 0.4 + 80 * 0.2) / 120, (160 * 0.6 + 120 * 0.8) / 280
    pooled = result.scores.query("model == 'chance'")["pooled"][:3].tolist()
    assert pooled == pytest.approx([np.mean(recalls), hits, 0.5])


def test_scikit_learns_metrics_get_the_positive_class_and_the_answers_that_they_need():
    X, codes, groups = table()
    y, models = np.array(["calm", "stress"])[codes], [GaussianNB(), RidgeClassifier()]
    scoring = ["recall", "sensitivity", stock.roc_auc_score, "auc", stock.log_loss]
    result = quick(models, X, y, groups=groups, scoring=scoring, pos_label="calm", n_resamples=0)
    found = result.scores.pivot(index="model", columns="metric", values="pooled").loc[result.models]
    np.testing.assert_allclose(found[["recall", "roc_auc"]], found[["sensitivity", "auc"]])
    proba = cross_val_predict(
        models[0], X, y, groups=groups, cv=LeaveOneGroupOut(), method="predict_proba"
    )
    np.testing.assert_allclose(found["log_loss"], [stock.log_loss(y, proba), np.nan])
    assert not result.greater_is_better["log_loss"]


def test_labels_in_another_order_than_the_rows_are_refused():
    X, y = study()
    model, labels = make_pipeline(features(), classifier()), pd.Series(y, X.index)[::-1]
    with pytest.raises(ValueError, match=r"y.loc\[X.index\]"):
        quick(model, X, labels)
    for same in labels.loc[X.index], pd.Series(y, range(len(y), 0, -1)):
        assert quick(model, X, same).predictions["y_true"].tolist() == list(y)


def test_seeds_reach_candidates_and_splitters_but_not_the_users_objects():
    frozen = FrozenEstimator(ExtraTreeClassifier().fit(*table()[:2]))
    grid = {"last": [ExtraTreeClassifier(), frozen, ExtraTreeClassifier(random_state=1)]}
    model = Pipeline([("last", GaussianNB())])
    search = GridSearchCV(model, grid, cv=ScorableFolds(KFold(2, shuffle=True)))
    for own, seeds in (with_seeds(search, 7), [7, 8, None, 1]), (search, [None] * 3 + [1]):
        assert [part.random_state for part in (own.cv.cv, *own.param_grid["last"])] == seeds


def test_import_leaves_out_what_only_a_call_needs():
    heavy = {"optuna", "skaffect.features", "skaffect.preprocessing", "sklearn.linear_model"}
    code = f"import sys, skaffect.model_selection; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_several_targets_and_losses():
    X, _, groups = table(6)
    y = pd.DataFrame({"arousal": X[:, 0] + X[:, 1] ** 2, "valence": -X[:, 2]})
    scoring = ["ccc", "rmse", stock.max_error, "neg_mean_absolute_error"]
    models = [LinearRegression(), Ridge(1e4), Ridge(1e5)]
    result = quick(models, X, y, groups=groups, cv=3, scoring=scoring, n_resamples=0)
    assert result.models == ["LinearRegression", "Ridge 1", "Ridge 2"]
    assert list(result.greater_is_better.values()) == [True, False, False, True]
    predicted = cross_val_predict(models[0], X, y, groups=groups, cv=SubjectKFold(3))
    found = result.scores.query("model == 'LinearRegression' and metric == 'ccc'")
    assert found["target"].tolist() == list(y)
    np.testing.assert_allclose(found["pooled"], metrics.ccc_score(y, predicted, average=False))
    rows = result.predictions.query("model == 'LinearRegression'")
    np.testing.assert_allclose(rows.pivot(index="position", columns="target")["y_pred"], predicted)
    assert (result.ranks.query("model == 'LinearRegression'")["mean_rank"] == 1).all()
    assert result.comparisons["p_value"][0] == 2 / 2**6
    assert "arousal" in repr(result)


def test_rows_tested_twice_or_never():
    X, y, groups = table()
    cv = GroupShuffleSplit(3, test_size=1, random_state=1)
    tested = np.concatenate([test for _, test in cv.split(X, y, groups)])
    assert len(set(tested)) < min(len(y), len(tested))
    result = quick(GaussianNB(), X, y, groups=groups, cv=cv.split(X, y, groups), scoring="accuracy")
    assert result.predictions["position"].tolist() == tested.tolist()
    found = result.subject_scores.query("model == 'chance'").set_index("subject")["n"]
    assert found.to_dict() == pd.Series(groups[tested]).value_counts().to_dict()


def test_one_subject_has_no_interval():
    X, y = make_windows(*study(), length=10)
    model, cv = make_pipeline(features(), classifier()), WithinSubjectKFold(2)
    result = quick([model, model], X[:16], y[:16], cv=cv)
    assert result.scores["pooled"].notna().all()
    assert result.scores.filter(regex="low|high").isna().all(axis=None)
    assert result.comparisons["p_value"].isna().all()


def test_holm_and_friedman_by_hand():
    found = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(found, [0.03, 0.06, np.nan, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]
    scores = pd.DataFrame([[3, 2, 1], [6, 5, 4], [9, 7, 8], [3, 2, 1], [1, np.nan, 2]])
    ranks, test = rank_models({"m": scores}, [0, 1, 2], {"m": True})
    assert ranks["mean_rank"].tolist() == [1, 2.25, 2.75]
    statistic = 12 * 4 / (3 * 4) * (1 + 0.25**2 + 0.75**2)
    assert test.iloc[0, 1:].tolist() == pytest.approx([statistic, np.exp(-statistic / 2), 4])


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=6).filter(any))
def test_few_subjects_with_ties_get_scipys_exact_test(differences):
    assert signed_rank_test(np.array(differences)) == pytest.approx(stats.wilcoxon(differences))


def test_comparisons_are_scipys():
    X, y, groups = table(15)
    models = [GaussianNB(), RidgeClassifier(), DecisionTreeClassifier()]
    result = quick(models, X, y, groups=groups, cv=3, scoring="accuracy")
    scores = result.subject_scores.pivot(index="subject", columns="model", values="score")
    hits = (scores * 12).round()  # whole numbers, whose ties are exact
    for row in pd.concat([result.comparisons, result.against_baselines]).itertuples():
        expected = stats.wilcoxon(hits[row.model_a], hits[row.model_b])
        assert (row.statistic, row.p_value) == pytest.approx(expected)
        assert row.difference == pytest.approx((scores[row.model_a] - scores[row.model_b]).mean())
    assert result.comparisons["p_holm"].min() == min(3 * result.comparisons["p_value"].min(), 1)
    expected = stats.friedmanchisquare(*hits[result.models].to_numpy().T)
    assert result.friedman.loc[0, ["statistic", "p_value"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "p_values", "ranks", "has_friedman"),
    [
        ([[1], [2]], [], [1], False),
        ([[2, 1], [5, 3]], [0.5], [1, 2], False),
        ([[0.3, 0.1 + 0.2, 0.3], [1, 1, 1]], [1, 1], [2, 2, 2], True),
        ([[1, np.nan, 0], [np.nan, 1, 0]], [np.nan] * 2, [np.nan] * 3, False),
        ([[3, 2, 2], [5, 3, 3]], [0.5, 1], [1, 2.5, 2.5], True),
        ([[1, 1]] * 20, [1], [1.5, 1.5], False),
    ],
)
def test_degenerate_comparisons(scores, p_values, ranks, has_friedman):
    tables = {"m": pd.DataFrame(scores, dtype=float)}
    models = list(tables["m"])
    pairs = compare_pairs(tables, [(k, k + 1) for k in models[:-1]])
    np.testing.assert_array_equal(pairs["p_value"], p_values)
    np.testing.assert_array_equal(pairs["p_holm"], np.minimum(np.multiply(p_values, len(pairs)), 1))
    found, test = rank_models(tables, models, {"m": True})
    np.testing.assert_array_equal(found["mean_rank"], ranks)
    assert test["p_value"].notna().item() == has_friedman


@pytest.mark.parametrize(
    ("make", "n_shared"),
    [
        (lambda: make_pipeline(Resampler(2), "passthrough", features(), classifier()), 3),
        (lambda: make_pipeline(Windower(15), features(), WindowClassifier(classifier())), 2),
        (lambda: make_pipeline(Windower(15), features(), WindowPooling(), classifier()), 2),
        (lambda: make_pipeline(SubjectScaler(), features(), classifier()), 0),
        (lambda: make_pipeline(Winsorizer(scope="fit"), features(), classifier()), 0),
        (lambda: make_pipeline(AddNoise(random_state=0), features(), classifier()), 0),
        (
            lambda: make_sampling_pipeline(
                features(), SimpleImputer(), RandomUnderSampler(random_state=0), GaussianNB()
            ),
            1,
        ),
    ],
)
def test_steps_computed_once_change_no_prediction(make, n_shared):
    X, y = study()
    before, order = X.copy(), np.random.default_rng(0).permutation(len(y))
    splits = [(order[:8], order[8:]), (order[8:], order[:8])]
    splits = splits if n_shared else list(LeaveOneSubjectOut().split(X))
    assert len(fitting.split_off_stateless_steps(make(), X, {}).head) == n_shared
    result = quick(make(), X, y, cv=splits, return_estimator=True)
    expected = cross_val_predict(make(), X, y, cv=splits, method="predict_proba")[:, 1]
    rows = result.predictions
    np.testing.assert_array_equal(rows["proba_1"], expected[rows["position"]])
    assert rows["recording"].tolist() == X.index.get_level_values(1)[rows["position"]].tolist()
    first, test = result.estimators[result.models[0]][0], splits[0][1]
    np.testing.assert_array_equal(first.predict_proba(X.iloc[test])[:, 1], expected[test])
    assert X.equals(before)


def test_features_are_computed_once_for_models_that_begin_alike(monkeypatch):
    X, y = study()
    sizes, compute = [], StatisticalFeatures._transform
    monkeypatch.setattr(
        StatisticalFeatures, "_transform", lambda s, X: sizes.append(len(X)) or compute(s, X)
    )
    heads = features(), features(), StatisticalFeatures(features="max")
    evaluate([make_pipeline(head, classifier()) for head in heads], X, y, audit=False)
    assert sizes == [len(X)] * 2

    class Own(StatisticalFeatures):
        def fit(self, X, y=None):
            return super().fit(X)

    for may_learn in Own(), make_column_transformer((features(), lambda X: list(X))):
        assert not fitting.split_off_stateless_steps(
            make_pipeline(may_learn, classifier()), X, {}
        ).head


class KeepsGroups(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.groups_, self.classes_ = groups, np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_inner_splits(routing):
    X, y, groups = table()
    grid = RidgeClassifier(), {"alpha": [1]}
    models = {
        "grid": GridSearchCV(*grid, cv=LeaveOneGroupOut()),
        "step": make_pipeline(StandardScaler(), GridSearchCV(*grid, cv=LeaveOneSubjectOut())),
        "tpe": make_pipeline(TPESearchCV(*grid, n_trials=1)),
        "ungrouped": GridSearchCV(*grid, cv=3),
    }
    with config_context(enable_metadata_routing=routing):
        result = quick(models, X, y, groups=groups, cv=GroupKFold(2), return_estimator=True)
    fitted = [
        own[0][-1] if hasattr(own[0], "steps") else own[0] for own in result.estimators.values()
    ]
    assert [search.n_splits_ for search in fitted] == [2, 2, 2, 3]


def test_groups_follow_the_windows():
    X, y = study()
    model = make_pipeline(Windower(20), features(), WindowClassifier(KeepsGroups()))
    (fitted,) = quick(model, X, y, return_estimator=True).estimators.values()
    assert fitted[0][-1].estimator_.groups_.tolist() == subjects(X)[4:].repeat(2).tolist()


def test_same_result_at_any_n_jobs_and_progress_for_each_fit(monkeypatch):
    X, y, groups = table()
    printed = io.StringIO()
    monkeypatch.setattr(fitting, "tqdm", partial(tqdm, file=printed, mininterval=0, miniters=1))
    serial = evaluate(ExtraTreeClassifier(), X, y, groups=groups)
    assert not printed.getvalue()
    with parallel_config(backend="threading"):  # test_dask.py has processes
        parallel = evaluate(ExtraTreeClassifier(), X, y, groups=groups, n_jobs=2, progress=True)
    assert all(f"{done}/4" in printed.getvalue() for done in range(5))
    for name in "predictions", "scores", "audit":
        pd.testing.assert_frame_equal(getattr(serial, name), getattr(parallel, name))
    other = quick(ExtraTreeClassifier(), X, y, groups=groups, random_state=1)
    assert not other.predictions.equals(serial.predictions)


def joined(*frames):
    named = (
        X.rename(index=lambda name, k=k: name.replace("simulated", "abc"[k]), level="subject")
        for k, X in enumerate(frames)
    )
    return pd.concat(named)


def test_across_data_sets():
    (a, y), (b, _) = study(), study(1)
    X, model = joined(a, b, study(2)[0]), make_pipeline(features(), classifier())
    result = quick(model, X, np.tile(y, 3), cv=LeaveOneDatasetOut(train="a", test="b"))
    np.testing.assert_array_equal(
        result.predictions["proba_1"], model.fit(a, y).predict_proba(b)[:, 1]
    )
    sets = np.repeat(list("abc"), len(a))
    for names, expected in [
        ({}, ["bc a", "ac b", "ab c"]),
        ({"train": "b"}, ["b a", "b c"]),
        ({"test": ["c"]}, ["ab c"]),
    ]:
        splits = LeaveOneDatasetOut(**names).split(X)
        assert [" ".join("".join(np.unique(sets[s])) for s in pair) for pair in splits] == expected


def test_data_sets_that_do_not_match():
    (a, y), model = study(), make_pipeline(features(), classifier())
    fast, renamed = study(1, rates=8)[0], study(1)[0].rename(columns={"eda": "gsr"})
    for X, cv, message in [
        (joined(a, fast), LeaveOneDatasetOut(), "Resampler before pd.concat"),
        (joined(a, renamed), LeaveOneDatasetOut(), "same channels.*rename"),
        (joined(a, a), LeaveOneDatasetOut(test="z"), r"among \['a', 'b'\]"),
        (joined(a, a), LeaveOneDatasetOut(train="a", test="a"), "one side only"),
        (joined(a, a).rename(index=lambda s: s[2:], level=0), LeaveOneDatasetOut(), "Prefix"),
    ]:
        with pytest.raises(ValueError, match=message):
            quick(model, X, np.tile(y, 2), cv=cv)
    mended = joined(a, Resampler(4).fit_transform(fast))
    assert len(quick(model, mended, np.tile(y, 2), cv=LeaveOneDatasetOut()).splits) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": None}, "Pass groups="),
        ({"groups": [0, 1]}, "one group per row"),
        ({"estimators": []}, "at least one estimator"),
        ({"estimators": GaussianNB}, "Expected a classifier"),
        ({"estimators": make_pipeline(StandardScaler())}, "Expected a classifier"),
        ({"estimators": [GaussianNB(), Ridge()]}, "got both"),
        ({"estimators": {"chance": GaussianNB()}}, "Rename"),
        ({"y": [0, 1]}, "one label per row"),
        ({"y": [0, np.nan] * 24}, "24 are missing"),
        ({"y": np.zeros(48)}, "two classes"),
        ({"y": np.eye(48)[:, :2]}, "one class per row"),
        ({"cv": "loso"}, "Expected cv"),
        ({"cv": LeaveOneSubjectOut}, "Expected cv"),
        ({"cv": [1, 2]}, "pairs of training and test rows"),
        ({"groups": "subject"}, "one group per row"),
        ({"scoring": lambda model, X, y: 0}, "function of y_true and y_pred"),
        ({"cv": []}, "got none"),
        ({"cv": [([0, 1], [48])]}, "positions from 0 to 47"),
        ({"cv": [([0, 1], [])]}, "positions from 0 to 47"),
        ({"scoring": "ccc"}, "Expected scoring among"),
        ({"scoring": [lambda a, b: 0, lambda a, b: 1]}, "Pass a dict"),
        ({"pos_label": "stress"}, "pos_label among"),
        ({"scored": [0, 1]}, "48 booleans"),
        ({"scored": np.zeros(48, bool)}, "some test rows"),
        ({"confounds": {"age": [30]}}, "each of the 48"),
        ({"n_resamples": 10**9}, "n_resamples"),
        ({"X": np.full((48, 1), np.nan)}, "model 'GaussianNB' in fold 0"),
    ],
)
def test_bad_arguments(changes, message):
    X, y, groups = table()
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(**{"estimators": GaussianNB(), "X": X, "y": y, "groups": groups, **changes})


@pytest.mark.parametrize("metric", ["sensitivity", "specificity", "recall", "average_precision"])
def test_the_positive_one_of_two_words_is_not_guessed(metric):
    X, y = np.zeros((12, 1)), np.tile(["fear", "rest", "rest"], 4)
    run = partial(evaluate, DummyClassifier(), X, y, groups=np.arange(12) // 3, n_resamples=0)
    assert run().pos_label is None
    with pytest.raises(ValueError, match="pos_label"):
        run(scoring=metric)
    expected = {"specificity": 1, "average_precision": 1 / 3}.get(metric, 0)
    assert run(scoring=metric, pos_label="fear").scores["pooled"][0] == pytest.approx(expected)
