"""The files that the manual's code reads, as small ones in the working directory."""

import hashlib
import pickle
import shutil

import edfio
import numpy as np
import pandas as pd

from skaffect.datasets import make_affect_study

from . import _published
from ._published import made

START = 1_600_000_000
E4_FILES = {"BVP.csv": ("ppg", 64), "EDA.csv": ("eda", 4), "TEMP.csv": ("temp", 4)}


def _recording():
    study = make_affect_study(1, duration=140, artefacts=0, random_state=0)
    return {name: np.asarray(cell) for name, cell in study.data.iloc[0].items()}


def _e4_session(folder, signals, tags):
    for name, (channel, rate) in E4_FILES.items():
        np.savetxt(made(folder / name), [START, rate, *signals[channel]], "%.6f")
    np.savetxt(folder / "tags.csv", START + np.array(tags), "%.2f")


def data_page(root):
    signals = _recording()
    edf = edfio.Edf(
        [
            edfio.EdfSignal(signals["ecg"], 256, label="ECG"),
            edfio.EdfSignal(signals["eda"], 4, label="EDA", physical_dimension="uS"),
        ],
        annotations=[edfio.EdfAnnotation(0, 60, "rest"), edfio.EdfAnnotation(70, 60, "speech")],
    )
    edf.write(root / "ann.edf")
    _e4_session(root / "session", signals, [10, 50, 70, 120])
    for name in "ann", "bo":
        edf.write(made(root / f"study/{name}/monday.edf"))
        shutil.make_archive(root / "study" / name, "zip", root / "session")


def _wesad(root):
    """Keep one person, and stretch each condition from two seconds to a minute."""
    _published.wesad(root)
    shutil.rmtree(root / "WESAD/S10")
    path = root / "WESAD/S2/S2.pkl"
    content = pickle.loads(path.read_bytes())
    content["label"] = content["label"].repeat(30)
    for device in content["signal"].values():
        device.update({name: x.astype("f4").repeat(30, axis=0) for name, x in device.items()})
    path.write_bytes(pickle.dumps(content))


def _mirror(folder):
    """Write the layouts of Stress-Predict and wearable-stress, and their list of checksums."""
    signals, seconds = _recording(), np.arange(140)
    _e4_session(folder / "Raw_data/S02", signals, [])
    labels = {"Participant": 2, "Time(sec)": START + seconds, "Label": seconds // 20 % 2}
    table = made(folder / "Processed_data/Improved_All_Combined_hr_rsp_binary.csv")
    pd.DataFrame(labels).to_csv(table, index=False)
    for subject, n_tags in ("S01", 13), ("f01", 9):
        tags = 10 * np.arange(1, n_tags + 1)
        _e4_session(folder / "Wearable_Dataset/STRESS" / subject, signals, tags)
    lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()} {path.relative_to(folder).as_posix()}"
        for path in folder.rglob("*.csv")
    ]
    (folder / "SHA256SUMS.txt").write_text("\n".join(lines))


def datasets_page(root):
    _wesad(root)
    _published.recola(root / "RECOLA", seconds=8)
    _mirror(root / "mirror")
    trial = pd.DataFrame(_published.columns(1, 1000, 3), columns=["ecg", "heog", "temg"])
    for subject in "01", "02":
        trial.to_csv(made(root / f"decaf/{subject}/clip1.csv"), index=False)
    rows = "subject,recording,arousal,valence\n01,clip1,3,-1\n02,clip1,1,2\n"
    (root / "decaf/ratings.csv").write_text(rows)


WRITERS = {"data.md": data_page, "datasets.md": datasets_page}
