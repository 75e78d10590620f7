"""What the displays draw, against truth from outside them."""

import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import signal, stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from skaffect import signal_frame, subjects
from skaffect.features import BandPower, EDAFeatures, HRVFeatures, StatisticalFeatures
from skaffect.io import read_wfdb
from skaffect.model_selection import evaluate
from skaffect.plotting import (
    ArousalValenceDisplay,
    ConfusionDisplay,
    CriticalDifferenceDisplay,
    ImportanceDisplay,
    PoincareDisplay,
    SignalDisplay,
    SpectrumDisplay,
    SubjectScoresDisplay,
    TimeCourseDisplay,
    TrainingCurveDisplay,
)
from skaffect.plotting._critical_difference import find_cliques
from skaffect.plotting._permutation import sensors_of
from skaffect.plotting._tracks import Track
from skaffect.preprocessing import BeatDetector, SubjectScaler
from skaffect.recipes import stress_pipeline
from skaffect.windowing import WindowClassifier, Windower, make_windows, predict_windows

QUICK = {"return_estimator": True, "audit": False}


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def beats_cell(intervals):
    return signal_frame({}, {}, beats={"rr": np.cumsum([0, *intervals])})["rr"].iloc[0]


def table(subject_names, n=10):
    """Return normal features of `n` windows in each subject's two recordings."""
    index = pd.MultiIndex.from_product(
        [subject_names, ["rest", "task"], 30.0 * np.arange(n)],
        names=["subject", "recording", "start"],
    )
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(index), 3)), index, list("abc"))


@pytest.fixture(scope="module")
def study():
    X = table([f"S{i}" for i in range(14)])
    y = np.where(X["a"] > 0, "stress", "calm")

    def on(column, model):
        return make_pipeline(make_column_transformer(("passthrough", [column])), model)

    models = {
        "noise": on("b", GaussianNB()),
        "linear": LogisticRegression(),
        "bayes": GaussianNB(),
    }
    return X, y, evaluate(models, X, y, scoring="balanced_accuracy", **QUICK, n_resamples=100)


def test_import_loads_neither_matplotlib_nor_torch():
    code = "import sys, skaffect.plotting; sys.exit(bool({'torch', 'matplotlib'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


# Signals


def test_a_premature_beat_is_told_apart_and_a_gap_stays_one():
    peaks = 1 + 0.8 * np.arange(40)
    peaks[15] -= 0.3
    t = np.arange(34 * 250) / 250
    ecg = np.exp(-(((t[:, None] - peaks) / 0.012) ** 2)).sum(axis=1)
    ecg[(t >= 23) & (t < 26.2)] = np.nan
    display = SignalDisplay.from_frame(signal_frame({"ecg": [ecg]}, 250), start=10, end=25)
    drawn = display.artists_["ecg"]
    assert drawn["rejected"].get_xydata() == pytest.approx(np.array([[peaks[15], 1]]), abs=0.01)
    kept = np.delete(peaks, [15, 28, 29, 30, 31])
    assert drawn["beats"].get_xdata() == pytest.approx(kept, abs=0.004)
    assert drawn["intervals"].get_ydata() == pytest.approx(800, abs=1)
    assert drawn["rejected_intervals"].get_ydata() == pytest.approx([500, 1100, 4000], abs=1)
    np.testing.assert_array_equal(drawn["signal"].get_ydata(), ecg[2500:6251])
    assert drawn["signal"].get_xdata() == pytest.approx(t[2500:6251])
    assert drawn["gaps"].get_paths()[0].get_extents().intervalx == pytest.approx([23, 25], abs=0.01)
    assert legend(display.ax_) == ["gap", "beat", "rejected beat"]


def test_real_ventricular_beats_are_drawn_as_rejected(real_data):
    import wfdb

    record = real_data("mitdb") / "106"
    notes = wfdb.read_annotations(record.with_suffix(".atr"))
    X = read_wfdb(record.with_suffix(".hea"))
    display = SignalDisplay.from_frame(X, columns="mlii", start=170, end=195, quality=False)
    for symbol, key in ("V", "rejected"), ("N", "beats"):
        truth = notes.sample[np.equal(notes.symbol, symbol)] / 360
        truth = truth[(truth > 170) & (truth < 195)]
        drawn = display.artists_["mlii"][key].get_xdata()
        assert np.mean(np.abs(truth[:, None] - drawn).min(axis=1) < 0.15) > 0.9


