import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn import metrics as imbalanced
from sklearn import metrics as stock
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import TunedThresholdClassifierCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from skaffect.metrics import (
    auc_score,
    classification_scorers,
    f1_score,
    gmean_score,
    gmean_scorer,
    sensitivity_score,
    specificity_score,
    summarize_scores,
)

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_classification(80, 4, flip_y=0.3, random_state=0)
NAMES = [[0, 1], [1, 2], [-1, 1], [False, True], ["calm", "fear"]]


def score_all(model, X, y, pos_label=None):
    return {name: s(model, X, y) for name, s in classification_scorers(pos_label).items()}


def test_a_row_of_the_papers_table():
    # Miranda et al. (2021), Table 2, V11 with KNN: one of five fear windows missed, of 100.
    truth, found = [2] * 5 + [1] * 95, [2] * 4 + [1] * 96
    assert gmean_score(truth, found) == pytest.approx(0.8944, abs=5e-5)
    assert f1_score(truth, found) == pytest.approx(0.8889, abs=5e-5)
    assert auc_score(truth, found) == pytest.approx(0.9)
    assert gmean_score(truth, [1] * 100) == f1_score(truth, [1] * 100) == 0  # and with SVM


@given(st.integers(2, 4), st.integers(0, 10**6))
def test_scores_match_the_libraries_where_defined(n_classes, seed):
    rng = np.random.default_rng(seed)
    truth, found = np.arange(12) % n_classes, rng.integers(n_classes, size=12)
    weighted = {"sample_weight": rng.uniform(0.1, 2, 12)}
    average = "binary" if n_classes == 2 else "macro"
    for ours, theirs in [
        (sensitivity_score, stock.recall_score),
        (f1_score, stock.f1_score),
    ]:
        expected = theirs(truth, found, average=average, **weighted)
        assert ours(truth, found, **weighted) == pytest.approx(expected)
    assert specificity_score(truth, found) == pytest.approx(
        imbalanced.specificity_score(truth, found, average=average)
    )
    recalls = stock.recall_score(truth, found, average=None, **weighted)
    assert gmean_score(truth, found, **weighted) == pytest.approx(recalls.prod() ** (1 / n_classes))
    scores = rng.dirichlet(np.ones(n_classes), 12)
    expected = stock.roc_auc_score(
        truth, scores[:, 1] if n_classes == 2 else scores, multi_class="ovr", **weighted
    )
    assert auc_score(truth, scores, **weighted) == pytest.approx(expected)


@pytest.mark.parametrize("names", NAMES, ids=str)
@pytest.mark.parametrize("model", [SVC(), GaussianNB()], ids=["decision", "proba"])
def test_scorers_take_the_positive_class_from_the_model(model, names):
    y = pd.Series(np.array(names)[Y])
    found = model.fit(X, y).predict(X) == names[1]
    hit, rejected = found[Y == 1].mean(), 1 - found[Y == 0].mean()
    expected = {
        "accuracy": np.mean(found == Y),
        "auc": stock.get_scorer("roc_auc")(model, X, y),
        "gmean": np.sqrt(hit * rejected),
        "f1": stock.f1_score(Y, found),
        "sensitivity": hit,
        "specificity": rejected,
    }
    positive = names[1] if isinstance(names[1], str) else None
    assert score_all(model, X, y, positive) == pytest.approx(expected)
    swapped = {"sensitivity": rejected, "specificity": hit, "f1": stock.f1_score(1 - Y, ~found)}
    assert score_all(model, X, y, names[0]) == pytest.approx(expected | swapped)

    for side, defined in [(0, {"specificity"}), (1, {"sensitivity", "f1"})]:
        # Rows of one class, all answered rightly: nothing in the fold tells which class it is.
        for rows in (side == Y, (side == Y) & (found == side)):
            scores = score_all(model, X[rows], y[rows], positive)
            assert {n for n, s in scores.items() if not np.isnan(s)} == {"accuracy", *defined}


def test_several_classes():
    y = np.array(["calm", "fear", "joy"])[Y + (X[:, 0] > 1)]
    model = SVC().fit(X, y)
    found, values = model.predict(X), model.decision_function(X)
    scores = score_all(model, X, y)
    assert scores["gmean"] == pytest.approx(imbalanced.geometric_mean_score(y, found))
    assert scores["auc"] == pytest.approx(stock.roc_auc_score(y[:, None] == model.classes_, values))
    rows = y != "joy"
    assert np.isnan([score_all(model, X[rows], y[rows])[n] for n in ("gmean", "auc", "f1")]).all()
    one = score_all(model, X[rows], y[rows], "fear")
    assert one["auc"] == pytest.approx(stock.roc_auc_score(y[rows] == "fear", values[rows, 1]))
    assert one["f1"] == pytest.approx(stock.f1_score(y[rows] == "fear", found[rows] == "fear"))


