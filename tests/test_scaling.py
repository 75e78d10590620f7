import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale, robust_scale, scale

from skaffect import signal_frame
from skaffect.preprocessing import LogCompressor, SubjectScaler, Winsorizer
from skaffect.windowing import make_windows

RNG = np.random.default_rng(0)
INDEX = pd.MultiIndex.from_arrays(
    [list("ab") * 6, ["rest"] * 6 + ["task"] * 6], names=["subject", "recording"]
)
FEATURES = pd.DataFrame(RNG.normal(10, 2, (12, 2)), INDEX, ["hr", "scl"])
SAMPLES = RNG.normal(10, 2, (4, 100)) * [[1], [2], [3], [4]]
SIGNALS = signal_frame({"eda": SAMPLES}, 4, subject=list("abab"), recording=[0, 0, 1, 1])
REFERENCES = {
    "zscore": scale,
    "minmax": minmax_scale,
    "robust": robust_scale,
    "subtract": lambda x: x - x.mean(axis=0),
    "ratio": lambda x: x / x.mean(axis=0),
}


@pytest.mark.parametrize("method", REFERENCES)
def test_each_subject_is_scaled_by_their_own_rows(method):
    features = SubjectScaler(method).fit_transform(FEATURES)
    assert_allclose(features[1::2], REFERENCES[method](FEATURES[1::2].to_numpy()), atol=1e-12)
    signals = SubjectScaler(method).fit_transform(SIGNALS)["eda"]
    expected = REFERENCES[method](SAMPLES[1::2].ravel())
    assert_allclose(np.concatenate(signals.tolist()[1::2]), expected, atol=1e-12)


def test_baseline_is_the_only_reference():
    result = SubjectScaler(baseline="rest").fit_transform(FEATURES)
    rest = FEATURES[0:6:2]
    assert_allclose(result[::2], (FEATURES[::2] - rest.mean()) / rest.std(ddof=0))
    with pytest.raises(ValueError, match="from the recording 'calm' for the subject 'a', got 0"):
        SubjectScaler(baseline="calm").fit(FEATURES)


def renamed(X, name):
    return X.rename(index=lambda _: name, level="subject")


@pytest.mark.parametrize("X", [FEATURES, SIGNALS])
@pytest.mark.parametrize("method", REFERENCES)
def test_a_name_alone_does_not_make_two_people_one(X, method):
    scaler = SubjectScaler(method).fit(X[::2])
    with pytest.warns(UserWarning, match="trust_names=True"):
        namesake = scaler.transform(renamed(X[1::2], "a"))
    pd.testing.assert_frame_equal(renamed(namesake, "b"), scaler.transform(X[1::2]))


def test_names_are_trusted_on_request():
    trained, later = FEATURES[:6:2], FEATURES[6::2]
    expected = (later - trained.mean()) / trained.std(ddof=0)
    scaler = SubjectScaler(baseline="rest").fit(trained)
    with pytest.raises(ValueError, match="trust_names=True"):
        scaler.transform(later)
    assert_allclose(scaler.set_params(trust_names=True).transform(later), expected)


def people(n_people, n_rows, seed, scatter=1.5):
    """Return features with a level for each person, in which class 1 lies 3 SD higher."""
    rng, y = np.random.default_rng(seed), np.tile(np.arange(n_rows) % 3 == 0, n_people)
    who = np.repeat([f"{seed}-{k}" for k in range(n_people)], n_rows)
    levels = rng.normal(0, scatter, (n_people, 4)).repeat(n_rows, axis=0)
    index = pd.MultiIndex.from_arrays([who, range(len(y))], names=["subject", "recording"])
    return pd.DataFrame(levels + 3 * y[:, None] + rng.normal(size=levels.shape), index), y


def test_one_row_is_scaled_by_the_population_and_many_by_themselves():
    (X, _), (new, _) = people(5, 30, 0), people(1, 30, 1)
    scaler = SubjectScaler().fit(X)
    assert_allclose(scaler.transform(new[:1]), (new[:1] - X.mean()) / X.std(ddof=0))
    assert_allclose(scaler.transform(new[:18]), scale(new[:18]))
    with pytest.raises(ValueError, match="at least 3"):
        scaler.set_params(min_rows=3).transform(new[:2])