def test_responses_lie_where_they_were_planted_on_the_recordings_clock():
    t = np.arange(200 * 8) / 8
    since = np.maximum(t[:, None] - [110, 140, 170], 0)
    shape = np.exp(-since / 4) - np.exp(-since / 0.75)
    micro = 3 + (shape / shape.max()) @ [0.5, 0.2, 0.8]
    X = signal_frame({"eda": [1000 * micro]}, 8, units={"eda": "nS"}, subject="a", recording="r")
    windows, _ = make_windows(X, None, 100)
    display = SignalDisplay.from_frame(windows, ("a", "r", 100.0))
    drawn = display.artists_["eda"]
    assert display.ax_.get_xlim() == (100, 200)
    assert display.ax_.get_ylabel() == "eda\n(µS)"
    assert drawn["onsets"].get_xdata() == pytest.approx([110, 140, 170], abs=0.3)
    assert drawn["peaks"].get_xdata() == pytest.approx([111.55, 141.55, 171.55], abs=0.3)
    assert drawn["peaks"].get_ydata() == pytest.approx([3.5, 3.2, 3.8], abs=0.02)
    total = EDAFeatures("scr_amplitude_sum").fit_transform(windows).iloc[1, 0]
    assert display.tracks[0].responses["amplitude"].sum() == pytest.approx(total)
    strict = SignalDisplay.from_frame(windows, -1, eda=EDAFeatures(threshold=0.3))
    assert len(strict.artists_["eda"]["peaks"].get_xdata()) == 2


def test_quality_shows_when_the_faults_are():
    temp = 33 + np.random.default_rng(0).normal(0, 0.1, 160)
    temp[40:60], temp[120:] = np.nan, 20  # half of the second stretch, and off the wrist
    display = SignalDisplay.from_frame(signal_frame({"temp": [temp]}, 4))
    tops, edges, floor = display.artists_["temp"]["quality"].get_data()
    assert edges.tolist() == [0, 10, 20, 30, 40]
    assert (tops - floor) / 0.8 == pytest.approx([1, 0.5, 1, 0])


def test_a_day_is_drawn_with_few_points_and_zooming_brings_the_samples_back():
    x = np.random.default_rng(0).normal(size=86_400 * 16)
    x[[123_456, 1_000_001]], x[500_000:600_000], x[7] = (40, -30), np.nan, np.inf
    display = SignalDisplay.from_frame(signal_frame({"x": [x]}, 16))
    line = display.artists_["x"]["signal"]
    times, values = line.get_data()
    assert len(values) <= 4000
    assert (np.nanmax(values), np.nanmin(values)) == (40, -30)
    assert times[np.nanargmax(values)] == pytest.approx(123_456 / 16, abs=25)
    assert np.isnan(values[(times > 31_300) & (times < 37_450)]).all()
    assert len(display.artists_["x"]["gaps"].get_paths()) == 2
    display.axes_[-1].set_xlim(100, 110)
    np.testing.assert_array_equal(line.get_ydata(), x[1600:1761])


@given(st.integers(1, 20_000), st.floats(0, 0.3), st.integers(0, 99))
def test_an_outline_keeps_the_extremes_and_covers_every_gap(n, missing, seed):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random(n) < missing**3, np.nan, rng.normal(size=n))
    x[0] = 0
    _, values, gaps = Track("x", 5.0, x, 4.0).outline(0, 1e6)
    assert (np.nanmin(values), np.nanmax(values)) == (np.nanmin(x), np.nanmax(x))
    absent = 5 + np.flatnonzero(np.isnan(x)) / 4
    assert (np.searchsorted(gaps.ravel(), absent, "right") % 2 == 1).all()


