import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect._formats import folder as _folder
from skaffect.io import read_e4, read_e4_tags

START = 1560452625
START_DATE = "2019-06-13 19:03:45"
EVERYTHING = ["ppg", "eda", "temp", "acc", "hr", "ibi"]
EDA_HEADER = f"{START}.000000\n4.000000\n"
FILES = {
    "BVP.csv": f"{START}.00\n64.000000\n" + "-0.00\n12.50\n-1103.25\n7.01\n" * 192,
    "EDA.csv": EDA_HEADER + "0.000000\n0.622764\n1.500000\n" * 16,
    "TEMP.csv": f"{START}.000000\n4.000000\n" + "32.13\n32.15\n" * 24,
    "ACC.csv": f"{START}.0, {START}.0, {START}.0\n32.0, 32.0, 32.0\n" + "-64,16,32\n" * 384,
    "HR.csv": f"{START + 10}.000000\n1.000000\n93.00\n101.50\n",
    "IBI.csv": f"{START}.000000, IBI\n2.000000,0.750000\n2.500000,0.500000\n6.000000,1.000000\n",
    "tags.csv": f"{START + 3}.25\n{START + 9}\n",
}


def write(folder, change=lambda text: text, **replaced):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        text = replaced.get(name.removesuffix(".csv"), text)
        if text is not None:
            (folder / name).write_bytes(text if isinstance(text, bytes) else change(text).encode())
    return folder


def write_zip(path, *prefixes, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for prefix in prefixes:
            for name, text in FILES.items():
                archive.writestr(prefix + name, text)
    return path


def cell(path, channel):
    return read_e4(path, channels=channel).iloc[0, 0]


@pytest.fixture
def session(tmp_path):
    return write(tmp_path / "clean")


def test_default_columns(session):
    X = read_e4(session, subject="ann", recording="monday")
    assert X.index.tolist() == [("ann", "monday")]
    assert {name: (str(X[name].dtype), X[name].iloc[0][2]) for name in X} == {
        "bvp": ("signal[ppg, 64 Hz]", -1103.25),
        "eda": ("signal[eda, 4 Hz, µS]", 1.5),
        "temp": ("signal[temp, 4 Hz, °C]", 32.13),
        "acc_x": ("signal[acc, 32 Hz, g]", -1),
        "acc_y": ("signal[acc, 32 Hz, g]", 0.25),
        "acc_z": ("signal[acc, 32 Hz, g]", 0.5),
    }
    assert (X.map(lambda cell: cell.duration) == 12).all(axis=None)


def test_channels_are_names_or_kinds_in_a_fixed_order(session):
    assert list(read_e4(session, channels=["ibi", "acc_y", "PPG"])) == ["bvp", "acc_y", "ibi"]
    assert list(read_e4(session, channels="acc")) == ["acc_x", "acc_y", "acc_z"]
    for wrong in ("ecg", []):
        with pytest.raises(ValueError, match="Expected channels among"):
            read_e4(session, channels=wrong)


def test_absent_file_is_an_error_only_if_asked_for(tmp_path):
    write(tmp_path, ACC=None, TEMP=None, tags=None)
    assert list(read_e4(tmp_path)) == ["bvp", "eda"]
    with pytest.raises(FileNotFoundError, match=r"TEMP\.csv"):
        read_e4(tmp_path, channels="temp")
    with pytest.raises(FileNotFoundError, match=r"tags\.csv"):
        read_e4_tags(tmp_path)


def test_damaged_file_can_be_left_out(tmp_path):
    assert len(cell(write(tmp_path, ACC=""), "eda")) == 48


def test_late_streams_are_aligned_whatever_the_channels(tmp_path):
    write(tmp_path, EDA=f"{START + 1}.5\n4\n2.0\n")
    np.testing.assert_array_equal(cell(tmp_path, "hr"), [np.nan] * 10 + [93, 101.5])
    np.testing.assert_array_equal(cell(tmp_path, "eda"), [np.nan] * 6 + [2])


def test_intervals_become_beats_with_gaps_flagged(session):
    beats = cell(session, "ibi")
    np.testing.assert_array_equal(beats, [1.25, 2, 2.5, 5, 6])
    assert beats.normal.tolist() == [True, True, False, True]
    assert beats.duration == 12


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", f"{START}.000000, IBI\n"])
def test_no_intervals(tmp_path, text):
    beats = cell(write(tmp_path, IBI=text), "ibi")
    assert (len(beats), beats.duration) == (0, 12)


def test_tags(session, tmp_path):
    (session / "tags.csv").rename(session / "tags_S02.csv")
    assert read_e4_tags(session).tolist() == [3.25, 9]
    assert read_e4_tags(write(tmp_path, tags="")).shape == (0,)
    with pytest.warns(UserWarning, match="time zone"):
        read_e4_tags(write(tmp_path, tags=f"{START - 43200}\n"))


@pytest.mark.parametrize("first", ["NaN", "#DIV/0!", f"about {START}", f"at {START_DATE}!"])
def test_spoiled_first_tag_does_not_pass_for_a_title(tmp_path, first):
    with pytest.raises(ValueError, match=r"tags\.csv, line 1"):
        read_e4_tags(write(tmp_path, tags=f"{first}\n{START + 9}\n"))


RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "no final newline": str.rstrip,
    "empty rows at the end": lambda text: text + "\n  \n\n",
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"[^, \n]+", r'"\g<0>"', text),
    "title": lambda text: "Wrist, left\nExported,2024-01-05 10:00:00\n\n" + text,
    "empty column on the right": lambda text: text.replace("\n", ",\n") + ",,\n",
    "empty column on the left": lambda text: re.sub(r"(?m)^(?=.)", ",", text),
    "exponents": lambda text: re.sub(r"-?[\d.]+", lambda m: f"{float(m[0]):.18e}", text),
    "typographic minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_resaved_files_read_alike(session, tmp_path, change):
    resaved = write(tmp_path / "resaved", change)
    assert read_e4(resaved, channels=EVERYTHING).equals(read_e4(session, channels=EVERYTHING))
    assert read_e4_tags(resaved).tolist() == [3.25, 9]


