import shutil
import sys

import edfio
import numpy as np
import pandas as pd
import pytest

from skaffect.datasets import load_eegmat, load_stress_predict, load_wearable_stress
from skaffect.windowing import cut, make_windows

LOADERS = {
    "stress-predict": load_stress_predict,
    "wearable-stress": load_wearable_stress,
    "eegmat-ecg": load_eegmat,
}
LABEL_FILE = "Processed_data/Improved_All_Combined_hr_rsp_binary.csv"
START = 1644227574


@pytest.fixture(scope="module")
def study(real_data):
    loaded = {}

    def load(name):
        if name not in loaded:
            loaded[name] = LOADERS[name](real_data(name))
        return loaded[name]

    return load


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize(
    ("name", "n_subjects", "columns", "windows"),
    [
        ("stress-predict", 34, ["bvp", "eda", "temp"], [2336, 1076]),
        ("wearable-stress", 35, ["bvp", "eda", "temp"], [1819, 231]),
        ("eegmat-ecg", 36, ["ecg"], [175, 36]),
    ],
)
def test_all_share_one_shape(study, name, n_subjects, columns, windows):
    bunch = study(name)
    X, y = bunch.data, bunch.target
    assert list(X) == columns
    assert X.index.names == ["subject", "recording"]
    assert X.index.is_unique
    assert X.xs("baseline", level="recording").index.equals(bunch.subjects.index)
    assert len(bunch.subjects) == n_subjects
    assert bunch.subjects.index.str.startswith(name.removesuffix("-ecg") + "/").all()
    assert y.dtype.kind == "i"
    assert bunch.target_names.tolist() == ["calm", "stress"]
    assert bunch.ratings.index.equals(X.index)
    assert list(bunch.ratings) == ["stress"] * (name == "wearable-stress")
    assert "Cite" in bunch.DESCR
    assert "Licence" in bunch.DESCR
    assert np.bincount(make_windows(X, y, length=60, step=30)[1]).tolist() == windows

    again, labels = cut(bunch.recordings, bunch.segments)
    assert again.set_axis(X.index).equals(X)
    np.testing.assert_array_equal(labels, y)
    assert set(make_windows(bunch.recordings, bunch.segments, length=60)[1]) == {0, 1}


@pytest.mark.parametrize("name", ["stress-predict", "wearable-stress"])
def test_segments_match_the_independent_table(study, real_data, name):
    ours = study(name).segments
    theirs = pd.read_csv(real_data(name) / "segments.csv").query("subject != 'f07'")
    theirs = theirs.rename(columns={"start_s": "start", "end_s": "end", "stress": "label"})
    theirs["subject"] = name + "/" + theirs["subject"].str[:3]
    theirs["condition"] = theirs["condition"].str.lower().str.replace(" ", "_")
    ours = ours[theirs.columns].replace("baseline_2", "baseline")
    pd.testing.assert_frame_equal(ours, theirs.reset_index(drop=True))


def test_rows_hold_the_samples_of_their_segment(study, real_data):
    eda = np.loadtxt(real_data("stress-predict") / "Raw_data/S02/EDA.csv", skiprows=2)
    stroop = study("stress-predict").data.loc[("stress-predict/S02", "stroop"), "eda"]
    np.testing.assert_array_equal(stroop, eda[622 * 4 : 998 * 4])


def test_what_is_left_out_or_mended_is_listed(study):
    assert list(study("stress-predict").excluded) == ["stress-predict/S01"]
    bunch = study("wearable-stress")
    assert list(bunch.excluded) == ["wearable-stress/f07"]
    assert bunch.known_issues["subject"].str[-3:].tolist() == ["S02", "f14"]
    assert {cell.duration for cell in bunch.recordings.loc["wearable-stress/S02"].iloc[0]} == {1548}
    assert bunch.data.loc["wearable-stress/f14"].index[:2].tolist() == ["baseline", "baseline_2"]


def test_invalid_channels_are_missing_cells(real_data):
    folder, channels = real_data("wearable-stress"), ["ppg", "eda", "temp", "acc_x", "ibi"]
    X, y = load_wearable_stress(
        folder, subjects=["wearable-stress/f07", "s02"], channels=channels, return_X_y=True
    )
    assert len(X) == len(y) == 15
    assert list(X.columns[X.loc["wearable-stress/f07"].isna().all()]) == ["bvp", "temp", "ibi"]
    assert list(X.columns[X.loc["wearable-stress/S02"].isna().any()]) == ["ibi"]
    with pytest.raises(ValueError, match="valid for f07"):
        load_wearable_stress(folder, subjects="f07", channels="ppg")


def test_subject_tables(study):
    people = study("wearable-stress").subjects
    assert people.loc["wearable-stress/S01"].tolist() == ["m", "v1", "yes", 21, 192, 84]
    assert people.loc["wearable-stress/f18", ["physically_active", "age"]].isna().all()
    assert study("eegmat-ecg").subjects.iloc[1].tolist() == ["f", 18, 2011, 29.35, 1]


def test_eegmat_reads_the_publishers_full_file(study, real_data):
    path = real_data("devices") / "edf-eeg"
    bunch = load_eegmat(path, channels=["ecg", "eeg"])
    row = bunch.data.loc[("eegmat/Subject00", "arithmetic")]
    assert [cell.kind for cell in row] == ["ecg"] + ["eeg"] * 20
    cz = edfio.read_edf(path / "Subject00_2.edf").get_signal("EEG Cz")
    np.testing.assert_array_equal(row["eeg_cz"], cz.data)
    np.testing.assert_allclose(row["ecg"], study("eegmat-ecg").data["ecg"].iloc[1], atol=1e-3)
    assert len(bunch.excluded) == 35
    assert bunch.known_issues["issue"].str.contains("Subject00_1.edf").any()