def test_awkward_columns_are_still_drawn():
    wave = np.sin(np.arange(160.0))
    signals = {"ppg": [wave], "ecg": [np.full(2000, np.nan)], "eda": [[]], "$a$_": [np.ones(9)]}
    X = signal_frame(signals, {"ppg": 4, "ecg": 250, "eda": 4, "$a$_": 1})
    display = SignalDisplay.from_frame(X.assign(age=30))
    display.figure_.canvas.draw()
    assert "beats" not in display.artists_["ppg"]  # too slow to find them
    assert display.artists_["ppg"]["signal"].get_ydata() == pytest.approx(wave)
    beats = SignalDisplay.from_frame(signal_frame({}, {}, beats={"rr": np.arange(30) * 0.9}))
    assert beats.artists_["rr"]["intervals"].get_ydata() == pytest.approx([900] * 29)


def test_panels_go_where_they_are_told():
    display = SignalDisplay.from_frame(signal_frame({"temp": [np.arange(80.0)]}, 4), ax=Figure())
    assert plt.get_fignums() == []
    figure, axes = plt.subplots(3)
    assert display.plot(axes[:2]) is display
    assert (display.axes_, display.ax_, display.figure_) == (list(axes[:2]), axes[0], figure)
    assert display.plot(axes[2]).axes_ == axes[2].child_axes
    with pytest.raises(ValueError, match="each of its 2 panels; got 3"):
        display.plot(axes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"row": 2}, "position under 2"),
        ({"row": "ann"}, "means 2 rows"),
        ({"start": 30}, "within the row's 0 to 20 s"),
        ({"end": np.nan}, "start < end"),
        ({"columns": "ecg"}, "name or kind 'ecg'"),
    ],
)
def test_a_wrong_row_or_range_is_refused(given, message):
    X = signal_frame({"temp": [np.ones(80)] * 2}, 4, subject="ann")
    with pytest.raises(ValueError, match=message):
        SignalDisplay.from_frame(X, **given)
    assert plt.get_fignums() == []


# Poincaré plots and spectra


def test_no_poincare_pair_spans_a_rejected_beat():
    intervals = 0.8 + 0.04 * np.sin(np.arange(100.0))
    intervals[50:52] = 0.45, 1.2
    display = PoincareDisplay.from_beats(beats_cell(intervals))
    pairs = 1000 * np.delete(np.c_[intervals[:-1], intervals[1:]], [49, 50, 51], axis=0)
    assert display.points_.get_xydata() == pytest.approx(pairs)
    across, along = (pairs @ [[-1, 1], [1, 1]] / np.sqrt(2)).std(axis=0, ddof=1)
    ellipse = display.ellipse_
    assert (ellipse.width, ellipse.height) == pytest.approx((2 * along, 2 * across))
    assert legend(display.ax_) == [f"SD1 {across:.1f} ms", f"SD2 {along:.1f} ms"]


@pytest.mark.parametrize("method", ["welch", "lomb"])
def test_the_hrv_spectrum_shows_a_planted_rhythm(method):
    times = [0.0]
    while times[-1] < 200:
        times.append(times[-1] + 0.8 + 0.03 * np.sin(2 * np.pi * 0.25 * times[-1]))
    cell, hrv = beats_cell(np.diff(times)), HRVFeatures(spectrum=method)
    display = SpectrumDisplay.from_beats(cell, hrv=hrv)
    frequencies, density = display.line_.get_data()
    assert frequencies[density.argmax()] == pytest.approx(0.25, abs=0.005)
    assert np.trapezoid(density, frequencies) == pytest.approx(30**2 / 2, rel=0.05)
    assert display.powers["hf"] == pytest.approx(30**2 / 2, rel=0.05)
    assert display.bands_["hf"].get_paths()[0].get_extents().intervalx.tolist() == [0.15, 0.4]
    assert legend(display.ax_)[0] == "VLF: no estimate"  # 200 s are too few


def test_a_signals_spectrum_is_scipys_with_band_powers_numbers():
    X = signal_frame(
        {"eeg": [np.random.default_rng(0).normal(size=128 * 40)]}, 128, units={"eeg": "µV"}
    )
    cell = X["eeg"].iloc[0]
    display = SpectrumDisplay.from_signal(cell, segment=4)
    frequencies, density = signal.welch(np.asarray(cell), 128, nperseg=512, detrend="linear")
    assert display.line_.get_xdata() == pytest.approx(frequencies)
    assert display.line_.get_ydata()[1:-1] == pytest.approx(density[1:-1])
    assert display.ax_.get_ylabel() == "Power density (µV²/Hz)"
    features = BandPower().fit_transform(X).iloc[0]
    powers = SpectrumDisplay.from_signal(cell).powers
    assert len(powers) == 5
    assert powers == {name: features[f"eeg_{name}_power"] for name in powers}


