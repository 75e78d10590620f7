"""The HTML report, read by a parser."""

import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from skaffect.model_selection import LeakWarning, evaluate
from skaffect.plotting import ConfusionDisplay, write_report
from skaffect.plotting._text import short_labels

from .test_plotting import table

HOSTILE = ["<script>x</script>", 'a &amp; "b"', r"$x$ $\bad$", "_hidden", "Стресс 日本"]
LONG = ["long " * 60 + middle + " name" * 60 for middle in "AB"]
TAGS = "html head meta link title style body h1 h2 h3 p div span strong bdi details summary"
TAGS += " table thead tbody tr th td figure img figcaption dl dt dd"
ATTRIBUTES = "lang charset name content http-equiv rel href class alt src"


class Page(HTMLParser):
    """A report's elements, its text, its tables' rows, and the texts in each of its figures."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.text, self.rows, self.figures, self._open = [], "", [], {}, []
        self.feed(path.read_text(encoding="utf-8"))
        assert self._open == []

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.elements.append((tag, attributes))
        self._open += [tag] * (tag not in ("meta", "link", "img"))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "img":
            kind, data = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            svg = ElementTree.fromstring(base64.b64decode(data))
            links = [v for node in svg.iter() for k, v in node.items() if k.endswith("href")]
            assert all(link.startswith(("#", "data:")) for link in links)
            assert svg.find(".//{*}script") is None
            texts = [node.text for node in svg.iterfind(".//{*}text")]
            self.figures.setdefault(attributes["alt"], []).extend(texts)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if {"td", "th"} & set(self._open):
            self.rows[-1][-1] += data

    def figure(self, words):
        (texts,) = (texts for caption, texts in self.figures.items() if words in caption)
        return texts


@pytest.fixture(scope="module")
def simple():
    X = table(list("abcdefg"))
    return evaluate(GaussianNB(), X, X["a"] + X["b"] ** 3 > 0, scoring="balanced_accuracy")


def test_scores_intervals_baselines_and_versions(simple, tmp_path):
    page = Page(write_report(simple, str(tmp_path / "r.html")))
    rows = simple.predictions
    pooled = balanced_accuracy_score(rows["y_true"], rows["y_pred"])
    low, high = simple.scores.loc[0, ["pooled_low", "pooled_high"]]
    assert page.rows[1][:2] == ["GaussianNB", f"{pooled:.3f} [{low:.3f},\xa0{high:.3f}]"]
    assert [row[0] for row in page.rows[2:4]] == ["chance (baseline)", "majority (baseline)"]
    own = rows[rows["subject"] == "c"]
    assert ["c", "20", f"{balanced_accuracy_score(own['y_true'], own['y_pred']):.3f}"] in page.rows
    # All seven subjects beat chance: p is 2 / 2**7, and twice that for two baselines.
    assert page.rows[-1][2:] == ["0.016", "0.031", "7"]
    assert str((rows["y_true"] & rows["y_pred"]).sum()) in page.figure("Confusion")
    assert len(page.figures) == 3
    for words in "leave one subject out, 7 folds", f"scikit-learn {sklearn.__version__}", "no leak":
        assert words in page.text


def test_names_stay_text_in_the_page_and_its_figures(tmp_path):
    X = table([*HOSTILE, *LONG, "esc\x1b"], 5)
    y = np.array(HOSTILE)[np.digitize(X["a"], [-1, -0.3, 0.3, 1])]
    trees = {name: DecisionTreeClassifier(max_depth=i) for i, name in enumerate(HOSTILE[:3], 1)}
    result = evaluate({**trees, "_hidden": LinearSVC()}, X, y, scoring={"$^$": "accuracy"})
    title = "</title>" + " ".join(HOSTILE)
    page = Page(write_report(result, tmp_path / "r.html", title + "\0\ud800"))
    assert {tag for tag, _ in page.elements} <= set(TAGS.split())
    attributes = {name for _, own in page.elements for name in own}
    assert attributes <= set(ATTRIBUTES.split())
    assert [own["href"] for _, own in page.elements if "href" in own] == ["data:,"]
    assert not re.search(r"url\(|@import", page.text)
    assert page.text.count(title) == 2
    assert {*HOSTILE, *LONG} <= {row[0] for row in page.rows}
    scores = page.figure("for each subject")
    assert [scores.count(name) for name in HOSTILE] == [2, 2, 2, 2, 1]  # as subjects and as models
    assert len({text for text in scores if text.startswith("long") and len(text) < 30}) == 2
    assert {*HOSTILE, "$^$"} <= {*page.figure("Confusion"), *scores}
    assert any(r"$x$ $\bad$" in text for text in page.figure("Mean ranks"))


@given(st.lists(st.text("$\\_a日\n\0", max_size=40), max_size=4))
def test_labels_are_never_mathtext_and_never_long(names):
    for label in short_labels(names):
        assert not is_math_text(label)
        assert label.isprintable()
        assert len(label.replace(r"\$", "$")) <= 27


def test_a_leak_comes_before_the_scores_and_is_not_folded_away(simple, tmp_path):
    X = table(list("abc"))
    with pytest.warns(LeakWarning):
        result = evaluate(GaussianNB(), X, X["a"] > 0, cv=KFold(2), n_resamples=0)
    path = write_report(result, tmp_path / "r.html")
    source = path.read_text("utf-8")
    assert (
        source.index("Leak: shared subjects") < source.index("<details>") < source.index("Scores")
    )
    assert result.audit.query("status == 'leak'")["detail"].iloc[0] in Page(path).text
    assert "no leak" not in source
    unaudited = Page(write_report(replace(simple, audit=simple.audit[:0]), path)).text
    assert "audit was not run" in unaudited
    assert "no leak" not in unaudited


def test_regression_of_two_targets_for_two_subjects(tmp_path):
    X = table(["ann", "bo"])
    Y = pd.DataFrame({"arousal": X["a"], "valence": X["b"] ** 3})
    page = Page(write_report(evaluate(Ridge(), X, Y, scoring="rmse"), tmp_path / "r.html"))
    assert "Valence" in page.figure("plane")
    assert "valence" in page.figure("of valence over time")
    assert "mean baseline" in page.figure("RMSE of arousal (lower is better)")
    assert page.figure("Truth against predictions of arousal")
    assert "With 2 subjects, no difference can be significant" in page.text


def test_many_models_and_subjects_in_plain_arrays_with_no_defined_score(tmp_path):
    X, groups = np.random.default_rng(0).normal(size=(500, 2)), np.arange(500)
    models = {f"depth {d}": DecisionTreeClassifier(max_depth=d) for d in range(1, 6)}
    settings = {"groups": groups, "cv": 2, "scoring": "balanced_accuracy", "n_resamples": 10}
    path = write_report(evaluate(models, X, X[:, 0] > 0, **settings), tmp_path / "r.html")
    page = Page(path)
    assert ["499", "1", *["n/a"] * 5] in page.rows  # one row has one class
    assert set(models) <= set(page.figure("for each subject"))
    assert not any("ranks" in caption or "time" in caption for caption in page.figures)
    assert path.stat().st_size < 1e6


def test_writing_is_repeatable_and_leaves_matplotlib_alone(simple, tmp_path, monkeypatch):
    extra = ConfusionDisplay.from_predictions([0, 1], [0, 0], ax=Figure())
    figure, displays = extra.figure_, {"<Mine>": extra}
    first = write_report(simple, tmp_path / "a.html", displays=displays)
    for name in "figure", "gcf", "switch_backend":
        monkeypatch.setattr(plt, name, None)
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white"}):
        second = write_report(simple, tmp_path / "b.html", displays=displays)
        assert matplotlib.rcParams["text.usetex"]
    assert first.read_bytes() == second.read_bytes()
    assert extra.figure_ is figure
    assert "True class" in Page(first).figure("<Mine>")


def test_a_failure_leaves_the_old_file(simple, tmp_path):
    path = tmp_path / "r.html"
    path.write_text("old")
    with pytest.raises(ValueError, match="out of bounds"):
        write_report(simple, path, displays={"broken": ConfusionDisplay(np.zeros(3), [0])})
    with pytest.raises(TypeError, match="evaluate returns"):
        write_report({"test_score": [1.0]}, path)
    with pytest.raises(TypeError, match="captions"):
        write_report(simple, path, displays={"a figure": Figure()})
    with pytest.raises(IsADirectoryError):
        write_report(simple, tmp_path)
    with pytest.raises(FileNotFoundError):
        write_report(simple, tmp_path / "absent" / "r.html")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
