"""Augmenters against their definitions, on arrays, frames and tensors; and the samplers."""

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline as sampling_pipeline
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skaffect import from_array, signal_frame, subjects
from skaffect._steps.augmenter import Draws
from skaffect._torch.augmenting import TorchDraws
from skaffect.augmentation import (
    AddNoise,
    Augment,
    Negate,
    Permute,
    PretextSampler,
    Scale,
    TimeFlip,
    TimeWarp,
)
from skaffect.augmentation._samplers import PAPER_TASKS
from skaffect.features import Cached, StatisticalFeatures
from skaffect.preprocessing import BeatDetector, Butterworth
from skaffect.windowing import WindowClassifier, Windower

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(6, 2560))
FRAME = from_array(RNG.normal(size=(6, 2, 200)), 50, ["ecg", "eda"], subject=list("aabbcc"))
LABELS = np.array(list("xyxyxy"))


def matrix(column):
    return np.array(column.tolist())


def test_the_fixed_ones():
    np.testing.assert_array_equal(Scale().fit_transform(ROWS), 1.1 * ROWS)
    np.testing.assert_array_equal(Negate().fit_transform(ROWS), -ROWS)
    np.testing.assert_array_equal(TimeFlip().fit_transform(ROWS), ROWS[:, ::-1])


@pytest.mark.parametrize("snr", [15, 0, -3])
def test_noise_is_white_and_gaussian_at_each_rows_own_ratio(snr):
    x = np.sin(np.arange(100_000)) * np.array([[1e-3], [50]]) + [[0], [20]]
    x[1, :5000] = np.nan
    noise = (AddNoise(snr, random_state=0).fit_transform(x) - x)[:, 5000:]
    np.testing.assert_allclose(
        10 * np.log10(np.nanmean(x**2, axis=1) / noise.var(axis=1)), snr, atol=0.06
    )
    assert stats.normaltest(noise[0]).pvalue > 0.01
    assert abs(np.corrcoef(noise[0, 1:], noise[0, :-1])[0, 1]) < 0.01


