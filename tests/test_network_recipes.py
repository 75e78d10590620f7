"""The two network papers' preprocessing, and Lee and Yoo's estimators."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

from skaffect import nn, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import EDAFeatures, HRVFeatures, NegativeEmotionFeatures
from skaffect.model_selection import SubjectKFold
from skaffect.preprocessing import OutlierInterpolator
from skaffect.recipes import (
    end_to_end_pipeline,
    end_to_end_preprocessing,
    negative_emotion_pipeline,
)
from skaffect.windowing import make_windows


def test_the_papers_table_of_rates():
    chest = {"ecg": 70, "acc": 10, "emg": 10, "eda": 3.5, "temp": 3.5, "resp": 3.5}
    table = {f"chest_{kind}": (700, hz) for kind, hz in chest.items()}
    table |= {"bvp": (64, 64), "acc_x": (32, 8), "eda": (4, 4), "temp": (4, 4), "ecg": (128, 64)}
    table |= {
        "eeg": (128, 64),
        "eeg_2": (32, 32),
        "gsr": (128, 8),
        "emg": (1000, 64),
        "eog": (1000, 64),
    }
    rng = np.random.default_rng(0)
    signals = {name: rng.normal(size=10 * hz) for name, (hz, _) in table.items()}
    X = signal_frame(signals, {name: hz for name, (hz, _) in table.items()}, subject="ann")
    clean = end_to_end_preprocessing().fit_transform(X)
    assert [dtype.rate for dtype in clean.dtypes] == [hz for _, hz in table.values()]
    assert end_to_end_pipeline()[0].fit_transform(clean).equals(clean)


def test_clipping_and_scaling_span_each_subjects_recordings():
    ramp = np.linspace(0, 1, 1000)
    X = signal_frame({"eda": [ramp, ramp + 1, 50 * ramp]}, 4, subject=["ann", "ann", "bo"])
    first, second, other = map(np.asarray, end_to_end_preprocessing().fit_transform(X)["eda"])
    np.testing.assert_allclose(other, np.clip((ramp - 0.03) / 0.94, 0, 1), atol=1e-9)
    np.testing.assert_allclose(
        np.r_[first, second], np.clip((np.r_[ramp, ramp + 1] - 0.06) / 1.88, 0, 1), atol=1e-3
    )


def test_the_low_pass_is_third_order_at_10_hz():
    t = np.arange(6400) / 64
    X = signal_frame({"ppg": np.sin(2 * np.pi * t) + np.sin(2 * np.pi * 10 * t)}, 64, subject="ann")
    spectrum = np.abs(np.fft.rfft(end_to_end_preprocessing()[1].fit_transform(X).iloc[0, 0]))
    assert spectrum[1000] / spectrum[100] == pytest.approx(0.5**0.5, abs=0.01)


def test_the_end_to_end_recipe_learns_simulated_stress():
    trials, y = make_affect_study(6, channels=["eda", "temp"], random_state=0, return_X_y=True)
    X, y = make_windows(end_to_end_preprocessing().fit_transform(trials), y, 60, step=30)
    model = end_to_end_pipeline("mcdcnn", max_epochs=10)
    assert cross_val_score(model, X, y, cv=SubjectKFold(2), scoring="roc_auc").mean() > 0.75
    with pytest.raises(ValueError, match="Expected an architecture"):
        end_to_end_pipeline("transformer")


def windows(values, lengths, with_rows=True):
    rows = np.repeat(range(len(lengths)), lengths)
    starts = np.concatenate([30.0 * np.arange(n) for n in lengths])
    levels = {"subject": rows % 5, "recording": rows, "start": starts, "row": rows}
    frame = pd.DataFrame(values, pd.MultiIndex.from_frame(pd.DataFrame(levels)))
    return frame if with_rows else frame.droplevel("row")


@given(st.integers(0, 10**6), st.integers(5, 60), st.floats(1, 4))
def test_outliers_are_those_beyond_the_scaled_mad(seed, length, threshold):
    x = np.random.default_rng(seed).standard_t(2, length)
    kept = abs(x - np.median(x)) <= threshold * median_abs_deviation(x, scale="normal")
    expected = pd.Series(x).where(kept).interpolate(limit_direction="both")
    step = OutlierInterpolator(threshold)
    np.testing.assert_allclose(step.fit_transform(x[:, None]).ravel(), expected)
    np.testing.assert_allclose(step.fit_transform(signal_frame({"x": x}, 4)).iloc[0, 0], expected)


@pytest.mark.parametrize("with_rows", [True, False])
def test_outliers_are_judged_within_a_recording_in_time_order(with_rows):
    X = windows([1, 2, 90, np.nan, 5, 4, 91, 92, 90, 93], [6, 4], with_rows)
    expected = windows([1, 2, 3, np.nan, 5, 4, 91, 92, 90, 93], [6, 4], with_rows)
    order = np.random.default_rng(0).permutation(10)
    assert OutlierInterpolator().fit_transform(X.iloc[order]).equals(expected.iloc[order])


def test_a_moving_median_keeps_a_lasting_change():
    x = np.r_[np.zeros(30), np.full(10, 9.0)] + np.tile([0, 0.1, 0.2, 0.3], 10)
    x[5] = 9
    found = OutlierInterpolator(window=7).fit_transform(x[:, None]).ravel()
    assert found[5] == pytest.approx(0.1)
    assert found[30:].min() >= 9
    noise = np.random.default_rng(0).normal(size=(5000, 1))
    assert (OutlierInterpolator(window=3).fit_transform(noise) != noise).mean() < 0.02


@pytest.fixture(scope="module")
def three_factors():
    rng = np.random.default_rng(0)
    return (
        rng.normal(size=(300, 3)) @ rng.normal(size=(3, 16)) + rng.normal(0, 0.2, (300, 16))
    ) * np.logspace(-2, 3, 16)


def test_the_autoencoder_rebuilds_nearly_as_well_as_the_true_factors(three_factors):
    X = pd.DataFrame(three_factors, range(5, 305)).add_prefix("f")
    model = nn.StackedAutoencoder(random_state=0).fit(X)
    code = model.transform(X)
    rebuilt, z = model.inverse_transform(code), (X - X.mean()) / X.std()
    assert code.shape == (300, 8)
    assert rebuilt.index.equals(X.index)
    assert rebuilt.columns.equals(X.columns)
    assert r2_score(X, rebuilt) > PCA(3).fit(z).explained_variance_ratio_.sum() - 0.05


def test_the_sparsity_and_l2_terms_act(three_factors):
    def fitted(**params):
        return nn.StackedAutoencoder(
            units=(8,), max_epochs=100, batch_size=50, random_state=0, **params
        ).fit(three_factors)

    for wanted in 0.05, 0.7:
        found = fitted(sparsity=1, activation=wanted).transform(three_factors).mean(axis=0)
        assert found == pytest.approx(np.full(8, wanted), abs=0.04)
    free, held = (fitted(l2=l2).layers_[0].module_.output.weight.norm() for l2 in (0, 0.1))
    assert held < free / 2


def trends(n=40, seed=0):
    """Sequences of any lengths that rise or fall through the same values: only order tells."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    lengths = rng.integers(3, 15, n)
    values = np.concatenate(
        [np.linspace(-1, 1, k) * (2 * up - 1) for k, up in zip(lengths, y, strict=True)]
    )
    return values[:, None] + rng.normal(0, 0.1, (len(values), 2)), lengths, y