def test_what_has_no_spectrum_or_pairs_is_refused():
    X = signal_frame({"ecg": [np.zeros(5000)], "eda": [np.ones(80)]}, {"ecg": 250, "eda": 4})
    for draw, x, message in [
        (PoincareDisplay.from_beats, X["ecg"].iloc[0], "two normal intervals"),
        (PoincareDisplay.from_beats, X["eda"].iloc[0], "ECG, PPG or beats cell"),
        (PoincareDisplay.from_beats, X["ecg"], "one cell"),
        (PoincareDisplay.from_beats, [800, 810], "beats="),
        (SpectrumDisplay.from_beats, X["ecg"].iloc[0], "fill 0%"),
        (SpectrumDisplay.from_signal, X["eda"].iloc[0], "flat"),
        (SpectrumDisplay.from_signal, np.arange(99.0), "rate in Hz"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            draw(x)


# Evaluations


@pytest.mark.parametrize("by", ["subject", "model"])
def test_subjects_scores_are_scikit_learns(study, by):
    *_, result = study
    display = SubjectScoresDisplay.from_evaluation(result, by=by)
    rows = result.predictions.query("model == 'noise'")
    truth = {
        s: balanced_accuracy_score(r["y_true"], r["y_pred"]) for s, r in rows.groupby("subject")
    }
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    order = names if by == "subject" else sorted(truth)
    assert display.points_["noise"].get_xdata() == pytest.approx([truth[name] for name in order])
    pooled = balanced_accuracy_score(rows["y_true"], rows["y_pred"])
    assert display.pooled_["noise"].get_xdata() == pytest.approx([pooled])
    scores = result.scores.query("metric == 'balanced_accuracy'").set_index("model")
    ends = scores.loc["noise", ["pooled_low", "pooled_high"]]
    assert display.intervals_["noise"].get_xdata() == pytest.approx(ends.tolist())
    assert display.baselines_["chance"].get_xdata()[0] == scores.loc["chance", "pooled"]
    with pytest.raises(ValueError, match=r"metric among \['balanced_accuracy'"):
        SubjectScoresDisplay.from_evaluation(result, metric="ccc")


def test_confusion_has_true_classes_in_rows(study):
    display = ConfusionDisplay.from_predictions(list("aaaab"), list("abbbb"), classes=list("bac"))
    cells = [[text.get_text() for text in row] for row in display.matrix_.text_]
    assert cells == [["1\n100%", "0\n0%", "0\n0%"], ["3\n75%", "1\n25%", "0\n0%"], ["0"] * 3]
    assert display.matrix_.im_.get_array()[1].tolist() == [75, 25, 0]
    rows = study[2].predictions.query("model == 'bayes' and subject == 'S3'")
    counts = ConfusionDisplay.from_evaluation(study[2], model="bayes", subject="S3").counts
    assert counts.tolist() == pd.crosstab(rows["y_true"], rows["y_pred"]).to_numpy().tolist()


def test_the_time_course_is_the_held_out_models(study):
    X, y, result = study
    display = TimeCourseDisplay.from_evaluation(result, subject="S2", model="linear")
    own = subjects(X) == "S2"
    expected = LogisticRegression().fit(X[~own], y[~own]).predict_proba(X[own])[:, 1]
    times, drawn = display.lines_["proba_stress"].get_data()
    assert np.isnan(times[10])  # no line joins two recordings
    assert times[~np.isnan(times)].tolist() == list(range(0, 600, 30))
    assert drawn[~np.isnan(times)] == pytest.approx(expected)
    truth = display.lines_["y_true"].get_ydata()[~np.isnan(times)]
    assert [display.axes_[1].get_yticklabels()[int(v)].get_text() for v in truth] == list(y[own])


def test_the_time_course_of_predict_windows_breaks_where_windows_are_missing():
    ramp = np.linspace(0, 1, 400)
    X = signal_frame({"temp": [30 + ramp, 34 - ramp]}, 4, subject="ann", recording=["a", "b"])
    steps = Windower(10), StatisticalFeatures("mean"), WindowClassifier(LogisticRegression())
    model = make_pipeline(*steps).fit(X, ["calm", "stress"])
    windows = predict_windows(model, X, "predict_proba").drop(40.0, level="start")
    display = TimeCourseDisplay.from_windows(windows, ["calm", "stress"], recording="b")
    times, drawn = display.lines_["proba_stress"].get_data()
    np.testing.assert_array_equal(times, [0, 10, 20, 30, np.nan, 50, 60, 70, 80, 90, np.nan])
    assert drawn[~np.isnan(times)] == pytest.approx(windows["stress"].to_numpy()[9:])
    assert np.nanmin(display.lines_["y_true"].get_ydata()) == 1
    labels = TimeCourseDisplay.from_windows(predict_windows(model, X)).lines_["y_pred"].get_ydata()
    assert labels[~np.isnan(labels)].tolist() == [0] * 10 + [1] * 10
    with pytest.raises(ValueError, match="2 labels"):
        TimeCourseDisplay.from_windows(windows, ["calm"])
    with pytest.raises(ValueError, match="sum to 1"):
        TimeCourseDisplay.from_windows(2 * windows)


def test_the_plane_has_valence_across_and_counts_its_quadrants():
    ratings = pd.DataFrame({"Arousal": [5, 5, 1, 3, np.nan], "Valence": [-2, -2, 3, 0, 1]})
    display = ArousalValenceDisplay.from_ratings(ratings, "ascertain")
    assert display.ratings_.get_offsets().tolist() == [[-2, 5], [0, 3], [3, 1]]
    assert display.ratings_.get_sizes().tolist() == [60, 30, 30]
    across, up = display.ax_.lines
    assert (across.get_xdata()[0], up.get_ydata()[0]) == (0, 3)
    corners = {
        text.get_text(): np.round(text.get_position()).tolist() for text in display.ax_.texts
    }
    assert corners == {"LALV: 0": [0, 0], "LAHV: 1": [1, 0], "HALV: 2": [0, 1], "HAHV: 1": [1, 1]}
    assert display.ax_.get_ylim()[0] < 0 < 6 < display.ax_.get_ylim()[1]


def test_the_plane_of_an_evaluation(study):
    X = table(["ann", "bo"])
    Y = pd.DataFrame({"arousal": X["a"], "liking": X["c"], "valence": 2 * X["b"]})
    result = evaluate(LinearRegression(), X, Y, n_resamples=0, audit=False)
    display = ArousalValenceDisplay.from_evaluation(result)
    assert display.predicted_.get_xydata() == pytest.approx(Y[["valence", "arousal"]].to_numpy())
    with pytest.raises(ValueError, match="targets"):
        ArousalValenceDisplay.from_evaluation(study[2])


def test_bars_join_the_models_that_wilcoxon_does_not_tell_apart(study):
    *_, result = study
    own = result.subject_scores.query("metric == 'balanced_accuracy'")
    scores = own.pivot(index="subject", columns="model", values="score")[result.models]
    ranks = scores.round(9).rank(axis=1, ascending=False).mean()
    assert stats.wilcoxon(scores["linear"], scores["bayes"]).pvalue > 0.05
    display = CriticalDifferenceDisplay.from_evaluation(result)
    assert display.points_.get_xdata() == pytest.approx(sorted(ranks))
    (bar,) = display.bars_
    assert bar.get_xdata() == pytest.approx(sorted(ranks[["linear", "bayes"]]))
    assert display.labels_[-1].get_text() == "(3.00) noise"
    # Fourteen subjects cannot give a p under 2 / 2**14.
    (everything,) = CriticalDifferenceDisplay.from_evaluation(result, alpha=1e-4).cliques
    assert len(everything) == 3
    with pytest.raises(ValueError, match="at least two models"):
        CriticalDifferenceDisplay.from_evaluation(replace(result, ranks=result.ranks[:1]))


@given(st.integers(2, 9), st.floats(0, 1), st.integers(0, 999))
def test_two_models_share_a_bar_exactly_if_they_are_alike(n, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((n, n)) < density, 1)
    cliques = find_cliques(upper | upper.T)
    joined = {pair for clique in cliques for pair in combinations(clique, 2)}
    assert joined == set(zip(*np.nonzero(upper), strict=True))
    assert not any(set(a) < set(b) for a in cliques for b in cliques)


def test_training_curves_of_networks_in_a_pipeline_and_in_folds(study):
    from skaffect.nn import AutoencoderClassifier

    X, y, other = study
    network = AutoencoderClassifier(units=(2,), max_epochs=3, validation_fraction=0.3)
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), network)
    result = evaluate(model, X, y, cv=2, scoring="accuracy", **QUICK, n_resamples=0)
    (folds,) = result.estimators.values()
    display = TrainingCurveDisplay.from_evaluation(result)
    assert len(display.lines_) == 4
    for (_, fold, part), line in display.lines_.items():
        assert line.get_xdata().tolist() == [1, 2, 3]
        assert line.get_ydata().tolist() == folds[fold][-1].history[:, f"{part}_loss"]
    vote = VotingClassifier([("a", network), ("b", network), ("c", GaussianNB())]).fit(X, y)
    assert len(TrainingCurveDisplay.from_estimator(vote).axes_) == 2
    with pytest.raises(ValueError, match=r"key among \[.*'loss'"):
        TrainingCurveDisplay.from_estimator(folds[0], key="f1")
    with pytest.raises(ValueError, match="Fit it first"):
        TrainingCurveDisplay.from_estimator(model)
    with pytest.raises(ValueError, match="return_estimator=True"):
        TrainingCurveDisplay.from_evaluation(replace(other, estimators=None))


