"""Text as people save it: encodings, delimiters, numbers, units, clocks and electrodes."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect import io, signal_frame
from skaffect._formats.numbers import number

TIMES = np.arange(400) / 4
RAMP = np.arange(400.0)
SKIN = 2 + RAMP / 1024


@pytest.fixture
def read(tmp_path):
    """Return a function that reads text, or columns that it first writes with pandas."""

    def read(content, sep=",", name="a.csv", **params):
        if isinstance(content, dict):
            content = pd.DataFrame(content).to_csv(sep=sep, index=False)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return io.read(tmp_path / name, **params)

    return read


def cell(X, name=None):
    return np.asarray(X[name or X.columns[0]].iloc[0])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    data = "time;EDA [µS];label\n0;1;Prüfung\n0.5;2;Präfung\n1;3;Präfung\n".encode(encoding)
    with pytest.raises(ValueError, match=r"a\.csv, line 1: .*encoding="):
        read(data)
    X, markers = read(data, encoding=encoding, return_markers=True)
    assert (cell(X).tolist(), markers["label"].tolist()) == ([1, 2, 3], ["Prüfung", "Präfung"])


def test_a_late_foreign_byte_is_found_and_a_letter_may_straddle_the_head(read):
    text = "ecg,label\n" + "1,ü\n" * 20_000
    for shift in range(5):
        assert len(cell(read("\n" * shift + text, rate=4))) == 20_000
    with pytest.raises(ValueError, match=r"line 20002: .*encoding="):
        read(text.encode() + b"1,\xfc\n", rate=4)


@pytest.mark.parametrize(
    ("reader", "name", "text"),
    [
        (io.read, "rr.txt", "Jürgen\nRR\n800\n810\n"),
        (io.read, "a.hrm", "[Note]\nJürgen\nInterval=238\n[HRData]\n800\n810\n"),
        (io.read, "a.txt", "ü\nPhone timestamp;RR-interval [ms]\n2022-04-25T11:39:41.224;800\n"),
        (io.read, "a.csv", "S_Timestamp_CAL,S_GSR_CAL\nms,µS\n0,1\n250,1\n500,1\n"),
        (io.read_openface, "a.csv", "ü\nframe,timestamp,success,AU01_r\n1,0,1,2\n"),
        (lambda path, **p: io.read_e4(path.parent, **p), "EDA.csv", "ü\n1560452625\n4\n1.5\n"),
    ],
)
def test_every_reader_takes_an_encoding(reader, name, text, tmp_path):
    (path := tmp_path / name).write_bytes(text.encode())
    expected = reader(path)
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(ValueError, match="encoding="):
        reader(path)
    assert reader(path, encoding="cp1252").equals(expected)


@pytest.mark.parametrize(
    "text",
    [
        "time eda\n0 1.5\n0.5 2.5\n1 3.5\n",
        "# time eda\n0.0e0\t1.5\n0.5\t2.5\n1\t3.5\n",
        "Pilot study, day 2\n\n  time [s]   EDA [uS]\n  0      1,5 \n  0,5    2,5\n  1      3,5\n",
        'time "EDA [µS]" label\n0 1.5 "at rest"\n0.5 2.5 "at rest"\n1 3.5 task\n',
        "Date Time EDA\n5.3.2024 23:59:59.5 1.5\n6.3.2024 0:00:00 2.5\n6.3.2024 0:00:00.5 3.5",
    ],
)
def test_spaces_separate_columns(read, text):
    X = read(text)
    assert (list(X), X["eda"].dtype.rate, cell(X).tolist()) == (["eda"], 2, [1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    "text", ["Skin temp EDA\n33 1\n33 2\n", "a b c\n1 2 3\n1  3\n1 2 3\n", "a b\n1 2\n1 2 3\n"]
)
def test_spaces_never_shift_a_value_to_another_column(read, text):
    with pytest.raises(ValueError, match=r"a\.csv, line"):
        read(text, rate=4)


@given(
    st.floats(-1e9, 1e9),
    st.sampled_from([",.", ".,", " ,", "\xa0,", "\u202f.", "'.", "\u2019."]),
    st.integers(0, 4),
)
def test_a_number_is_read_with_any_marks(value, marks, digits):
    text = f"{value:,.{digits}f}".translate(str.maketrans(",.", marks))
    assert number(text, marks[1]) == float(f"{value:.{digits}f}")


@pytest.mark.parametrize("first", [900, 1100])
@pytest.mark.parametrize(
    ("sep", "marks"), [(",", ",."), ("\t", ",."), (";", ".,"), (";", "\xa0,"), (",", "'.")]
)
def test_thousands_are_read_where_the_file_shows_its_decimal_mark(read, sep, marks, first):
    def written(values, form):
        return [format(v, form).translate(str.maketrans(",.", marks)) for v in values]

    x = first + RAMP
    table = {"time": written(TIMES, ".2f"), "a": written(x, ",.0f"), "b": written(x + 0.5, ",.1f")}
    np.testing.assert_array_equal(io.to_array(read(table, sep))[0], [x, x + 0.5])


def test_commas_that_could_be_either_need_the_decimal_mark(read):
    text = "ppg\n1,117\n1,118\n1,250\n"
    with pytest.raises(ValueError, match=r"line 2: .*thousands or decimals.*decimal="):
        read(text, rate=4)
    assert [cell(read(text, rate=4, decimal=mark))[0] for mark in ".,"] == [1117, 1.117]
    with pytest.raises(ValueError, match=r"line 3: .*'1\.038\.145'"):
        read("eda\n0.83\n1.038.145\n", rate=4)


@pytest.mark.parametrize("bad", ["(0.5)", "0.5-", "inf", "2uS", "#DIV/0!"])
def test_a_badly_written_number_does_not_turn_its_column_into_labels(read, bad):
    with pytest.raises(ValueError, match="line 3: expected a number"):
        read({"a": [1, 2, 3], "eda": ["1.5", bad, bad]}, rate=4)


@pytest.mark.parametrize(
    ("header", "value", "expected"),
    [
        ("Temperature (Fahrenheit)", 91.4, 33),
        ("Temperature in degrees F", 91.4, 33),
        ("tempF", 91.4, 33),
        ("Skin temp (℉) left", 91.4, 33),
        ("temp_kelvin", 306.15, 33),
        ("GSR Resistance (kiloohms)", 200, 5),
        ("Skin resistance/MΩ", 0.2, 5),
        ("GSR_Ohm_raw", 2e5, 5),
        ("EDA (left) (nS)", 5000, 5),
        ("Accel X (m/(s^2))", 9.80665, 1),
        ("acc_x_ms2", 9.80665, 1),
        ("ACC Z [m s-2]", 9.80665, 1),
        ("acc_y [1/64g]", 64, 1),
    ],
)
def test_units_are_converted(read, header, value, expected):
    X = read({"time": TIMES, header: value})
    assert X.dtypes.iloc[0].unit in ("µS", "°C", "g")
    assert cell(X) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "value", "unit", "expected"),
    [
        ("GSR Resistance", 200, "kOhm", 5),
        ("Skin resistance", 0.2, "MOhm", 5),
        ("temp", 91.4, "°F", 33),
        ("az", -9.80665, "m/s2", -1),
        ("EDA [V]", 1.5, "a.u.", 1.5),
        ("Temp [Rankine]", 551, "a.u.", 551),
        ("acc [furlongs]", 1, "g", 1),
    ],
)
def test_an_unknown_unit_is_refused_until_it_is_named(read, header, value, unit, expected):
    table, name = {"time": TIMES, "ecg": RAMP, header: value}, header.split(" [")[0]
    with pytest.raises(ValueError, match="units="):
        read(table)
    assert list(read(table, channels="ecg")) == ["ecg"]
    X = read(table, units={name: unit})
    assert cell(X, X.columns[1]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Study 4, pilot\nEDA\n1,5\n2,5\n",
        "Session 2\n2024-03-05\nEDA\n1.5\n2.5\n",
        "EDA\n-\n1.5\n2.5\n",
        "Pilot\nSubject,12\nlabel,EDA\nrest,1.5\nrest,2.5\n",
        "EDA [uS],a\nuS,-\n1.5,1\n2.5,1\n",
        "# Sampling Rate (Hz):= 4\r# Labels:= EDA\r1.5\r2.5\r",
    ],
)
def test_titles_and_lines_of_units_are_no_rows(read, text):
    assert cell(read(text, rate=4), "eda").tolist() == [1.5, 2.5]


@pytest.mark.parametrize("first", ["about 4.9", "inf", "#DIV/0!"])
def test_a_spoiled_first_value_is_no_header(read, first):
    with pytest.raises(ValueError, match="line 2: expected a number"):
        read(f"EDA\n{first}\n1.5\n2.5\n", rate=4)


def test_a_label_has_one_spelling_and_keys_keep_their_case(read):
    labels = ["PRÜFUNG", "Pru\u0308fung.", "Prüfung", "Prüfung", "a", "A"]
    markers = read({"ecg": 1, "label": labels}, rate=1, return_markers=True)[1]
    assert markers.to_numpy()[:, 2:].tolist() == [[0, 4, "Prüfung"], [4, 5, "a"], [5, 6, "A"]]


def test_counts_that_say_so_stay_counts(read):
    assert read({"time": TIMES, "EDA (counts)": 2000})["eda"].dtype.unit == "counts"


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_shimmers_acceleration_comes_in_g(read, name):
    text = '"sep=\t"\nS_Timestamp_Unix_CAL\tS_Accel_LN_Z_CAL\t\nms\tm/(s^2)\t\n'
    data = (text + "".join(f"{1.7e12 + 250 * k}\t9.80665\t\n" for k in range(9))).encode()
    X = read(gzip.compress(data) if name.endswith("gz") else data, name=name)
    assert (list(X), cell(X).tolist()) == (["accel_ln_z"], pytest.approx([1] * 9))


def test_no_column_vanishes_for_its_name(read):
    waves = {name: np.sin(RAMP) for name in ("sample", "n", "reaction_time", "min")}
    X = read({"index": RAMP, "time": TIMES, "T": 33 + SKIN, **waves})
    assert list(X) == ["t", *waves]
    assert list(read({"T": 33 + np.sin(RAMP), "eda": SKIN}, rate=4)) == ["t", "eda"]
    assert list(read({"time": TIMES, "time_ms": 1000 * TIMES, "eda": SKIN}, time="time")) == ["eda"]
    X = io.from_wide(pd.DataFrame({"time": TIMES, "eda": SKIN.astype(str)}))
    np.testing.assert_array_equal(cell(X), SKIN)


@pytest.mark.parametrize(
    ("days", "rate"),
    [
        (0.5 + TIMES / 86400, 4),
        ((0.9995 + TIMES / 86400) % 1, 4),
        (45356.5 + TIMES / 86400, 4),
        ((0.25 + RAMP / 86400).round(8), 1),
        (0.25 + RAMP / 8640, 0.1),
    ],
)
def test_a_spreadsheets_days(read, days, rate):
    X = read({"time": days, "eda": SKIN})
    assert (X["eda"].dtype.rate, cell(X).tolist()) == (rate, SKIN.tolist())


def test_a_computers_coarse_clock_loses_no_sample_and_doubled_rows_are_refused(read):
    places = np.r_[0:2000, 2500:4000]
    X = read({"time_s": np.floor(places * 0.64) / 64, "ppg": places})
    assert X["ppg"].dtype.rate == pytest.approx(100, abs=0.1)
    np.testing.assert_allclose(cell(X)[~np.isnan(cell(X))], places, atol=1)
    assert np.isnan(cell(X)).sum() == pytest.approx(500, abs=2)
    with pytest.raises(ValueError, match="repeat the one before"):
        read({"time_s": places.repeat(2) / 100, "ppg": places.repeat(2)})


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"])
def test_a_date_and_a_time_in_two_columns_keep_a_gap_of_days(read, form):
    seconds = np.r_[0:200, 2 * 86400 : 2 * 86400 + 200]
    when = pd.Timestamp("2024-01-04 23:59") + pd.to_timedelta(seconds, "s")
    X = read({"Time": when.strftime("%H:%M:%S"), "eda": SKIN, "Date": when.strftime(form)})
    np.testing.assert_array_equal(cell(X)[seconds], SKIN)


@pytest.mark.parametrize(
    ("zone", "change"),
    [
        ("Europe/Berlin", "2024-03-31 01:00"),
        ("Europe/Berlin", "2024-10-27 01:00"),
        ("America/New_York", "2024-03-10 07:00"),
        ("America/New_York", "2024-11-03 06:00"),
    ],
)
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S.%f", "%H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%f%z"])
def test_local_time_runs_on_when_the_clocks_change(read, zone, change, form):
    when = (pd.Timestamp(change, tz="UTC") + pd.to_timedelta(TIMES - 50, "s")).tz_convert(zone)
    X = read({"time": when.strftime(form), "eda": SKIN})
    assert (X["eda"].dtype.rate, cell(X).tolist()) == (4, SKIN.tolist())


@pytest.mark.parametrize("change", ["2024-03-31 01:00", "2024-10-27 01:00"])
def test_a_change_of_clocks_within_a_gap_needs_the_zone(read, change):
    seconds = np.r_[0:200, 800:1000]
    when = pd.Timestamp(change, tz="UTC") + pd.to_timedelta(seconds - 500, "s")
    table = {"time": when.tz_convert("Europe/Berlin").tz_localize(None), "eda": SKIN}
    with pytest.raises(ValueError, match="timezone="):
        read(table)
    np.testing.assert_array_equal(cell(read(table, timezone="Europe/Berlin"))[seconds], SKIN)


@pytest.mark.parametrize("start", ["2024-06-05 01:56:40", "2024-03-31 13:56:40"])
def test_an_hour_that_is_lost_at_another_time_stays_a_gap(read, start):
    seconds = np.r_[0:200, 3800:4000]
    X = read({"time": pd.Timestamp(start) + pd.to_timedelta(seconds, "s"), "eda": SKIN})
    np.testing.assert_array_equal(cell(X)[seconds], SKIN)


@pytest.mark.parametrize(
    ("names", "eeg"),
    [
        ("Fp1 F3 Cz T7 O2 C3-A2 FC5. ECG", "Fp1 F3 Cz T7 O2 C3-A2 FC5."),
        ("C3 C4", "C3 C4"),
        ("TP9 T1 T2 T3", "TP9"),
        ("T1 T2 T3 T4", ""),
        ("pO2 pCO2", ""),
        ("PO1 PO2 POz RAW_TP9", "PO1 PO2 POz RAW_TP9"),
        ("C1 C2 C3 C4", ""),
        ("Fx Fy Fz P3 TP1 A1 O2", ""),
    ],
)
def test_electrodes_are_eeg_and_numbered_sensors_are_not(names, eeg):
    signals = dict.fromkeys(names.split(), RAMP)
    for X in io.from_wide(pd.DataFrame(signals), 4), signal_frame(signals, 4):
        assert [name for name in X if X[name].dtype.signal_kind == "eeg"] == eeg.split()


def test_real_files_of_muse_biosppy_and_heartpy(real_data):
    folder = real_data("devices-2")
    X = io.read(folder / "muse" / "eeg_muse_example.csv", channels="eeg")
    assert list(X) == ["tp9", "af7", "af8", "tp10"]
    for kind in "ecg", "eda":
        X = io.read(path := folder / "biosppy" / f"{kind}.txt")
        assert str(X[kind].dtype) == f"signal[{kind}, 1000 Hz, a.u.]"
        np.testing.assert_array_equal(cell(X), np.loadtxt(path))
    beats = io.read(path := folder / "biosppy" / "rri.txt")["rr"].iloc[0]
    np.testing.assert_allclose(beats.intervals, np.loadtxt(path))
    X = io.read(path := folder / "heartpy" / "data.csv", rate=100)
    np.testing.assert_array_equal(cell(X, "signal"), np.loadtxt(path))
    X = io.read(path := folder / "heartpy" / "data3.csv")
    np.testing.assert_array_equal(cell(X), pd.read_csv(path)["hr"])
    assert X["hr"].iloc[0].duration == pytest.approx(681.9, abs=0.1)
    assert not np.isnan(cell(io.read(path, rate=100))).any()


@pytest.mark.parametrize("params", [{}, {"rate": 100}, {"rate": 250}])
@pytest.mark.parametrize("name", ["labchart/*.txt", "openbci/*v5*.txt", "imotions/*.txt"])
def test_exports_without_a_reader_are_refused(real_data, name, params):
    (path,) = real_data("devices-2").glob(name)
    with pytest.raises(ValueError, match=path.stem):
        io.read(path, **params)


def test_a_title_is_no_header_for_rows_of_several_numbers(read):
    with pytest.raises(ValueError, match="pass the names="):
        read("%Board = Cyton\n" + "0.5,1.5,2.5\n" * 9, rate=250)


@pytest.mark.parametrize("rate", [64_000, 96_000, 100_000, 200_000])
@pytest.mark.parametrize("start", [0, 0.5])
def test_the_seconds_of_a_very_fast_sensor_are_no_days(read, rate, start):
    assert read({"time": start + RAMP / rate, "emg": RAMP})["emg"].dtype.rate == rate


@pytest.mark.parametrize(
    "times",
    [
        {"time": pd.to_timedelta(TIMES + 86_350, "s")},
        {"time": pd.to_datetime(TIMES + 36_000, unit="s").strftime("%H:%M:%S:%f").str[:-3]},
        {"time": pd.to_datetime(TIMES + 1.7e9, unit="s").strftime("%F %H:%M:%S:%f").str[:-3]},
        {"millis": 250 * np.arange(400)},
    ],
)
def test_other_spellings_of_times(read, times):
    X = read(times | {"eda": SKIN})
    assert (list(X), X["eda"].dtype.rate, cell(X).tolist()) == (["eda"], 4, SKIN.tolist())


@pytest.mark.parametrize("sep", " \t")
def test_rs_unnamed_row_numbers(read, sep):
    rows = "".join(f'"{k + 1}" {k / 4} {x}\n' for k, x in enumerate(SKIN))
    X = read(f'"time" "eda"\n{rows}'.replace(" ", sep))
    assert (list(X), X["eda"].dtype.rate, cell(X).tolist()) == (["eda"], 4, SKIN.tolist())


def test_three_decimals_between_semicolons_where_thousands_cannot_be(read):
    rows = "0;2,150\n250;2,151\n500;2,155\n"
    assert cell(read(f"time_ms;EDA\n{rows}")).tolist() == [2.15, 2.151, 2.155]
    for header in "ppg", "GSR [Ohm]":
        with pytest.raises(ValueError, match="thousands or decimals"):
            read(f"time_ms;{header}\n{rows}")


def test_siemens_without_a_unit_are_refused_and_an_unworn_sensor_is_not(read):
    with pytest.raises(ValueError, match=r"too small.*units="):
        read({"eda": SKIN / 1e6}, rate=4)
    np.testing.assert_allclose(cell(read({"eda": SKIN / 1e6}, rate=4, units={"eda": "S"})), SKIN)
    assert not cell(read({"eda": 0 * SKIN}, rate=4)).any()


def test_a_noisy_marker_channel_in_whole_numbers_is_a_signal(real_data):
    X, markers = io.read(real_data("devices-2") / "edf" / "short_psg.edf", return_markers=True)
    assert (cell(X, "event_marker")[:3].tolist(), len(markers)) == ([920, 899, 919], 0)


@pytest.mark.parametrize(
    ("start", "step"), [(0, 10), (0.9, 5), (45356.3, 120), (45356.3, 300), (739316.4, 0.25)]
)
def test_days_from_any_start_and_matlabs(read, start, step):
    X = read({"time": (start + np.arange(4000) * step / 86400).round(10), "temp": 33.5})
    assert X["temp"].dtype.rate == pytest.approx(1 / step, rel=1e-4)


@pytest.mark.parametrize("rate", [1200, 2400, 4800])
def test_the_seconds_of_a_computer_that_has_run_for_hours_are_no_days(read, rate):
    assert read({"time": 45000 + RAMP / rate, "eeg": RAMP})["eeg"].dtype.rate == rate


def test_measures_and_labels_that_are_named_like_times(read):
    table = {"eda": SKIN, "SCR_RiseTime": RAMP % 7, "reaction_time": RAMP % 3}
    assert list(read(table, rate=4)) == ["eda", "scr_risetime", "reaction_time"]
    table = {"time": TIMES, "EDA [left]": SKIN, "time_pressure": RAMP // 200}
    X, markers = read(
        table | {"time_point": np.repeat(["T1 pre", "T2 post"], 200)}, return_markers=True
    )
    assert list(X) == ["eda_left", "time_pressure"]
    assert markers["label"].tolist() == ["T1 pre", "T2 post"]


def test_the_unit_of_the_axis_that_bears_gravity_serves_the_others(read):
    table = {"acc_x": 0.980665, "acc_z": 9.80665 + 0 * RAMP, "hip_acc_x": 0.5}
    X = read(table, rate=4, units={"acc_z": "m/s²"})
    np.testing.assert_allclose(io.to_array(X)[0, :, 0], [0.1, 1, 0.5])


def test_pandas_name_for_a_lone_column_is_not_taken_for_a_sample(read):
    with pytest.raises(ValueError, match="begins with '0'"):
        read({0: SKIN}, rate=4)
