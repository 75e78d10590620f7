"""Live answers are the offline ones, however the samples arrive."""

import pickle
import re
import runpy
import sys
import tracemalloc
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skaffect import Beats, Signal, SignalDtype, io, signal_frame, subjects
from skaffect.augmentation import AddNoise
from skaffect.datasets import load_stress_predict, make_affect_study
from skaffect.ensemble import FusionClassifier
from skaffect.features import (
    Cached,
    Deltas,
    HRVFeatures,
    PhysioFeatures,
    SignalQuality,
    StatisticalFeatures,
)
from skaffect.labels import DelayedRegressor
from skaffect.model_selection import SubjectKFold
from skaffect.nn import SequenceLSTMClassifier, TimeCNNClassifier
from skaffect.preprocessing import (
    BeatDetector,
    Butterworth,
    LogCompressor,
    Resampler,
    SubjectScaler,
    Winsorizer,
)
from skaffect.recipes import stress_pipeline
from skaffect.streaming import StreamPredictor
from skaffect.windowing import (
    Trimmer,
    WindowClassifier,
    Windower,
    WindowPooling,
    WindowRegressor,
    make_windows,
    predict_windows,
)

RATES = {"a": 4.5, "b": 10.24}
EXAMPLE = str(Path(__file__).parents[1] / "examples/live.py")