# Importance


def bars(display):
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    return dict(zip(names, [bar.get_width() for bar in display.bars_], strict=True))


def test_importance_has_its_closed_form_and_a_sensor_moves_as_one():
    X = table(["ann", "bo"], 1000).set_axis(["ecg_a", "ecg_b", "eda_c"], axis=1)
    X["ecg_b"] = X["ecg_a"]
    y = 2 * X["ecg_a"] + X["eda_c"]
    model, squares = Ridge(1e-6).fit(X, y), "neg_mean_squared_error"
    # Shuffling a term of variance v adds 2 v to the squared error.
    by_sensor = ImportanceDisplay.from_estimator(model, X, y, scoring=squares)
    assert bars(by_sensor) == pytest.approx({"ecg": 8, "eda": 2}, rel=0.1)
    assert len(by_sensor.points_.get_xdata()) == 2 * 5
    each = ImportanceDisplay.from_estimator(model, X, y, scoring=squares, by="feature")
    assert bars(each) == pytest.approx(dict.fromkeys(X, 2), rel=0.1)
    own = ImportanceDisplay.from_estimator(model, X, y, scoring=squares, by={"all": list(X)})
    assert bars(own) == pytest.approx({"all": 10}, rel=0.1)
    plain = Ridge().fit(X.to_numpy(), y)
    top = ImportanceDisplay.from_estimator(plain, X.to_numpy(), y, by="feature", top=2)
    assert (len(top.bars_), list(top.importances)) == (2, ["x0", "x1", "x2"])