@pytest.mark.parametrize(
    "date",
    [
        START_DATE,
        "2019-06-13T19:03:45.000Z",
        "2019-06-13T21:03:45+02:00",
        "2019/06/13 19:03:45",
        "13.06.2019 19:03:45",
        "13/06/2019 19:03:45",
        "6/13/2019 7:03:45 PM",
        "13 Jun 2019 19:03:45",
        "June 13, 2019 19:03:45",
    ],
)
def test_spellings_of_time(tmp_path, date):
    write(tmp_path, EDA=f"{date}\n4\n2.0\n", tags=f"{date}\n")
    assert np.asarray(cell(tmp_path, "eda")).tolist() == [2]
    assert read_e4_tags(tmp_path).tolist() == [0]


def test_nan_is_a_lost_sample(tmp_path):
    write(tmp_path, EDA=EDA_HEADER + "1.5\nNaN\n2.5\n")
    np.testing.assert_array_equal(cell(tmp_path, "eda"), [1.5, np.nan, 2.5])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("EDA", "", "1: .*empty file"),
        ("EDA", f"{START}\n", "2: .*cut short"),
        ("EDA", "0.0\n4.0\n1.0\n", "1: expected a time"),
        ("EDA", "1.56E+09\n4\n1\n", "1: expected a time"),
        ("EDA", f"{START}000\n4\n1\n", "1: expected a time"),
        ("EDA", "6/13/2019 19:03\n4\n1\n", "1: expected a time"),
        ("EDA", "13/06/19 19:03:45\n4\n1\n", "1: expected a time"),
        ("EDA", "06/11/2019 19:03:45\n4\n1\n", "1: .*day or the month"),
        ("EDA", f"{START}\n0.0\n0.5\n", "2: expected the rate"),
        ("EDA", f"{START}\n1e9\n0.5\n", "2: expected the rate"),
        ("TEMP", f"{START}\n32.13\n32.15\n", "2: expected the rate"),
        ("EDA", EDA_HEADER + "1.5\n\n2.5\n", "4: an empty line"),
        ("EDA", EDA_HEADER + "1.5\n2.5 uS\n", "4: expected a number"),
        ("EDA", EDA_HEADER + "1.5\ninf\n", "4: expected a number"),
        ("BVP", f"{START}\n64\n1.5\n1,234\n", "4: .*decimal mark"),
        ("EDA", FILES["EDA.csv"][:-4], "50: .*cut short within a number"),
        ("ACC", FILES["ACC.csv"][:-4], "386: .*cut short"),
        ("ACC", FILES["ACC.csv"] + "1,2,3,4\n", "387: expected 3 value"),
        ("EDA", FILES["EDA.csv"] + "\0" * 9, "51: .*damaged"),
        ("EDA", FILES["EDA.csv"].encode("utf-16"), "1: .*UTF-8"),
        ("IBI", FILES["IBI.csv"] + "2.0,0.75\n", "5: expected a time after 6"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_errors_name_file_line_and_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=rf"{name}\.csv, line {message}"):
        read_e4(write(tmp_path, **{name: text}), channels=EVERYTHING)


def test_other_rate_is_read_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match=r"EDA\.csv, line 2: the rate is 8 Hz"):
        assert cell(write(tmp_path, EDA=f"{START}\n8\n1.0\n"), "eda").rate == 8


