"""Devices' files: real ones against their libraries, and written ones with known values."""

import gzip
import json
import shutil

import bioread
import edfio
import numpy as np
import pandas as pd
import pytest
import pyxdf
import wfdb

from skaffect import io
from skaffect._formats.opensignals import _thermistor
from skaffect.features import HRVFeatures
from skaffect.windowing import cut

from ._formats import write_embrace, xdf_stream
from ._poly5 import write_poly5

pytestmark = pytest.mark.filterwarnings("ignore:.*end early", "ignore::DeprecationWarning")
RAMP = np.arange(40.0)


@pytest.fixture(scope="module")
def devices(real_data):
    return real_data("devices")


def cell(X, name):
    return np.asarray(X[name].iloc[0])


def dtypes(X):
    return {name: str(dtype).removeprefix("signal") for name, dtype in X.dtypes.items()}


def marks(markers):
    return [(round(s, 3), round(e, 3), label) for s, e, label in markers.to_numpy()[:, 2:]]


def test_an_edf_file_with_annotations_goes_into_cut(devices):
    path = devices / "edf-e4-scientisst" / "empatica.edf"
    X, markers = io.read(path, channels=["EDA", "temp", "ppg:wrist"], return_markers=True)
    assert dtypes(X) == {
        "eda_dry": "[eda, 4 Hz, µS]",
        "ppg_wrist": "[ppg, 64 Hz]",
        "temp": "[temp, 4 Hz, °C]",
    }
    rows, labels = cut(X, markers)
    assert (labels[0], rows.index[0][1:], len(rows["ppg_wrist"].iloc[0])) == (
        "baseline",
        ("empatica", 78.28),
        10253,
    )
    bdf = devices / "bdf-synthetic" / "test_generator.bdf"
    np.testing.assert_array_equal(
        cell(io.read_edf(bdf), "pink_noise"), edfio.read_bdf(bdf).signals[3].data
    )


def test_resistance_triggers_and_repeated_labels_in_a_bdf_file(tmp_path):
    exact = {"physical_range": (-(2**23), 2**23 - 1)}
    status = np.where((RAMP >= 8) & (RAMP < 12), 5.0, 0) + 3 * 2**16
    signals = [edfio.BdfSignal(2e5 + 0 * RAMP, 4, label="GSR1", physical_dimension="Ohm", **exact)]
    signals += [
        edfio.BdfSignal(x, 4, label=name, **exact)
        for name, x in [("EXG", RAMP), ("exg", -RAMP), ("Status", status)]
    ]
    edfio.Bdf(signals).write(tmp_path / "a.bdf")
    X, markers = io.read(tmp_path / "a.bdf", kinds={"EXG 2": "ecg"}, return_markers=True)
    assert dtypes(X) == {"gsr1": "[eda, 4 Hz, µS]", "exg": "[other, 4 Hz]", "exg_2": "[ecg, 4 Hz]"}
    assert (set(cell(X, "gsr1")), marks(markers)) == ({5}, [(2, 3, 5)])


def test_a_discontinuous_edf_file_keeps_its_gap(tmp_path):
    signal = edfio.EdfSignal(RAMP[:12], 4, label="EDA", physical_range=(-32768, 32767))
    data = edfio.Edf([signal], annotations=[edfio.EdfAnnotation(0.5, None, "go")]).to_bytes()
    (tmp_path / "a.edf").write_bytes(
        data.replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", b"+7\x14\x14")
    )
    np.testing.assert_array_equal(
        cell(io.read(tmp_path / "a.edf"), "eda"), np.r_[0:8, [np.nan] * 20, 8:12]
    )


def test_wfdb_records_real_and_of_two_rates(real_data, tmp_path):
    X, markers = io.read(real_data("mitdb") / "101", return_markers=True)
    assert dtypes(X) == {"mlii": "[ecg, 360 Hz, mV]", "v1": "[ecg, 360 Hz, mV]"}
    np.testing.assert_array_equal(
        cell(X, "v1"), wfdb.rdrecord(real_data("mitdb") / "101").p_signal[:, 1]
    )
    np.testing.assert_allclose(
        markers["start"] * 360, wfdb.rdann(str(real_data("mitdb") / "101"), "atr").sample
    )
    (tmp_path / "a.hea").write_text(
        "a 2 10 3\na.dat 16x2 100/mV 16 0 0 0 0 ECG\na.dat 16 2/kOhm 16 0 0 0 0 GSR\n"
    )
    np.array([1, 2, 200, 3, 4, 400, 5, 6, 1000], "<i2").tofile(tmp_path / "a.dat")
    X = io.read(tmp_path / "a.dat")
    assert dtypes(X) == {"ecg": "[ecg, 20 Hz, mV]", "gsr": "[eda, 10 Hz, µS]"}
    assert (cell(X, "ecg").tolist(), cell(X, "gsr").tolist()) == (
        [0.01, 0.02, 0.03, 0.04, 0.05, 0.06],
        [10, 5, 2],
    )
    assert list(io.read_wfdb(tmp_path / "a.hea", channels="eda")) == ["gsr"]