def test_shuffling_stays_within_subjects_unless_told():
    X = table(["ann", "bo"], 50).assign(age=np.repeat([20.0, 60.0], 100))
    y = X["a"] + X["age"] / 10
    model = LinearRegression().fit(X, y)
    assert bars(ImportanceDisplay.from_estimator(model, X, y))["age"] == 0
    assert bars(ImportanceDisplay.from_estimator(model, X, y, within_subject=False))["age"] > 0.5
    with pytest.raises(ValueError, match="within_subject=False"):
        ImportanceDisplay.from_estimator(model, X, X["age"])


def warm_under_stress(n_subjects, seed):
    """Return minutes in which only the temperature tells the label."""
    rng, y = np.random.default_rng(seed), np.tile([0, 1], 10 * n_subjects)
    noise = rng.normal(0, 0.05, (3, len(y), 240))
    signals = {"temp": 32 + y[:, None] + noise[0], "acc_x": noise[1], "acc_y": noise[2]}
    who = np.repeat([f"{seed}-{i}" for i in range(n_subjects)], 20)
    return signal_frame({name: list(rows) for name, rows in signals.items()}, 4, subject=who), y


def means():
    return StatisticalFeatures(["mean", "std"])


@pytest.mark.parametrize(
    "model",
    [
        stress_pipeline(),
        make_pipeline(Windower(30), means(), WindowClassifier(GaussianNB())),
        GridSearchCV(
            make_pipeline(make_pipeline(means(), SimpleImputer()), GaussianNB()), {}, cv=2
        ),
        VotingClassifier([("hidden", make_pipeline(means(), GaussianNB()))]),
    ],
    ids=["recipe", "windows", "search", "signals"],
)
def test_the_telling_sensor_is_found_from_raw_windows(model):
    model.fit(*warm_under_stress(2, 0))
    X, y = warm_under_stress(2, 1)
    found = bars(ImportanceDisplay.from_estimator(model, X, y, n_repeats=3))
    assert found == pytest.approx({"temp": 0.5, "acc": 0}, abs=0.15)
    if isinstance(model, VotingClassifier):
        with pytest.raises(ValueError, match='Pass by="sensor"'):
            ImportanceDisplay.from_estimator(model, X, y, by="feature")


