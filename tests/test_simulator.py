import tracemalloc

import neurokit2 as nk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lombscargle
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skaffect import subjects
from skaffect.datasets import make_affect_study
from skaffect.windowing import make_windows


@pytest.fixture(scope="module")
def study():
    return make_affect_study(random_state=0)


@pytest.fixture(scope="module")
def clean():
    return make_affect_study(3, n_recordings=2, artefacts=0, random_state=1)


def events(table, key):
    return table[(table["subject"] == key[0]) & (table["recording"] == key[1])]


def misses(found, known):
    """Return the seconds from each known time to the nearest found one."""
    return np.abs(np.subtract.outer(np.asarray(known), found)).min(axis=1)


def test_default_study(study):
    X = study.data
    assert {name: (d.signal_kind, d.rate) for name, d in X.dtypes.items()} == {
        "ecg": ("ecg", 256),
        "ppg": ("ppg", 64),
        "eda": ("eda", 4),
        "temp": ("temp", 4),
        "resp": ("resp", 32),
    }
    assert X.index[0] == ("simulated/S01", "baseline")
    assert (X.map(lambda cell: cell.duration) == 180).all(axis=None)
    assert study.target.tolist() == [0, 1, 0, 1] * 8
    assert study.target_names.tolist() == ["calm", "stress"]
    assert study.subjects.index.tolist() == list(dict.fromkeys(subjects(X)))
    assert "simulated" in study.DESCR


def test_ratings_follow_the_condition(study):
    assert study.ratings.index.equals(study.data.index)
    assert study.ratings.isin(range(1, 10)).all(axis=None)
    change = study.ratings.groupby(study.target).mean().diff().iloc[1]
    assert change["arousal"] > 2
    assert change["valence"] < -1
    assert change["dominance"] < -1


def test_seed_fixes_the_study(study):
    X, y = make_affect_study(random_state=0, return_X_y=True)
    assert X.equals(study.data)
    np.testing.assert_array_equal(y, study.target)
    assert not make_affect_study(1, random_state=1).data.equals(study.data[:4])


@pytest.mark.parametrize("channel", ["ecg", "ppg", "eda", "temp", "resp"])
def test_channel_does_not_depend_on_the_rest_of_the_study(study, channel):
    alone = make_affect_study(1, n_recordings=2, channels=channel, random_state=0)
    assert alone.data.equals(study.data[[channel]][:2])


def test_neurokit_finds_the_known_beats_and_pulses(clean):
    for key, row in clean.data.iterrows():
        peaks = nk.ecg_findpeaks(nk.ecg_clean(np.asarray(row["ecg"]), 256), 256)["ECG_R_Peaks"]
        assert misses(peaks / 256, clean.beats[key][1:-1]).max() < 0.005
        assert abs(len(peaks) - len(clean.beats[key])) <= 2
        peaks = nk.ppg_findpeaks(nk.ppg_clean(np.asarray(row["ppg"]), 64), 64)["PPG_Peaks"]
        assert misses(peaks / 64, clean.pulses[key][1:-1]).max() < 0.025


def test_neurokit_finds_the_known_breaths(clean):
    for key, cell in clean.data["resp"].items():
        peaks = nk.rsp_findpeaks(nk.rsp_clean(np.asarray(cell), 32), 32)["RSP_Peaks"]
        assert misses(peaks / 32, events(clean.breaths, key)["peak"][2:-2]).max() < 0.4


def test_lone_responses_have_their_known_size_and_time(clean):
    checked = 0
    for key, cell in clean.data["eda"].items():
        table = events(clean.responses, key)
        waits = np.diff(table["onset"], prepend=-np.inf)
        for response in table[waits > 20].itertuples():
            first = int(response.onset * 4)
            rise = np.asarray(cell)[first : first + 12]
            assert rise.max() - rise[0] == pytest.approx(response.amplitude, rel=0.1, abs=0.005)
            assert (first + rise.argmax()) / 4 == pytest.approx(response.peak, abs=0.5)
            checked += 1
    assert checked > 10