def test_biopac_files_compressed_or_not(devices):
    path = devices / "biopac-acq" / "physio-5.0.1.acq"
    plain, packed = (
        io.read(p, recording=0, return_markers=True)
        for p in (path, path.with_stem("physio-5.0.1-c"))
    )
    assert plain[0].equals(packed[0])
    assert plain[1].equals(packed[1])
    assert [(d.signal_kind, d.rate) for d in plain[0].dtypes] == [
        ("other", 2000),
        ("ecg", 1000),
        ("resp", 3.90625),
        ("eda", 2000),
    ]
    np.testing.assert_array_equal(
        cell(plain[0], "ekg_ers100c"), bioread.read(path).channels[1].data
    )
    assert marks(plain[1])[1] == (4.309, 6.099, "Breathe In")


def test_a_real_xdf_file_keeps_its_gap_and_its_true_rate(devices):
    path = devices / "xdf" / "clock_resets.xdf"
    (X, markers), (events, eeg) = io.read(path, return_markers=True), pyxdf.load_xdf(path)[0]
    x, rate, stamps = cell(X, "biosemi_1"), X["biosemi_1"].array.rate, eeg["time_stamps"]
    assert rate == pytest.approx(eeg["info"]["effective_srate"], rel=1e-3)
    assert np.isnan(x).sum() / rate == pytest.approx(np.diff(stamps).max(), abs=0.5)
    np.testing.assert_allclose(markers["start"], events["time_stamps"] - stamps[0], atol=0.3)
    assert X.shape == (1, 8)
    assert io.read(devices / "xdf" / "empty_streams.xdf").shape == (1, 1)


def test_xdf_streams_are_aligned_and_short_gaps_stay(tmp_path):
    kept = np.delete(RAMP, [10, 11, 12])
    skin = "<label>hand</label><type>GSR</type><unit>kOhm</unit>"
    skin = f"<channels><channel>{skin}</channel></channels>"
    streams = (
        xdf_stream(1, "ECG", 10, 100 + kept / 10, kept),
        xdf_stream(2, "Q", 4, 101 + RAMP[:8] / 4, [500] * 8, skin),
    )
    (tmp_path / "a.xdf").write_bytes(
        b"XDF:" + b"".join(streams) + xdf_stream(3, "Keys", 0, [102.5], [7])
    )
    X, markers = io.read_xdf(tmp_path / "a.xdf", return_markers=True)
    assert dtypes(X) == {"ecg": "[ecg, 10 Hz]", "q_hand": "[eda, 4 Hz, µS]"}
    np.testing.assert_array_equal(cell(X, "ecg"), np.where(np.isin(RAMP, kept), RAMP, np.nan))
    np.testing.assert_array_equal(cell(X, "q_hand"), [np.nan] * 4 + [2] * 8)
    assert marks(markers) == [(2.5, 4, 7)]


def test_real_opensignals_files_are_in_physical_units(devices):
    folder = devices / "opensignals"
    skin = io.read(folder / "biosignalsplux" / "eda_slow_signal.txt")
    assert cell(skin, "eda")[0] == pytest.approx(46888 / 2**16 * 25)
    for path, first in (
        ("biosignalsplux/ecg_sample.txt", -316 / 2**16 * 3 / 1.019),
        ("bitalino/SampleECG.txt", -16 / 1024 * 3),
    ):
        X = io.read(folder / path)
        assert (X["ecg"].dtype.unit, cell(X, "ecg")[0]) == ("mV", pytest.approx(first))
        assert 50 < HRVFeatures("mean_hr").fit_transform(X).iloc[0, 0] < 100
    assert _thermistor(np.array([0.5])) == pytest.approx(25, abs=0.05)  # 10 kΩ, by its definition


