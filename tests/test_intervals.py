import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect import Beats
from skaffect._dsp.intervals import flag_intervals
from skaffect.datasets import make_affect_study
from skaffect.features import Cached
from skaffect.preprocessing import BeatDetector


def flags(times):
    return flag_intervals(np.asarray(times, float), np.ones(len(times), bool))


def dropped(times):
    return (np.flatnonzero(~flags(times)[1:]) + 1).tolist()


def rhythm(interval_at, n=300):
    times = [0.0]
    for _ in range(n):
        times.append(times[-1] + interval_at(times[-1]))
    return np.array(times)


def quiet(bpm=75, n=60):
    return np.cumsum(60 / bpm * (1 + 0.015 * np.random.default_rng(0).standard_normal(n)))


@pytest.mark.parametrize("bpm", [30, 60, 120, 220])
def test_a_quiet_rhythm_is_kept(bpm):
    assert dropped(quiet(bpm)) == []


@pytest.mark.parametrize("mean", [0.55, 0.8, 1.2])
@pytest.mark.parametrize("hertz", [0.1, 0.25])
@pytest.mark.parametrize("amplitude", [0.05, 0.1])
def test_sinusoidal_modulation_is_kept(mean, hertz, amplitude):
    assert dropped(rhythm(lambda t: mean + amplitude * np.sin(2 * np.pi * hertz * t))) == []


@pytest.mark.parametrize("mean", [0.6, 0.8, 1.1])
def test_strong_sinus_arrhythmia_is_kept(mean):
    assert flags(rhythm(lambda t: mean * (1 + 0.2 * np.sin(0.4 * np.pi * t))))[1:].mean() > 0.99
    # Quickening through each breath, then slowing at once.
    assert flags(rhythm(lambda t: mean * (1.15 - 0.3 * (t / 5 % 1))))[1:].mean() > 0.99


@pytest.mark.parametrize("rmssd", [0.03, 0.06, 0.1])
def test_white_jitter_is_kept(rmssd):
    intervals = 0.85 + rmssd / np.sqrt(2) * np.random.default_rng(1).standard_normal(3000)
    assert flags(np.cumsum(intervals)).mean() > 0.99


def test_a_rising_rate_is_kept():
    assert dropped(np.cumsum(np.linspace(1.2, 0.33, 80))) == []


@pytest.mark.parametrize("times", [[], [1.0], [0.2, 1.0], [0.0, 0.8, 1.75], [0.0, 0.95, 1.75]])
def test_short_rows_are_kept(times):
    assert flags(times).tolist() == [i > 0 for i in range(len(times))]


@pytest.mark.parametrize("n", [10, 60])
@pytest.mark.parametrize("bpm", [45, 75, 140])
@pytest.mark.parametrize("compensated", [True, False])
def test_a_premature_beat_costs_its_two_intervals(n, bpm, compensated):
    for beat in range(1, n - 1):
        times = quiet(bpm, n)
        times[beat : beat + 1 if compensated else n] -= 0.25 * 60 / bpm
        assert dropped(times) == [beat, beat + 1]


@pytest.mark.parametrize("n", [8, 60])
def test_a_missed_beat_costs_one_interval(n):
    for beat in range(1, n - 1):
        assert dropped(np.delete(quiet(n=n), beat)) == [beat]


@pytest.mark.parametrize("phase", np.arange(0.05, 1, 0.1))
def test_both_pieces_of_an_extra_beat_are_dropped(phase):
    times = quiet()
    times = np.insert(times, 30, times[29] + phase * (times[30] - times[29]))
    assert {30, 31} <= set(dropped(times)) <= {29, 30, 31, 32}


def test_bigeminy_has_no_normal_interval():
    assert not flags(np.cumsum(np.tile([0.55, 1.05], 40))).any()


def test_untrusted_intervals_do_not_set_the_level():
    intervals = np.r_[np.full(20, 0.4), np.full(4, 0.9), np.full(20, 0.4)]
    trusted = intervals > 0.5
    np.testing.assert_array_equal(flag_intervals(np.cumsum(intervals), trusted), trusted)


@pytest.mark.parametrize("interval", [0.1, 3.0])
def test_impossible_rates_are_dropped(interval):
    assert not flags(np.arange(20) * interval).any()


def test_lengths_must_match():
    with pytest.raises(ValueError, match="same length"):
        flag_intervals(np.arange(3.0), np.ones(2, bool))


@given(st.lists(st.tuples(st.floats(0, 3) | st.floats(), st.booleans()), max_size=60))
def test_normal_intervals_are_trusted_and_possible(beats):
    with np.errstate(all="ignore"):
        times = np.cumsum([interval for interval, _ in beats], dtype=float)
        intervals = np.diff(times, prepend=np.nan)
    trusted = np.array([flag for _, flag in beats], bool)
    before = trusted.copy()
    normal = flag_intervals(times, trusted)
    np.testing.assert_array_equal(trusted, before)
    assert trusted[normal].all()
    assert ((intervals[normal] > 0.2) & (intervals[normal] <= 2.5)).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_against_the_annotations_of_mitdb(real_data):
    wfdb = pytest.importorskip("wfdb")
    kept, caught = [], []
    for path in sorted(real_data("mitdb").glob("*.atr")):
        notes = wfdb.rdann(str(path.with_suffix("")), "atr")
        is_beat = np.isin(notes.symbol, list("NLRBAaJSVrFejnE/fQ?"))
        symbols = np.array(notes.symbol)[is_beat]
        normal = flags(notes.sample[is_beat] / notes.fs)[1:]
        sinus, ectopic = np.isin(symbols, list("NLRej")), np.isin(symbols, list("VAaJS"))
        caught.extend(~normal[ectopic[1:] | ectopic[:-1]])
        # In atrial fibrillation beats are labelled N, but there is no sinus rhythm to keep.
        if not any(note.startswith("(AFIB") for note in notes.aux_note):
            kept.extend(normal[sinus[1:] & sinus[:-1]])
    assert np.mean(kept) > 0.99
    assert np.mean(caught) > 0.7


@pytest.mark.parametrize("wrap", [lambda step: step, Cached])
def test_corrected_beats_are_kept_and_missing_ones_found(wrap):
    X = make_affect_study(1, channels=["ecg"], duration=30, random_state=0).data
    found = BeatDetector().fit_transform(X)
    corrected = found.copy()
    cell = found["ecg_beats"].iloc[0]
    corrected.iat[0, 1] = Beats(np.delete(np.asarray(cell), 5), duration=cell.duration)
    corrected.iat[1, 1] = None
    for given_rows, removed in (found, 0), (corrected, 1):
        again = wrap(BeatDetector()).fit_transform(given_rows)
        assert len(again["ecg_beats"].iloc[0]) == len(cell) - removed
        assert again[1:].equals(found[1:])
    assert wrap(BeatDetector(overwrite=True)).fit_transform(corrected).equals(found)
    with pytest.raises(ValueError, match="hold no beats"):
        BeatDetector().fit(X.assign(ecg_beats=70))