def test_a_little_eda_keeps_its_level_and_a_little_ecg_needs_none():
    levels = RNG.normal(5, 0.1, (20, 400)) + np.arange(20)[:, None] % 2
    X = signal_frame({"eda": levels, "ecg": levels}, 4, subject=np.arange(20) // 10)
    windows, _ = make_windows(X, None, 10)
    found = SubjectScaler().fit(windows).transform(renamed(windows[10:12], "new"))
    assert np.mean(found["eda"].iloc[0]) == pytest.approx(1, abs=0.1)
    assert np.mean(found["ecg"].iloc[0]) == pytest.approx(0, abs=0.2)


@pytest.mark.parametrize("absent", [False, True])
def test_with_labels_a_person_of_one_class_stays_on_their_side(absent):
    (X, y), (new, truth) = people(20, 60, 0), people(20, 90, 1)
    errors = []
    for use_labels in False, True:
        model = make_pipeline(SubjectScaler(use_labels=use_labels), LogisticRegression()).fit(X, y)
        assert_allclose(model[0].transform(X), SubjectScaler().fit_transform(X))
        assert model.score(new, truth) > 0.97
        errors.append(np.mean(model.predict(new[truth != absent]) == absent))
    assert errors[0] > 0.15
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("scatter", [4, 15])
def test_with_labels_people_of_very_different_levels_are_left_alone(scatter):
    (X, y), (new, truth) = people(15, 40, 0, scatter), people(30, 40, 1, scatter)
    model = make_pipeline(SubjectScaler(use_labels=True), LogisticRegression()).fit(X, y)
    assert model.score(new, truth) > 0.98


@pytest.mark.parametrize(
    "y", [None, [np.nan, 0, 1] * 4, np.linspace(0, 1, 12), np.zeros(12), np.ones((12, 2))]
)
def test_labels_that_are_no_classes_change_nothing(y):
    new = renamed(FEATURES[:2], "new")
    found = SubjectScaler(use_labels=True).fit(FEATURES, y).transform(new)
    pd.testing.assert_frame_equal(found, SubjectScaler().fit(FEATURES).transform(new))


def test_an_unseen_subject_is_scaled_by_their_rows_or_their_calibration():
    expected = scale(FEATURES[1::2])
    scaler = SubjectScaler().fit(FEATURES[::2])
    assert_allclose(scaler.transform(FEATURES[1::2]), expected)
    assert_allclose(scaler.calibrate(FEATURES[1::2]).transform(FEATURES[1:2]), expected[:1])
    assert_allclose(scaler.transform(FEATURES[:1]), scale(FEATURES[::2])[:1])


def test_one_signal_window_is_too_few_but_one_recording_is_not():
    assert_allclose(SubjectScaler().fit_transform(SIGNALS[:1])["eda"].iloc[0], scale(SAMPLES[0]))
    windows, _ = make_windows(SIGNALS, None, 5)
    with pytest.raises(ValueError, match="at least 2"):
        SubjectScaler().fit(windows[:5]).transform(windows[5:6])
    with pytest.raises(ValueError, match="at least 2"):
        SubjectScaler().fit(SIGNALS[::2]).transform(SIGNALS[1:2])
    longer = signal_frame({"eda": SAMPLES.ravel()}, 4, subject="c")
    result = SubjectScaler().fit(SIGNALS).transform(longer)
    assert_allclose(result["eda"].iloc[0], scale(SAMPLES.ravel()))


def test_gaps_are_skipped_and_a_lone_value_is_not_made_zero():
    X = FEATURES.copy()
    X.iloc[2::2, 0] = np.nan
    X.iloc[1, 1] = np.inf
    result = SubjectScaler().fit_transform(X)
    assert result["hr"][::2].isna().all()
    assert_allclose(result["scl"][1::2], [np.nan, *scale(FEATURES["scl"][3::2])])


def test_traits_and_text_pass_through():
    X = SIGNALS.assign(age=[20, 30, 20, 30], site=list("xyxy"), mood=[1, 2, 3, 6])
    result = SubjectScaler().fit_transform(X)
    assert result[["age", "site"]].equals(X[["age", "site"]])
    assert result["mood"].tolist() == [-1, -1, 1, 1]
    assert result["eda"].iloc[0].unit == "a.u."


@pytest.mark.parametrize("step", [SubjectScaler(), Winsorizer(scope="subject")])
def test_subjects_are_needed(step):
    with pytest.raises(ValueError, match="subject="):
        step.fit(signal_frame({"eda": SAMPLES}, 4))
    with pytest.raises(ValueError, match="set_output"):
        step.fit(FEATURES.to_numpy())


@pytest.mark.parametrize(
    ("scope", "reference"), [("row", SAMPLES[3]), ("subject", SAMPLES[1::2]), ("fit", SAMPLES[:2])]
)
def test_winsorizer_limits(scope, reference):
    result = Winsorizer(0.1, 0.8, scope=scope).fit(SIGNALS[:2]).transform(SIGNALS)
    assert_allclose(result["eda"].iloc[3], np.clip(SAMPLES[3], *np.quantile(reference, [0.1, 0.8])))


def test_winsorizer_on_features_keeps_gaps():
    X = FEATURES.copy()
    X.iloc[0, 0] = np.nan
    expected = X.clip(X.quantile(0.2), X.quantile(0.8), axis=1)
    pd.testing.assert_frame_equal(Winsorizer(0.2, 0.8, scope="fit").fit_transform(X), expected)
    with pytest.raises(ValueError, match="lower below upper"):
        Winsorizer(0.03, 0.03).fit(SIGNALS)


def test_log_compressor_turns_factors_into_differences_in_any_unit():
    X = pd.DataFrame({"power": [0, 1, 1, 1, 100, 1000, -1000, np.nan, 1], "absent": np.nan})
    result = LogCompressor().fit_transform(X)
    pd.testing.assert_frame_equal(LogCompressor().fit_transform(X * 1e-6), result)
    assert result.isna().equals(X.isna())
    power = result["power"]
    assert_allclose(
        [power[0], power[5] - power[4], power[5] + power[6]], [0, np.log(10), 0], atol=1e-4
    )


@given(
    st.lists(st.floats(-1e300, 1e300) | st.integers(0, 3), min_size=1, max_size=300),
    st.floats(0, 0.49),
    st.floats(0.5, 1),
)
def test_limits_are_numpys_quantiles_on_ties_and_any_scale(values, lower, upper):
    result = Winsorizer(lower, upper, rate=4).fit_transform([values])[0]
    expected = np.clip(values, *np.quantile(np.array(values, float), [lower, upper]))
    assert_allclose(result, expected, atol=1e-12 * np.abs(values).max())
