"""The slips and detours of somebody's first study, from the files to the report."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skaffect import Beats, io, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import Cached, PhysioFeatures, StatisticalFeatures
from skaffect.model_selection import evaluate
from skaffect.plotting import ImportanceDisplay, SignalDisplay, write_report
from skaffect.streaming import StreamPredictor
from skaffect.windowing import WindowClassifier, Windower, make_windows

X, Y = make_affect_study(2, duration=60, channels=["eda", "temp"], random_state=0, return_X_y=True)
WINDOWS, LABELS = make_windows(X, Y, 20)


def model():
    return make_pipeline(StatisticalFeatures(["mean", "std"]), GaussianNB())


def test_a_readme_beside_the_subjects_folders(real_data, tmp_path):
    (tmp_path / "S02").symlink_to(real_data("stress-predict") / "Raw_data/S02")
    (tmp_path / "Readme").write_text("About")
    with pytest.warns(UserWarning, match="Left out 1 .*Readme"):
        assert io.read(tmp_path / "{subject}", channels="eda").index[0][0] == "S02"
    (tmp_path / "notes.txt").write_text("About")
    assert len(io.read(f"{tmp_path}/{{subject}}/", channels="eda")) == 1


def test_files_for_other_readers_name_them(tmp_path):
    (tmp_path / "a.csv").write_text("frame, face_id, timestamp, confidence, success\n1,0,0,1,1\n")
    (tmp_path / "a.mkv").touch()
    for name, reader in ("a.csv", "read_openface"), ("a.mkv", "read_video"):
        with pytest.raises(ValueError, match=reader):
            io.read(tmp_path / name)


def test_a_label_that_repeats_its_type(real_data):
    assert list(io.read(real_data("eegmat-ecg") / "Subject00_1.edf")) == ["ecg"]


def test_labels_in_another_order_are_refused(tmp_path):
    y = pd.Series(Y, X.index)[::-1]
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        make_windows(X, y, 20)
    with pytest.raises(ValueError, match="condition in the order"):
        io.export_features(StatisticalFeatures().fit_transform(X), tmp_path / "a.csv", X, y)
    np.testing.assert_array_equal(make_windows(X, y.loc[X.index], 20)[1], LABELS)


def test_a_unit_can_be_given_up_but_not_exchanged():
    other = signal_frame({"eda": np.ones(9)}, 4, units={"eda": "a.u."}, subject="ann")
    with pytest.raises(ValueError, match=r"signal\[eda, 4 Hz, a\.u\.\]"):
        StatisticalFeatures().fit(pd.concat([X[["eda"]], other]))
    joined = pd.concat([X[["eda"]].astype({"eda": "signal[eda, 4 Hz, a.u.]"}), other])
    assert joined["eda"].dtype == other["eda"].dtype
    np.testing.assert_array_equal(joined["eda"].iloc[0], X["eda"].iloc[0])
    for dtype in "signal[eda, 4 Hz, nS]", "signal[eda, 8 Hz, a.u.]":
        with pytest.raises(TypeError, match="Expected cells of"):
            X.astype({"eda": dtype})


@pytest.mark.parametrize("step", [StatisticalFeatures(), Cached(StatisticalFeatures())])
def test_windows_of_another_length_give_a_warning(step):
    step.fit(WINDOWS)
    for other in X, make_windows(X, None, 5)[0]:
        with pytest.warns(UserWarning, match="fitted on windows of 20 s"):
            step.transform(other)
    with warnings.catch_warnings(action="error"):
        step.transform(make_windows(X, None, 25)[0])
        step.fit(X).transform(WINDOWS)


def test_the_positive_class_is_named(tmp_path):
    y = np.where(LABELS, "fear", "rest")
    for asked in None, "fear":
        result = evaluate(model(), WINDOWS, y, pos_label=asked, audit=False, n_resamples=0)
        assert ("positive class is" in repr(result)) == bool(asked)
    assert "sensitivity, is fear" in write_report(result, tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize("by", ["feature", "sensor"])
def test_importance_of_features_that_are_made_inside_a_window_classifier(by):
    features, last = model()
    inside = make_pipeline(Windower(20), WindowClassifier(make_pipeline(features, last)))
    before = make_pipeline(Windower(20), features, WindowClassifier(last))
    found = [
        ImportanceDisplay.from_estimator(
            own.fit(X, Y), X, Y, by=by, scoring="neg_log_loss", random_state=0, ax=Figure()
        ).importances
        for own in (inside, before)
    ]
    pd.testing.assert_frame_equal(*found)
    assert found[0].abs().max(axis=None) > 0


def test_every_feature_of_the_recipe_is_exported_with_a_unit(tmp_path):
    row = make_affect_study(1, duration=20, random_state=0).data[:1]
    features = PhysioFeatures(quality=True, dynamics=True).fit_transform(row)
    units = io.export_features(features, tmp_path / "a.csv", row).set_index("column")["unit"]
    assert list(units.index[units == ""]) == []
    expected = {
        **{"ppg_wave_rate": "bpm", "ppg_envelope_slope": "%/s", "ecg_breath_rate": "1/min"},
        **{"eda_fast_change_p5": "%/s", "eda_fast_ripple": "µS", "eda_tiny_scr_rate": "1/min"},
        **{"ecg_rt_interval": "ms", "ecg_breath_depth": "%", "ppg_wave_share_1": "1"},
    }
    assert units[list(expected)].to_dict() == expected


def test_intervals_keep_their_scale_where_none_is_shown():
    beats = Beats(np.r_[0:10, 300:310.0])
    row = signal_frame({}, {}, beats={"rr": [beats]})
    display = SignalDisplay.from_frame(row, start=100, end=130, ax=Figure())
    (ax,) = (ax for ax in display.axes_ if "interval" in ax.get_ylabel())
    assert ax.get_ylim() == (0, 2500)


def test_a_frame_of_one_row_can_be_pushed():
    fitted = make_pipeline(StatisticalFeatures(), SimpleImputer(), GaussianNB()).fit(
        WINDOWS, LABELS
    )
    answers = StreamPredictor(fitted).push(X[:1])
    np.testing.assert_array_equal(answers["prediction"], fitted.predict(WINDOWS[:3]))