def test_the_lstm_reads_order_and_each_sequence_alone():
    (values, lengths, y), (new, new_lengths, new_y) = trends(), trends(seed=1)
    model = nn.SequenceLSTMClassifier(max_epochs=8, random_state=0).fit(windows(values, lengths), y)
    X = windows(new, new_lengths)
    assert model.score(X.sample(frac=1, random_state=0), new_y) > 0.95
    shortest = int(new_lengths.argmin())
    alone = model.predict_proba(X.xs(shortest, level="row", drop_level=False))
    np.testing.assert_allclose(alone[0], model.predict_proba(X)[shortest], atol=1e-6)
    assert model.transform(X).index.names == ["subject", "recording"]
    assert len(set(model.validation_rows_ % 5)) == 1


@pytest.mark.parametrize("sequences", ["row", "recording"])
def test_labels_per_window_come_back_in_the_order_given(sequences):
    values, lengths, y = trends()
    order = np.random.default_rng(0).permutation(len(values))
    X, each = windows(values, lengths, sequences == "row").iloc[order], y.repeat(lengths)[order]
    settings = {"labels": "window", "sequences": sequences, "max_epochs": 10, "random_state": 0}
    assert nn.SequenceLSTMClassifier(**settings).fit(X, each).score(X, each) > 0.95
    assert nn.SequenceLSTMRegressor(**settings).fit(X, 9 * each).score(X, 9 * each) > 0.8


def test_the_kind_of_labels_is_never_guessed():
    values, lengths, y = trends()
    X = windows(values, lengths)
    with pytest.raises(ValueError, match="each of 40 recordings"):
        nn.SequenceLSTMClassifier().fit(X, y.repeat(lengths))
    with pytest.raises(ValueError, match=r"each of \d+ windows"):
        nn.SequenceLSTMClassifier(labels="window").fit(X, y)
    with pytest.warns(UserWarning, match="sequence of one"):
        nn.SequenceLSTMClassifier(max_epochs=1).fit(X.droplevel("row"), y.repeat(lengths))


@pytest.fixture(scope="module")
def long_study():
    return make_affect_study(
        8, duration=420, channels=["ecg", "eda", "temp"], random_state=0, return_X_y=True
    )


def test_the_sixteen_features_are_the_steps_own(long_study):
    X = long_study[0][:2]
    found = NegativeEmotionFeatures().fit_transform(X)
    assert found.columns.str.split("_").str[0].value_counts().to_dict() == {
        "ecg": 9,
        "eda": 5,
        "temp": 2,
    }
    others = HRVFeatures().fit_transform(X).join(EDAFeatures().fit_transform(X))
    assert found.iloc[:, :14].equals(others[found.columns[:14]])


@pytest.mark.parametrize("classifier", ["lstm", "nn", "dnn", "dbn", "sae"])
def test_the_negative_emotion_recipe_and_its_baselines_learn(long_study, classifier):
    model = negative_emotion_pipeline(classifier)
    assert cross_val_score(model, *long_study, cv=SubjectKFold(2), scoring="roc_auc").mean() > 0.7
