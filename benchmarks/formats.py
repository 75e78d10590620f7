"""Every reader on a small and a large file, against its bare library; and a study beyond memory.

python -m benchmarks.formats [--gigabytes 10]

Small files are real where a sample exists. Formats without a library are timed against pandas or
NumPy reading the same bytes.
"""

import argparse
import json
import logging
import re
import tempfile
import threading
import time
import warnings
from functools import partial
from pathlib import Path

import bioread
import edfio
import fastavro
import numpy as np
import pandas as pd
import pyxdf
import wfdb

from skaffect import io, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import PhysioFeatures
from skaffect.windowing import Windower
from tests._formats import write_embrace, xdf_stream
from tests._poly5 import write_poly5

from ._data import data_folder
from ._timing import best_seconds, verdict

TARGET, TEXT_TARGET = 1.2, 1.3
TEXT = ("opensignals", "shimmer", "polar", "rr", "bids", "table")


def bare_edf(path):
    edf = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path)
    return [signal.data for signal in edf.signals], edf.annotations


def bare_wfdb(path):
    stem = path.with_suffix("")
    return wfdb.read_record(stem, layout="expanded"), wfdb.read_annotations(stem, annotator="atr")


def bare_polar(path):
    return pd.to_datetime(pd.read_csv(path, sep=";", index_col=False).iloc[:, 0])


def bare_avro(path):
    with path.open("rb") as file:
        return list(fastavro.reader(file))


BARE = {
    "edf": bare_edf,
    "wfdb": bare_wfdb,
    "acq": lambda path: [channel.data for channel in bioread.read(path).channels],
    "xdf": pyxdf.load_xdf,
    "embrace": bare_avro,
    "poly5": np.fromfile,
    "opensignals": lambda path: pd.read_csv(path, sep="\t", skiprows=3, header=None),
    "shimmer": lambda path: pd.read_csv(path, sep="\t", skiprows=[0, 2]),
    "polar": bare_polar,
    "rr": lambda path: pd.read_csv(path, header=None),
    "bids": lambda path: pd.read_csv(path, sep="\t", header=None),
    "table": lambda path: (pd.read_excel if path.suffix == ".xlsx" else pd.read_csv)(path),
}


def written(folder, n):
    """Yield the format and the path of a file of each kind with `n` samples a channel."""
    folder.mkdir()
    x = np.random.default_rng(0).normal(size=(4, n)).round(4)
    table = pd.DataFrame({"time": np.arange(n) / 256, "ecg": x[0], "eda": x[1], "resp": x[2]})
    edfio.Edf([edfio.EdfSignal(own, 256, label=f"EEG {k}") for k, own in enumerate(x)]).write(
        folder / "a.edf"
    )
    yield "edf", folder / "a.edf"
    yield "poly5", write_poly5(folder / "a.poly5", list("abcd"), ["V"] * 4, x, 256, per_block=512)
    stream = xdf_stream(1, "ECG", 256, table["time"].tolist(), x[0].tolist())
    (folder / "a.xdf").write_bytes(b"XDF:" + stream)
    yield "xdf", folder / "a.xdf"
    yield "embrace", write_embrace(folder / "a.avro", 0, skin=np.abs(x[0]))
    table.to_csv(folder / "a.csv", index=False)
    yield "table", folder / "a.csv"
    table[: n // 64].to_excel(folder / "a.xlsx", index=False)
    yield "table", folder / "a.xlsx"
    shimmer = (
        '"sep=\t"\nS_Timestamp_Unix_CAL\tS_ECG_CAL\tS_GSR_CAL\tS_PPG_CAL\t\nms\tmV\tuS\tmV\t\n'
    )
    rows = table.assign(time=1.7e12 + 1000 * table["time"], end="").to_csv(
        sep="\t", header=False, index=False
    )
    (folder / "shimmer.csv").write_text(shimmer + rows)
    yield "shimmer", folder / "shimmer.csv"
    counts = pd.DataFrame(
        {"n": np.arange(n), "i": 0, "x": (1000 * x[0] + 32768).astype(int), "end": ""}
    )
    real = (data_folder("devices") / "opensignals/biosignalsplux/ecg_sample.txt").read_text()
    header = "".join(real.splitlines(keepends=True)[:3])
    (folder / "plux.txt").write_text(header + counts.to_csv(sep="\t", header=False, index=False))
    yield "opensignals", folder / "plux.txt"
    counts[["n", "x"]].to_csv(folder / "sub-1_physio.tsv.gz", sep="\t", header=False, index=False)
    settings = {"SamplingFrequency": 256, "StartTime": 0, "Columns": ["cardiac", "respiratory"]}
    (folder / "sub-1_physio.json").write_text(json.dumps(settings))
    yield "bids", folder / "sub-1_physio.tsv.gz"
    np.savetxt(folder / "rr.txt", 800 + 30 * x[0, : n // 8], "%d")
    yield "rr", folder / "rr.txt"


def real_files():
    devices = data_folder("devices")
    for name in "edf-eeg/Subject00_2.edf", "bdf-synthetic/test_generator.bdf":
        yield "edf", devices / name
    yield "wfdb", data_folder("noneeg") / "Subject1_AccTempEDA.hea"
    yield "wfdb", data_folder("mitdb") / "101.hea"
    for name in "r42_test.acq", "physio-5.0.1.acq":
        yield "acq", devices / "biopac-acq" / name
    yield "xdf", devices / "xdf/clock_resets.xdf"
    for name in "HR", "PPG":
        yield "polar", devices / f"polar/sensor-logger/Polar_Sense_{name}.txt"


def readers(folder):
    for format, path in *real_files(), *written(folder / "s", 2**14), *written(folder / "l", 2**20):
        ours, bare = (
            best_seconds(call, 3) for call in (partial(io.read, path), partial(BARE[format], path))
        )
        figure = f"{ours / bare:.2f} ({1000 * ours:.1f} against {1000 * bare:.1f} ms)"
        verdict(
            f"{format}, {path.name}, {path.stat().st_size / 1e6:.2f} MB",
            figure,
            ours <= (TEXT_TARGET if format in TEXT else TARGET) * bare,
        )


def large_study(folder, gigabytes):
    hour = np.asarray(
        make_affect_study(1, n_recordings=1, duration=3600, channels=["ecg"], random_state=0)
        .data["ecg"]
        .iloc[0]
    )
    count = int(np.ceil(gigabytes * 1e9 / hour.nbytes))
    peak, is_done = 0, threading.Event()

    def watch():
        nonlocal peak
        while not is_done.wait(0.02):
            peak = max(
                peak, int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])
            )

    threading.Thread(target=watch, daemon=True).start()
    io.save(
        (signal_frame({"ecg": hour}, 256, subject=k) for k in range(count)), folder / "study.arrow"
    )
    start = time.perf_counter()
    features = PhysioFeatures().fit_transform(
        Windower(60).fit_transform(io.load(folder / "study.arrow"))
    )
    is_done.set()
    size, rate = (
        (folder / "study.arrow").stat().st_size / 1e9,
        features["ecg_mean_hr"].notna().mean(),
    )
    figure = (
        f"{peak / 2**20:.2f} GB; {len(features):,} windows in {time.perf_counter() - start:.0f} s"
    )
    figure += f", {rate:.0%} with a heart rate"
    verdict(
        f"saving {size:.1f} GB and its features, in under 2 GB of private memory",
        figure,
        peak < 2**21,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--gigabytes", type=float, default=10)
    gigabytes = parser.parse_args().gigabytes
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        if gigabytes:
            large_study(Path(scratch), gigabytes)
        readers(Path(scratch))