def test_a_model_that_saw_one_class():
    model = DummyClassifier().fit(X, np.ones(len(X), int))
    scores = score_all(model, X, Y + 1)
    assert [scores[n] for n in ("auc", "gmean", "sensitivity", "specificity")] == [0.5, 0, 0, 1]
    assert np.isnan(score_all(model, X, np.ones(len(X), int))["sensitivity"])
    assert sensitivity_score([1, 1], [1, 1]) == specificity_score([0, 0], [0, 0]) == 1
    assert np.isnan(specificity_score(["calm"], ["calm"]))


def test_pickled_scorers_share_one_prediction():
    sizes = []
    model = make_pipeline(FunctionTransformer(lambda X: sizes.append(len(X)) or X), SVC())
    scoring = pickle.loads(pickle.dumps(classification_scorers()))
    scores = cross_validate(model, X, Y, cv=[(np.arange(50), np.arange(50, 80))], scoring=scoring)
    assert sizes == [50, 30, 30]  # fit, predict and decision_function
    assert summarize_scores(scores).index.tolist() == list(scoring)


def test_a_threshold_can_be_tuned_for_gmean():
    ours, theirs = (
        TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, thresholds=5, cv=2).fit(X, Y)
        for scoring in (gmean_scorer, stock.make_scorer(imbalanced.geometric_mean_score))
    )
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


def test_summary_matches_the_papers_table():
    # Miranda et al. (2021), Table 3, SVM: accuracy 72.25 (5.58) and F1 49.77 (12.24).
    table = {
        "accuracy": [65, 70, 64, 82, 64, 84, 75, 76, 67, 76, 74, 70],
        "f1": [47.76, 42.31, 40, 59.09, 55, 77.14, 59.02, 60, 21.82, 60, 23.53, 51.61],
    }
    summary = summarize_scores(pd.DataFrame(table))
    np.testing.assert_allclose(summary, [[72.25, 5.58, 12, 12], [49.77, 12.24, 12, 12]], atol=5e-3)


def test_summary_counts_each_subject_once():
    scores, people = [1, 0, np.nan, 0.9, np.nan], [7, 7, 7, 8, 9]
    table = pd.DataFrame({"subject": people, "score": scores})
    for summary in (
        summarize_scores({"fit_time": [1] * 5, "test_score": scores}, people),
        summarize_scores(np.array(scores), people),
        summarize_scores(table, "subject"),
        summarize_scores(table.set_index("subject"), "subject"),
    ):
        np.testing.assert_allclose(summary, [[0.7, 0.2, 2, 3]])
    assert list(table) == ["subject", "score"]
    np.testing.assert_equal(summarize_scores([np.nan]).to_numpy(), [[np.nan, np.nan, 0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: f1_score(["a", "b"], ["a", "b"], pos_label="c"), "pos_label among"),
        (lambda: f1_score([0, 1], [0.2, 0.7]), "continuous"),
        (lambda: gmean_score([0, 1], [0]), "inconsistent"),
        (lambda: auc_score([0, 1, 2], [0.1, 0.2, 0.3]), "column of scores"),
        (lambda: summarize_scores([1, 2], ["ann"]), "each of the 2 rows"),
        (lambda: summarize_scores([1, 2], "person"), "column or index level"),
        (lambda: summarize_scores({"name": ["ann"]}), "numbers"),
    ],
)
def test_wrong_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_positive_one_of_two_words_is_not_guessed():
    truth, never = ["fear", "fear", "rest", "rest"], ["rest"] * 4
    for score, response in [
        *((score, never) for score in (sensitivity_score, specificity_score, f1_score)),
        (auc_score, [0.9, 0.8, 0.1, 0.2]),
    ]:
        with pytest.raises(ValueError, match=r"pos_label.*'fear' and 'rest'"):
            score(truth, response, labels=["fear", "rest"])
    assert sensitivity_score(truth, never, pos_label="fear") == 0
    # These are the same for either class.
    assert gmean_score(truth, ["fear", "rest", "rest", "rest"]) == pytest.approx(0.5**0.5)
    assert auc_score(truth, [[0.9, 0.1], [0.3, 0.7], [0.4, 0.6], [0.1, 0.9]]) == 0.75
