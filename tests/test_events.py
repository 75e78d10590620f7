"""From tags to segments, from events to responses, and from features to a table."""

import neurokit2 as nk
import numpy as np
import openpyxl
import pandas as pd
import pytest

from skaffect import io, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import EventRelatedFeatures, PhysioFeatures
from skaffect.windowing import cut, make_epochs, make_windows, segments_from_tags


def test_real_button_presses_give_the_loaders_segments(real_data):
    folder = real_data("wearable-stress")
    pattern = folder / "Wearable_Dataset" / "STRESS" / "{subject}"
    parts = [
        io.read(pattern.with_name(n), subject=n, channels="eda", return_markers=True)
        for n in ("S01", "S03")
    ]
    X, tags = (pd.concat(own) for own in zip(*parts, strict=True))
    protocol, count = {"baseline": (0, 1), "stroop": (2, 3)}, len(parts[0][1])
    segments = segments_from_tags(tags, protocol, n_tags=count)
    expected = (
        pd.read_csv(folder / "segments.csv")
        .query("subject in ['S01', 'S03']")
        .groupby("subject")
        .head(2)
    )
    np.testing.assert_allclose(segments[["start", "end"]], expected.filter(regex="^(start|end)"))
    assert cut(X, segments)[1].tolist() == ["baseline", "stroop"] * 2
    with pytest.raises(
        ValueError, match=rf"{count} tags for each, got {{\('S03', 'S03'\): {count - 1}}}"
    ):
        segments_from_tags(tags[:-1], protocol, n_tags=count)


def response(times, onset, amplitude):
    """A rise of two seconds along half a cosine, which is at a tenth after 0.41 s."""
    since = times - onset
    return (
        amplitude
        * (1 - np.cos(np.pi * since.clip(0, 2) / 2))
        / 2
        * np.exp(-(since - 2).clip(0) / 8)
    )


@pytest.mark.parametrize("rate", [4, 100])
def test_responses_within_the_onset_window_count(rate):
    times, events = np.arange(300 * rate) / rate, [2, 20, 70, 120, 170, 220, 270]
    skin = (
        3
        - times / 1000
        + response(times, 21.5, 0.5)
        + response(times, 69.5, 0.5)
        + response(times, 124.5, 0.5)
    )
    skin[222 * rate : 223 * rate], skin[260 * rate :] = np.nan, 3
    beats = np.cumsum([0, *[1] * 20, *[0.9] * 300])
    X = signal_frame({"eda": skin}, rate, subject="ann", beats={"rr": beats})
    with pytest.warns(UserWarning, match="1 of 7 epochs reach beyond"):
        epochs, y = make_epochs(X, pd.DataFrame({"Start": events, "label": list("abcdefg")}))
    assert (y.tolist(), epochs.index[1], len(epochs["eda"].iloc[1])) == (
        list("abcdefg"),
        ("ann", 0, 15),
        15 * rate,
    )
    found = EventRelatedFeatures().fit_transform(epochs)
    np.testing.assert_allclose(
        found["eda_scr_amplitude"], [np.nan, 0.5, 0, 0, 0, np.nan, np.nan], atol=0.035
    )
    np.testing.assert_allclose(found["eda_scr_latency"], [np.nan, 1.91, *[np.nan] * 5], atol=0.15)
    np.testing.assert_allclose(found["rr_hr_change"], [np.nan, 60 / 0.9 - 60, *[0] * 5], atol=1e-6)
    with pytest.raises(ValueError, match="at one time"):
        EventRelatedFeatures(before=2).fit(epochs)
    with pytest.raises(ValueError, match="make_epochs or before="):
        EventRelatedFeatures().fit(X)


def test_real_responses_to_pictures_agree_with_neurokit(real_data):
    X = io.read(real_data("devices") / "plain-csv" / "bio_eventrelated_100hz.csv", rate=100)
    light, skin, ecg = (np.array(X[name].iloc[0]) for name in ("photosensor", "eda", "ecg"))
    onsets = nk.events_find(light, threshold_keep="below")["onset"]
    found = EventRelatedFeatures().fit_transform(
        make_epochs(X, {"start": onsets / 100, "label": 0})[0]
    )
    rises = [np.max((x := skin[k + 100 : k + 900]) - np.minimum.accumulate(x)) for k in onsets]
    assert found["eda_scr_amplitude"].argmax() == np.argmax(rises)
    assert found["eda_scr_amplitude"].max() == pytest.approx(max(rises), rel=0.1)
    rate = nk.signal_rate(nk.ecg_peaks(nk.ecg_clean(ecg, 100), 100)[1], 100, len(ecg))
    np.testing.assert_allclose(
        found["ecg_hr_after"], [rate[k : k + 600].mean() for k in onsets], atol=2.5
    )


@pytest.fixture(scope="module")
def windows():
    X, y = make_affect_study(2, duration=60, random_state=0, return_X_y=True)
    X, y = make_windows(X.rename(index={"simulated/S01": "007", "simulated/S02": "=1+1"}), y, 60)
    return X, y, PhysioFeatures(quality=True).fit_transform(X)


def test_features_go_to_csv_with_every_unit(windows, tmp_path):
    X, y, features = windows
    units = io.export_features(features, tmp_path / "a.csv", X, y).set_index("column")["unit"]
    assert units[units == ""].index.tolist() == []
    assert units[
        ["start", "ecg_rmssd", "ecg_lf_power", "eda_slow_power", "temp_slope", "resp_rate"]
    ].tolist() == ["s", "ms", "ms²", "µS²", "°C/s", "1/min"]
    table = pd.read_csv(tmp_path / "a.csv", dtype={"subject": str})
    assert list(table)[:4] == ["subject", "recording", "condition", "start"]
    assert (set(table["subject"]), table["condition"].tolist()) == ({"007", "'=1+1"}, y.tolist())
    np.testing.assert_allclose(table[features.columns], features)
    assert pd.read_csv(tmp_path / "a_units.csv")["column"].tolist() == list(table)


def test_names_stay_text_in_a_workbook(windows, tmp_path):
    X, y, features = windows
    io.export_features(features, tmp_path / "a.xlsx", X, y)
    names = openpyxl.load_workbook(tmp_path / "a.xlsx")["features"]["A"]
    assert {(cell.value, cell.data_type) for cell in names} == {
        (n, "s") for n in ("subject", "007", "=1+1")
    }
    np.testing.assert_allclose(pd.read_excel(tmp_path / "a.xlsx")[features.columns], features)
    with pytest.raises(ValueError, match="Expected features"):
        io.export_features(X, tmp_path / "b.xlsx", X)