def test_two_bitalinos_with_lost_packets_and_a_button(tmp_path):
    def device(position, sensor):
        return {
            **{"device": "bitalino_rev", "position": position, "sampling rate": 10},
            **{"column": ["nSeq", "I1", "A1"], "sensor": [sensor], "resolution": [4, 1, 10]},
        }

    header = json.dumps({"b": device(1, "EDABITREV"), "a": device(0, "RAW")})
    rows = [
        f"{k % 16}\t{int(k not in (3, 4))}\t{k}\t{k % 16}\t0\t512\t\n"
        for k in range(20)
        if k not in (15, 16)
    ]
    (tmp_path / "a.txt").write_text(
        f"# OpenSignals Text File Format\n# {header}\n# EndOfHeader\n{''.join(rows)}"
    )
    X, markers = io.read(tmp_path / "a.txt", return_markers=True)
    np.testing.assert_array_equal(cell(X, "raw"), np.r_[0:15, np.nan, np.nan, 17:20])
    assert (cell(X, "eda")[0], marks(markers)) == (pytest.approx(12.5), [(0.3, 0.5, "I1")])


def test_a_shimmer_export(tmp_path):
    names = (
        "Timestamp_Unix",
        "Event_Marker",
        "GSR_Range",
        "GSR_Skin_Resistance",
        "PPG_A13",
        "PPG_IBI",
    )
    lines = [
        '"sep=\t"',
        "".join(f"Shimmer_F562_{name}_CAL\t" for name in names),
        "ms\tno_units\tno_units\tkOhms\tmV\tms\t",
    ]
    lines += [
        f"{1.7e12 + k * 1000 / 51.2:.14E}\t{2 if 10 <= k < 20 else -1}\t1\t250\t{k}\t-1\t"
        for k in range(512)
        if k != 99
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    X, markers = io.read(tmp_path / "a.csv", return_markers=True)
    assert [d.signal_kind for d in X.dtypes] == ["other", "eda", "ppg", "other"]
    assert (X["ppg_a13"].dtype.rate, cell(X, "gsr_skin_resistance")[0]) == (51.2, 4)
    np.testing.assert_array_equal(cell(X, "ppg_a13"), np.r_[0:99, np.nan, 100:512])
    assert marks(markers) == [(0.195, 0.391, 2)]


def test_real_polar_files(devices):
    folder = devices / "polar"
    beats = io.read(folder / "hrm-rr" / "rest_rri.txt")["rr"].iloc[0]
    np.testing.assert_allclose(beats.intervals, np.loadtxt(folder / "hrm-rr" / "rest_rri.txt"))
    assert io.read(folder / "hrm-rr" / "exercise_rri.hrm")["rr"].iloc[0].duration == pytest.approx(
        2561.7, abs=0.2
    )
    X, markers = io.read(folder / "sensor-logger", return_markers=True)
    ppg = cell(X, "ppg_0")
    assert np.isnan(ppg).sum() / 54.75 == pytest.approx(36.029 - 2.323, abs=0.02)
    assert (ppg[~np.isnan(ppg)][0], marks(markers)[0]) == (261545, (60.06, 541.075, "MARKER_START"))
    rates = (
        HRVFeatures("mean_hr", columns="pp").fit_transform(X).iloc[0, 0],
        np.nanmean(cell(X, "hr")),
    )
    assert rates[0] == pytest.approx(rates[1], abs=2)
    assert not X["pp"].iloc[0].normal[:4].any()  # the device's "blocker"


@pytest.mark.parametrize(
    "text", ["800\n810\n\n790\n", "RR\n0,8\n0,81\n0,79", "time,RR (ms)\n1,800\n2,810\n3,790\n"]
)
def test_intervals_as_people_save_them(text, tmp_path):
    (tmp_path / "ann_rr.txt").write_text(text)
    np.testing.assert_allclose(cell(io.read(tmp_path / "ann_rr.txt"), "rr"), [0, 0.8, 1.61, 2.4])


@pytest.mark.parametrize("cells", [("1,117", "1,135"), ("1.117", "935")])
def test_intervals_with_separators_of_thousands_are_refused(cells, tmp_path):
    lines = (f"2022-04-25T11:39:4{k}.224;{cell}\n" for k, cell in enumerate(cells))
    text = "Phone timestamp;PP-interval [ms]\n" + "".join(lines)
    (tmp_path / "a.txt").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=r"a\.txt.*(thousands|line 2)"):
        io.read(tmp_path / "a.txt")