def test_every_other_order_comes_and_every_piece_goes_everywhere_alike():
    orders = Permute(3, random_state=0).fit_transform(np.tile([0, 1, 2], (200, 1)))
    assert len(np.unique(orders, axis=0)) == 5
    pieces = Permute(random_state=0).fit_transform(np.tile(np.arange(2560), (2000, 1)))
    pieces = pieces.reshape(2000, 20, 128)
    assert (np.diff(pieces) == 1).all()
    assert stats.chisquare(np.bincount(pieces[:, 7, 0].astype(int) // 128)).pvalue > 0.01


@given(st.integers(2, 300), st.integers(2, 40), st.integers(0, 99))
def test_permuting_keeps_every_sample_of_any_length(length, pieces, seed):
    ramps = np.tile(np.arange(length), (3, 1))
    result = Permute(pieces, random_state=seed).fit_transform(ramps)
    np.testing.assert_array_equal(np.sort(result), ramps)
    jumps = (np.diff(result) != 1).sum(axis=1)
    assert jumps.min() >= 1
    assert jumps.max() < pieces


@pytest.mark.parametrize(
    ("pieces", "sizes", "total"), [(9, (271, 299), 2579), (20, (122, 135), 2570)]
)
def test_warping_resizes_pieces_as_an_image_library_does(pieces, sizes, total):
    x, width = ROWS[0], 2560 // pieces
    parts = torch.tensor(x[: pieces * width]).view(pieces, 1, width)
    resized = [
        torch.nn.functional.interpolate(parts, n, mode="linear")[:, 0].numpy() for n in sizes
    ]
    starts = set()
    for found in TimeWarp(pieces=pieces, random_state=0).fit_transform(np.tile(x, (8, 1))):
        # Each piece is recognised by its middle, which no crop reaches.
        is_stretched = [np.isclose(found, piece[60], 0, 1e-9).any() for piece in resized[1]]
        whole = np.concatenate([resized[int(long)][k] for k, long in enumerate(is_stretched)])
        assert len(whole) == total
        (start,) = (k for k in range(total - 2559) if np.allclose(whole[k : k + 2560], found))
        starts.add(start)
    assert len(starts) > 2


@given(st.integers(1, 700), st.integers(2, 40), st.floats(1.01, 3), st.integers(0, 99))
def test_warping_any_length_goes_forward_within_the_row(length, pieces, factor, seed):
    ramps = np.tile(np.arange(length), (3, 1))
    result = TimeWarp(factor, pieces, random_state=seed).fit_transform(ramps)
    assert result.shape == ramps.shape
    assert (np.diff(result) >= 0).all()
    assert 0 <= result.min() <= result.max() <= length - 1
    assert length < 100 or (result != ramps).any(axis=1).all()


class SameDraws(TorchDraws):
    def normal_like(self, x):
        return torch.from_numpy(Draws(0).normal_like(x.numpy()))


@pytest.mark.parametrize(("cls", "length"), list(product(PAPER_TASKS, [2560, 333])))
def test_tensors_get_what_arrays_get(cls, length):
    x, augmenter = ROWS[:, :length].astype(np.float32), cls()
    keys = Draws(1).uniform(len(x), augmenter._n_keys())
    expected = augmenter._alter(x, None, keys, Draws(0))
    found = augmenter._alter(torch.tensor(x), None, torch.tensor(keys), SameDraws("cpu"))
    assert (expected.dtype, found.dtype) == (np.float32, torch.float32)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("cls", [AddNoise, Permute, TimeWarp])
def test_draws_differ_between_rows_and_repeat_only_with_a_seed(cls):
    twins, seeded, free = ROWS[[0, 0]], cls(random_state=1).fit(ROWS), cls().fit(ROWS)
    assert not np.array_equal(*seeded.transform(twins))
    np.testing.assert_array_equal(seeded.transform(twins), seeded.transform(twins))
    assert not np.array_equal(free.transform(twins), free.transform(twins))
    with pytest.raises(ValueError, match="random"):
        Cached(cls(random_state=1)).fit(FRAME)


@pytest.mark.parametrize("cls", [Permute, TimeWarp])
def test_a_rows_channels_stay_in_step_at_different_rates(cls):
    X = signal_frame(
        {"a": [np.arange(4000) / 400] * 3, "b": [np.arange(2000) / 200] * 3}, {"a": 400, "b": 200}
    )
    result = cls(random_state=0).fit_transform(X)
    assert np.abs(matrix(result["a"])[:, ::2] - matrix(result["b"])).max() < 0.05
    assert np.abs(matrix(result["b"]) - matrix(X["b"])).max() > 0.05


@pytest.mark.parametrize("first", [Permute(), TimeWarp()], ids=repr)
def test_slow_channels_stay_in_step_too_and_in_a_chain(first):
    rates = {"ecg": 256, "eda": 4}
    X = signal_frame(
        {name: [(np.arange(10 * hz) + 0.5) / hz] * 40 for name, hz in rates.items()}, rates
    )
    result = Augment(make_pipeline(first, Negate()), random_state=0).fit_resample(X)[0][40:]
    assert np.abs(matrix(result["ecg"])[:, 32::64] - matrix(result["eda"])).max() < 0.05
    assert (np.abs(matrix(result["eda"]) + matrix(X["eda"])).max(axis=1) > 0.02).all()


def test_a_table_of_features_is_no_signal():
    with pytest.raises(ValueError, match="before the feature step"):
        Augment(AddNoise()).fit_resample(StatisticalFeatures().fit_transform(FRAME), LABELS)


def test_other_columns_pass_and_stale_beats_are_refused():
    X = FRAME.assign(age=3.0)
    result = Negate(columns="eda").fit_transform(X)
    assert result[["ecg", "age"]].equals(X[["ecg", "age"]])
    np.testing.assert_array_equal(matrix(result["eda"]), -matrix(X["eda"]))
    with_beats = BeatDetector().fit_transform(signal_frame({"ecg": ROWS}, 256))
    assert Scale().fit_transform(with_beats)["ecg_beats"].equals(with_beats["ecg_beats"])
    with pytest.raises(ValueError, match="Put BeatDetector after"):
        TimeFlip().fit(with_beats)


def test_augmenters_need_no_torch():
    code = (
        "import sys; from skaffect.augmentation import PretextSampler;"
        "PretextSampler().fit_resample([range(50)]); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_copies_keep_their_subjects_and_labels():
    sampler = Augment([Negate(), AddNoise(random_state=0)], copies=2, random_state=0)
    X, y = sampler.fit_resample(FRAME, pd.Series(LABELS, FRAME.index))
    assert X.index.equals(FRAME.index[sampler.sample_indices_])
    assert X.dtypes.equals(FRAME.dtypes)
    assert y.tolist() == LABELS.tolist() * 5
    original, negated, noisy, _, noisy_again = matrix(X["ecg"]).reshape(5, 6, -1)
    np.testing.assert_array_equal([original, -negated], [matrix(FRAME["ecg"])] * 2)
    assert not np.array_equal(noisy, noisy_again)
    assert X.equals(sampler.fit_resample(FRAME, LABELS)[0])


def test_only_training_rows_are_augmented():
    sizes = []
    spy = FunctionTransformer(lambda X: sizes.append(len(X)) or X)
    model = sampling_pipeline(
        Augment([Scale()]), StatisticalFeatures("std"), spy, DummyClassifier()
    )
    assert len(model.fit(FRAME, LABELS).predict(FRAME)) == 6
    assert sizes == [12, 6]


def test_after_a_windower_copies_are_rows_of_their_own():
    steps = Windower(2), Augment([Scale()]), StatisticalFeatures("std")
    model = sampling_pipeline(*steps, WindowClassifier(LogisticRegression())).fit(FRAME, LABELS)
    assert len(model.predict(FRAME)) == 6
    X, y = Augment(Scale()).fit_resample(Windower(2).fit_transform(FRAME), LABELS)
    assert (X.index.get_level_values("row").tolist(), len(y)) == (
        np.arange(12).repeat(2).tolist(),
        12,
    )


@pytest.mark.parametrize("X", [FRAME, ROWS, ROWS.reshape(6, 2, -1), pd.DataFrame(ROWS)], ids=type)
def test_the_pretext_set_has_seven_versions(X):
    sampler = PretextSampler(random_state=0)
    versions, y = sampler.fit_resample(X)
    assert type(versions) is type(X)
    assert y.tolist() == np.arange(7).repeat(6).tolist()
    assert sampler.task_names_ == [
        "original",
        "add_noise",
        "scale",
        "negate",
        "time_flip",
        "permute",
        "time_warp",
    ]
    if X is FRAME:
        assert subjects(versions).tolist() == subjects(X).tolist() * 7
        X, versions = matrix(X["eda"]), matrix(versions["eda"])
    X, versions = np.asarray(X), np.asarray(versions)
    for number, expected in (0, X), (2, 1.1 * X), (3, -X), (4, X[..., ::-1]):
        np.testing.assert_array_equal(versions[y == number], expected)


def test_own_functions_transformers_and_chains():
    tasks = [np.abs, Butterworth(lowpass=5), make_pipeline(Negate(), TimeFlip()), np.abs]
    sampler = PretextSampler(tasks)
    _, rectified, smooth, turned, _ = matrix(sampler.fit_resample(FRAME)[0]["ecg"]).reshape(
        5, 6, -1
    )
    x = matrix(FRAME["ecg"])
    np.testing.assert_array_equal([rectified, turned], [np.abs(x), -x[:, ::-1]])
    np.testing.assert_allclose(smooth, Butterworth(lowpass=5, rate=50).fit_transform(x))
    assert sampler.task_names_ == ["original", "absolute", "butterworth", "pipeline", "absolute_4"]


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (Augment([AddNoise]), r"such as AddNoise\(\)"),
        (Augment([[AddNoise(), Scale()]]), "make_pipeline"),
        (Augment([Scale(1)]), "'factor' parameter"),
        (Augment([lambda x: x[:, 1:]]), "of the shape that it got"),
        (PretextSampler([]), "one or more tasks"),
    ],
)
def test_wrong_augmenters(sampler, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sampler.fit_resample(FRAME, LABELS)


def test_channels_that_are_not_chosen_come_back_as_copies():
    x = np.random.default_rng(0).normal(size=(3, 2, 64))
    np.testing.assert_array_equal(Negate(columns="x1", rate=64).fit_transform(x), x * [[1], [-1]])
    reordered = Negate(rate=64).fit(from_array(x, 64, ["x1", "x0"]))
    np.testing.assert_array_equal(reordered.transform(x), -x[:, ::-1])
    rows = x[:, 0].copy()
    assert not np.shares_memory(rows, Negate(columns=lambda _: False, rate=64).fit_transform(rows))


def test_a_frames_attributes_stay():
    X = from_array(np.ones((3, 2, 64)), 64, ["ppg", "eda"]).rename_axis(columns="channel")
    X.attrs["study"] = "mine"
    result = Negate(columns="ppg").fit_transform(X)
    assert (result.attrs, result.columns.name) == ({"study": "mine"}, "channel")