def noise(n_rows, seconds=40, seed=0, rates=RATES):
    rng = np.random.default_rng(seed)
    signals = {
        name: [rng.normal(i % 2, 1 + i // 4, int(seconds * rate)) for i in range(n_rows)]
        for name, rate in rates.items()
    }
    rows = np.arange(n_rows)
    names = np.array(["rest", "task", "pause", "talk"])[rows % 4]
    return signal_frame(signals, rates, subject=rows // 4, recording=names), rows % 2


X, Y = noise(12)
XW, YW = make_windows(X, Y, length=7, step=3)
NEW = noise(1, 39.5, seed=1)[0]


def stats():
    return StatisticalFeatures(["mean", "std", "slope"])


def linear():
    return make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression()
    )


def trees(kind=ExtraTreesClassifier):
    return kind(12, min_samples_leaf=3, random_state=0)


@pytest.fixture(scope="module")
def model():
    return make_pipeline(stats(), linear()).fit(XW, YW)


@pytest.fixture(scope="module")
def study():
    return make_affect_study(3, channels=["ecg", "eda"], random_state=0, return_X_y=True)


def samples(recording):
    return {name: np.array(cell) for name, cell in recording.iloc[0].items()}


def replay(stream, recording, n_chunks=7):
    split = {name: np.array_split(x, n_chunks) for name, x in samples(recording).items()}
    chunks = ({name: parts[i] for name, parts in split.items()} for i in range(n_chunks))
    return pd.concat([*map(stream.push, chunks), stream.flush()], ignore_index=True)


def windows_of(recording, length=7, step=3, **options):
    return make_windows(recording, None, length, step, **options)[0]


def assert_offline(answers, model, windows):
    np.testing.assert_array_equal(answers["start"], windows.index.get_level_values("start"))
    live = answers.filter(like="prediction").to_numpy(float)
    np.testing.assert_allclose(live, np.c_[model.predict(windows)], rtol=0, atol=1e-12)
    if hasattr(model, "predict_proba"):
        live = answers[[f"proba_{name}" for name in model.classes_]]
        np.testing.assert_allclose(live, model.predict_proba(windows), rtol=0, atol=1e-12)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ab"]), st.integers(0, 90)), max_size=30))
def test_chunks_of_any_size_and_order_give_the_offline_answers(model, pushes):
    stream, rest, answers = StreamPredictor(model), samples(NEW), []
    for names, size in pushes:
        answers.append(stream.push({name: rest[name][:size] for name in names}))
        rest |= {name: rest[name][size:] for name in names}
    answers = pd.concat([*answers, stream.push(rest), stream.flush()], ignore_index=True)
    assert_offline(answers, model, windows_of(NEW))
    assert answers.equals(replay(stream.reset(), NEW, 1))


@settings(max_examples=25)
@given(
    rate=st.sampled_from([0.7, 1.5, 4.5, 33.3, 51.2]),
    length=st.sampled_from([5, 7, 7.3]),
    step=st.sampled_from([2.1, 3, 11]),
    seconds=st.sampled_from([16, 22, 25.5]),
    trim=st.sampled_from([0, 1.7]),
)
def test_windows_lie_on_the_windowers_grid(rate, length, step, seconds, trim):
    X, y = noise(2, seconds, rates={"a": rate})
    steps = Windower(length, step, trim=(trim, 0)), stats(), WindowRegressor(Ridge())
    model = make_pipeline(*steps).fit(X, y)
    answers, expected = replay(StreamPredictor(model), X[:1], 40), predict_windows(model, X[:1])
    np.testing.assert_array_equal(answers["start"], expected.index.get_level_values("start"))
    np.testing.assert_allclose(answers["end"] - answers["start"], length)
    np.testing.assert_allclose(answers["prediction"], expected, atol=1e-12)


def test_a_window_is_answered_with_its_last_sample(model):
    stream, x = StreamPredictor(model), samples(NEW)
    nothing = stream.push({"a": x["a"][:32], "b": x["b"][:71]})
    answer = stream.push({"a": None, "b": x["b"][71]})
    assert (len(nothing), len(answer)) == (0, 1)
    assert list(answer) == ["start", "end", "prediction", "proba_0", "proba_1", "present"]
    assert nothing.dtypes.equals(answer.dtypes)
    nothing["mine"] = 1
    assert "mine" not in stream.push({})
    rest = stream.push({"a": x["a"][32:], "b": x["b"][72:]})
    assert_offline(pd.concat([answer, rest]), model, windows_of(NEW))


def vote():
    members = [("linear", linear()), ("none", "drop"), ("trees", trees(RandomForestClassifier))]
    return VotingClassifier(members, voting="soft", weights=[1, 5, 2])


def by_name(table):
    return table[["b_mean", "a_std"]].fillna(0)


MODELS = {
    "vote": lambda: make_pipeline(Cached(stats()), LogCompressor(), vote()),
    "frames": lambda: make_pipeline(
        stats(), SimpleImputer(add_indicator=True), PCA(3), trees()
    ).set_output(transform="pandas"),
    "recipe": lambda: (
        stress_pipeline()
        .set_params(features=stats(), clip__kw_args={"min": -1, "max": 1})
        .set_params(classify__trees__n_estimators=5)
        .set_output(transform="pandas")
    ),
    "function": lambda: make_pipeline(
        stats(), LogCompressor(), FunctionTransformer(by_name), StandardScaler(), SVC()
    ),
    "boosting": lambda: make_pipeline(stats(), HistGradientBoostingClassifier(max_iter=3)),
    "threshold": lambda: make_pipeline(stats(), FixedThresholdClassifier(trees(), threshold=0.1)),
    "search": lambda: GridSearchCV(
        make_pipeline(stats(), "passthrough", trees()),
        {"extratreesclassifier__max_depth": [1, 3]},
        cv=SubjectKFold(2),
    ),
    "sampler": lambda: make_sampling_pipeline(stats(), RandomUnderSampler(), trees()),
    "frozen": lambda: FrozenEstimator(make_pipeline(make_pipeline(stats()), trees()).fit(XW, YW)),
    "union": lambda: make_pipeline(make_union(Cached(stats()), stats()), trees()),
    "fusion": lambda: FusionClassifier(
        [(name, make_pipeline(stats(), trees())) for name in RATES], columns={"a": "a", "b": "b"}
    ),
    "regressor": lambda: make_pipeline(stats(), trees(ExtraTreesRegressor)),
}


@pytest.mark.parametrize("name", MODELS)
def test_any_model_streams_exactly_and_is_left_unchanged(name, monkeypatch):
    model, x = MODELS[name]().fit(XW, YW), samples(NEW)
    x["a"][50:100] = np.nan
    recording, before = signal_frame(x, RATES), pickle.dumps(model)
    with monkeypatch.context() as patch:
        patch.setattr("skaffect.features._cache.cached.Store", None)  # nothing goes to a disk
        answers = replay(StreamPredictor(model), recording)
    assert pickle.dumps(model) == before
    windows = windows_of(recording)
    assert_offline(answers, model, windows)
    if hasattr(model, "predict_proba"):
        alone = [model.predict_proba(windows[i : i + 1])[0, 1] for i in (0, 4)]
        assert answers["proba_1"][[0, 4]].tolist() == alone


def test_several_targets_and_named_classes():
    targets = make_pipeline(stats(), Ridge()).fit(XW, np.c_[YW, -2 * YW])
    assert_offline(replay(StreamPredictor(targets), NEW), targets, windows_of(NEW))
    named = make_pipeline(stats(), vote()).fit(XW, np.array(["calm", "stress"])[YW])
    answers = replay(StreamPredictor(named), NEW)
    assert answers["prediction"].tolist() == named.predict(windows_of(NEW)).tolist()
    assert {"proba_calm", "proba_stress"} < set(answers)


def test_a_network_streams():
    X, y = noise(8, rates={"a": 16})
    model = TimeCNNClassifier(max_epochs=1, random_state=0).fit(*make_windows(X, y, 10, 5))
    answers = replay(StreamPredictor(model), X[:1])
    expected = model.predict_proba(windows_of(X[:1], 10, 5))
    np.testing.assert_allclose(answers.filter(like="proba"), expected, atol=1e-6)


def test_the_readmes_pipeline_runs_its_first_steps_per_window(study):
    model = make_pipeline(
        Butterworth(highpass=0.5, columns="ecg"),
        BeatDetector(),
        Windower(length=60, step=30),
        PhysioFeatures(),
        WindowClassifier(trees(RandomForestClassifier)),
    ).fit(*study)
    stream, recording = StreamPredictor(model), study[0][1:2]
    assert stream.per_window_steps == ["Butterworth", "BeatDetector"]
    assert "Butterworth, BeatDetector" in repr(stream)
    answers = replay(stream, recording)
    assert_offline(answers, model, windows_of(recording, 60, 30))
    whole = predict_windows(model, recording, "predict_proba")
    np.testing.assert_allclose(answers["proba_1"], whole[1], atol=0.2)


def test_steps_fitted_on_recordings_join_a_model_fitted_on_windows():
    first = make_pipeline(Resampler(8), Trimmer(4, 0)).fit(X)
    rest = make_pipeline(stats(), linear()).fit(*make_windows(first.transform(X), Y, 10, 5))
    stream = StreamPredictor(make_pipeline(first, rest))
    assert (stream.length, stream.step, stream.per_window_steps) == (10, 5, ["Resampler"])
    expected = rest.predict_proba(first[0].transform(windows_of(NEW, 10, 5, trim=(4, 0))))
    np.testing.assert_allclose(replay(stream, NEW).filter(like="proba"), expected, atol=1e-12)


def test_real_recordings_equal_offline(real_data):
    folder = real_data("stress-predict")
    X, y = load_stress_predict(folder, subjects=["S02", "S03"], return_X_y=True, progress=False)
    model = stress_pipeline().fit(*make_windows(X, y, length=60, step=30))
    recording = io.read(folder / "Raw_data/S04", channels=list(X))
    recording = windows_of(recording, 900, 10_000).droplevel("start")
    answers = replay(StreamPredictor(model), recording, 901)
    assert_offline(answers, model, windows_of(recording, 60, 30))
    assert answers["proba_1"].std() > 0.01


def test_beats_stream_with_their_flags_or_are_judged_per_window(study):
    X = BeatDetector().fit_transform(study[0])[["ecg_beats"]]
    model = make_pipeline(HRVFeatures(), linear()).fit(*make_windows(X, study[1], 60, 30))
    beats, stream = X.iloc[1, 0], StreamPredictor(model)
    times, flags = np.asarray(beats), np.append(False, beats.normal)
    answers = [stream.push({"ecg_beats": ([t], [f])}) for t, f in zip(times, flags, strict=True)]
    answers = pd.concat([*answers, stream.push({"ecg_beats": []}, times=180)])
    assert_offline(answers, model, windows_of(X[1:2], 60, 30))
    assert answers["present"].min() > 0.9

    alone = signal_frame({}, {}, beats={"ecg_beats": Beats(times[times < 60], duration=60)})
    answer = stream.reset().push({"ecg_beats": times[times < 65]})
    assert answer["proba_1"].item() == model.predict_proba(alone)[0, 1]
    for wrong in np.diff(times), times * 1000:
        with pytest.raises(ValueError, match="running sum"):
            stream.reset().push({"ecg_beats": wrong})
    with pytest.raises(ValueError, match="flags"):
        stream.push({"ecg_beats": times[:2, None]})
    with pytest.raises(ValueError, match=r"as beats.*got signal"):
        stream.push({"ecg_beats": Signal(times, SignalDtype(4))})


def test_ordinary_columns_are_given_once_and_unread_ones_are_not_needed():
    def extended(X):
        return X.assign(age=20 + 9 * subjects(X), site=np.where(subjects(X), "lab", "home"))

    columns = make_column_transformer(
        (stats(), ["a"]), (OneHotEncoder(), ["site"]), (StandardScaler(), ["age"])
    )
    model = make_pipeline(columns, linear()).fit(extended(XW), YW)
    with pytest.raises(ValueError, match=r"constants=.*\['age', 'site'\]"):
        StreamPredictor(model)
    stream = StreamPredictor(model, constants={"age": 20, "site": "home"})
    assert_offline(stream.push({"a": samples(NEW)["a"]}), model, extended(windows_of(NEW)))

    only_a = make_pipeline(StatisticalFeatures(columns="a"), linear()).fit(extended(XW), YW)
    assert_offline(replay(StreamPredictor(only_a), NEW), only_a, extended(windows_of(NEW)))
    assert replay(StreamPredictor(only_a), NEW[["b"]]).empty


def test_the_grid_is_remembered_or_asked_for():
    shuffled = np.random.default_rng(0).permutation(len(XW))[:60]
    stream = StreamPredictor(make_pipeline(stats(), linear()).fit(XW.iloc[shuffled], YW[shuffled]))
    assert (stream.length, stream.step) == (7, 3)
    model = make_pipeline(stats(), linear()).fit(pd.concat([X[:2], noise(2, 30)[0]]), Y[:4])
    with pytest.raises(ValueError, match="Pass length= and step="):
        StreamPredictor(model)
    assert_offline(replay(StreamPredictor(model, 7, 3), NEW), model, windows_of(NEW))


def test_the_grid_suits_every_member_of_an_ensemble():
    model = MODELS["fusion"]().fit(*make_windows(X, Y, 7.25, 3))  # 7.3 s would do for "a" alone
    assert_offline(replay(StreamPredictor(model), NEW), model, windows_of(NEW, 7.25))


def test_like_names_channels_that_no_step_remembers():
    def levels(X):
        return [[np.mean(cell) for cell in row] for row in X.to_numpy()]

    model = make_pipeline(FunctionTransformer(levels), linear()).fit(XW, YW)
    with pytest.raises(ValueError, match="like="):
        StreamPredictor(model, 7, 3)
    assert_offline(replay(StreamPredictor(model, 7, 3, like=X), NEW), model, windows_of(NEW))


def test_stamped_dropouts_are_gaps_and_empty_windows_have_no_answer(model):
    x, stream = samples(NEW), StreamPredictor(model, start=1.8e9)
    before = stream.push({"a": x["a"][:36], "b": x["b"][:100]})
    times = {"a": 1.8e9 + 117 / 4.5, "b": 1.8e9 + 256 / 10.24}
    answers = pd.concat([before, stream.push({"a": x["a"][117:], "b": x["b"][256:]}, times)])
    answers["start"] -= 1.8e9
    x["a"][36:117] = x["b"][100:256] = np.nan
    windows = windows_of(signal_frame(x, RATES))
    shares = windows.map(lambda cell: np.isfinite(cell).mean()).astype(float).mean(axis=1)
    assert (shares == 0).sum() == 3
    assert_offline(answers, model, windows[shares > 0])
    np.testing.assert_allclose(answers["present"], shares[shares > 0])


def test_jitter_joins_imprecise_stamps(model):
    x, stream = samples(NEW), StreamPredictor(model, jitter=0.5)
    answers = [
        stream.push({name: np.array_split(x[name], 4)[i] for name in x}, 9.85 * i + 0.3 * (-1) ** i)
        for i in range(4)
    ]
    assert_offline(pd.concat(answers), model, windows_of(NEW))


def test_a_huge_jump_in_time_costs_nothing(model):
    stream = StreamPredictor(model)
    stream.push(samples(NEW))
    answers = stream.push(samples(NEW), times=9e11)
    assert answers["start"].tolist()[:5] == [33, 36, 39, 9e11 - 6, 9e11 - 3]
    assert len(pickle.dumps(stream)) < 20_000


@pytest.mark.parametrize("size", [1, 9, 100])
def test_a_silent_channel_delays_answers_but_does_not_change_them(model, size):
    x, stream = samples(NEW), StreamPredictor(model, max_lag=5)
    stream.push({"b": x["b"][:50]})
    answers = pd.concat(stream.push({"a": x["a"][i : i + size]}) for i in range(0, 177, size))
    assert len(answers) == ((176 // size * size / 4.5 - 5 - 7) // 3) + 1
    x["b"][50:] = np.nan
    expected = windows_of(signal_frame(x, RATES))
    assert_offline(pd.concat([answers, stream.flush()]), model, expected)

    with pytest.raises(ValueError, match="pass times="):
        stream.push({"b": np.ones(5)})
    with pytest.warns(UserWarning, match="Only later windows"):
        stream.push({"b": np.ones(200)}, times=30)
    assert stream.push({"a": np.ones(20)})["present"].tolist() == [1, 1]


def test_whole_channels_may_come_one_after_the_other(model):
    x, stream = samples(NEW), StreamPredictor(model, max_lag=0)
    assert stream.push({"a": x["a"]}).empty
    assert_offline(stream.push({"b": x["b"]}), model, windows_of(NEW))


def test_missing_features_cost_only_their_windows():
    model, x = make_pipeline(stats(), LogisticRegression()).fit(XW, YW), samples(NEW)
    x["a"][:20] = np.nan
    with pytest.warns(UserWarning, match="has no answer.*SimpleImputer"):
        answers = StreamPredictor(model).push(x)
    assert_offline(answers, model, windows_of(signal_frame(x, RATES))[1:])


def peak_memory(run):
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_is_constant(model):
    stream, chunk = StreamPredictor(model, step=2000), np.ones(1000)
    stream.push({"a": chunk, "b": chunk})
    with_b_silent = peak_memory(lambda: any(stream.push({"a": chunk}) is None for _ in range(500)))
    assert with_b_silent < 500 * chunk.nbytes / 10

    huge = {name: np.ones(int(rate * 200_000), np.int16) for name, rate in RATES.items()}
    stream = StreamPredictor(model, step=10_000)
    assert peak_memory(lambda: stream.push(huge)) < huge["b"].nbytes / 10
    assert len(pickle.dumps(stream)) < 20_000


@pytest.mark.parametrize(
    ("chunks", "times", "message"),
    [
        ({"c": [1]}, None, "got one of 'c'"),
        ({"b": np.ones((3, 2))}, None, "one run of samples"),
        ({"b": ["one"]}, None, "real numbers"),
        ({"b": NEW["a"].iloc[0]}, None, "10.24 Hz.*got.*4.5 Hz"),
        ({"b": Signal(np.ones(3), SignalDtype(10.24, "eda"))}, None, "other.*got.*eda"),
        ({"b": Beats([1, 2], duration=3)}, None, "10.24 Hz.*got beats"),
        ({"b": [1]}, {"b": 2}, "raise jitter"),
        ({"b": [1]}, {"b": np.nan}, "one number of seconds"),
        ({"b": [1]}, {"b": 1e300}, "one number of seconds"),
        ({"b": [1]}, {"B": 50}, "times for the chunks"),
    ],
)
def test_a_refused_push_changes_nothing(model, chunks, times, message):
    x, stream = samples(NEW), StreamPredictor(model)
    first = stream.push({name: x[name][:80] for name in x})
    with pytest.raises((TypeError, ValueError), match=message):
        stream.push({"a": np.zeros(500), **chunks}, times)
    rest = pickle.loads(pickle.dumps(stream)).push({name: x[name][80:] for name in x})
    assert_offline(pd.concat([first, rest]), model, windows_of(NEW))


def test_a_cell_in_another_unit_is_refused_as_it_is_offline():
    def study(unit):
        return signal_frame({"eda": list(map(np.asarray, X["a"]))}, 4.5, units={"eda": unit})

    stream = StreamPredictor(make_pipeline(stats(), linear()).fit(study("µS"), Y), 7)
    with pytest.raises(ValueError, match=r"µS.*got.*nS"):
        stream.push(study("nS").iloc[0])
    assert len(stream.push(study("µS").iloc[0])) == 5


def test_tables_series_lists_and_integers_are_chunks(model):
    X, y = noise(4, rates={"a": 4, "b": 4})
    even = make_pipeline(stats(), linear()).fit(*make_windows(X, y, 7, 3))
    table = (3 * pd.DataFrame(samples(X))).astype("int16")
    stream = StreamPredictor(even)
    answers = [
        stream.push(table[:50]),
        stream.push(table.iloc[50]),
        stream.push({"a": table["a"][51:90], "b": table["b"][51:90].tolist()}),
        stream.push({"a": table[["a"]][90:], "b": table["b"][90:].astype("Int16")}),
    ]
    whole = signal_frame({name: table[name].to_numpy() for name in table}, 4)
    assert_offline(pd.concat(answers), even, windows_of(whole))
    assert_offline(StreamPredictor(model).push(NEW.iloc[0]), model, windows_of(NEW))
    for uneven in table, table.iloc[0]:
        with pytest.raises(ValueError, match="share one rate"):
            StreamPredictor(model).push(uneven)
    with pytest.raises(ValueError, match="each channel once"):
        stream.push(table[["a", "a"]])


def test_warnings_have_few_texts_since_python_remembers_each():
    model = make_pipeline(stats(), LogisticRegression()).fit(XW, YW)
    stream = StreamPredictor(model, max_lag=0)
    with pytest.warns(UserWarning, match="no answer|later windows") as seen:
        for i in range(4, 12):
            stream.push({"a": np.arange(45), "b": [1]}, times={"a": 10 * i, "b": 10 * i - 30})
    assert len(seen) > 2 == len({str(warning.message) for warning in seen})


def test_a_failing_step_loses_nothing_and_chunks_are_not_kept():
    countdown = []

    def flaky(X):
        if countdown and countdown.pop():
            raise RuntimeError
        return X

    model, x = make_pipeline(stats(), FunctionTransformer(flaky), linear()), samples(NEW)
    stream, reused = StreamPredictor(model.fit(XW, YW)), x["a"][:20].copy()
    countdown += [True, False, False]
    stream.push({"a": reused})
    reused[:] = 0
    with pytest.raises(RuntimeError):
        stream.push({"a": x["a"][20:], "b": x["b"]})
    assert_offline(stream.push({"a": x["a"][20:], "b": x["b"]}), model, windows_of(NEW))


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("WindowPooling", lambda: [Windower(7), stats(), WindowPooling(), Ridge()]),
        ("Winsorizer", lambda: [Winsorizer(scope="subject"), stats(), Ridge()]),
        ("Deltas", lambda: [make_union(make_pipeline(stats(), Deltas())), linear()]),
        ("SubjectScaler", lambda: [stats(), SubjectScaler(), Ridge()]),
        ("AddNoise", lambda: [AddNoise(), stats(), Ridge()]),
        ("last=20", lambda: [Windower(7, last=20), stats(), WindowRegressor(Ridge())]),
        (
            "DelayedRegressor",
            lambda: [Windower(7), stats(), WindowRegressor(DelayedRegressor(Ridge(), 7))],
        ),
        (
            "SequenceLSTMClassifier",
            lambda: [
                Windower(7),
                stats(),
                SequenceLSTMClassifier(labels="recording", max_epochs=1),
            ],
        ),
    ],
)
def test_steps_that_cannot_stream_are_refused_by_name(name, steps):
    model = make_pipeline(*steps()).fit(X, Y)
    with pytest.raises(ValueError, match=name):
        StreamPredictor(model)


def test_wrong_settings_are_refused(model):
    with pytest.raises(NotFittedError):
        StreamPredictor(stress_pipeline())
    for options, message in [
        ({"length": 1e12}, "in seconds"),
        ({"step": 1e-9}, "at least one sample"),
        ({"max_lag": -1}, "max_lag"),
        ({"calibration": 60}, "has none"),
        ({"constants": {"age": 3}}, "constants="),
    ]:
        with pytest.raises(ValueError, match=message):
            StreamPredictor(model, **options)


def personal(**options):
    return make_pipeline(stats(), SubjectScaler(**options), linear()).fit(XW, YW)


def calibrated(model, windows):
    model = deepcopy(model)
    model[1].calibrate(model[0].transform(windows))
    return model


@pytest.mark.parametrize("options", [{}, {"method": "subtract", "baseline": "rest"}])
def test_calibration_equals_offline_even_under_a_training_subjects_name(options):
    model, own = personal(**options), noise(2, seed=2)[0]
    assert set(subjects(own)) < set(model[1].statistics_)
    expected, before = calibrated(model, windows_of(own)), pickle.dumps(model)
    for frame in own, windows_of(own):
        answers = replay(StreamPredictor(model, calibration=frame), NEW)
        assert_offline(answers, expected, windows_of(NEW))
    known = replay(StreamPredictor(model, known_subject=0), NEW)
    model[1].set_params(trust_names=True)
    assert_offline(known, model, windows_of(NEW))
    model[1].set_params(trust_names=False)
    assert not np.allclose(known["proba_1"], answers["proba_1"])

    stream, expected = (
        StreamPredictor(model, calibration=19),
        calibrated(model, windows_of(NEW)[:5]),
    )
    assert stream.push({name: x[:80] for name, x in samples(own).items()}).empty
    with pytest.warns(UserWarning, match="calibration needs 19 s"):
        stream.flush()
    for n_chunks in 1, 50:
        stream = pickle.loads(pickle.dumps(stream)).reset()
        assert_offline(replay(stream, NEW, n_chunks), expected, windows_of(NEW))
    assert pickle.dumps(model) == before


def test_scalers_of_signals_and_nested_ones_are_calibrated():
    own = noise(2, seed=2)[0]
    inner = VotingClassifier([("own", make_pipeline(SubjectScaler(), linear()))], voting="soft")
    model = make_pipeline(SubjectScaler(), Windower(7, 3), stats(), WindowClassifier(inner))
    answers = replay(StreamPredictor(model.fit(X, Y), calibration=own), NEW)
    model[0].calibrate(own)
    model[-1].estimator_.estimators_[0][0].calibrate(model[:-1].transform(own))
    expected = predict_windows(model, NEW, "predict_proba")
    np.testing.assert_allclose(answers.filter(like="proba"), expected, atol=1e-12)


def test_calibration_sees_the_filters_edges_as_the_answers_do():
    first = make_pipeline(Butterworth(lowpass=0.2), Trimmer(3, 3)).fit(X)
    rest = make_pipeline(stats(), SubjectScaler(), linear())
    rest.fit(*make_windows(first.transform(X), Y, 7, 3))
    own = noise(2, seed=2)[0]
    expected = calibrated(rest, first[0].transform(windows_of(own, trim=3)))
    for frame in own, windows_of(own, trim=3):
        answers = replay(StreamPredictor(make_pipeline(first, rest), calibration=frame), NEW)
        assert_offline(answers, expected, first[0].transform(windows_of(NEW, trim=(3, 0))))


def test_one_short_recording_calibrates_a_scaler_of_signals():
    steps = SubjectScaler(), Windower(7, 3), StatisticalFeatures("mean", columns="b")
    model = make_pipeline(*steps, WindowRegressor(Ridge())).fit(X, Y)
    answers, x = replay(StreamPredictor(model, calibration=25), NEW), samples(NEW)
    x["b"] = (x["b"] - x["b"][:256].mean()) / x["b"][:256].std()
    means = [[np.mean(cell)] for cell in windows_of(signal_frame(x, RATES))["b"]]
    expected = model[-1].predict(pd.DataFrame(means, columns=["b_mean"]))
    np.testing.assert_allclose(answers["prediction"], expected)


def test_calibration_waits_for_data_and_refuses_what_cannot_serve():
    model = personal()
    answers = StreamPredictor(model, calibration=19).push(samples(NEW), times=3e9)
    assert answers["start"].iloc[0] == 3e9 - 3
    assert answers["proba_1"].std() > 0.01
    empty = signal_frame({name: x * np.nan for name, x in samples(NEW).items()}, RATES)
    for options, message in [
        ({"calibration": 4}, "too short"),
        ({"calibration": 1e12}, "in seconds"),
        ({"calibration": X}, "one person's"),
        ({"calibration": NEW[["a"]]}, r"lacks \['b'\]"),
        ({"calibration": empty}, "nothing but NaN"),
        ({"known_subject": "nobody"}, "known_subject among"),
    ]:
        with pytest.raises(ValueError, match=message):
            StreamPredictor(model, **options)
    judging = make_pipeline(make_union(stats(), SignalQuality()), SubjectScaler(), linear())
    judging[0].set_output(transform="pandas")
    with pytest.raises(ValueError, match="nothing but NaN"):
        StreamPredictor(judging.fit(XW, YW), calibration=empty)


def test_calibration_after_a_dropout_does_not_depend_on_how_the_gap_is_told():
    model, x = personal(), samples(noise(1, 100, seed=3)[0])
    stamped = StreamPredictor(model, calibration=60).push(x, times=200)
    assert stamped["start"].iloc[0] == 195  # the first window with data
    gaps = {name: np.r_[np.full(round(200 * RATES[name]), np.nan), x[name]] for name in x}
    assert StreamPredictor(model, calibration=60).push(gaps).equals(stamped)
    waiting = StreamPredictor(model, calibration=60)
    for second in range(200):
        waiting.push({"a": [], "b": []}, times=second)
    assert waiting.push(x, times=200).equals(stamped)


def test_a_channel_that_misses_the_calibration_is_named():
    x = samples(NEW)
    x["b"][:250] = np.nan
    for calibration in 19, windows_of(signal_frame(x, RATES))[:4]:
        with pytest.warns(UserWarning, match=r"\['b_mean', 'b_std', 'b_slope'\].*calibrate"):
            StreamPredictor(personal(), calibration=calibration).push(x)


def run_example(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["live.py", *map(str, arguments)])
    runpy.run_path(EXAMPLE, run_name="__main__")
    return np.array(re.findall(r"answer \d  (\S+)", capsys.readouterr().out), float)


def test_example_finds_the_simulated_task(monkeypatch, capsys):
    chances = run_example(monkeypatch, capsys)
    assert len(chances) == 17
    assert chances[7:11].min() > chances[:4].max()


def test_example_replays_a_real_recording(real_data, monkeypatch, capsys):
    folder = real_data("stress-predict") / "Raw_data/S02"
    with pytest.warns(UserWarning, match="too little data.*bvp_"):  # the wrist moves at first
        chances = run_example(monkeypatch, capsys, folder, "--calibration", 600)
    assert len(chances) == len(windows_of(io.read(folder), 60, 30, until="longest"))