def test_distant_start_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"BVP\.csv starts \+1,000,000,000 s from .*EDA\.csv"):
        read_e4(write(tmp_path, EDA=f"{START - 10**9}\n4\n1.0\n"))


def test_zip_with_a_folder_junk_and_other_letter_case(session, tmp_path):
    with zipfile.ZipFile(tmp_path / "session.zip", "w") as archive:
        for name, text in FILES.items():
            archive.writestr(f"A01/{name.swapcase()}", text)
            archive.writestr(f"__MACOSX/A01/._{name}", b"\0\5")
    X = read_e4(tmp_path / "session.zip", channels=EVERYTHING)
    assert X.equals(read_e4(session, channels=EVERYTHING))
    assert read_e4_tags(tmp_path / "session.zip").tolist() == [3.25, 9]


def test_bad_zips_name_themselves(tmp_path):
    with pytest.raises(ValueError, match=r"two\.zip, got a/BVP\.csv and b/BVP\.csv"):
        read_e4(write_zip(tmp_path / "two.zip", "a/", "b/"))
    path = write_zip(tmp_path / "bad.zip", "", compression=zipfile.ZIP_STORED)
    whole = path.read_bytes()
    path.write_bytes(whole[:-200])
    with pytest.raises(ValueError, match=r"bad\.zip .* cut short"):
        read_e4(path)
    path.write_bytes(whole.replace(b"0.622764", b"0.922764", 1))
    with pytest.raises(ValueError, match=r"bad\.zip.EDA\.csv"):
        read_e4(path)


def test_size_limit(session, tmp_path, monkeypatch):
    monkeypatch.setattr(_folder, "MAX_FILE_BYTES", 1000)
    for path in (session, write_zip(tmp_path / "session.zip", "")):
        with pytest.raises(ValueError, match=r"at most 1,000 bytes, but .*BVP\.csv"):
            read_e4(path)


def test_wrong_path(session, tmp_path):
    with pytest.raises(FileNotFoundError, match="Expected an E4 session"):
        read_e4(tmp_path)
    with pytest.raises(FileNotFoundError, match="found neither"):
        read_e4(tmp_path / "absent")
    with pytest.raises(ValueError, match="Pass its folder"):
        read_e4(session / "EDA.csv")


DECIMALS = st.from_regex(r" ?-?[0-9]{1,7}(\.[0-9]{0,8})?", fullmatch=True)


@given(st.lists(DECIMALS, min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_samples_are_the_numbers_written(cells, ending):
    with tempfile.TemporaryDirectory() as folder:
        text = EDA_HEADER + "".join(own + ending for own in ["0.5", *cells])
        Path(folder, "EDA.csv").write_bytes(text.encode())
        assert cell(folder, "eda")[1:].tolist() == list(map(float, cells))


@given(st.lists(st.text("0123456789.-e ,", max_size=20), min_size=1, max_size=3))
def test_a_line_is_one_sample_or_an_error(lines):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "EDA.csv").write_text(EDA_HEADER + "\n".join([*lines, "7.0\n"]))
        try:
            samples = np.asarray(cell(folder, "eda"))
        except ValueError as error:
            assert "EDA.csv, line" in str(error)
        else:
            expected = [np.nan if line.strip() == "-" else float(line) for line in lines]
            np.testing.assert_array_equal(samples, [*expected, 7])


@pytest.mark.parametrize(
    ("data_set", "folder"),
    [("stress-predict", "Raw_data/S03"), ("wearable-stress", "Wearable_Dataset/STRESS/f01")],
)
def test_real_sessions_match_numpy(real_data, tmp_path, data_set, folder):
    path = real_data(data_set) / folder

    def values(name, skip=2):
        return np.loadtxt(path / name, delimiter=",", skiprows=skip, ndmin=2).T

    X = read_e4(path, channels=EVERYTHING)
    *signals, hr, beats = X.iloc[0]
    expected = [*values("BVP.csv"), *values("EDA.csv"), *values("TEMP.csv")]
    for signal, samples in zip(signals, [*expected, *values("ACC.csv") / 64], strict=True):
        np.testing.assert_array_equal(signal, samples)
    np.testing.assert_array_equal(hr[10:], values("HR.csv")[0])
    ends, lengths = values("IBI.csv", skip=1)
    np.testing.assert_array_equal(beats[1:][beats.normal], ends)
    np.testing.assert_allclose(beats.intervals[beats.normal], 1000 * lengths, atol=0.01)
    packed = shutil.make_archive(tmp_path / "session", "zip", path)
    assert read_e4(packed, channels=EVERYTHING).equals(X)


def test_real_files_cut_at_a_line_end_are_reported(real_data):
    with pytest.warns(UserWarning, match=r"cut short: BVP\.csv after 156"):
        read_e4(real_data("devices") / "empatica-e4")