def test_bids_with_inherited_settings_and_events(devices, tmp_path):
    shutil.copytree(devices / "bids-physio", tmp_path / "study")
    (path,) = (tmp_path / "study").rglob("*.tsv.gz")
    X = io.read(path)
    assert (X.index[0][0], dtypes(X)) == (
        "sub-01",
        {"cardiac": "[ppg, 50 Hz]", "respiratory": "[resp, 50 Hz]"},
    )
    np.testing.assert_array_equal(cell(X, "respiratory"), np.loadtxt(path)[:, 1])
    path.with_name("sub-01_task-rest_run-01_physio.json").write_text('{"StartTime": -2.5}')
    path.with_name("sub-01_task-other_physio.json").write_text('{"SamplingFrequency": 1}')
    path.with_name("sub-01_task-rest_events.tsv").write_text(
        "onset\tduration\ttrial_type\n1\t3\tgo\n"
    )
    again, markers = io.read_bids(path, return_markers=True)
    assert (again.equals(X), marks(markers)) == (True, [(3.5, 6.5, "go")])
    with pytest.raises(ValueError, match="SamplingFrequency"):
        io.read(shutil.copy(path, tmp_path / "sub-02_physio.tsv.gz"))


@pytest.mark.parametrize(("version", "gain"), [(203, 1), (204, 0.5)])
def test_poly5(version, gain, tmp_path):
    path = write_poly5(
        tmp_path / "a.S00",
        ["ECG", "Skin"],
        ["µV", "mV"],
        [RAMP, -RAMP],
        2048,
        version=version,
        gain=gain,
    )
    X = io.read(path)
    assert dtypes(X) == {"ecg": "[ecg, 2048 Hz, µV]", "skin": "[other, 2048 Hz, mV]"}
    np.testing.assert_array_equal(io.to_array(X), [[RAMP, -RAMP]])


@pytest.mark.parametrize("channels", ["ecg", ["eda"], ["ecg", "eda"]])
def test_edf_markers_do_not_depend_on_the_channels(tmp_path, channels):
    full, codes = (-(2**15), 2**15 - 1), np.repeat([0, 3, 0, 5], 10)
    signals = [edfio.EdfSignal(RAMP, 10, label=name) for name in ("ECG", "EDA")]
    signals.append(edfio.EdfSignal(codes * 1.0, 10, label="Trigger", physical_range=full))
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(0.5, 2, "task")]).write(tmp_path / "a.edf")
    X, markers = io.read(tmp_path / "a.edf", channels=channels, return_markers=True)
    assert (list(X), marks(markers)) == (
        np.ravel(channels).tolist(),
        [(0.5, 2.5, "task"), (1, 2, 3), (3, 4, 5)],
    )
    with pytest.raises(ValueError, match=r"ecg.*eda"):
        io.read(tmp_path / "a.edf", channels="ppg")


def test_real_edf_files_of_sleep_and_of_annotations_alone(real_data):
    folder = real_data("devices-2") / "edf"
    X, markers = io.read(path := folder / "SC4001EC-Hypnogram.edf", return_markers=True)
    stages = [(a.onset, a.onset + a.duration, a.text) for a in edfio.read_edf(path).annotations]
    assert (X.shape, marks(markers)) == ((1, 0), stages)
    for name, channel in ("short_psg.edf", "eog"), ("test.bdf", "fp1"), ("test.bdf", "status"):
        markers = io.read(folder / name, return_markers=True)[1]
        assert io.read(folder / name, channels=channel, return_markers=True)[1].equals(markers)


def test_embrace_files_alone_and_one_after_another(tmp_path):
    X = io.read(write_embrace(tmp_path / "1.avro", 0))
    assert list(X) == ["eda", "temp", "acc_x", "acc_y", "acc_z", "peaks"]
    assert (X["eda"].dtype.rate, io.to_array(X, "acc")[0, :, 0].tolist()) == (4, [1, 0, -0.5])
    np.testing.assert_array_equal(cell(X, "eda"), np.r_[[np.nan] * 4, 1:41])
    write_embrace(tmp_path / "2.avro", 10), write_embrace(tmp_path / "3.avro", 25)
    X, markers = io.read(tmp_path, return_markers=True)
    np.testing.assert_array_equal(cell(X, "temp"), [33] * 20 + [np.nan] * 5 + [33] * 10)
    assert (markers["start"].tolist(), cell(X, "peaks")[[0, 5, 10]].tolist()) == (
        [3, 13, 28],
        [1, 11, 26],
    )


def test_embrace_study_keeps_each_files_clock_at_the_nominal_rate(tmp_path):
    for name, rates in {"ann": [4.101, 4.05, 4.101], "bo": [3.995, 4.004, 4.0]}.items():
        for k, rate in enumerate(rates):
            seconds = 1 + 10 * k + np.arange(round(10 * rate)) / rate
            path = tmp_path / f"2024-05-01/{name}/raw_data/v6/{k}.avro"
            write_embrace(path, 10 * k, rate, skin=seconds)
    X = io.read(f"{tmp_path}/{{recording}}/{{subject}}/", channels="eda")
    assert (X["eda"].dtype.rate, X.index[1]) == (4, ("bo", "2024-05-01"))
    np.testing.assert_allclose(cell(X, "eda")[4:123], np.arange(4, 123) / 4, atol=1e-5)
    np.testing.assert_allclose(X["eda"].iloc[1][4:123], np.arange(4, 123) / 4, atol=0.02)
    with pytest.raises(ValueError, match=r"one participant's files .* \['ann', 'bo'\]"):
        io.read(tmp_path / "2024-05-01")