def test_wearable_stress_checks_the_tags(real_data, tmp_path):
    session = "Wearable_Dataset/STRESS/S05"
    shutil.copytree(real_data("wearable-stress") / session, tmp_path / session)
    assert load_wearable_stress(tmp_path).segments["self_report"].isna().all()
    tags = (tmp_path / session / "tags.csv").read_text().splitlines()
    for wrong, message in [(tags[1:], "got 12 tags"), (tags[::-1], "got tags at")]:
        (tmp_path / session / "tags.csv").write_text("\n".join(wrong))
        with pytest.raises(ValueError, match=f"Expected 13 tags .*S05, {message}"):
            load_wearable_stress(tmp_path)


def label_lines():
    """Return a table for a session of 140 s, whose label changes every 20 s."""
    rows = [f"2,70.5,12.25,{START + second},{second // 20 % 2}" for second in range(9, 140)]
    return ["Participant,HR,respr,Time(sec),Label", *rows]


def write_stress_predict(folder, lines):
    for subject in ("S01", "S02"):
        (folder / "Raw_data" / subject).mkdir(parents=True)
        samples = "".join(f"{i}\n" for i in range(560))
        (folder / "Raw_data" / subject / "EDA.csv").write_text(f"{START}\n4\n{samples}")
    (folder / LABEL_FILE).parent.mkdir()
    (folder / LABEL_FILE).write_bytes("\n".join(lines).encode())
    return folder


RESAVED = {
    "as published": lambda lines: lines,
    "byte-order mark, crlf": lambda lines: ["\ufeff" + lines[0], *(f"{x}\r" for x in lines[1:])],
    "decimal commas": lambda lines: [x.replace(",", ";").replace(".", ",") for x in lines],
    "title, empty rows": lambda lines: ["Labels, final", "", *lines[:9], ",,,,", *lines[9:], ""],
    "other header": lambda lines: [" PARTICIPANT ,hr,respr,Time (sec),label", *lines[1:]],
    "columns reversed": lambda lines: [",".join(x.split(",")[::-1]) for x in lines],
    "rows reversed": lambda lines: [lines[0], *lines[:0:-1]],
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_resaved_label_table(tmp_path, change):
    folder = write_stress_predict(tmp_path, change(label_lines()))
    X, y = load_stress_predict(folder, channels="eda", return_X_y=True)
    assert [(cell[0], len(cell)) for cell in X["eda"]] == [(80 * i, 80) for i in range(7)]
    assert y.tolist() == [0, 1, 0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[1:], "line 1: expected a header"),
        (lambda lines: lines[:80], "5 runs of labels"),
        (lambda lines: lines[:-18], "labels from 9 to 121 s"),
        (lambda lines: lines[:10] + lines[15:], "no labels for a while after 17 s"),
        (lambda lines: [*lines[:-1], lines[-1][:-5]], "line 132: expected 5 cells"),
        (lambda lines: [*lines[:-1], lines[-1][:-1] + "2"], "line 132: .*label 0 or 1"),
    ],
)
def test_damaged_label_table(tmp_path, change, message):
    with pytest.raises(ValueError, match=rf"binary\.csv.*{message}"):
        load_stress_predict(write_stress_predict(tmp_path, change(label_lines())), channels="eda")


@pytest.mark.parametrize(
    ("subjects", "message"),
    [("S01", "no labels"), ("S03", "Not in the folder"), (2, "got .2."), ([], "at least one")],
)
def test_wrong_subjects(tmp_path, subjects, message):
    with pytest.raises(ValueError, match=message):
        load_stress_predict(write_stress_predict(tmp_path, label_lines()), subjects=subjects)


@pytest.mark.parametrize("load", LOADERS.values())
def test_wrong_folder(tmp_path, load):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(FileNotFoundError, match=r"Expected the publisher's .* folder, with"):
            load(path)


@pytest.fixture
def eegmat(tmp_path):
    for number in (1, 2):
        ecg = edfio.EdfSignal(np.sin(np.arange(1500)), 500, label="ECG ECG")
        edfio.Edf([ecg]).write(tmp_path / f"Subject07_{number}.edf")
    return tmp_path


@pytest.mark.parametrize("size", [0, 100, 400, 1512, 3000])
def test_truncated_edf_names_itself(eegmat, size):
    path = eegmat / "Subject07_2.edf"
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(ValueError, match=r"Subject07_2\.edf is cut short"):
        load_eegmat(eegmat)


def test_absent_edf_channel(eegmat):
    with pytest.raises(ValueError, match=r"'EEG Cz' in .*Subject07_1\.edf"):
        load_eegmat(eegmat, channels="eeg_cz")


def test_repeated_subject_row(eegmat):
    header = "Subject,Age,Gender,Recording year,Number of subtractions,Count quality\n"
    (eegmat / "subject-info.csv").write_text(header + "Subject07,20,F,2011,9.5,0\n" * 2)
    with pytest.raises(ValueError, match="line 3: Subject07 is also on line 2"):
        load_eegmat(eegmat)


def test_missing_extra(eegmat, monkeypatch):
    monkeypatch.setitem(sys.modules, "edfio", None)
    with pytest.raises(ImportError, match=r"skaffect\[io\]"):
        load_eegmat(eegmat)


def test_progress_bar(eegmat, capsys):
    load_eegmat(eegmat)
    assert not capsys.readouterr().err
    load_eegmat(eegmat, progress=True)
    assert "eegmat" in capsys.readouterr().err