def test_a_sensor_includes_its_beats_and_axes():
    names = ["chest_ecg", "wrist_acc_x", "wrist_acc_y", "eeg_f3", "eeg_f4"]
    X = BeatDetector().fit_transform(signal_frame({name: [np.zeros(500)] for name in names}, 250))
    assert sensors_of(X.assign(age=1)) == {
        "chest_ecg": ["chest_ecg", "chest_ecg_beats"],
        "wrist_acc": ["wrist_acc_x", "wrist_acc_y"],
        **{name: [name] for name in ("eeg_f3", "eeg_f4", "age")},
    }


def test_rows_that_were_not_scored_stay_the_scalers_baseline():
    X = table(list("abc"), 1000)
    is_task = X.index.isin(["task"], level="recording")
    y = 2 * X["a"] + X["b"]
    X.loc[~is_task] *= 4  # which would weigh, if these rows were scored or shuffled
    X["a"] += np.repeat([0, 50, 100], 2000)
    y = (y * np.where(is_task, 1, 4)).to_numpy()
    model = make_pipeline(SubjectScaler("subtract", baseline="rest"), LinearRegression())
    result = evaluate(model, X, y, scored=is_task, **QUICK, n_resamples=0)
    display = ImportanceDisplay.from_evaluation(result, X, y, scoring="neg_mean_squared_error")
    assert bars(display) == pytest.approx({"a": 8, "b": 2, "c": 0}, rel=0.1, abs=0.01)


@pytest.mark.parametrize("scoring", [None, "auc", "roc_auc", "gmean"])
def test_the_windows_of_unscored_rows_do_not_count(scoring):
    X, y = warm_under_stress(2, 0)
    model = make_pipeline(Windower(30), means(), WindowClassifier(GaussianNB()))
    scored = np.arange(len(X)) % 20 < 12
    y = np.where(scored | (np.arange(len(X)) % 4 < 2), y, 1 - y)
    result = evaluate(model, X, y, scored=scored, **QUICK, n_resamples=0)
    found = ImportanceDisplay.from_evaluation(result, X, y, scoring=scoring, n_repeats=8)
    assert bars(found)["temp"] == pytest.approx(0.5, abs=0.12)


def test_importance_of_an_evaluation_is_measured_on_held_out_rows():
    X = table(list("abcdef"), 40)
    y = np.random.default_rng(1).integers(2, size=len(X))
    tree = DecisionTreeClassifier(random_state=0)  # which learns the noise by heart
    result = evaluate(tree, X, y, scoring="accuracy", **QUICK, n_resamples=0)
    display = ImportanceDisplay.from_evaluation(result, X, y, n_repeats=2)
    assert display.importances.shape == (6, 3)
    assert max(bars(display).values()) < 0.08
    assert min(bars(ImportanceDisplay.from_estimator(tree.fit(X, y), X, y)).values()) > 0.2
    for moved in (X[::-1], y[::-1]), (X[:50], y[:50]), (X.iloc[np.roll(range(len(X)), 80)], y):
        with pytest.raises(ValueError, match="same order"):
            ImportanceDisplay.from_evaluation(result, *moved)
