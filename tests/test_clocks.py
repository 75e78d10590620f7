"""Time stamps of cameras, which sample unevenly, and of even devices that send packets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect import io
from skaffect._formats.grid import clock_of
from skaffect.features import HRVFeatures

from ._formats import xdf_stream

INTERVALS = 0.8 + 0.03 * np.sin(1.1 * np.arange(130))
RMSSD = 1000 * np.sqrt(np.mean(np.diff(INTERVALS) ** 2))
EVEN = np.arange(3000) / 30


def pulse(times):
    since = times[:, None] - INTERVALS.cumsum()
    waves = np.exp(-(((since - 0.2) / 0.09) ** 2)) + 0.4 * np.exp(-(((since - 0.45) / 0.14) ** 2))
    return waves.sum(axis=1)


def slowing(fps, at):
    return np.r_[EVEN[: 30 * at], np.arange(at, 100, 1 / fps)]


CAMERAS = {
    "uneven": lambda rng: rng.normal(1 / 30, 0.005, 3000).cumsum(),
    "slightly uneven": lambda rng: rng.normal(1 / 30, 0.002, 3000).cumsum(),
    "uneven about a schedule": lambda rng: EVEN + rng.uniform(-0.012, 0.012, 3000),
    "drops a few": lambda rng: EVEN[rng.random(3000) > 0.02],
    "drops many": lambda rng: EVEN[rng.random(3000) > 0.2],
    "uneven and drops": lambda rng: rng.normal(1 / 30, 0.004, 3000).cumsum()[
        rng.random(3000) > 0.05
    ],
    "halves its rate late": lambda rng: slowing(15, 60),
    "halves its rate early": lambda rng: slowing(15, 20),
    "slows": lambda rng: slowing(24, 50),
}


@pytest.mark.parametrize("jitter", [0, 0.002])
@pytest.mark.parametrize("camera", CAMERAS)
def test_a_cameras_frames_keep_their_true_times(camera, jitter):
    taken = CAMERAS[camera](rng := np.random.default_rng(0))
    stamps, x = taken + rng.normal(0, jitter, len(taken)), pulse(taken)
    X = io.from_wide(pd.DataFrame({"time": stamps, "ppg": x + rng.normal(0, 0.01, len(x))}))
    assert X["ppg"].dtype.rate == 30
    assert HRVFeatures("rmssd").fit_transform(X).iloc[0, 0] == pytest.approx(RMSSD, rel=0.07)


def test_a_cameras_pause_is_a_gap_and_a_wrong_rate_is_refused():
    taken = CAMERAS["uneven"](np.random.default_rng(0))
    taken = taken[(taken < 40) | (taken > 42)]
    (x,) = clock_of(taken, 30).place([pulse(taken)])
    grid = taken[0] + np.arange(len(x)) / 30
    np.testing.assert_allclose(grid[np.isnan(x)][[0, -1]], [40, 42], atol=0.05)
    np.testing.assert_allclose(np.where(np.isnan(x), 0, x - pulse(grid))[:-1], 0, atol=0.03)
    with pytest.raises(ValueError, match="fit rate=60"):
        clock_of(taken, 60)


@pytest.mark.parametrize("memory", [0, 0.9, 0.99])
def test_the_delay_of_stamps_does_not_reach_an_even_signal(memory):
    """A delay that changes slowly looks like uneven frames, and only the signal tells."""
    delays = np.convolve(np.random.default_rng(0).normal(0, 0.004, 3000), memory ** np.arange(500))
    (x,) = clock_of(EVEN + delays[:3000], 30).place([pulse(EVEN)])
    np.testing.assert_array_equal(x, pulse(EVEN))


def packets(style, size, rate, jitter, lost, seed=0):
    """Return the stamps and numbers of the samples in 120 packets, but for the `lost` ones."""
    rng, sent = np.random.default_rng(seed), np.setdiff1d(np.arange(120), list(lost))
    arrivals = 500 + (sent + 1 + rng.uniform(0, jitter, len(sent))) * size / rate
    within = {
        "on arrival": rng.lognormal(np.log(7e-6), 0.6, (len(sent), size)).cumsum(axis=1),
        "shared": np.zeros(size),
        "counted back": (np.arange(size) - size + 1) / rate,
    }[style]
    numbers = sent[:, None] * size + np.arange(size, dtype=float)
    return np.maximum.accumulate((arrivals[:, None] + within).ravel()), numbers.ravel()


def in_place(numbers):
    whole = np.arange(numbers[-1] + 1)
    return np.where(np.isin(whole, numbers), whole, np.nan)


@given(
    st.sampled_from(["on arrival", "shared", "counted back"]),
    st.sampled_from([(73, 130), (12, 256), (5, 50), (400, 130)]),
    st.floats(0.02, 0.3),
    st.sets(st.integers(2, 117), max_size=12),
    st.integers(0, 99),
)
def test_packets_are_no_gaps_and_lost_packets_are(style, device, jitter, lost, seed):
    stamps, numbers = packets(style, *device, jitter, lost, seed)
    clock = clock_of(stamps, device[1])
    np.testing.assert_array_equal(clock.place([numbers])[0], in_place(numbers))


def test_packets_that_a_stall_holds_back_are_not_lost():
    stamps, numbers = packets("on arrival", 73, 130, 0.1, [])
    held = slice(73 * 40, 73 * 50)
    stamps[held] = stamps[held][-1] - 7e-6 * np.arange(730)[::-1]
    np.testing.assert_array_equal(clock_of(stamps).place([numbers])[0], numbers)


def test_packets_in_xdf_and_csv(tmp_path):
    sent = [packets("on arrival", 73, 130, 0.1, [20 + k, 70, 71], seed=k) for k in range(5)]
    streams = [xdf_stream(k + 1, f"ECG{k}", 130, *own) for k, own in enumerate(sent)]
    (tmp_path / "a.xdf").write_bytes(b"XDF:" + b"".join(streams))
    X = io.read(tmp_path / "a.xdf")
    for k, (_, numbers) in enumerate(sent):
        x = np.asarray(X[f"ecg{k}"].iloc[0])
        assert X[f"ecg{k}"].dtype.rate == 130
        late = np.isfinite(x).argmax()
        assert late <= 2
        np.testing.assert_array_equal(x[late:], in_place(numbers))

    pd.DataFrame({"time": sent[0][0], "ecg": sent[0][1]}).to_csv(tmp_path / "a.csv", index=False)
    (x,) = io.read(tmp_path / "a.csv")["ecg"]
    assert x.rate == 130
    np.testing.assert_array_equal(x, in_place(sent[0][1]))


@pytest.mark.parametrize(("rate", "tick"), [(8, 0.1), (700, 0.001), (64, 1), (51.2, 0.1)])
def test_rounded_stamps_around_a_gap(rate, tick):
    numbers = np.r_[0 : int(20.3 * rate), int(30.6 * rate) : int(60.4 * rate)].astype(float)
    (x,) = clock_of(np.floor(numbers / rate / tick + 1e-9) * tick, rate).place([numbers])
    np.testing.assert_array_equal(x, in_place(numbers))
