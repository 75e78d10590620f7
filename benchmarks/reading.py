"""Reading E4 sessions, against a plain pandas loop: ``python -m benchmarks.reading``.

The sessions are a real hour (stress-predict, Iqbal et al. 2022), its first five minutes, and
that hour repeated for a day.
"""

import shutil
import tempfile
import zipfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._data import data_folder
from benchmarks._timing import best_seconds, verdict
from skaffect.io import read_e4

RATES = {"BVP.csv": 64, "EDA.csv": 4, "TEMP.csv": 4, "ACC.csv": 32}
DURATIONS = {"5 min": 300, "1 h": 3600, "24 h": 86400}
TARGET = 1.3
REPEATS = 15  # a short session takes milliseconds


def write_session(source, folder, duration):
    folder.mkdir()
    for name, rate in RATES.items():
        lines = (source / name).read_bytes().splitlines(keepends=True)
        samples = islice(cycle(lines[2:]), duration * rate)
        (folder / name).write_bytes(b"".join([*lines[:2], *samples]))
    return folder


def pandas_loop(path):
    """Return each file's rows, the start and the rate first."""
    if path.is_dir():
        return [pd.read_csv(path / name, header=None).to_numpy() for name in RATES]
    with zipfile.ZipFile(path) as archive:
        return [pd.read_csv(archive.open(name), header=None).to_numpy() for name in RATES]


def check_same_samples(path):
    *single, acc = (rows[2:] for rows in pandas_loop(path))
    for cell, expected in zip(read_e4(path).iloc[0], [*single, *acc.T / 64], strict=True):
        np.testing.assert_allclose(np.asarray(cell), expected.ravel(), rtol=1e-14)


def compare(label, path):
    check_same_samples(path)
    ours, theirs = (best_seconds(partial(read, path), REPEATS) for read in (read_e4, pandas_loop))
    print(f"{label:>10}  {1000 * ours:9.1f}  {1000 * theirs:9.1f}  {ours / theirs:5.2f}")
    return ours / theirs


def main():
    source = data_folder("stress-predict") / "Raw_data" / "S02"
    print(f"{'session':>10}  {'ours, ms':>9}  {'pandas':>9}  ratio")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {
            label: write_session(source, Path(scratch, label), duration)
            for label, duration in DURATIONS.items()
        }
        ratios = {label: compare(label, folder) for label, folder in folders.items()}
        compare("1 h, zip", Path(shutil.make_archive(f"{scratch}/hour", "zip", folders["1 h"])))
    for label, ratio in ratios.items():
        verdict(f"{label} of E4 text within {TARGET} times pandas", f"{ratio:.2f}", ratio <= TARGET)


if __name__ == "__main__":
    main()