@pytest.mark.parametrize(("minor", "factor", "g"), [(5, 1 / 1024, 2), (4, 0.0, 1), (4, 9.0, 1)])
def test_embrace_acceleration_follows_the_schemas_version(tmp_path, minor, factor, g):
    X = io.read(write_embrace(tmp_path / "1.avro", 0, minor=minor, conversionFactor=factor))
    assert cell(X, "acc_x")[0] == g


def test_a_study_by_pattern_with_clocks_that_differ_a_little(tmp_path):
    for name, rate in ("ann", 4.004), ("bo [2]", 4.0), ("cy", 4.001):
        (tmp_path / name).mkdir()
        write_embrace(tmp_path / name / f"{name}_rest.avro", 0, rate)
    write_embrace(tmp_path / "ann" / "cy_stray.avro", 0)
    X, markers = io.read(
        tmp_path / "{subject}" / "{subject}_{recording}.avro", channels="eda", return_markers=True
    )
    assert X.index.tolist() == [("ann", "rest"), ("bo [2]", "rest"), ("cy", "rest")]
    assert (dtypes(X), len(cut(X, markers)[0])) == ({"eda": "[eda, 4 Hz, µS]"}, 3)
    np.testing.assert_allclose(cell(X, "eda")[12:36], RAMP[8:32] + 1, atol=0.1)
    with pytest.raises(FileNotFoundError, match="found none"):
        io.read(tmp_path / "{subject}.edf")


def test_e4_through_read(devices):
    X = io.read(devices / "empatica-e4", recording=0, channels=["eda", "ibi"])
    assert X.equals(io.read_e4(devices / "empatica-e4", channels=["eda", "ibi"]))
    with pytest.raises(ValueError, match="folder of an E4 session"):
        io.read(devices / "empatica-e4" / "EDA.csv", rate=4)


@pytest.mark.parametrize("share", [0, 0.02, 0.6])
@pytest.mark.parametrize(
    "name",
    [
        *("edf-eeg/Subject00_2.edf", "bdf-synthetic/test_generator.bdf", "xdf/clock_resets.xdf"),
        *(
            "biopac-acq/physio-5.0.1.acq",
            "biopac-acq/physio-5.0.1-c.acq",
            "biopac-acq/r42_test.acq",
        ),
        *("../mitdb/101.dat", "a.poly5", "a.avro", "a.xlsx", "a.csv.gz"),
    ],
)
def test_a_truncated_file_names_itself(name, share, devices, tmp_path):
    path, table = tmp_path / name.split("/")[-1], pd.DataFrame({"time": RAMP / 4, "eda": RAMP})
    if "/" in name:
        for own in (devices / name).parent.glob(f"{path.stem}.*"):
            shutil.copyfile(own, tmp_path / own.name)
    writers = {".avro": lambda p: write_embrace(p, 0), ".xlsx": table.to_excel, ".gz": table.to_csv}
    writers[".poly5"] = lambda p: write_poly5(p, ["a"], ["V"], [RAMP], 4)
    writers.get(path.suffix, str)(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"{path.stem}\.\w+ is cut short"):
        io.read(path)


def test_claims_beyond_the_limit_and_wrong_calls(devices, tmp_path, monkeypatch):
    edf = (devices / "edf-eeg" / "Subject00_2.edf").read_bytes()
    (tmp_path / "a.edf").write_bytes(edf[:236] + b"99999999" + edf[244:])
    (tmp_path / "a.hea").write_text("a 1 10 99999999999\na.dat 16 100/mV 16 0 0 0 0 ECG\n")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(bytes(2000)))
    monkeypatch.setattr("skaffect._formats.text.MOST_TEXT_BYTES", 1000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"at most .* {path} claims"):
            io.read(path)
    path = devices / "edf-eeg" / "Subject00_2.edf"
    for params, message in [
        ({"rate": 4}, "format 'edf'"),
        ({"channels": "eda"}, "channel"),
        ({"kinds": {"fp1": "eeg"}}, "eeg_fp1"),
        ({"format": "mat"}, "a format among"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            io.read(path, **params)