def test_intervals_swing_with_breathing_and_near_a_tenth_of_a_hertz(clean):
    key = ("simulated/S01", "baseline")
    beats, hertz = clean.beats[key], np.arange(0.05, 0.45, 0.002)
    power = lombscargle(beats[1:], beats.intervals - beats.intervals.mean(), 2 * np.pi * hertz)
    breathing = 1 / events(clean.breaths, key)["peak"].diff().mean()
    assert hertz[(power * (hertz > 0.15)).argmax()] == pytest.approx(breathing, abs=0.03)
    assert hertz[(power * (hertz < 0.15)).argmax()] == pytest.approx(0.1, abs=0.025)


def test_stress_is_learnable_across_subjects_but_not_perfectly(study):
    X, y = make_windows(study.data.assign(beats=study.beats), study.target, length=60, step=30)
    features = [
        [beats.intervals.mean(), np.median(np.abs(np.diff(beats.intervals))), np.nanstd(eda)]
        for beats, eda in zip(X["beats"], X["eda"], strict=True)
    ]
    model = make_pipeline(StandardScaler(), LogisticRegression())
    scores = cross_val_score(model, features, y, groups=subjects(X), cv=LeaveOneGroupOut())
    assert 0.7 < scores.mean() < 0.98


def test_no_artefacts_means_none(clean):
    assert clean.artefacts.empty
    assert all(beats.normal.all() for beats in clean.beats)
    assert clean.data.map(lambda cell: np.isfinite(cell).all()).all(axis=None)


def test_artefacts_are_where_the_table_says():
    settings = {"n_recordings": 1, "channels": ["ppg", "eda"], "duration": 600, "random_state": 2}
    spoiled, pure = (make_affect_study(1, artefacts=amount, **settings) for amount in (5, 0))

    def during(kind, rate):
        spans = spoiled.artefacts[spoiled.artefacts["kind"] == kind]
        times = np.arange(600 * rate)[:, None] / rate
        return ((times >= spans["start"].values) & (times < spans["end"].values)).any(axis=1)

    assert during("gap", 64).any()
    np.testing.assert_array_equal(np.isnan(spoiled.data["ppg"].iloc[0]), during("gap", 64))
    changed = np.asarray(spoiled.data["eda"].iloc[0]) != np.asarray(pure.data["eda"].iloc[0])
    assert changed[during("movement", 4)].mean() > 0.9
    assert not changed[~during("movement", 4) & ~during("gap", 4)].any()

    beats = spoiled.beats.iloc[0]
    ectopic = np.isin(beats, spoiled.artefacts.query("kind == 'ectopic'")["start"])
    assert ectopic.any()
    np.testing.assert_array_equal(beats.normal, ~ectopic[1:] & ~ectopic[:-1])
    assert (beats.intervals[ectopic[1:]] < 0.8 * pure.beats.iloc[0].intervals[ectopic[1:]]).all()


@given(st.floats(1, 30), st.floats(0.2, 600), st.floats(0, 100), st.integers(0, 2**32 - 1))
def test_any_duration_rate_and_amount(duration, rate, artefacts, seed):
    study = make_affect_study(
        1, n_recordings=2, duration=duration, rates=rate, artefacts=artefacts, random_state=seed
    )
    assert (study.data.map(len) == round(duration * rate)).all(axis=None)
    assert not study.data.map(lambda cell: np.isinf(cell).any()).any(axis=None)
    assert all(beats.duration == duration for beats in study.beats)


def test_rates_by_name_and_distinct_recording_names():
    X = make_affect_study(1, n_recordings=9, duration=2, rates={"ppg": 25.6}).data
    assert (X.dtypes["ppg"].rate, X.dtypes["eda"].rate) == (25.6, 4)
    assert X.index.is_unique


def test_long_recording_needs_little_scratch_memory():
    tracemalloc.start()
    X = make_affect_study(1, n_recordings=1, duration=3600, channels="ecg", random_state=0).data
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X["ecg"].nbytes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_subjects": 0}, "n_subjects"),
        ({"duration": 0}, "duration"),
        ({"artefacts": -1}, "artefacts"),
        ({"channels": ["eeg"]}, "Expected channels among"),
        ({"rates": {"bvp": 64}}, "rates names"),
        ({"rates": {"ecg": 0}}, "rate of 'ecg'"),
    ],
)
def test_wrong_call(settings, message):
    with pytest.raises(ValueError, match=message):
        make_affect_study(**settings)
