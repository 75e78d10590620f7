"""Plain tables in files and in memory, their time stamps, and saved frames."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect import io, signal_frame
from skaffect._formats.grid import clock_of
from skaffect.datasets import make_affect_study
from skaffect.features import PhysioFeatures
from skaffect.preprocessing import BeatDetector
from skaffect.windowing import make_windows

CLEAN = (
    "time,ECG [mV],GSR [kOhm],label\n0.0,-0.5,500,rest\n0.25,1.5,250,rest\n"
    "0.5,2.5,125,task\n1.0,3.5,100,task\n"
)
PLAIN = "ecg,eda\n1.5,2\n2.5,3\n3.5,4\n"


def read(folder, text, **params):
    (folder / "a.csv").write_bytes(text.encode())
    return io.read(folder / "a.csv", **params)


def retimed(name, *times):
    rows = zip((name, *times), CLEAN.splitlines(), strict=True)
    return "".join(f"{time},{row.split(',', 1)[1]}\n" for time, row in rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\t\r\n"),
        "\ufeffStudy 4, pilot\nSubject,12\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("time,ECG [mV],GSR [kOhm]", ' TIME , ecg (mV) ,"Gsr [kOhm]"').replace(
            "\n", "\r\r\n"
        ),
        CLEAN.replace(" [mV]", "").replace(" [kOhm],label", ",label\ns,mV,kOhm,").rstrip(),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        retimed("Time (ms)", 100, 350, 600, 1100),
        retimed("timestamp", *(1_700_000_000_000_000_000 + k * 250_000_000 for k in (0, 1, 2, 4))),
        retimed("Clock", "23:59:59.5", "23:59:59.75", "00:00:00", "00:00:00.5"),
        retimed("date", *(f"2024-03-01T10:00:0{s}+01:00" for s in ("0", "0.25", "0.5", "1"))),
        retimed(
            "time",
            "01/02/2024 23:59:59.5",
            "01/02/2024 23:59:59.75",
            "02/02/2024 0:00:00",
            "02/02/2024 0:00:00.5",
        ),
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    X, markers = read(tmp_path, text, return_markers=True)
    assert list(map(str, X.dtypes)) == ["signal[ecg, 4 Hz, mV]", "signal[eda, 4 Hz, µS]"]
    assert list(X) == ["ecg", "gsr"]
    np.testing.assert_array_equal(
        io.to_array(X)[0], [[-0.5, 1.5, 2.5, np.nan, 3.5], [2, 4, 8, np.nan, 10]]
    )
    assert markers.to_numpy()[:, 2:].tolist() == [[0, 0.5, "rest"], [0.5, 1.25, "task"]]


def test_workbooks(tmp_path):
    expected, table = read(tmp_path, CLEAN), pd.read_csv(tmp_path / "a.csv")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        table.to_excel(book, sheet_name="one", startrow=2, startcol=1)
        pd.DataFrame().to_excel(book, sheet_name="blank")
    assert io.read(tmp_path / "a.xlsx").equals(expected)
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        table.assign(time=pd.to_datetime(table["time"], unit="s")).to_excel(book, sheet_name="two")
    assert io.read(tmp_path / "a.xlsx", sheet="two").equals(expected)
    with pytest.raises(ValueError, match="sheet="):
        io.read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "given", "message", "option", "length"),
    [
        (PLAIN, {}, "rate=", {"rate": 4}, 3),
        (PLAIN.replace("2.5,3", ","), {"rate": 4}, "line 3.*empty_rows=", {"empty_rows": "gap"}, 3),
        ("ecg\n1\n\n2\n", {"rate": 4}, "line 3.*empty_rows=", {"empty_rows": "skip"}, 2),
        (PLAIN[8:], {"rate": 4}, "names=", {"names": ["ecg", "eda"]}, 3),
        (retimed("time", 0, 4, 8, 12), {}, "time_unit=", {"time_unit": "ms"}, 4),
        (retimed("time", 0, 4, 8, 12), {}, "rate=", {"rate": 250}, 4),
        (retimed("time,t", "0,0", "0.5,1", "1,2", "2,3"), {}, "time=", {"time": "Time"}, 5),
        (retimed("time", 0, 0.5, 0.25, 1), {}, "fall at 4", None, 0),
        (retimed("time_s", 0, 0.25, 0.5, 0.75), {"rate": 5}, "show 4 Hz", None, 0),
        (retimed("time_s", 0, 0.001, 0.002, 1e6), {}, "close in time", None, 0),
        (retimed("time", 0, "", 0.5, 1), {}, "a time in each row", None, 0),
        (PLAIN.replace("2.5", "2.5 mV"), {"rate": 4}, "line 3.*'2.5 mV'", None, 0),
        (PLAIN.replace("2.5,3", "2,5,3"), {"rate": 4}, "line 3.*got more", None, 0),
        (PLAIN[:-3], {"rate": 4}, "line 4.*cut short", None, 0),
        ("ecg;eda\n1,5;2\n1.234;3\n", {"rate": 4}, "line 3.*decimal mark", None, 0),
        ("subject,ecg\n1,5\n2,6\n", {"rate": 4}, "from_wide", None, 0),
        ("ecg,gsr\n1,2e5\n2,3e5\n", {"rate": 4}, "units=", {"units": {"GSR": "Ohm"}}, 2),
        ("", {"rate": 4}, "a header", None, 0),
    ],
)
def test_an_unclear_table_names_the_cause_and_the_option(
    text, given, message, option, length, tmp_path
):
    with pytest.raises(ValueError, match=f"a.csv.*{message}"):
        read(tmp_path, text, **given)
    assert not option or len(read(tmp_path, text, **given, **option)["ecg"].iloc[0]) == length


def test_blank_lines_between_wide_rows_are_nothing_and_nan_is_a_gap(tmp_path):
    assert read(tmp_path, PLAIN.replace("\n", "\n\n"), rate=4).equals(read(tmp_path, PLAIN, rate=4))
    assert np.isnan(read(tmp_path, PLAIN.replace("2.5,3", "NaN,NA"), rate=4)["eda"].iloc[0][1])


def test_real_tables_one_with_rounded_times(real_data):
    path = real_data("bidmc") / "bidmc_01_Signals.csv"
    X, plain = io.read(path, rate=125), pd.read_csv(path, skipinitialspace=True)
    assert [dtype.signal_kind for dtype in X.dtypes] == ["resp", "ppg", "other", "ecg", "ecg"]
    np.testing.assert_array_equal(io.to_array(X)[0], plain.iloc[:, 1:].T)
    path = real_data("devices") / "plain-csv" / "bio_resting_5min_100hz.csv"
    np.testing.assert_array_equal(io.to_array(io.read(path, rate=100))[0], pd.read_csv(path).T)


@given(
    st.sampled_from([4, 51.2, 100, 256, 1000]),
    st.floats(0, 0.15),
    st.integers(0, 99),
    st.sets(st.integers(1, 1900), max_size=6),
)
def test_jittered_and_gapped_stamps_put_each_sample_in_its_place(rate, jitter, seed, lost):
    counts = np.delete(np.arange(2000.0), [k + j for k in lost for j in range(k % 7 + 1)])
    clock = clock_of(
        1e3 + (counts + np.random.default_rng(seed).uniform(-jitter, jitter, len(counts))) / rate
    )
    assert clock.rate == rate
    np.testing.assert_array_equal(
        clock.place([counts])[0],
        np.where(np.isin(np.arange(2000), counts), np.arange(2000), np.nan),
    )


@pytest.mark.parametrize("stamps", ["wild", "packets", "whole seconds"])
def test_stamps_that_do_not_tell_each_place_still_tell_the_gap(stamps):
    counts, rng = np.r_[0:3000, 4000:6000].astype(float), np.random.default_rng(0)
    times = {
        "wild": np.sort(counts / 100 + rng.uniform(-0.01, 0.01, 5000)),
        "packets": counts // 10 / 10 + counts % 10 * 1e-5,
        "whole seconds": counts // 100,
    }[stamps]
    clock = clock_of(times, 100 if stamps == "whole seconds" else None)
    (placed,) = clock.place([counts])
    assert clock.rate == 100
    np.testing.assert_allclose(placed[~np.isnan(placed)], counts, atol=1)
    assert np.isnan(placed).sum() == pytest.approx(1000, abs=10 if "whole" in stamps else 1)


def test_a_drifting_clock_is_interpolated():
    times = np.cumsum(np.repeat([0.0099, 0.0101], 20_000))
    clock = clock_of(times)
    (placed,) = clock.place([np.sin(times)])
    np.testing.assert_allclose(
        placed, np.sin(times[0] + np.arange(len(placed)) / clock.rate), atol=0.01
    )


STUDY = make_affect_study(2, duration=20, channels=["ecg", "eda"], random_state=0).data


def test_long_and_wide_tables_and_back():
    long = io.to_long(STUDY).sample(frac=1, random_state=0)
    back = io.from_long(long, units={"ecg": STUDY["ecg"].dtype.unit})
    assert back.loc[STUDY.index, list(STUDY)].equals(STUDY)
    wide = (
        long[long["channel"] == "eda"]
        .rename(columns={"value": "eda", "subject": "who"})
        .drop(columns="channel")
    )
    assert io.from_wide(wide, subject="who").loc[STUDY.index].equals(STUDY[["eda"]])
    dated = pd.DataFrame({"eda": [1.0, 2, 3]}, pd.date_range("2024", periods=3, freq="250ms"))
    assert io.from_wide(dated).equals(io.from_wide(dated.reset_index(drop=True), 4))
    late = pd.DataFrame({"channel": list("aaabbb"), "time": [0, 0.5, 1, 0.5, 0.75, 1], "value": 1})
    np.testing.assert_array_equal(io.from_long(late)["b"].iloc[0], [np.nan, np.nan, 1, 1, 1])
    with pytest.raises(ValueError, match="the rate of 'b'"):
        io.from_long(late.drop(columns="time"), {"a": 2})


def test_arrays_need_one_rate_and_length():
    X = signal_frame({"a": [[1, 2], [3]], "b": [[4, 5], None]}, 4)
    np.testing.assert_array_equal(
        io.to_array(X, pad=True), [[[1, 2], [4, 5]], [[3, np.nan], [np.nan] * 2]]
    )
    for frame, message in (X, "pad=True"), (STUDY, "Resampler"):
        with pytest.raises(ValueError, match=message):
            io.to_array(frame)


def mixed():
    signals = {
        "ecg": [np.sin(np.arange(9.0)), None, []],
        "gsr": np.float32([[1, np.nan], [2, 3], [4, 5]]),
    }
    beats = {"rr": [[0.1, 0.9, 1.7, 2.1], None, []]}
    X = signal_frame(
        signals,
        {"ecg": 256, "gsr": 4.00408},
        subject=["007", "bo", "bo"],
        units={"ecg": "mV"},
        beats=beats,
    )
    return X.assign(age=[31, 45, 45], site=["a", None, "b"])


@pytest.mark.parametrize("name", ["a.arrow", "a.parquet"])
def test_frames_come_back_whole(name, tmp_path, monkeypatch):
    monkeypatch.setattr("skaffect.io._store._BATCH_SAMPLES", 6000)
    windows = make_windows(BeatDetector().fit_transform(STUDY), None, 8, step=4)[0]
    for X in (
        mixed(),
        windows.iloc[::-1],
        windows[:0],
        signal_frame({"a": [1.0]}, 1),
        STUDY.reset_index(drop=True),
    ):
        io.save(X, tmp_path / name)
        for back in io.load(tmp_path / name), io.load(tmp_path / name, memory_map=False):
            assert back.equals(X)
            assert back.index.names == X.index.names
    io.save(mixed(), tmp_path / name)
    assert io.load(tmp_path / name)["gsr"].array.buffer.dtype == np.float32
    assert (pd.read_parquet if "parquet" in name else pd.read_feather)(tmp_path / name).equals(
        mixed()
    )


def test_a_study_is_saved_in_parts_and_read_where_it_lies(tmp_path):
    io.save((STUDY.iloc[[k]] for k in range(len(STUDY))), tmp_path / "a.arrow")
    X = io.load(tmp_path / "a.arrow")
    assert X["ecg"].array.buffer.nbytes > (tmp_path / "a.arrow").stat().st_size - 8
    assert np.shares_memory(X["ecg"].array.buffer, X["eda"].array.buffer)
    features = [
        PhysioFeatures().fit_transform(make_windows(own, None, 10)[0]) for own in (X, STUDY)
    ]
    pd.testing.assert_frame_equal(*features, rtol=1e-9)


def test_a_failed_save_keeps_the_old_file_and_other_files_are_refused(tmp_path):
    path = tmp_path / "a.arrow"
    io.save(mixed(), path)
    with pytest.raises(ValueError, match="of the first"):
        io.save([STUDY, mixed()], path)
    assert (io.load(path).equals(mixed()), list(tmp_path.iterdir())) == (True, [path])
    (tmp_path / "b.arrow").write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"b\.arrow is cut short"):
        io.load(tmp_path / "b.arrow")
    pa.parquet.write_table(
        pa.table({"a": [1]}, metadata={"skaffect": '{"version": 2}'}), tmp_path / "c.parquet"
    )
    with pytest.raises(ValueError, match="Update skaffect"):
        io.load(tmp_path / "c.parquet")


@pytest.mark.parametrize("name", ["frame-1.arrow", "frame-1.parquet"])
def test_files_of_format_1_keep_opening(name):
    X, expected = io.load(Path(__file__).with_name("stored") / name), mixed()
    assert X.drop(columns="ecg").equals(expected.drop(columns="ecg"))
    np.testing.assert_allclose(X["ecg"].iloc[0], expected["ecg"].iloc[0])
    assert X.dtypes.equals(expected.dtypes)


def rows(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


COUNTS = np.arange(400)


@pytest.mark.parametrize(
    ("name", "times", "given", "rate"),
    [
        ("time", 1_600_000_000 + COUNTS // 4, {"rate": 4}, 4),
        ("time", (COUNTS / 700).round(3), {}, 700),
        ("time", (COUNTS / 8).round(1), {"rate": 8}, 8),
        ("Time (h)", COUNTS / 3600, {}, 1),
        ("TimeMs", COUNTS * 250, {}, 4),
        ("time", 45000.5 + COUNTS / 86400, {"time_unit": "d"}, 1),
    ],
)
def test_coarse_stamps_and_other_units(name, times, given, rate, tmp_path):
    X = read(tmp_path, f"{name},ecg\n{rows(times, COUNTS)}", **given)
    assert (X["ecg"].dtype.rate, X["ecg"].iloc[0][:].tolist()) == (rate, COUNTS.tolist())


@pytest.mark.parametrize("name", ["time", "", "sample"])
def test_regular_dropouts_stay_gaps(name, tmp_path):
    places = np.arange(1000) + np.arange(1000) // 100 * 150
    X = read(
        tmp_path,
        f"{name},ecg\n{rows(places if name == 'sample' else places / 100, places)}",
        rate=100,
    )
    np.testing.assert_array_equal(X["ecg"].iloc[0][places], places)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"EDA\n{rows(range(20))}error\n{rows(range(60))}", "line 22.*'error'"),
        (f"ecg,temp\n{rows(range(9), ['30.1 C'] * 9)}", "line 2.*'30.1 C'"),
        ("a,b,c\n1,2,3\n2,3\n1,2,3\n", "line 3.*fewer"),
        ("a;ecg\n1;990\n2;1,001\n", "line 3.*thousands"),
        ("a,ecg\n1,-1.001\n2,-990\n3,0\n", "line 2.*thousands"),
        ("a,ecg\n" + "1,990\n" * 99 + '2,"1,001"\n', "line 101.*thousands"),
        ("time,ecg\n10:00,1\n10:01,2\n10:02,3\n", "hours or minutes"),
    ],
)
def test_text_and_short_rows_are_not_passed_over(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text, rate=4)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "cells", [["101.234", "102"], ["1.234", "-999"], ["1.5", "200"], ["1.234", "990.000"]]
)
def test_three_decimals_are_not_taken_for_thousands(cells, mark, tmp_path):
    X = read(tmp_path, f"ecg\n{rows(cells)}".replace(".", mark), rate=4)
    assert X["ecg"].iloc[0][:].tolist() == list(map(float, cells))


def test_units_in_names_lower_rates_labels_and_subjects(tmp_path):
    header = "Subject,GSR_kOhm,Temp_F,EDA (left),slow,event_code,condition\n"
    slow, codes = ["" if k % 2 else k for k in range(8)], [0, 0, 7, 0, 0, 0, 0, 0]
    text = header + rows(["ann"] * 8, [200] * 8, [212] * 8, range(8), slow, codes, ["None"] * 8)
    X, markers = read(tmp_path, text, rate=4, return_markers=True)
    assert (X.index[0][0], list(X)) == ("ann", ["gsr", "temp", "eda_left", "slow"])
    assert [X[name].iloc[0][1] for name in X] == pytest.approx([5, 100, 1, 2])
    assert markers.to_numpy()[:, 2:].tolist() == [[0, 2, "None"], [0.5, 2, 7]]
    assert list(read(tmp_path, "ECG,Resp\nmV,inch\n1,2\n", rate=4)) == ["ecg", "resp"]
    assert (
        len(read(tmp_path, "eda,label\n,go\nNaN,go\n1,go\n,b\n2,b\n", rate=4)["eda"].iloc[0]) == 5
    )
    assert list(read(tmp_path, "time,ECG,RR\n0,1,2\n0.5,1,2\n1,1,2\n")) == ["ecg", "rr"]
    beats = read(tmp_path, "time,RR\n1,1000\n2,1000\n62,1000\n63,1000\n")["rr"].iloc[0]
    assert beats[:].tolist() == [0, 1, 2, 61, 62, 63]


def test_a_unit_in_another_encoding_is_refused_above_plain_numbers(tmp_path):
    (tmp_path / "a.csv").write_bytes("ecg,Temp (°F)\n1,90\n2,91\n".encode("cp1252"))
    with pytest.raises(ValueError, match=r"line 1.*UTF-8"):
        io.read(tmp_path / "a.csv", rate=4)
